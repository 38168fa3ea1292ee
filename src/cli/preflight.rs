use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, output};
use crate::intake::install_dir::{Directory, Outside};
use crate::preflight::{self, Outcome};
use crate::redact::Secrecy;
use crate::report::Format;
use mco::release::Release;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  openshift-install create manifests --dir ocp && bootdrift preflight ocp
  bootdrift preflight ocp --format github")]
pub struct Args {
    /// The install directory, before or after the installer has consumed the manifests
    #[arg(value_name = "INSTALL_DIR")]
    dir: PathBuf,
    /// The OpenShift release, instead of the one that the directory names
    #[arg(long, value_name = "X.Y")]
    release: Option<Release>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<Exit> {
    let directory = Directory::read(&args.dir)?;
    let outside = Outside::of(&args.dir);
    let result = preflight::run(&directory, &outside, args.release, Secrecy::Usual)?;
    output::report(&result, args.format)?;
    Ok(match result.outcome {
        Outcome::Installs => Exit::Success,
        Outcome::Unknown => Exit::Inconclusive,
        Outcome::Drifts | Outcome::CreationFails | Outcome::RenderFails => Exit::Found,
    })
}
