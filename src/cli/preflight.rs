use anyhow::{Result, bail};

use super::Exit;

/// Say from an install directory how the install will end
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<Exit> {
    bail!("preflight is not available yet")
}
