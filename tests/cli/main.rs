//! The offline commands, run as a user would on copies of the samples in `testdata/`.

mod accounting;
mod archives;
mod checks;
mod commands;
mod day2;
mod harness;
mod hosted;
mod layered;
mod limits;
mod manual;
mod pasted;
mod preflight;
mod recovery;
mod redaction;
mod repairs;
mod reports;
mod restore;
mod saved_files;
mod triage;
mod verdicts;
