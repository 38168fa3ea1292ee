use std::path::{Path, PathBuf};

use anyhow::Result;

use super::payload::PayloadFlag;
use super::source::Source;
use super::{Exit, output};
use crate::diagnosis::Effect;
use crate::evidence::Evidence;
use crate::new_file::NewFile;
use crate::restore;
use common::words::{shell_word, some_of, visible};
use mco::target::ObjectArgument;

#[derive(clap::Args)]
#[command(after_help = "\
The manifest contains the pull secret. For a redacted bundle, the secrets are read from the cluster
or from unredacted inputs. The manifest is written only if its checksum is then correct.

Examples:
  bootdrift restore must-gather.tar.gz
  bootdrift restore bundle.tar.gz --kubeconfig install/auth/kubeconfig
  bootdrift restore ./install must-gather.tar.gz --payload REGISTRY/ocp-release:TAG
  oc get machineconfigs -o json | bootdrift restore bundle.tar.gz - --output - | oc create -f -
  bootdrift restore bundle.tar.gz --object MachineConfig/99-master-chrony")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    payload: PayloadFlag,
    /// Restore this pool's config [default: the control plane's]
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    /// Restore the config with this name
    #[arg(long, value_name = "NAME", conflicts_with = "pool")]
    config: Option<String>,
    /// Write bootstrap's copy of this object instead, such as a source MachineConfig
    #[arg(long, value_name = "KIND/NAME", conflicts_with_all = ["pool", "config"])]
    object: Option<ObjectArgument>,
    /// Where to write the manifest; - is standard output [default: NAME.yaml]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let inputs = args.source.named().with_payload(args.payload.request());
    let evidence = inputs.for_restore()?;
    output::warn_of_unread(&evidence);
    match &args.object {
        Some(target) => object(&args, &evidence, target)?,
        None => config(&args, &evidence)?,
    }
    Ok(Exit::Success)
}

fn config(args: &Args, evidence: &Evidence) -> Result<()> {
    let name = match &args.config {
        Some(name) => name.clone(),
        None => restore::wanted(evidence, args.pool.as_deref())?,
    };
    let restored = restore::config(evidence, &name)?;
    let file = write(args, &name, &restored.manifest)?;
    let mut lines = vec![format!(
        "Wrote {name}. Its checksum is correct. It contains the pull secret: do not share it."
    )];
    match &restored.next {
        Some((target, impact)) if impact.effect == Effect::Refused => {
            let warning = format!(
                "creating it is not enough: the daemon would refuse the update to {target}: {}",
                impact.reason
            );
            output::warn(&warning);
            lines.push("The nodes would stay degraded; `bootdrift diff` shows other repairs.".into());
        }
        Some((target, _)) if *target == name => {}
        Some((target, impact)) => lines.push(format!(
            "After you create it, the nodes update to {target}: {}.",
            impact.reason
        )),
        None => lines.push(
            "After you create it, the nodes update to the cluster's own config. The input does not include that config, so the nodes may reboot."
                .into(),
        ),
    }
    for obstacle in &restored.obstacles {
        output::warn(&obstacle.to_string());
    }
    lines.push(
        "First remove /run/machine-config-daemon-force from every node that has it. Otherwise those nodes all reboot at the same time."
            .into(),
    );
    print_summary(lines, "oc create", file)
}

fn object(args: &Args, evidence: &Evidence, target: &ObjectArgument) -> Result<()> {
    let restored = restore::object(evidence, target)?;
    let file = write(args, &target.name, &restored.manifest)?;
    if !restored.unconfirmed.is_empty() {
        let warning = format!(
            "the secrets in {} come from the cluster's copy; no checksum confirms that bootstrap had the same secrets",
            some_of(&restored.unconfirmed, 5)
        );
        output::warn(&warning);
    }
    let summary = format!("Wrote bootstrap's copy of {target}. It may contain secrets.");
    print_summary(vec![summary], "oc apply", file)
}

/// Returns the file's name, or None for standard output.
fn write(args: &Args, name: &str, manifest: &str) -> Result<Option<PathBuf>> {
    let default = PathBuf::from(format!("{}.yaml", name.replace('/', "_")));
    let path = args.output.as_ref().unwrap_or(&default);
    if path == Path::new("-") {
        output::emit(std::io::stdout(), manifest.as_bytes())?;
        return Ok(None);
    }
    NewFile::create(path, args.force)?
        .finish(|out| Ok(out.write_all(manifest.as_bytes())?))
        .map(Some)
}

/// If the manifest went to standard output, the message goes to standard error.
fn print_summary(lines: Vec<String>, command: &str, file: Option<PathBuf>) -> Result<()> {
    let summary: String = lines.iter().map(|line| visible(line) + "\n").collect();
    let Some(file) = file else {
        output::to_stderr(&summary);
        return Ok(());
    };
    let file = shell_word(&file.to_string_lossy());
    output::print(&format!(
        "{summary}To send it to the cluster:\n{command} -f {file}\n"
    ))
}
