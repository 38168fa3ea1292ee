//! Diagnoses many inputs, each separately.

pub mod groups;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

use crate::diagnose::diagnose;
use crate::load::Inputs;
use crate::redact::{self, Secrecy};
use crate::triage::groups::{Group, Triage, Unreadable};

/// Holds the evidence of at most `jobs` inputs at a time.
pub fn triage(
    inputs: &[PathBuf],
    jobs: Option<NonZero<usize>>,
    secrecy: Secrecy,
) -> Result<Triage> {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let workers = jobs.map_or(cores, NonZero::get).min(inputs.len()).max(1);
    // In a shared pool, a thread that waits for part of one input would start another, and memory would have no limit.
    let pool = |_| {
        let builder = rayon::ThreadPoolBuilder::new().num_threads((cores / workers).max(1));
        builder.build().context("starting threads")
    };
    let pools = (0..workers).map(pool).collect::<Result<Vec<_>>>()?;

    let next = AtomicUsize::new(0);
    let results: Vec<_> = inputs.iter().map(|_| OnceLock::new()).collect();
    let work = || loop {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let Some(input) = inputs.get(index) else {
            break;
        };
        results[index].get_or_init(|| group_of(input, secrecy));
    };
    std::thread::scope(|scope| {
        for pool in &pools {
            scope.spawn(|| pool.install(work));
        }
    });
    let results = results.into_iter().filter_map(OnceLock::into_inner);
    Ok(Triage::of(results.collect()))
}

fn group_of(path: &PathBuf, secrecy: Secrecy) -> Result<Group, Unreadable> {
    let input = path.to_string_lossy().into_owned();
    let evidence = Inputs::files(std::slice::from_ref(path)).for_diagnosis(secrecy);
    match evidence.and_then(|evidence| diagnose(&evidence, None)) {
        Ok(diagnosis) => Ok(Group::of(input, &diagnosis)),
        Err(error) => {
            let why = redact::message(&format!("{error:#}"));
            Err(Unreadable { input, why })
        }
    }
}
