//! Diagnoses many inputs, each by itself.

pub mod groups;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use crate::diagnosis::Diagnosis;
use crate::load::Inputs;
use crate::redact::{self, Secrecy};
use crate::triage::groups::{Tally, Triage};

/// Holds the evidence of at most `jobs` inputs at a time.
pub fn triage(
    inputs: &[PathBuf],
    jobs: Option<NonZero<usize>>,
    secrecy: Secrecy,
) -> Result<Triage> {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let workers = jobs.map_or(cores, NonZero::get).min(inputs.len()).max(1);
    // In a shared pool, a thread that waits for part of one input would begin another, without bound.
    let pool = |_| {
        let builder = rayon::ThreadPoolBuilder::new().num_threads((cores / workers).max(1));
        builder.build().context("starting threads")
    };
    let pools = (0..workers).map(pool).collect::<Result<Vec<_>>>()?;

    let next = AtomicUsize::new(0);
    let tally = Mutex::new(Tally::default());
    let work = || {
        loop {
            let place = next.fetch_add(1, Ordering::Relaxed);
            let Some(input) = inputs.get(place) else {
                break;
            };
            let diagnosis = diagnose(input, secrecy);
            let name = input.to_string_lossy();
            let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
            match &diagnosis {
                Ok(diagnosis) => tally.add(place, &name, diagnosis),
                Err(error) => {
                    tally.add_unreadable(place, &name, redact::message(&format!("{error:#}")));
                }
            }
        }
    };
    std::thread::scope(|scope| {
        for pool in &pools {
            scope.spawn(|| pool.install(work));
        }
    });
    let tally = tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(tally.finish())
}

fn diagnose(input: &PathBuf, secrecy: Secrecy) -> Result<Diagnosis> {
    let evidence = Inputs::files(std::slice::from_ref(input)).for_diagnosis(secrecy)?;
    crate::diagnose::diagnose(&evidence, None)
}
