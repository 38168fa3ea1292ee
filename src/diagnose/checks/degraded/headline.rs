//! What is wrong and where, in one sentence; and the same in a few words, for a table.

use crate::messages::{Fault, details};
use common::words::{brief, some_of};

/// In characters.
const LONGEST_DETAIL: usize = 100;

/// What blocks a node or a pool, as a clause. None for a fault that belongs to neither.
pub fn blocker(fault: Fault, text: &str) -> Option<String> {
    let short = |detail: &str| brief(detail, LONGEST_DETAIL);
    let file = || details::path(text).map_or("a file".into(), short);
    let fixed = match fault {
        Fault::ContentMismatch => return Some(format!("{} was edited", file())),
        Fault::ModeMismatch => return Some(format!("{} has the wrong mode", file())),
        Fault::MissingFile => return Some(format!("{} is missing", file())),
        Fault::UnitState => {
            let unit = details::unit(text).map_or("a unit".into(), short);
            return Some(format!("{unit} was enabled, disabled or masked"));
        }
        Fault::Drain => {
            return Some(details::pod(text).map_or(
                "the drain fails".into(),
                |(namespace, pod)| {
                    format!(
                        "the pod {} cannot be evicted",
                        short(&format!("{namespace}/{pod}"))
                    )
                },
            ));
        }
        Fault::Unknown if !text.is_empty() => return Some(short(text.trim_end_matches('.'))),
        Fault::Unknown => "it gives no reason",
        Fault::OsImage => "it booted another OS image",
        Fault::KernelArguments => "kernel arguments are missing",
        Fault::OnDisk => "its disk differs from its config",
        Fault::Unreconcilable => "a change cannot be applied to a running node",
        Fault::KubeletConfig => "a KubeletConfig is refused",
        Fault::RuntimeConfig => "a ContainerRuntimeConfig is refused",
        Fault::InvalidConfig => "a MachineConfig is not valid",
        Fault::DiskFull => "the disk is full",
        Fault::ImagePull => "an image cannot be pulled",
        Fault::Extensions => "an extension cannot be installed",
        Fault::OsUpdate => "the OS update failed",
        Fault::Cordon => "the cordon fails",
        Fault::WriteFailed => "a file or unit cannot be written",
        Fault::Render => "the render fails",
        Fault::ImageBuild => "the OS image cannot be built",
        Fault::PinnedImages => "pinned images cannot be fetched",
        Fault::PoolConflict => "several custom pools select it",
        _ => return None,
    };
    Some(fixed.to_owned())
}

/// "worker-0 is degraded", or the same for pools if no node is named. None if neither is.
pub fn who(fault: Fault, nodes: &[&str], pools: &[&str]) -> Option<String> {
    let is_only_stopped = matches!(fault, Fault::Drain | Fault::Cordon | Fault::PoolConflict);
    Some(match (nodes, pools) {
        ([], []) => return None,
        ([], [pool]) => format!("The {pool} pool is degraded"),
        ([], _) => format!("The pools {} are degraded", some_of(pools, 3)),
        _ if is_only_stopped => format!("{} cannot update", some_of(nodes, 2)),
        ([node], _) => format!("{node} is degraded"),
        _ => format!("{} are degraded", some_of(nodes, 2)),
    })
}
