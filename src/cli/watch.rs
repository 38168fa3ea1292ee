use anyhow::{Result, bail};

use super::Exit;

/// Run beside the installer, save bootstrap's side, and stop at drift
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<Exit> {
    bail!("watch is not available yet")
}
