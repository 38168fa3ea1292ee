//! The wording of each message. It follows `pkg/daemon`, `pkg/controller`, `pkg/operator` and `pkg/server` upstream.

use std::collections::HashSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{Fault, names, squeezed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PhraseKind {
    /// A rendered name may start here.
    Name,
    /// A daemon's reason follows. The node's name is between these words and the phrase.
    ReasonOf(&'static str),
    /// A daemon's reason follows. It has this class, unless a phrase shows a more specific one.
    Reason(Fault),
    /// A pool's name and the reason why it does not render follow.
    RenderFailed,
    /// The previous message ends here.
    End,
    /// The rest of the record is about the past.
    Past,
    /// It looks like a failure, and is part of every install.
    Harmless,
    /// The operator logs this each second while it waits, in every install.
    Retrying,
    Shows(Fault),
    /// A common phrase, which shows a failure only inside a reason.
    InReason(Fault),
    /// The pool's name comes before it.
    PoolIs(Fault),
    /// The pool's name follows.
    StatusEmpty,
    /// The config server has no config to serve. The pool's name comes before it.
    NothingToServe,
    /// The name of this log's node follows.
    Manages,
    /// The bootstrap host may mention a manifest here.
    Bootkube,
    Bootstrapping,
    Validated,
    Drained,
    /// The update is written and staged.
    Reboots,
    Updated,
}

use PhraseKind::{InReason, PoolIs, Reason, ReasonOf, Shows};

#[rustfmt::skip]
pub const PHRASES: &[(PhraseKind, &[&str])] = &[
    (PhraseKind::Name, &[names::PREFIX]),
    (ReasonOf("Node"), &["is reporting:", "in nodepool degraded:", "upgrade failure."]),
    (ReasonOf("DegradedMachine:"), &["and Degraded Reason:"]),
    (ReasonOf(":node"), &[": changed annotation machineconfiguration.openshift.io/reason ="]),
    (Reason(Fault::Unknown), &[
        "Marking Degraded due to:",
        "Marking degraded due to:",
        "machineconfiguration.openshift.io/reason:",
    ]),
    (Reason(Fault::Unreconcilable), &["Marking Unreconcilable due to:"]),
    (PhraseKind::RenderFailed, &["Failed to render configuration for pool"]),
    (PhraseKind::End, &["machineconfiguration.openshift.io/state", "machineconfiguration.openshift.io/ssh"]),
    (PhraseKind::Past, &["Transitioned from degraded/unreconcilable reason"]),
    (Shows(Fault::ContentMismatch), &["content mismatch for file"]),
    (Shows(Fault::ModeMismatch), &["mode mismatch for file"]),
    (Shows(Fault::MissingFile), &["could not stat file"]),
    (Shows(Fault::UnitState), &[
        "expected enabled=",
        "state validation: invalid unit masked setting",
        "state validation: error while evaluation symlink",
    ]),
    (Shows(Fault::OsImage), &["expected target osImageURL"]),
    (Shows(Fault::KernelArguments), &["missing expected kernel arguments"]),
    (Shows(Fault::Unreconcilable), &[
        "can't reconcile config rendered-",
        "Can't reconcile config rendered-",
        "not reconcilable",
        "reconciliation failed between current config",
        "section contains changes",
        "section contains unsupported changes",
        "detected change to FIPS flag",
    ]),
    (InReason(Fault::Unreconcilable), &[": unreconcilable", "includes append"]),
    (Shows(Fault::KubeletConfig), &[
        "KubeletConfiguration:",
        "KubeletConfig could not be unmarshalled",
        "KubeletConfig's LogLevel is not valid",
        "could not find any MachineConfigPool set for KubeletConfig",
        "could not deserialize the new Kubelet config",
        "could not get kubelet config key",
    ]),
    (Shows(Fault::RuntimeConfig), &[
        "could not find any MachineConfigPool set for ContainerRuntimeConfig",
        "containerRuntimeConfig is not valid",
        "invalid PidsLimit",
        "invalid LogSizeMax",
        "invalid LogLevel",
        "invalid overlaySize",
        "invalid DefaultRuntime",
        "could not get ctrcfg key",
    ]),
    (Shows(Fault::Registries), &[
        "invalid images config",
        "invalid entry for allowed registries",
        "invalid entry for blocked registries",
        "invalid entry for insecure registries",
        "invalid format for mirror",
        "invalid format for source",
        "invalid empty entry for",
    ]),
    (Shows(Fault::InvalidConfig), &[
        "Ignition config failed",
        "parsing Ignition config spec",
        "invalid ignition V2 config found",
        "invalid ignition V3 config found",
        "invalid Ignition config found",
    ]),
    (InReason(Fault::InvalidConfig), &["unhandled kernel type", "kernelType=", "invalid mode"]),
    (InReason(Fault::DiskFull), &["no space left on device", "No space left on device", "min-free-space"]),
    (Shows(Fault::ImagePull), &["error pulling extensions image", "Failed to pull OS image"]),
    (InReason(Fault::ImagePull), &[
        "pinging container registry",
        "pinging docker registry",
        "reading manifest",
        "manifest unknown",
        "authentication required",
        "podman pull",
        "OpenImage",
    ]),
    (Shows(Fault::Extensions), &[
        "invalid extensions found",
        "extension packages are missing",
        "extension package verification failed",
        "failed to get packages for extensions",
    ]),
    (InReason(Fault::Extensions), &["rpm-ostree update --install", "rpm-ostree [update --install"]),
    (Shows(Fault::OsUpdate), &[
        "failed to update OS",
        "Failed to update OS",
        "failed to run pivot",
        "error running rpm-ostree",
        "failed to execute rpm-ostree",
        "error reading osImageURL from rpm-ostree",
    ]),
    (InReason(Fault::OsUpdate), &["rpm-ostree", "mco-machine-os-content", "pivot.service"]),
    (Shows(Fault::Drain), &[
        "failed to drain node",
        "drain exceeded timeout",
        "Drain failed.",
        "Draining failed with",
        "error when evicting pod",
        "wrong while attempting to drain node",
    ]),
    (Shows(Fault::Cordon), &[
        "failed to cordon",
        "failed to uncordon",
        "wrong while attempting to uncordon node",
    ]),
    (InReason(Fault::WriteFailed), &[
        "error enabling unit",
        "error disabling unit",
        "error trying to enable unit",
        "failed to create directory",
        "failed to write",
        "failed to retrieve file ownership",
        "read-only file system",
        "operation not permitted",
    ]),
    (Shows(Fault::OnDisk), &["nexpected on-disk state"]),
    (Shows(Fault::Render), &["pool is degraded because rendering fails"]),
    (Shows(Fault::ImageBuild), &["Failed to build OS image for pool"]),
    (Shows(Fault::PinnedImages), &["pool is degraded because pinned image sets failed"]),
    (Shows(Fault::PoolConflict), &["custom roles, cannot proceed with this Node"]),
    (PoolIs(Fault::PoolPaused), &["is paused and cannot sync"]),
    (Shows(Fault::ConfigServer), &[
        "couldn't get config for req",
        "couldn't convert config for req",
        "GET result: Internal Server Error",
    ]),
    (Shows(Fault::Operator), &[
        "operator machine-config Degraded is True",
        "operator machine-config is degraded",
        "operator machine-config is reporting a failure",
        "operator machine-config has been degraded",
        "operator machine-config has not yet successfully rolled out",
        "during syncRequiredMachineConfigPools",
        "during waitForControllerConfigToBeCompleted",
        "aemonset machine-config-daemon is not ready",
        "aemonset machine-config-server is not ready",
        "eployment machine-config-controller is not ready",
    ]),
    (Shows(Fault::PoolDegraded), &[
        "pool degraded: true",
        "nodes are reporting degraded status on sync",
        "machine config pools are degraded",
    ]),
    (PoolIs(Fault::PoolNotReady), &["is not ready, retrying. Status:", "has not progressed to latest configuration"]),
    (Shows(Fault::PoolNotReady), &["operator machine-config is not available", "operator machine-config is still updating"]),
    (PhraseKind::Retrying, &["Error syncing Required MachineConfigPools"]),
    (PhraseKind::Harmless, &["refusing to serve bootstrap configuration to pool"]),
    (PhraseKind::StatusEmpty, &["configuration status for pool"]),
    (PhraseKind::NothingToServe, &["could not fetch config , err"]),
    (Shows(Fault::BootstrapRender), &["error running MCC[BOOTSTRAP]", "error rendering bootstrap manifests"]),
    (PhraseKind::Bootkube, &["some manifests", "Failed to create", "ml: failed to", "ml: unable to", "json: failed to", "json: unable to"]),
    (PhraseKind::Manages, &["Starting to manage node:"]),
    (PhraseKind::Bootstrapping, &["In bootstrap mode"]),
    (PhraseKind::Validated, &["Validated on-disk state"]),
    (PhraseKind::Drained, &["drain complete", "Successful drain took", "operation successful; applying completion annotation"]),
    (PhraseKind::Reboots, &["initiating reboot"]),
    (PhraseKind::Updated, &["In desired config", "Completing update to target", "Completing pending config", "Install complete!"]),
];

/// Whether some phrase has this word.
pub fn has_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let phrases = PHRASES.iter().flat_map(|(_, phrases)| *phrases);
        phrases
            .flat_map(|phrase| phrase.split([' ', ':']))
            .collect()
    });
    WORDS.contains(word)
}

/// A phrase in a squeezed text.
#[derive(Clone, Copy)]
pub struct Hit {
    pub kind: PhraseKind,
    pub start: usize,
    pub end: usize,
}

/// Every phrase in a squeezed text, in order.
pub fn find(text: &str) -> Vec<Hit> {
    static SEARCH: LazyLock<(AhoCorasick, Vec<PhraseKind>)> = LazyLock::new(|| {
        let (mut patterns, mut kinds) = (Vec::new(), Vec::new());
        for (kind, phrases) in PHRASES {
            for phrase in *phrases {
                patterns.push(squeezed::letters(phrase).collect::<Vec<u8>>());
                kinds.push(*kind);
            }
        }
        let search = AhoCorasick::new(patterns);
        (search.expect("the phrases are few and short"), kinds)
    });
    let (search, kinds) = &*SEARCH;
    let mut hits: Vec<Hit> = search
        .find_overlapping_iter(text)
        .map(|found| Hit {
            kind: kinds[found.pattern().as_usize()],
            start: found.start(),
            end: found.end(),
        })
        .collect();
    hits.sort_by_key(|hit| hit.start);
    hits
}
