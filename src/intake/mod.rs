//! Recognises every input layout and builds `Evidence`.
//!
//! `walk` streams an input and picks members by name through `layouts`. `parse` turns each into facts, on all
//! cores, while the walk goes on. `assemble` puts the facts together.

mod assemble;
mod bundles;
mod copies;
mod damage;
mod disks;
mod documents;
mod facts;
mod ignition;
mod kinds;
mod layouts;
mod lists;
mod mentions;
mod node_files;
mod objects;
mod parse;
mod tokens;
pub mod unpack;
mod walk;

use std::path::PathBuf;
use std::sync::mpsc::sync_channel;

use anyhow::{Result, bail};
use rayon::iter::{ParallelBridge, ParallelIterator};

pub use bundles::settled;
pub use unpack::{Packing, read_searchable};

use crate::bundle::{Bundle, Item};
use crate::evidence::{Evidence, LIVE_CLUSTER, STANDARD_INPUT};
use assemble::Assembly;
use facts::Parsed;
use walk::Walker;

/// Reads folders, archives and files; `-` is standard input.
pub fn read(paths: &[PathBuf]) -> Result<Evidence> {
    Ok(read_keeping(paths, false)?.0)
}

/// Like `read`. With `keep`, also gives the files that mattered, as they were.
pub fn read_keeping(paths: &[PathBuf], keep: bool) -> Result<(Evidence, Vec<Item>)> {
    read_with(paths, None, keep)
}

/// Like `read_keeping`, with what was just read from a cluster as one more input.
pub fn read_with(
    paths: &[PathBuf],
    live: Option<&Bundle>,
    keep: bool,
) -> Result<(Evidence, Vec<Item>)> {
    let mut assembly = Assembly::default();
    if let Some(bundle) = live {
        let members = parsed(keep, |walker| walker.bundle(bundle))?;
        assembly.add(LIVE_CLUSTER.into(), false, members);
    }
    for path in paths {
        let name = if path.as_os_str() == "-" {
            STANDARD_INPUT.into()
        } else {
            path.display().to_string()
        };
        let members = parsed(keep, |walker| walker.input(path))?;
        assembly.add(name, path.is_dir(), members);
    }
    let (evidence, kept) = assembly.finish();
    if evidence.inputs.iter().all(|input| input.found.is_empty()) {
        let causes = evidence
            .inputs
            .iter()
            .map(|input| match input.warnings.as_slice() {
                [] => format!(
                    "{}: holds no MachineConfig, pool, Node, node file, table or message of the operator",
                    input.path
                ),
                warnings => crate::words::some_of(warnings, 5),
            });
        bail!(
            "nothing to diagnose: {}",
            causes.collect::<Vec<_>>().join("; ")
        );
    }
    Ok((evidence, kept))
}

/// Reads a bundle that is still in memory, exactly as its tarball will be read.
pub fn read_bundle(bundle: &Bundle) -> Result<Evidence> {
    let mut assembly = Assembly::default();
    assembly.add(
        bundle.name(),
        false,
        parsed(false, |walker| walker.bundle(bundle))?,
    );
    Ok(assembly.finish().0)
}

fn parsed(keep: bool, walk: impl FnOnce(&mut Walker) -> Result<()> + Send) -> Result<Vec<Parsed>> {
    let (sender, members) = sync_channel(4);
    std::thread::scope(|scope| {
        let walking = scope.spawn(move || walk(&mut Walker::new(sender)));
        let mut parsed: Vec<_> = members
            .into_iter()
            .par_bridge()
            .flat_map_iter(|member| parse::member(member, keep))
            .collect();
        parsed.sort_by(|a, b| a.member.path.cmp(&b.member.path));
        walking
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .map(|()| parsed)
    })
}
