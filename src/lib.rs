//! Finds, explains and proves MachineConfig drift between an OpenShift bootstrap host and its cluster.
//!
//! The product is the command line. `docs/architecture.md` shows how the modules fit together.

mod bundle;
mod ci_log;
mod cli;
mod day2;
mod diagnose;
mod diagnosis;
mod diff;
mod document;
mod evidence;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gather;
mod intake;
mod json;
mod limits;
mod mco;
mod paste;
mod pipeline;
mod preflight;
mod redact;
mod report;
#[cfg(test)]
mod testing;
mod words;

pub use cli::run;
