use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::payload::PayloadFlag;
use super::secrets::Strict;
use super::source::Source;
use super::{Exit, output};
use crate::new_file::NewFile;
use crate::redact::Secrecy;
use crate::render::{self, Render, RenderOutcome};
use crate::report::View;
use gather::install_dir::Directory;
use mco::release::Release;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift render ocp --payload \"$RELEASE_IMAGE\"
  bootdrift render /etc/mcc/bootstrap --payload payload/ -o configs
  bootdrift render bootdrift-20261225T110000Z.tar.gz

Exit codes: 0 every name is known, 1 the real render would refuse, 2 could not run,
3 a name is unknown.")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    payload: PayloadFlag,
    /// The OpenShift release, instead of the one that the payload or the input names
    #[arg(long, value_name = "X.Y")]
    release: Option<Release>,
    /// Write each config whose name is known into this folder, as NAME.yaml
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Do not redact secrets in those files
    #[arg(
        long,
        alias = "show-secrets",
        requires = "output",
        conflicts_with = "strict"
    )]
    keep_secrets: bool,
    #[command(flatten)]
    strict: Strict,
    /// Replace those files if they exist
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    view: View,
}

pub fn run(args: Args) -> Result<Exit> {
    let result = render(&args)?;
    output::report(&result, args.view)?;
    if let Some(folder) = &args.output {
        write(&args, &result, folder)?;
    }
    Ok(match result.outcome {
        RenderOutcome::Renders => Exit::Success,
        RenderOutcome::Unknown => Exit::Inconclusive,
        RenderOutcome::RenderFails => Exit::Found,
    })
}

fn render(args: &Args) -> Result<Render> {
    const NEEDED: &str = "the input has no templates; add `--payload` with the release image, or with a folder that has its templates";
    let inputs = args.source.inputs.as_slice();
    let payload = args.payload.load(inputs)?;
    if let ([only], None) = (inputs, &args.source.kubeconfig) {
        if let Some(folder) = render::bootstrap_host_folder(only) {
            return render::of_bootstrap_host(&folder, &payload.context(NEEDED)?, args.release);
        }
        if Directory::is_at(only) {
            let directory = Directory::read(only)?;
            return render::of_install(&directory, &payload.context(NEEDED)?, args.release);
        }
    }
    let evidence = args.source.named().of_one_cluster()?;
    output::warn_of_unread(&evidence);
    let release = args
        .release
        .or(payload.as_ref().and_then(|it| it.release()));
    let given = payload.map(|payload| payload.templates);
    let templates = given.or(evidence.templates.clone()).context(NEEDED)?;
    render::of_evidence(evidence, &templates, release)
}

fn write(args: &Args, result: &Render, folder: &Path) -> Result<()> {
    let (secrecy, state) = match args.keep_secrets {
        true => (
            Secrecy::Waived,
            "It contains the pull secret: do not share it.",
        ),
        false => (args.strict.secrecy(), "Its secrets are redacted."),
    };
    for (name, manifest) in render::manifests(result, secrecy)? {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("creating {}", folder.display()))?;
        // A pool's name comes from the input.
        let path = folder.join(format!("{}.yaml", name.replace('/', "_")));
        let file = NewFile::create(&path, args.force)?;
        file.finish(|out| Ok(out.write_all(manifest.as_bytes())?))?;
        let path = common::words::visible(&path.to_string_lossy()).to_string();
        output::to_stderr(&format!("Wrote {path}. {state}\n"));
    }
    Ok(())
}
