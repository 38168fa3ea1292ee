//! Finds, explains and proves MachineConfig drift between an OpenShift bootstrap host and its cluster.
//!
//! The product is the command line. `docs/architecture.md` shows how the modules fit together.

mod ci_log;
mod cli;
mod diagnose;
mod diagnosis;
mod diff;
mod evidence;
mod finding;
#[cfg(fuzzing)]
pub mod fuzzing;
mod history;
mod intake;
mod live;
mod load;
mod messages;
mod new_file;
mod paste;
mod payload;
mod preflight;
mod preview;
#[cfg(test)]
mod real_clusters;
mod recovery;
mod redact;
mod render;
mod report;
mod restore;
mod rollout;
mod share;
mod show;
mod status;
mod triage;
mod watch;

pub use cli::run;
