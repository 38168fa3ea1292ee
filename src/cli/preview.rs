use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::build::BuildFlags;
use super::payload::PayloadFlag;
use super::secrets::Secrets;
use super::source::Source;
use super::{Exit, output};
use crate::preview;
use crate::preview::{Deletion, Request};
use crate::report::View;
use mco::effect::Effect;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift preview --kubeconfig ~/.kube/config --apply 99-worker-chrony.yaml
  bootdrift preview must-gather.tar.gz --delete kubeletconfig/max-pods
  bootdrift preview --apply clusters/prod --base origin/main --fail-on reboot
  bootdrift preview --payload NEXT_RELEASE_IMAGE

Exit codes: 0 the effect is known, 1 the change would be refused or reaches --fail-on,
2 could not run, 3 an effect is unknown.")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Manifests to apply: a file, a folder, a kustomization, a Helm chart, or - for standard input
    #[arg(long, value_name = "FILE")]
    apply: Vec<PathBuf>,
    /// The manifests before the change: a file, a folder or a git revision. What only they have is deleted
    #[arg(long, value_name = "FILE|REVISION", requires = "apply")]
    base: Vec<PathBuf>,
    #[command(flatten)]
    build: BuildFlags,
    /// An object to delete, before anything is applied
    #[arg(long, value_name = "KIND/NAME")]
    delete: Vec<Deletion>,
    #[command(flatten)]
    payload: PayloadFlag,
    /// Exit with 1 if any node would have this effect or a larger one
    #[arg(long, value_enum, value_name = "EFFECT")]
    fail_on: Option<Limit>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    secrets: Secrets,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Limit {
    Reload,
    Drain,
    Reboot,
}

pub fn run(args: Args) -> Result<Exit> {
    let paths = args
        .source
        .inputs
        .iter()
        .chain(&args.apply)
        .chain(&args.base);
    ensure!(
        paths.filter(|path| path.as_os_str() == "-").count() <= 1,
        "standard input can be read only once"
    );
    let request = Request {
        delete: args.delete,
        payload: args.payload.load(&args.source.inputs)?,
        ..preview::read_files(&args.apply, &args.base, args.build.options()?)?
    };
    let limit = args.fail_on.map(|limit| match limit {
        Limit::Reload => Effect::Reload,
        Limit::Drain => Effect::Drain,
        Limit::Reboot => Effect::Reboot,
    });
    let evidence = args.source.named().of_one_cluster()?;
    output::warn_of_unread(&evidence);
    let preview = preview::run(evidence, request, limit, args.secrets.secrecy())?;
    output::report(&preview, args.view)?;
    Ok(if preview.has_error() {
        Exit::Found
    } else if preview.effect == Effect::Unknown {
        Exit::Inconclusive
    } else {
        Exit::Success
    })
}
