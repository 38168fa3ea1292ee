use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Exit, output};
use crate::diagnosis::Effect;
use crate::evidence::Evidence;
use crate::load::Inputs;
use crate::new_file::NewFile;
use crate::restore;
use common::words::{shell_word, some_of, visible};
use mco::target::Target;

#[derive(clap::Args)]
#[command(after_help = "\
The manifest holds the pull secret. A redacted bundle gets its secrets back from the cluster or from
clear inputs beside it, and the manifest is written only if its checksum then holds.

Examples:
  bootdrift restore must-gather.tar.gz
  bootdrift restore bundle.tar.gz --kubeconfig install/auth/kubeconfig
  oc get machineconfigs -o json | bootdrift restore bundle.tar.gz - --output - | oc create -f -
  bootdrift restore bundle.tar.gz --object MachineConfig/99-master-chrony")]
pub struct Args {
    /// Whatever `diff` reads; - is standard input
    #[arg(required_unless_present = "kubeconfig", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Also read the cluster that this file names, for the secrets that a bundle hides. Nothing but reads is sent
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Restore this pool's config [default: the control plane's]
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    /// Restore the config with this name
    #[arg(long, value_name = "NAME", conflicts_with = "pool")]
    config: Option<String>,
    /// Write bootstrap's copy of this object instead, such as a source MachineConfig
    #[arg(long, value_name = "KIND/NAME", conflicts_with_all = ["pool", "config"])]
    object: Option<Target>,
    /// Where to write the manifest; - is standard output [default: NAME.yaml]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let inputs = Inputs {
        paths: &args.inputs,
        kubeconfig: args.kubeconfig.as_deref(),
    };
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
        "Wrote {name}. Its checksum holds. It contains the pull secret: do not share it."
    )];
    match &restored.next {
        Some((target, impact)) if impact.effect == Effect::Refused => {
            let warning = format!(
                "creating it is not enough: the daemon would refuse the step to {target}: {}",
                impact.reason
            );
            output::complain("warning", &warning);
            lines.push("The nodes would stay degraded; `bootdrift diff` gives other repairs.".into());
        }
        Some((target, _)) if *target == name => {}
        Some((target, impact)) => lines.push(format!(
            "Once it exists, the nodes update to {target}: {}.",
            impact.reason
        )),
        None => lines.push(
            "Once it exists, the nodes update to the cluster's own config, which is not at hand: they may reboot."
                .into(),
        ),
    }
    for obstacle in &restored.obstacles {
        output::complain("warning", &obstacle.to_string());
    }
    lines.push(
        "First remove /run/machine-config-daemon-force from every node that has it, or those nodes all reboot at once."
            .into(),
    );
    tell(lines, "oc create", file)
}

fn object(args: &Args, evidence: &Evidence, target: &Target) -> Result<()> {
    let restored = restore::object(evidence, target)?;
    let file = write(args, &target.name, &restored.manifest)?;
    if !restored.unconfirmed.is_empty() {
        let warning = format!(
            "the secrets in {} are those of the cluster's copy; no checksum confirms that bootstrap had the same",
            some_of(&restored.unconfirmed, 5)
        );
        output::complain("warning", &warning);
    }
    let said = format!("Wrote bootstrap's copy of {target}. It may contain secrets.");
    tell(vec![said], "oc apply", file)
}

/// Gives the file's name, or nothing for standard output.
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

/// Where the manifest took standard output, the message goes to standard error.
fn tell(lines: Vec<String>, command: &str, file: Option<PathBuf>) -> Result<()> {
    let said: String = lines.iter().map(|line| visible(line) + "\n").collect();
    let Some(file) = file else {
        // There is nowhere left to report a failure to.
        let _ = std::io::stderr().write_all(said.as_bytes());
        return Ok(());
    };
    let file = shell_word(&file.to_string_lossy());
    output::print(&format!(
        "{said}To send it to the cluster:\n{command} -f {file}\n"
    ))
}
