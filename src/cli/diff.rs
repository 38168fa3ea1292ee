use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::payload::PayloadFlag;
use super::secrets::Secrets;
use super::source::Source;
use super::{Exit, artifacts, output};
use crate::diagnose;
use crate::load::Inputs;
use crate::new_file::NewFile;
use crate::redact::Redacted;
use crate::report::View;
use crate::share;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift diff
  bootdrift diff bootdrift-20261225T110000Z.tar.gz
  bootdrift diff must-gather.tar.gz log-bundle-20261225110000.tar.gz --format markdown
  bootdrift diff --kubeconfig install/auth/kubeconfig log-bundle-20261225110000.tar.gz
  bootdrift diff ./install must-gather.tar.gz --payload REGISTRY/ocp-release:TAG
  oc get machineconfigs,machineconfigpools,nodes -o json | bootdrift diff -")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    payload: PayloadFlag,
    /// Report on this pool only; its verdict is then the overall one
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    #[command(flatten)]
    view: View,
    /// Also write a redacted bundle and the JUnit, HTML and JSON reports into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["show_secrets", "kubeconfig"])]
    artifacts: Option<PathBuf>,
    /// Replace a bundle that is already in the artifacts folder
    #[arg(long, requires = "artifacts")]
    force: bool,
    #[command(flatten)]
    secrets: Secrets,
}

pub fn run(args: Args) -> Result<Exit> {
    let inputs = args.source.named().with_payload(args.payload.request());
    let evidence = match &args.artifacts {
        Some(folder) => read_and_bundle(&args, inputs, folder)?,
        None => inputs.for_diagnosis(args.secrets.secrecy())?,
    };
    output::warn_of_unread(&evidence);
    let diagnosis = diagnose::diagnose(&evidence, args.pool.as_deref())?;
    if let Some(folder) = &args.artifacts {
        artifacts::write_reports(folder, &diagnosis)?;
    }
    output::conclude(&diagnosis, args.view)
}

fn read_and_bundle(args: &Args, inputs: Inputs, folder: &Path) -> Result<Redacted> {
    ensure!(
        !inputs.paths.is_empty(),
        "--artifacts needs an input; for a running cluster, use `bootdrift gather --artifacts`"
    );
    let path = artifacts::prepare(folder)?;
    // If the input is the bundle that `gather --artifacts` wrote there, do not write it again.
    let file = match inputs.paths {
        [only] if is_same_file(only, &path) => None,
        _ => Some(NewFile::create(&path, args.force)?),
    };
    let (bundle, evidence) =
        share::convert_with(inputs.paths, args.secrets.secrecy(), |evidence| {
            inputs.add_payload(evidence)
        })?;
    if let Some(file) = file {
        file.finish(|out| bundle.write(out))?;
    }
    Ok(evidence)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
