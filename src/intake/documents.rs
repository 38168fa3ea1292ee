//! The facts in a file's YAML or JSON documents: objects, Ignition configs, or a bundle's own records.

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use super::facts::FileFact;
use super::layouts::{self, Role};
use super::walk::Member;
use super::{ignition, lists, objects, tokens};
use crate::evidence::{Config, Object, Origin, Side};
use common::json::{Json, plain};
use gather::bundle;
use gather::install_dir::state;
use mco::api::Resource;
use mco::kind::Kind;
use mco::name;

#[derive(Default)]
pub struct FileContents {
    pub facts: Vec<FileFact>,
    /// Files inside the file, as `bootstrap.ign` has.
    pub members: Vec<Member>,
}

impl FileContents {
    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.members.is_empty()
    }
}

pub fn read(
    documents: Vec<Value>,
    member: &Member,
    is_json: bool,
    found: &mut FileContents,
) -> Result<()> {
    for document in documents {
        if document["format"] == bundle::FORMAT {
            found.facts.push(manifest(document)?);
        } else if is_settled(&document, member) {
            let settled = serde_json::from_value(document).ok();
            found.facts.extend(settled.map(FileFact::Settled));
        } else if state::is_state(&document) {
            // Only the manifests inside it are read: the file itself contains every key of the install.
            found
                .members
                .extend(ignition::members_of_state(&document, member));
        } else if ignition::is_config(&document) && member.claim.role == Role::Unknown {
            ignition_config(document, member, found);
        } else {
            list_or_object(document, member, is_json, &mut found.facts)?;
        }
    }
    Ok(())
}

fn manifest(document: Value) -> Result<FileFact> {
    let version = document["version"].as_u64().unwrap_or(0);
    ensure!(
        version <= bundle::VERSION.into(),
        "the bundle has format {version}, which needs a newer bootdrift"
    );
    let manifest =
        serde_json::from_value(document).map_err(|_| anyhow!("not a bundle's manifest"))?;
    Ok(FileFact::Manifest(manifest))
}

fn is_settled(document: &Value, member: &Member) -> bool {
    layouts::file_name(&member.path) == bundle::SETTLED && document.get("searches").is_some()
}

fn ignition_config(config: Value, member: &Member, found: &mut FileContents) {
    found.members.extend(ignition::members(&config, member));
    if ignition::is_bootstrap(&config) {
        return;
    }
    found.facts.push(if ignition::is_pointer(&config) {
        FileFact::Pointer(config)
    } else {
        FileFact::Ignition(config)
    });
}

fn list_or_object(
    document: Value,
    member: &Member,
    is_json: bool,
    facts: &mut Vec<FileFact>,
) -> Result<()> {
    let is_cut = is_cut_short(&document, is_json);
    let is_empty = document.list("items").is_empty() && document.list("").is_empty();
    let lists = lists::in_document(&document, member);
    let in_own_files = document
        .list(bundle::IN_OWN_FILES)
        .iter()
        .map(plain)
        .collect::<Vec<_>>();
    let before = facts.len();
    kubernetes_objects(document, member, facts)?;
    ensure!(!is_cut, "the list is cut short");
    // A bundle does not keep a list with no relevant item, such as some namespace's Secrets.
    if is_empty || facts.len() > before {
        facts.extend(lists.into_iter().map(FileFact::List));
        facts.extend((!in_own_files.is_empty()).then_some(FileFact::InOwnFiles(in_own_files)));
    }
    Ok(())
}

fn is_cut_short(list: &Value, is_json: bool) -> bool {
    // `oc` writes a list's own kind after its items, so YAML that stops between two items still parses.
    let has_no_end = !is_json && !list.list("items").is_empty() && list.get("kind").is_none();
    has_no_end || !list.text("metadata.continue").is_empty()
}

/// A token Secret that cannot be read does not stop the other objects from being read.
fn kubernetes_objects(document: Value, member: &Member, facts: &mut Vec<FileFact>) -> Result<()> {
    let mut outcome = Ok(());
    for object in objects::in_document(document, &member.claim.role, &member.shown) {
        if !tokens::is_token(&object) {
            facts.extend(fact_of(object));
            continue;
        }
        match tokens::read(&object) {
            Ok(token) => facts.extend(token.map(FileFact::Token)),
            Err(error) => outcome = outcome.and(Err(error)),
        }
    }
    outcome
}

/// None for a stub of a rendered config that was never in the cluster.
fn fact_of(object: Object) -> Option<FileFact> {
    if object.kind != Kind::MACHINE_CONFIG || name::pool_of(object.name()).is_none() {
        return Some(FileFact::Object(object));
    }
    let origin = match object.side {
        Side::Cluster => Origin::Cluster,
        Side::Bootstrap if mco::is_stub(&object.value["spec"]) => return None,
        Side::Bootstrap => Origin::BootstrapHost,
    };
    let config = Config::new(object.value, origin, &object.file);
    Some(FileFact::Config(config))
}
