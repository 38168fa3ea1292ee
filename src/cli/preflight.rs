use std::path::PathBuf;

use anyhow::Result;

use super::payload::PayloadFlag;
use super::{Exit, output};
use crate::preflight::{self, InstallOutcome};
use crate::redact::Secrecy;
use crate::report::Format;
use gather::install_dir::{Directory, Outside};
use mco::release::Release;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  openshift-install create manifests --dir ocp && bootdrift preflight ocp
  bootdrift preflight ocp --payload \"$RELEASE_IMAGE\"
  bootdrift preflight ocp --format github")]
pub struct Args {
    /// The install directory, before or after the installer has consumed the manifests
    #[arg(value_name = "INSTALL_DIR")]
    dir: PathBuf,
    /// The OpenShift release, instead of the one that the directory names
    #[arg(long, value_name = "X.Y")]
    release: Option<Release>,
    #[command(flatten)]
    payload: PayloadFlag,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<Exit> {
    let directory = Directory::read(&args.dir)?;
    let outside = Outside::of(&args.dir);
    let payload = args.payload.load(std::slice::from_ref(&args.dir))?;
    let result = preflight::run(
        &directory,
        &outside,
        args.release,
        payload.as_ref(),
        Secrecy::Usual,
    )?;
    output::report(&result, args.format)?;
    Ok(match result.outcome {
        InstallOutcome::Installs => Exit::Success,
        InstallOutcome::Unknown => Exit::Inconclusive,
        InstallOutcome::Drifts | InstallOutcome::CreationFails | InstallOutcome::RenderFails => {
            Exit::Found
        }
    })
}
