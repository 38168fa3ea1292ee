//! Recognises every input layout and builds `Evidence`.
//!
//! `walk` streams an input and picks its files ("members") by name through `layouts`. `parse` turns each into facts, on
//! all cores, while the walk goes on. `assemble` puts the facts together. `lists` says which lists are complete, and
//! `damage` says where an input could not be read.

mod assemble;
mod bundles;
mod copies;
mod damage;
mod disks;
mod documents;
mod facts;
mod identity;
mod ignition;
mod kinds;
mod layered;
mod layouts;
mod lists;
pub mod manifests;
mod mentions;
mod node_files;
mod objects;
mod parallel;
mod parse;
mod slim;
mod templates;
mod tokens;
pub mod unpack;
mod walk;

use std::path::PathBuf;

use anyhow::{Result, bail};

pub use bundles::settled;

use crate::evidence::{Evidence, LIVE_CLUSTER, STANDARD_INPUT};
use assemble::Assembly;
use gather::bundle::{Bundle, Item};
use parallel::Parsers;

#[cfg(test)]
pub fn read(paths: &[PathBuf]) -> Result<Evidence> {
    Ok(read_keeping(paths, false)?.0)
}

/// Reads folders, archives and files; `-` is standard input. With `keep`, also returns the files that were used.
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
    let parsers = Parsers::new(keep);
    if let Some(bundle) = live {
        let members = parsers.run(|walker| walker.bundle(bundle))?;
        assembly.add(LIVE_CLUSTER.into(), false, members);
    }
    for path in paths {
        let name = if path.as_os_str() == "-" {
            STANDARD_INPUT.into()
        } else {
            path.display().to_string()
        };
        let members = parsers.run(|walker| walker.input(path))?;
        assembly.add(name, path.is_dir(), members);
    }
    let (evidence, kept) = assembly.finish();
    if evidence.inputs.iter().all(|input| input.found.is_empty()) {
        let causes = evidence
            .inputs
            .iter()
            .map(|input| match input.warnings.as_slice() {
                [] => format!(
                    "{}: contains no MachineConfig, pool, Node, node file, table or operator message",
                    input.path
                ),
                warnings => common::words::some_of(warnings, 5),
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
        Parsers::unbounded().run(|walker| walker.bundle(bundle))?,
    );
    Ok(assembly.finish().0)
}
