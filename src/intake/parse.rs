//! One member in, its facts out.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde_json::Value;

use super::documents::{self, Found};
use super::facts::{Fact, Parsed};
use super::install_dir::state;
use super::layouts::{self, Claim, HostFile, Role};
use super::walk::Member;
use super::{bulk, kinds, node_files};
use crate::evidence::Side;
use crate::messages::records;
use crate::paste;
use common::json::Json;
use common::limits;
use gather::bundle::{self, Content};
use mco::document;

/// How far down a file its objects may begin, for the text above them to be read.
const LINES_ABOVE: usize = 1000;

/// The member's own facts, and then those of the members inside it. With `keep`, its contents stay for a bundle.
pub fn member(mut member: Member, keep: bool) -> Vec<Parsed> {
    let sha256 = digest(&member);
    if member.claim.layout == Some(layouts::MUST_GATHER)
        && let Content::File { bytes, .. } = &mut member.content
        && let Some(slim) = bulk::without(&member.path, bytes)
    {
        *bytes = slim;
    }
    let mut found = Found::default();
    let warning = match &member.content {
        Content::File { bytes, .. } => {
            let result = read(&member, bytes, &mut found);
            result.err().map(|error| format!("{error:#}"))
        }
        Content::Failed(reason) => Some(reason.clone()),
        Content::Compressed(_) | Content::Link(_) | Content::NotThere(_) => None,
    };
    trim_contents(&mut member, &found.facts, keep);
    let mut parsed = vec![Parsed {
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

/// Nothing for a log, of which only excerpts are here, or for a member that no bundle's manifest can list.
fn digest(member: &Member) -> Option<String> {
    let of_must_gather = member.claim.layout == Some(layouts::MUST_GATHER)
        || member.path.contains("/machine_config_ondisk/");
    let is_foreign = of_must_gather && !member.path.contains("/inputs/");
    if is_foreign || member.claim.role == Role::Log {
        return None;
    }
    member.content.bytes().map(bundle::sha256)
}

/// Frees the contents, unless a bundle is to hold them or a check reads them as a host's file.
fn trim_contents(member: &mut Member, facts: &[Fact], keep: bool) {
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
    match facts {
        [Fact::Pasted(paste)] if keep => *bytes = paste.to_text().into_bytes(),
        [_, ..] if keep => {}
        _ if is_host_file => {}
        _ => member.content = Content::NotThere("not kept".into()),
    }
}

fn read(member: &Member, bytes: &[u8], found: &mut Found) -> Result<()> {
    let text = || document::decode(bytes);
    match &member.claim.role {
        Role::Skip | Role::Disk => {}
        Role::Withheld => bail!("a sanitizer replaced the whole file"),
        Role::Watermark => found.facts.push(Fact::Obfuscated),
        Role::Log => found.facts.extend(pasted(&text())),
        Role::Timestamp => found.facts.extend(time_of(&text()).map(Fact::Gathered)),
        Role::Host { file, .. } => {
            node_files::read(file, &text(), &member.shown, &mut found.facts)?;
        }
        Role::Objects { .. } => objects(member, &text(), found)?,
        Role::Unknown => objects_or_pasted(member, &text(), found)?,
    }
    Ok(())
}

fn pasted(text: &str) -> Option<Fact> {
    let paste = paste::read(text);
    (!paste.is_empty()).then_some(Fact::Pasted(paste))
}

/// From must-gather's `2026-01-15 10:00:00.123 +0000 UTC`.
fn time_of(text: &str) -> Option<Timestamp> {
    let time = text.get(..19)?.replace(' ', "T");
    format!("{time}Z").parse().ok()
}

fn objects_or_pasted(member: &Member, text: &str, found: &mut Found) -> Result<()> {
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
    // Pasted text is not YAML, and need not be. A broken list also shows messages, and its fault has to be told.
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
        claim: Claim {
            layout: None,
            role: Role::Log,
        },
        named: false,
        content: Content::File {
            bytes: paste.to_text().into_bytes(),
            mode: None,
        },
    })
}

/// Reads the objects in a file. One that should hold some and shows none may be broken.
fn objects(member: &Member, text: &str, found: &mut Found) -> Result<()> {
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
    let is_promised = member.named || of_cluster || is_config || is_list;
    let is_installers = layouts::is_installers_json(&member.path);
    // What `oc get … > FILE` leaves when it fails.
    let is_saved = member.claim.role == Role::Unknown && layouts::is_manifest_name(&member.path);
    let may_be_empty = !(is_promised || is_installers || is_saved);
    ensure!(may_be_empty || !text.trim().is_empty(), "the file is empty");

    let looks_structured = layouts::is_manifest_name(&member.path) || document::is_json(text);
    let is_state = layouts::file_name(&member.path) == state::NAME;
    let is_cut_json =
        is_saved && text.starts_with(['{', '[']) && !text.trim_end().ends_with(['}', ']']);
    let is_worth_parsing = (is_promised && looks_structured)
        || is_installers
        || is_cut_json
        || kinds::mentioned_in(text);
    if !is_worth_parsing {
        return Ok(());
    }
    let documents = document::parse_saved(text)?;
    ensure!(
        !is_state || documents.iter().any(has_assets),
        "holds none of the installer's state"
    );
    ensure!(
        !is_installers || documents.iter().any(Value::is_object),
        "not a JSON object"
    );
    let has_object = documents.iter().any(is_kubernetes);
    documents::read(documents, member, document::is_json(text), found)?;
    if found.is_empty() {
        ensure!(!is_config, "holds no whole MachineConfig");
        ensure!(!is_promised || has_object, "holds no Kubernetes object");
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
