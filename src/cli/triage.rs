use anyhow::{Result, bail};

use super::Exit;

/// Diagnose many installs, and group them by cause
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<Exit> {
    bail!("triage is not available yet")
}
