use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::Exit;
use super::output;
use crate::diagnosis::Checksum;
use crate::evidence::{Config, Evidence, Side};
use crate::json::Json;
use crate::mco::goyaml::{self, Folding};
use crate::mco::kind::Kind;
use crate::mco::{CURRENT_CONFIG, SERVED_CONFIG, name};
use crate::pipeline::new_file::NewFile;
use crate::words::{shell_word, visible};
use crate::{diagnose, pipeline};

/// Write the rendered config that the cluster lacks as a manifest for `oc create -f`; nothing is applied
#[derive(clap::Args)]
#[command(after_help = "\
The manifest holds the pull secret, so the input must not be redacted: gather with --keep-secrets.

Examples:
  bootdrift restore must-gather.tar.gz
  bootdrift restore mcs-machine-config-content.json -o missing.yaml")]
pub struct Args {
    /// Whatever `diff` reads
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Restore this pool's config [default: the control plane's]
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    /// Restore the config with this name
    #[arg(long, value_name = "NAME", conflicts_with = "pool")]
    config: Option<String>,
    /// Where to write the manifest [default: NAME.yaml]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let evidence = pipeline::read_clear(&args.inputs)?;
    output::warn_of_unread(&evidence);
    let name = args
        .config
        .map_or_else(|| wanted(&evidence, args.pool.as_deref()), Ok)?;
    let copies = || evidence.configs.iter().filter(|config| config.name == name);
    let Some(config) = copies().find(|config| name::folding_of(&name, config.spec()).is_some())
    else {
        match copies().min_by_key(|config| config.rank()) {
            Some(config) if config.checksum == Checksum::Mismatch => {
                bail!(
                    "the spec in {} does not hash to {name}: it was edited or redacted",
                    config.file
                )
            }
            Some(_) => bail!(
                "the secrets in {name} are redacted; gather again with --keep-secrets, and do not share that bundle"
            ),
            None => bail!(
                "{name} is not at hand and could not be recovered; fetch {SERVED_CONFIG} or {} from a node that asks for it",
                CURRENT_CONFIG[0]
            ),
        }
    };
    let path = args
        .output
        .unwrap_or_else(|| format!("{}.yaml", name.replace('/', "_")).into());
    let text = goyaml::emit(&manifest(config), Folding::Never);
    let path =
        NewFile::create(&path, args.force)?.finish(|out| Ok(out.write_all(text.as_bytes())?))?;
    output::print(&format!(
        "Wrote {}. Its checksum holds. It contains the pull secret: do not share it.\n\
         The nodes will reboot into the cluster's own config, so read `bootdrift diff` first. Then run:\n  oc create -f {}\n",
        visible(&name),
        shell_word(&path.to_string_lossy())
    ))?;
    Ok(Exit::Success)
}

fn wanted(evidence: &Evidence, pool: Option<&str>) -> Result<String> {
    let mut names = diagnose::lacking(evidence);
    // Without the cluster's side, a node's own files are taken at their word, its current config first.
    if evidence.mentions.is_empty()
        && evidence
            .objects
            .keys()
            .all(|(_, side)| *side != Side::Cluster)
    {
        let whole = evidence
            .disks
            .iter()
            .filter_map(|disk| disk.current.clone())
            .filter(|(_, whole)| *whole);
        names.splice(..0, whole.map(|(name, _)| name));
    }
    let chosen = names
        .into_iter()
        .find(|name| pool.is_none_or(|pool| name::pool_of(name) == Some(pool)));
    chosen.context("no node waits for a config that the cluster lacks; name one with --config")
}

/// The config without what the API server sets, and without its owner, whose UID is empty at bootstrap.
fn manifest(config: &Config) -> Value {
    let annotations = config
        .object
        .members("metadata.annotations")
        .filter(|(key, _)| key.starts_with(crate::mco::PREFIX));
    let annotations: serde_json::Map<_, _> = annotations
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    json!({
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": Kind::MACHINE_CONFIG.name,
        "metadata": {"name": config.name, "annotations": annotations},
        "spec": config.spec(),
    })
}
