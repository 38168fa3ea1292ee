use anyhow::{Result, bail};

use super::Exit;

/// Show what a change would do to each pool
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<Exit> {
    bail!("preview is not available yet")
}
