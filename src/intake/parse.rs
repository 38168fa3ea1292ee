//! One member in, its facts out.

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use regex::regex;
use serde_json::Value;

use super::layouts::{self, HostFile, Role};
use super::walk::Member;
use super::{ignition, kinds, mentions, objects, tokens};
use crate::bundle::{self, Content, Manifest, Survey};
use crate::document;
use crate::evidence::{Config, Mention, Object, Origin, Settled, Side, Token};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::mco::{self, name};

pub enum Fact {
    Object(Object),
    Config(Config),
    Token(Token),
    Ignition(Value),
    Pointer(Value),
    Mention(Mention),
    /// About the node whose folder is the member's root.
    Node(NodeFact),
    Manifest(Manifest),
    Settled(Settled),
    Gathered(Timestamp),
    Obfuscated,
}

pub enum NodeFact {
    Born(String),
    /// The name, and whether the config is whole.
    Current(String, bool),
    Forced,
    Cmdline(String),
    Hostname(String),
    OsImage(String),
    Survey(Survey),
    Selective,
}

pub struct Parsed {
    /// Its contents are emptied unless they are needed later.
    pub member: Member,
    /// Of the contents as stored, for a bundle's manifest to be checked against.
    pub sha256: Option<String>,
    pub facts: Vec<Fact>,
    pub warning: Option<String>,
}

/// The member's own facts, and then those of the members inside it.
pub fn member(mut member: Member, keep: bool) -> Vec<Parsed> {
    let (mut facts, mut inner) = (Vec::new(), Vec::new());
    let warning = match &member.content {
        Content::File { bytes, .. } => read(&member, bytes, &mut facts, &mut inner)
            .err()
            .map(|error| format!("{error:#}")),
        Content::Failed(reason) => Some(reason.clone()),
        Content::Link(_) | Content::NotThere(_) => None,
    };
    let mut sha256 = None;
    let needed = layouts::is_disk_path(&member.path)
        || matches!(
            member.claim.role,
            Role::Host {
                file: HostFile::Bootstrap(_),
                ..
            }
        );
    if let Content::File { bytes, .. } = &mut member.content {
        sha256 = (member.claim.role != Role::Log).then(|| bundle::sha256(bytes));
        let said = facts.iter().filter_map(|fact| {
            if let Fact::Mention(mention) = fact {
                Some(mention.clone())
            } else {
                None
            }
        });
        if keep && !facts.is_empty() && said.clone().count() == facts.len() {
            *bytes = mentions::as_text(&said.collect());
        } else if (!keep || facts.is_empty())
            && (!needed || bytes.len() > crate::limits::DISK_FILE_BYTES)
        {
            member.content = Content::NotThere("not kept".into());
        }
    }
    let own = Parsed {
        member,
        sha256,
        facts,
        warning,
    };
    std::iter::once(own)
        .chain(
            inner
                .into_iter()
                .flat_map(|inner| self::member(inner, keep)),
        )
        .collect()
}

fn read(
    member: &Member,
    bytes: &[u8],
    facts: &mut Vec<Fact>,
    inner: &mut Vec<Member>,
) -> Result<()> {
    let role = &member.claim.role;
    if role.is_disk_only() {
        return Ok(());
    }
    let text = document::decode(bytes);
    match role {
        Role::Withheld => bail!("a sanitizer replaced the whole file"),
        Role::Watermark => facts.push(Fact::Obfuscated),
        Role::Log => facts.extend(mentions::in_text(&text).into_iter().map(Fact::Mention)),
        Role::Timestamp => {
            let time = text
                .get(..19)
                .and_then(|time| format!("{}Z", time.replace(' ', "T")).parse().ok());
            facts.extend(time.map(Fact::Gathered));
        }
        Role::Host { file, .. } => host_file(file, &text, &member.shown, facts)?,
        _ => {
            let stem = layouts::file_name(&member.path)
                .split('.')
                .next()
                .unwrap_or_default();
            let promised = member.named
                || kinds::is_plural(None, stem)
                || matches!(
                    role,
                    Role::Objects {
                        side: Side::Cluster,
                        ..
                    }
                )
                || stem.starts_with("rendered-");
            ensure!(!promised || !text.trim().is_empty(), "the file is empty");
            let unnamed_kind = matches!(role, Role::Objects { kind: Some(_), .. });
            let structured = kinds::mentioned_in(&text) || unnamed_kind;
            let result = if structured {
                documents(member, &text, facts, inner)
            } else {
                Ok(())
            };
            if facts.is_empty() && inner.is_empty() && *role == Role::Unknown {
                facts.extend(mentions::in_text(&text).into_iter().map(Fact::Mention));
            }
            // Pasted text is not YAML, and need not be. A file that should hold objects and shows none may be broken.
            match result {
                Err(_) if !facts.is_empty() && !layouts::is_manifest_name(&member.path) => {}
                Ok(()) if promised && !structured && facts.is_empty() => no_objects(member, &text)?,
                Ok(()) if stem.starts_with("rendered-") && facts.is_empty() => {
                    bail!("holds no whole MachineConfig")
                }
                result => result?,
            }
        }
    }
    Ok(())
}

/// Says what is wrong with a file that should hold objects, unless it is an empty list or another kind.
fn no_objects(member: &Member, text: &str) -> Result<()> {
    if !layouts::is_manifest_name(&member.path) && !document::is_json(text) {
        return Ok(());
    }
    let documents = document::parse_saved(text)?;
    let whole = |document: &Value| {
        document.is_array()
            || ["kind", "items"]
                .iter()
                .any(|key| document.get(key).is_some())
    };
    ensure!(documents.iter().any(whole), "holds no Kubernetes object");
    Ok(())
}

fn documents(
    member: &Member,
    text: &str,
    facts: &mut Vec<Fact>,
    inner: &mut Vec<Member>,
) -> Result<()> {
    for document in document::parse_saved(text)? {
        if document["format"] == bundle::FORMAT {
            let version = document["version"].as_u64().unwrap_or(0);
            ensure!(
                version <= bundle::VERSION.into(),
                "the bundle has format {version}, which needs a newer bootdrift"
            );
            facts.push(Fact::Manifest(
                serde_json::from_value(document).map_err(|_| anyhow!("not a bundle's manifest"))?,
            ));
        } else if layouts::file_name(&member.path) == bundle::SETTLED {
            facts.extend(serde_json::from_value(document).ok().map(Fact::Settled));
        } else if ignition::is_config(&document) && member.claim.role == Role::Unknown {
            inner.extend(ignition::members(&document, member));
            if !ignition::is_bootstrap(&document) {
                facts.push(if ignition::is_pointer(&document) {
                    Fact::Pointer(document)
                } else {
                    Fact::Ignition(document)
                });
            }
        } else {
            // `oc` writes a list's own kind after its items, so YAML that stops between two items still parses.
            let kindless = !document.list("items").is_empty()
                && document.get("kind").is_none()
                && !document::is_json(text);
            let cut = kindless || !document.text("metadata.continue").is_empty();
            let found = objects::in_document(document, &member.claim.role, &member.shown);
            let (secrets, others): (Vec<_>, Vec<_>) = found.into_iter().partition(tokens::is_token);
            facts.extend(others.into_iter().filter_map(fact_of));
            let read: Vec<_> = secrets.iter().map(tokens::read).collect();
            let failures: Vec<_> = read
                .into_iter()
                .filter_map(|token| {
                    token
                        .map(|token| facts.extend(token.map(Fact::Token)))
                        .err()
                })
                .collect();
            failures.into_iter().try_for_each(Err)?;
            ensure!(!cut, "the list is cut short");
        }
    }
    Ok(())
}

fn fact_of(object: Object) -> Option<Fact> {
    if object.kind != Kind::MACHINE_CONFIG || name::pool_of(object.name()).is_none() {
        return Some(Fact::Object(object));
    }
    match (object.side, mco::is_stub(&object.value["spec"])) {
        (Side::Cluster, _) => Some(Fact::Config(Config::new(
            object.value,
            Origin::Cluster,
            &object.file,
        ))),
        (Side::Bootstrap, false) => Some(Fact::Config(Config::new(
            object.value,
            Origin::BootstrapHost,
            &object.file,
        ))),
        (Side::Bootstrap, true) => None,
    }
}

fn host_file(file: &HostFile, text: &str, shown: &str, facts: &mut Vec<Fact>) -> Result<()> {
    let first = || document::first(text);
    let fact = match file {
        HostFile::Bootstrap(_) => return Ok(()),
        HostFile::Force => NodeFact::Forced,
        HostFile::Sos => NodeFact::Selective,
        HostFile::Cmdline => NodeFact::Cmdline(text.trim().to_owned()),
        HostFile::Hostname => NodeFact::Hostname(text.trim().to_owned()),
        HostFile::Survey => NodeFact::Survey(
            serde_json::from_value(first()?).map_err(|_| anyhow!("not a disk survey"))?,
        ),
        HostFile::Annotations => NodeFact::Born(
            first()?[format!("{}currentConfig", mco::PREFIX)]
                .as_str()
                .context("names no config")?
                .to_owned(),
        ),
        HostFile::OsStatus => {
            let status = first()?;
            let booted = status
                .list("deployments")
                .iter()
                .find(|deployment| deployment["booted"] == true)
                .context("no deployment is booted")?;
            let reference = booted["container-image-reference"]
                .as_str()
                .or(booted["custom-origin"][0].as_str())
                .unwrap_or_default();
            NodeFact::OsImage(
                regex!(r"\A(ostree-[a-z-]+:(registry:|docker://)?|pivot://)")
                    .replace(reference, "")
                    .into_owned(),
            )
        }
        HostFile::Served | HostFile::Current | HostFile::Encapsulated => {
            let config = first().inspect_err(|_| {
                // must-gather may cut this file short, but the name stands at its top.
                let name = regex!(r#""name": *"(rendered-[a-z0-9.-]+)""#)
                    .captures(text)
                    .filter(|_| *file == HostFile::Served);
                facts.extend(name.map(|name| Fact::Node(NodeFact::Born(name[1].to_owned()))));
            })?;
            let name = config["metadata"]["name"]
                .as_str()
                .context("holds no MachineConfig")?
                .to_owned();
            let whole = *file != HostFile::Encapsulated && !mco::is_stub(&config["spec"]);
            if whole && name::pool_of(&name).is_some() {
                facts.push(Fact::Config(Config::new(config, Origin::Node, shown)));
            }
            if *file == HostFile::Current {
                NodeFact::Current(name, whole)
            } else {
                NodeFact::Born(name)
            }
        }
    };
    facts.push(Fact::Node(fact));
    Ok(())
}
