use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::payload::PayloadFlag;
use super::source::Source;
use super::{Exit, output};
use crate::diagnose;
use crate::evidence::{Config, Evidence};
use crate::report;
use crate::show::select;
use common::json::plain;
use common::words::{count, visible};
use mco::disk;
use mco::entries::{Entries, Id};
use mco::view::{Body, EntryView};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift show must-gather.tar.gz
  bootdrift show must-gather.tar.gz --config rendered-master-1a2b
  bootdrift show must-gather.tar.gz --pool worker --file /etc/kubernetes/kubelet.conf
  bootdrift show --pool worker --file /etc/chrony.conf
  bootdrift show rendered.yaml --extract ./tree")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    payload: PayloadFlag,
    /// The config to show; a prefix of its name is enough
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// Show this pool's current config [default with --file and --extract: master]
    #[arg(long, value_name = "NAME", conflicts_with = "config")]
    pool: Option<String>,
    /// Print this file, unit or drop-in, decoded
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Write the config's files, with their modes, into this new or empty folder
    #[arg(long, value_name = "DIR", conflicts_with = "file")]
    extract: Option<PathBuf>,
    /// Print a shell script that undoes changes to the config's files and units on a node
    #[arg(long, requires = "show_secrets", conflicts_with_all = ["file", "extract"])]
    rewrite_script: bool,
    /// Print a MachineConfig with those of the config's files that are different in this folder
    #[arg(long, value_name = "DIR", requires = "show_secrets", conflicts_with_all = ["file", "extract", "rewrite_script"])]
    edits: Option<PathBuf>,
    #[command(flatten)]
    secrets: super::secrets::Secrets,
}

pub fn run(args: Args) -> Result<Exit> {
    let inputs = args.source.named().with_payload(args.payload.request());
    let evidence = inputs.for_diagnosis(args.secrets.secrecy())?;
    output::warn_of_unread(&evidence);
    let needs_a_config = args.file.is_some()
        || args.extract.is_some()
        || args.rewrite_script
        || args.edits.is_some();
    let config = match &args.config {
        Some(name) => select::by_name(&evidence, name)?,
        None if args.pool.is_some() || needs_a_config => {
            select::by_pool(&evidence, args.pool.as_deref())?
        }
        None => return list_configs(&evidence).map(|()| Exit::Success),
    };
    let entries = Entries::of(config.spec());
    match (&args.file, &args.extract, &args.edits) {
        (Some(path), ..) => print_file(&config, &entries, path),
        (_, Some(folder), _) => extract(&entries, folder),
        (.., Some(folder)) => print_edits(&config, folder),
        _ if args.rewrite_script => output::print(&crate::show::rewrite::script(&config)?),
        _ => list_entries(&evidence, &config, &entries),
    }?;
    Ok(Exit::Success)
}

fn list_configs(evidence: &Evidence) -> Result<()> {
    let row = |config: Config| {
        vec![
            config.name,
            plain(&serde_json::json!(config.origin)),
            plain(&serde_json::json!(config.checksum)),
            config.file,
        ]
    };
    output::print(&report::table(
        &["CONFIG", "ORIGIN", "CHECKSUM", "FILE"],
        select::all(evidence).into_iter().map(row),
    ))
}

fn list_entries(evidence: &Evidence, config: &Config, entries: &Entries) -> Result<()> {
    let suppliers = diagnose::suppliers_of(evidence, config);
    let row = |id: &Id| {
        let view = EntryView::of(id, entries.get(id));
        let size = view
            .bytes()
            .map_or("?".into(), |bytes| bytes.len().to_string());
        let from = if config.pool().is_empty() {
            config.name.clone()
        } else {
            suppliers(id).join(", ")
        };
        vec![
            id.to_string(),
            view.attributes.get("mode").cloned().unwrap_or_default(),
            size,
            from,
        ]
    };
    output::print(&report::table(
        &["ENTRY", "MODE", "BYTES", "SOURCES (the last wins)"],
        entries.ids().map(row),
    ))
}

fn print_file(config: &Config, entries: &Entries, path: &str) -> Result<()> {
    let is_it = |id: &&Id| {
        disk::path_of(id).as_deref() == Some(path)
            || id.to_string() == path
            || **id == Id::Unit(path.into())
    };
    let id = entries
        .ids()
        .find(is_it)
        .with_context(|| format!("{} has no {path}", config.name))?;
    match EntryView::of(id, entries.get(id)).body {
        Body::Unknown(reason) => bail!("decoding {path}: {reason}"),
        Body::Bytes(bytes) if std::io::stdout().is_terminal() => {
            output::print(&report::visible_lines(&String::from_utf8_lossy(&bytes)))
        }
        Body::Bytes(bytes) => output::emit(std::io::stdout(), &bytes),
    }
}

fn print_edits(config: &Config, folder: &Path) -> Result<()> {
    let edits = crate::show::edits::manifest(config, folder)?;
    for skipped in &edits.skipped {
        output::warn(&format!("not in the MachineConfig: {skipped}"));
    }
    output::print(&edits.manifest)
}

fn extract(entries: &Entries, folder: &Path) -> Result<()> {
    let extracted = crate::show::extract::extract(entries, folder)
        .with_context(|| format!("extracting into {}", folder.display()))?;
    for skipped in &extracted.skipped {
        output::warn(&format!("skipped {skipped}"));
    }
    output::print(&format!(
        "Wrote {} into {}.\n",
        count(extracted.files, "file"),
        visible(&folder.to_string_lossy())
    ))
}
