use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;

use super::secrets::Strict;
use super::{Exit, output};
use crate::report::View;
use crate::triage::triage;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift triage jobs/*/
  bootdrift triage bundles/*.tar.gz --format json

Exit codes: 0 all are clean, 1 some are not clean or could not be read.")]
pub struct Args {
    /// One bundle, archive, folder or file for each install
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// How many inputs to read at a time [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    strict: Strict,
}

pub fn run(args: Args) -> Result<Exit> {
    let triage = triage(&args.inputs, args.jobs, args.strict.secrecy())?;
    output::report(&triage, args.view)?;
    Ok(if triage.is_clean() {
        Exit::Success
    } else {
        Exit::Found
    })
}
