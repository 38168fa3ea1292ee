use anyhow::{Result, bail};

use super::Exit;

/// List what each past change did to a pool
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<Exit> {
    bail!("history is not available yet")
}
