use std::fs::{self, OpenOptions, Permissions};
use std::io::{IsTerminal, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Exit, output};
use crate::evidence::{Config, Evidence};
use crate::json::plain;
use crate::mco::disk;
use crate::mco::entries::{Entries, Id};
use crate::mco::view::{Body, View};
use crate::pipeline::{self, select};
use crate::words::{count, visible};
use crate::{bundle, diagnose, report};

/// List the configs at hand or one config's files, decode one file, or extract them all
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift show must-gather.tar.gz
  bootdrift show must-gather.tar.gz --config rendered-master-1a2b
  bootdrift show must-gather.tar.gz --pool worker --file /etc/kubernetes/kubelet.conf
  bootdrift show rendered.yaml --extract ./tree")]
pub struct Args {
    /// Whatever `diff` reads
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The config to show; the start of its name is enough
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
    #[command(flatten)]
    secrets: super::secrets::Secrets,
}

pub fn run(args: Args) -> Result<Exit> {
    let evidence = pipeline::read(&args.inputs, args.secrets.secrecy())?;
    output::warn_of_unread(&evidence);
    let config = match &args.config {
        Some(name) => select::by_name(&evidence, name)?,
        None if args.pool.is_some() || args.file.is_some() || args.extract.is_some() => {
            select::by_pool(&evidence, args.pool.as_deref())?
        }
        None => return list_configs(&evidence).map(|()| Exit::Success),
    };
    let entries = Entries::of(config.spec());
    match (&args.file, &args.extract) {
        (Some(path), _) => print_file(&config, &entries, path),
        (_, Some(folder)) => extract(&entries, folder)
            .with_context(|| format!("extracting into {}", folder.display())),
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
        select::at_hand(evidence).into_iter().map(row),
    ))
}

fn list_entries(evidence: &Evidence, config: &Config, entries: &Entries) -> Result<()> {
    let suppliers = diagnose::suppliers_of(evidence, config);
    let row = |id: &Id| {
        let view = View::of(id, entries.get(id));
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
    match View::of(id, entries.get(id)).body {
        Body::Unknown(reason) => bail!("decoding {path}: {reason}"),
        Body::Bytes(bytes) if std::io::stdout().is_terminal() => {
            let safe = |piece: &str| visible(piece).into_owned();
            let lines = String::from_utf8_lossy(&bytes)
                .split('\n')
                .map(|line| line.split('\t').map(safe).collect::<Vec<_>>().join("\t"))
                .collect::<Vec<_>>();
            output::print(&lines.join("\n"))
        }
        Body::Bytes(bytes) => output::emit(std::io::stdout(), &bytes),
    }
}

/// Nothing can land outside `folder`: it starts empty, `..` is refused, and no link is ever made in it.
fn extract(entries: &Entries, folder: &Path) -> Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    ensure!(
        fs::read_dir(folder)?.next().is_none(),
        "the folder is not empty"
    );
    let mut written = 0;
    // Directories come after files, so that a read-only one is filled first.
    let (directories, others): (Vec<_>, Vec<_>) =
        entries.ids().partition(|id| matches!(id, Id::Directory(_)));
    for id in others.into_iter().chain(directories.into_iter().rev()) {
        match write_entry(id, View::of(id, entries.get(id)), folder) {
            Ok(wrote) => written += usize::from(wrote),
            Err(error) => output::complain("warning", &format!("skipped {id}: {error:#}")),
        }
    }
    output::print(&format!(
        "Wrote {} into {}.\n",
        count(written, "file"),
        visible(&folder.to_string_lossy())
    ))
}

fn write_entry(id: &Id, view: View, folder: &Path) -> Result<bool> {
    let path = match id {
        Id::Link(_) => bail!(
            "it is a link, to {}",
            view.attributes.get("target").map_or("", String::as_str)
        ),
        Id::Directory(path) => path.clone(),
        Id::Unit(_) if view.bytes().is_some_and(<[u8]>::is_empty) => return Ok(false),
        _ if disk::path_of(id).is_none() => return Ok(false),
        _ => disk::path_of(id).unwrap_or_default(),
    };
    ensure!(
        !path.split('/').any(|part| part == "..") && !bundle::confined(&path).is_empty(),
        "its path leads out of the folder"
    );
    let target = folder.join(bundle::confined(&path));
    // Set-user-ID bits from a stranger's config have no place on this machine.
    let mode = Permissions::from_mode(view.mode().unwrap_or(0o644) & 0o777);
    match (id, view.body) {
        (Id::Directory(_), _) => fs::create_dir_all(&target)?,
        (_, Body::Unknown(reason)) => bail!("{reason}"),
        (_, Body::Bytes(bytes)) => {
            fs::create_dir_all(target.parent().unwrap_or(folder))?;
            OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(&target)?
                .write_all(&bytes)?;
        }
    }
    fs::set_permissions(&target, mode)?;
    Ok(!matches!(id, Id::Directory(_)))
}
