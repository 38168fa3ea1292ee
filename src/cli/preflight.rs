use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::build::BuildFlags;
use super::payload::PayloadFlag;
use super::{Exit, output};
use crate::intake::manifests;
use crate::preflight::{self, InstallOutcome, Installer, Preflight};
use crate::redact::Secrecy;
use crate::report::Format;
use gather::install_dir::{Directory, Outside};
use mco::release::Release;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  openshift-install create manifests --dir ocp && bootdrift preflight ocp
  bootdrift preflight ocp --payload \"$RELEASE_IMAGE\"
  bootdrift preflight extra-manifests --installer assisted
  bootdrift preflight ocp --format github")]
pub struct Args {
    /// The install directory, before or after the installer has consumed the manifests; or a folder of extra manifests
    #[arg(value_name = "INSTALL_DIR")]
    dir: PathBuf,
    /// The OpenShift release, instead of the one that the directory names
    #[arg(long, value_name = "X.Y")]
    release: Option<Release>,
    /// The installer that will read your manifests, if the folder does not show it
    #[arg(long, value_enum)]
    installer: Option<Installer>,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    payload: PayloadFlag,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<Exit> {
    let format = args.format;
    let result = match args.dir.is_dir() && !Directory::is_at(&args.dir) {
        true => of_extra_manifests(args)?,
        false => of_install_directory(&args)?,
    };
    output::report(&result, format)?;
    Ok(match result.outcome {
        InstallOutcome::Installs => Exit::Success,
        InstallOutcome::Unknown => Exit::Inconclusive,
        InstallOutcome::Drifts | InstallOutcome::CreationFails | InstallOutcome::RenderFails => {
            Exit::Found
        }
    })
}

fn of_install_directory(args: &Args) -> Result<Preflight> {
    let directory = Directory::read(&args.dir)?;
    let payload = args.payload.load(std::slice::from_ref(&args.dir))?;
    preflight::run(
        &directory,
        &Outside::of(&args.dir),
        args.release,
        payload.as_ref(),
        args.installer,
        Secrecy::Usual,
    )
}

fn of_extra_manifests(args: Args) -> Result<Preflight> {
    ensure!(
        args.payload.request().is_none(),
        "`--payload` needs the installer's own manifests, and {} is not an install directory",
        args.dir.display()
    );
    let mut found = manifests::read(std::slice::from_ref(&args.dir), &args.build.options()?)?;
    let found = found.pop().unwrap_or_default();
    preflight::run_on_extra(&args.dir, &found, args.installer, args.release)
}
