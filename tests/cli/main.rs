//! The offline commands, run as a user would on copies of the samples in `testdata/`.

mod archives;
mod checks;
mod commands;
mod harness;
mod limits;
mod manual;
mod recovery;
mod reports;
mod saved_files;
mod verdicts;
