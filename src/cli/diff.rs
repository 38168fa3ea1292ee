use std::path::PathBuf;

use anyhow::Result;

use super::output;
use super::{Exit, artifacts};
use crate::diagnose;
use crate::diagnosis::Diagnosis;
use crate::pipeline::new_file::NewFile;
use crate::pipeline::{self, seal};
use crate::report::{self, Format};

/// Say whether an install drifted, what differs, what caused it and how to fix it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift diff bootdrift-20261225T110000Z.tar.gz
  bootdrift diff must-gather.tar.gz log-bundle-20261225110000.tar.gz --format markdown
  oc get machineconfigs,machineconfigpools,nodes -o json | bootdrift diff -")]
pub struct Args {
    /// Bundles, archives, folders and files, in any order; - is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Report on this pool only; its verdict is then the overall one
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also write a redacted bundle and the JUnit, HTML and JSON reports into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "show_secrets")]
    artifacts: Option<PathBuf>,
    /// Replace a bundle that is already in the artifacts folder
    #[arg(long, requires = "artifacts")]
    force: bool,
    #[command(flatten)]
    secrets: super::secrets::Secrets,
}

pub fn run(args: Args) -> Result<Exit> {
    let evidence = match &args.artifacts {
        Some(folder) => {
            let path = artifacts::prepare(folder)?;
            // Reports for the bundle that `gather --artifacts` left there need no second bundle.
            let is_the_input = matches!(args.inputs.as_slice(), [only] if path.canonicalize().is_ok_and(|path| only.canonicalize().is_ok_and(|only| only == path)));
            let file = (!is_the_input)
                .then(|| NewFile::create(&path, args.force))
                .transpose()?;
            let (bundle, evidence) = seal::bundle_of(&args.inputs)?;
            file.map(|file| file.finish(|out| bundle.write(out)))
                .transpose()?;
            evidence
        }
        None => pipeline::read(&args.inputs, args.secrets.secrecy())?,
    };
    output::warn_of_unread(&evidence);
    let diagnosis = diagnose::diagnose(&evidence, args.pool.as_deref())?;
    if let Some(folder) = &args.artifacts {
        artifacts::write_reports(folder, &diagnosis)?;
    }
    conclude(&diagnosis, args.format)
}

pub fn conclude(diagnosis: &Diagnosis, format: Format) -> Result<Exit> {
    output::print(&report::render(diagnosis, format)?)?;
    Ok(Exit::of(diagnosis))
}
