//! Reads the facts of one member.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde_json::Value;

use super::documents::{self, FileContents};
use super::facts::{FileFact, ParsedFile};
use super::layouts::{self, HostFile, LayoutClaim, Role};
use super::walk::Member;
use super::{kinds, node_files, slim};
use crate::evidence::Side;
use crate::messages::records;
use crate::paste;
use common::json::Json;
use common::limits;
use gather::bundle::{self, Content};
use gather::install_dir::state;
use mco::document;

/// Text above a file's objects is read if the objects start within this many lines.
const LINES_ABOVE: usize = 1000;

/// The member's own facts, and then those of the members inside it. With `keep`, its contents stay for a bundle.
pub fn member(mut member: Member, keep: bool) -> Vec<ParsedFile> {
    // Only excerpts of a log are here, so its checksum cannot be checked.
    let stored = member
        .content
        .bytes()
        .filter(|_| member.claim.role != Role::Log);
    let sha256 = stored.map(bundle::sha256);
    let mut found = FileContents::default();
    let warning = match &member.content {
        Content::File { bytes, .. } => {
            let result = read(&member, bytes, &mut found);
            result.err().map(|error| format!("{error:#}"))
        }
        Content::Failed(reason) => Some(reason.clone()),
        Content::Compressed(_) | Content::Link(_) | Content::NotThere(_) => None,
    };
    trim_contents(&mut member, &found.facts, keep);
    let mut parsed = vec![ParsedFile {
        member,
        sha256,
        facts: found.facts,
        warning,
    }];
    for inner in found.members {
        parsed.extend(self::member(inner, keep));
    }
    parsed
}

/// Frees the contents, unless a bundle needs them or a check reads them as a host's file.
fn trim_contents(member: &mut Member, facts: &[FileFact], keep: bool) {
    let replacement = match facts {
        _ if !keep => None,
        [FileFact::Pasted(paste)] => Some(paste.to_text()),
        _ => slim::yaml(member, facts),
    };
    let Content::File { bytes, .. } = &mut member.content else {
        return;
    };
    let of_bootstrap_host = matches!(
        member.claim.role,
        Role::Host {
            file: HostFile::Bootstrap(_),
            ..
        }
    );
    let is_host_file = (of_bootstrap_host || layouts::is_disk_path(&member.path))
        && bytes.len() <= limits::DISK_FILE_BYTES;
    let is_needed = is_host_file || (keep && !facts.is_empty());
    if let Some(text) = replacement {
        *bytes = text.into_bytes();
    } else if !is_needed {
        member.content = Content::NotThere("not kept".into());
    }
}

fn read(member: &Member, bytes: &[u8], found: &mut FileContents) -> Result<()> {
    let text = || document::decode(bytes);
    match &member.claim.role {
        Role::Skip | Role::Disk | Role::Template => {}
        Role::Withheld => bail!("a sanitizer replaced the whole file"),
        Role::Watermark => found.facts.push(FileFact::Obfuscated),
        Role::Log => found.facts.extend(pasted(&text())),
        Role::Timestamp => found.facts.extend(time_of(&text()).map(FileFact::Gathered)),
        Role::Host { file, .. } => {
            node_files::read(file, &text(), &member.shown, &mut found.facts)?;
        }
        Role::Objects { .. } => objects(member, &text(), found)?,
        Role::Unknown => objects_or_pasted(member, &text(), found)?,
    }
    Ok(())
}

fn pasted(text: &str) -> Option<FileFact> {
    let paste = paste::read(text);
    (!paste.is_empty()).then_some(FileFact::Pasted(paste))
}

/// From must-gather's `2026-01-15 10:00:00.123 +0000 UTC`.
fn time_of(text: &str) -> Option<Timestamp> {
    let time = text.get(..19)?.replace(' ', "T");
    format!("{time}Z").parse().ok()
}

fn objects_or_pasted(member: &Member, text: &str, found: &mut FileContents) -> Result<()> {
    let result = objects(member, text, found);
    if layouts::is_installers_json(&member.path) {
        return result;
    }
    if !found.is_empty() {
        found.members.extend(text_around(member, text));
        return result;
    }
    let Some(fact) = pasted(text) else {
        ensure!(
            !layouts::is_archive_name(&member.path),
            "not an archive, or an empty one"
        );
        return result;
    };
    found.facts.push(fact);
    // Pasted text is not YAML, which is no error. But a broken list also contains messages, and its error must be
    // reported.
    let is_broken_list = (document::is_json(text) && !records::is_logged(text.as_bytes()))
        || text.starts_with("apiVersion:");
    if is_broken_list { result } else { Ok(()) }
}

/// What was pasted above a file's objects and below their code fence, such as the error, as a file of its own.
fn text_around(member: &Member, text: &str) -> Option<Member> {
    let lines = text.split_inclusive('\n').take(LINES_ABOVE);
    let above = lines.take_while(|line| !kinds::opens_objects(line));
    let (above, rest) = text.split_at(above.map(str::len).sum());
    let below = rest.find("\n```").map_or("", |fence| &rest[fence..]);
    if above.is_empty() && below.is_empty() {
        return None;
    }
    let paste = paste::read(&format!("{above}{below}"));
    (!paste.is_empty()).then(|| Member {
        path: format!("{}.around.txt", member.path),
        shown: member.shown.clone(),
        claim: LayoutClaim {
            layout: None,
            role: Role::Log,
        },
        named: false,
        content: Content::of_bytes(paste.to_text().into_bytes()),
    })
}

/// Reads the objects in a file. It is an error if a file should contain some and has none.
fn objects(member: &Member, text: &str, found: &mut FileContents) -> Result<()> {
    let stem = layouts::stem(&member.path);
    let of_cluster = matches!(
        member.claim.role,
        Role::Objects {
            side: Side::Cluster,
            ..
        }
    );
    let is_config = stem.starts_with("rendered-") && !member.named;
    let is_list = kinds::is_plural(None, stem);
    let is_expected = member.named || of_cluster || is_config || is_list;
    let is_installers = layouts::is_installers_json(&member.path);
    // What `oc get … > FILE` leaves when it fails.
    let is_saved = member.claim.role == Role::Unknown && layouts::is_manifest_name(&member.path);
    let may_be_empty = !(is_expected || is_installers || is_saved);
    ensure!(may_be_empty || !text.trim().is_empty(), "the file is empty");

    let looks_structured = layouts::is_manifest_name(&member.path) || document::is_json(text);
    let is_state = layouts::file_name(&member.path) == state::NAME;
    let is_cut_json =
        is_saved && text.starts_with(['{', '[']) && !text.trim_end().ends_with(['}', ']']);
    let is_worth_parsing = (is_expected && looks_structured)
        || is_installers
        || is_cut_json
        || kinds::mentioned_in(text);
    if !is_worth_parsing {
        return Ok(());
    }
    let documents = document::parse_saved(text)?;
    ensure!(
        !is_state || documents.iter().any(has_assets),
        "contains none of the installer's state"
    );
    ensure!(
        !is_installers || documents.iter().any(Value::is_object),
        "not a JSON object"
    );
    let has_object = documents.iter().any(is_kubernetes);
    documents::read(documents, member, document::is_json(text), found)?;
    if found.is_empty() {
        ensure!(!is_config, "contains no complete MachineConfig");
        ensure!(!is_expected || has_object, "contains no Kubernetes object");
    }
    Ok(())
}

/// The installer keeps each asset under the name of its Go type.
fn has_assets(state: &Value) -> bool {
    state.members("").any(|(name, _)| name.starts_with('*'))
}

fn is_kubernetes(document: &Value) -> bool {
    document.is_array() || document.get("kind").is_some() || document.get("items").is_some()
}
