//! Finds the complete lists of objects: a `List` document, a must-gather's folder of one kind, bootstrap's manifests.

use std::collections::BTreeMap;

use serde_json::Value;

use super::damage::DamagedPaths;
use super::facts::{FileFact, ParsedFile};
use super::layouts::{self, Role};
use super::objects;
use super::walk::Member;
use crate::evidence::{CompleteList, LostContents, Origin, Provenance, Side};
use common::words::count;
use mco::api::Resource;
use mco::kind::Kind;
use mco::name::is_first_source;

/// The cluster's lists in one document, which was read to its end.
pub fn in_document(document: &Value, member: &Member) -> Vec<CompleteList> {
    let Some(items) = document.as_array().or(document["items"].as_array()) else {
        return Vec::new();
    };
    let stated = document.kind_name().strip_suffix("List");
    let stated = stated.and_then(|name| Kind::find(document.api_version(), name));
    if items.is_empty() {
        let kind = stated.or_else(|| layouts::kind_named_by(&member.path));
        return Vec::from_iter(kind.and_then(|kind| complete(kind, "", &[])));
    }
    let mut by_kind: BTreeMap<(Kind, &str), Vec<&Value>> = BTreeMap::new();
    for item in items {
        let Some(kind) = Kind::of(item).or(stated) else {
            continue;
        };
        if objects::side_of(kind, item, &member.claim.role) == Side::Cluster {
            let namespace = item.namespace();
            by_kind.entry((kind, namespace)).or_default().push(item);
        }
    }
    by_kind
        .into_iter()
        .filter_map(|((kind, namespace), items)| complete(kind, namespace, &items))
        .collect()
}

/// A list can refer to rendered configs in other files. If one is missing, the list is cut short. Otherwise the list
/// gets their newest revision.
pub fn join_own_files(parsed: &mut [ParsedFile]) {
    let facts = parsed.iter().flat_map(|parsed| &parsed.facts);
    let revisions: BTreeMap<String, Option<u64>> = facts
        .filter_map(|fact| match fact {
            FileFact::Config(config) if config.origin == Origin::Cluster => {
                let revision = config.object.revision();
                Some((config.name.clone(), revision))
            }
            _ => None,
        })
        .collect();
    for ParsedFile { facts, warning, .. } in parsed {
        let Some(FileFact::InOwnFiles(names)) = facts.last() else {
            continue;
        };
        let missing = names
            .iter()
            .filter(|name| !revisions.contains_key(*name))
            .count();
        if missing > 0 {
            let missing = count(missing, "rendered config");
            *warning = Some(format!(
                "the list is cut short: the folder of the same name is missing {missing}"
            ));
        }
        let newest = names.iter().filter_map(|name| *revisions.get(name)?).max();
        for fact in facts {
            if let FileFact::List(list) = fact {
                list.revision = list.revision.max(newest);
            }
        }
    }
}

/// Every complete list of one input.
pub fn in_input(parsed: &[ParsedFile], damaged: &DamagedPaths) -> Vec<CompleteList> {
    let mut lists = Vec::new();
    for ParsedFile { member, facts, .. } in parsed {
        for fact in facts {
            if let FileFact::List(list) = fact
                && !damaged.is_at(&member.path)
            {
                lists.push(list.clone());
            }
        }
    }
    lists.extend(in_folders(parsed, damaged));
    lists.extend(of_bootstrap(parsed, damaged));
    lists
}

/// must-gather's `cluster-scoped-resources/<group>/<plural>/`.
fn in_folders(parsed: &[ParsedFile], damaged: &DamagedPaths) -> Vec<CompleteList> {
    let mut by_folder: BTreeMap<(&str, Kind), Vec<&Value>> = BTreeMap::new();
    for ParsedFile { member, facts, .. } in parsed {
        let folder = layouts::folder_of(&member.path);
        if member.named || !folder.contains("/cluster-scoped-resources/") {
            continue;
        }
        for fact in facts {
            let (kind, value) = match fact {
                FileFact::Object(object) => (object.kind, &object.value),
                FileFact::Config(config) => (Kind::MACHINE_CONFIG, &config.object),
                _ => continue,
            };
            if layouts::file_name(folder) == kind.plural {
                by_folder.entry((folder, kind)).or_default().push(value);
            }
        }
    }
    by_folder
        .into_iter()
        .filter(|((folder, _), _)| !damaged.affect(folder))
        .filter_map(|((_, kind), items)| complete(kind, "", &items))
        .collect()
}

/// Bootstrap's folder of manifests contains every kind. It is recognised by an object that it always has.
fn of_bootstrap(parsed: &[ParsedFile], damaged: &DamagedPaths) -> Vec<CompleteList> {
    let mut best = None;
    for ParsedFile { member, facts, .. } in parsed {
        let Role::Objects {
            side: Side::Bootstrap,
            provenance: provenance @ (Provenance::Read | Provenance::Manifest),
            ..
        } = member.claim.role
        else {
            continue;
        };
        let is_always_there = |fact: &FileFact| {
            matches!(fact, FileFact::Object(object)
                if [Kind::CONTROLLER_CONFIG, Kind::INFRASTRUCTURE].contains(&object.kind))
        };
        if facts.iter().any(is_always_there) && !damaged.affect(layouts::folder_of(&member.path)) {
            best = best.max(Some(provenance));
        }
    }
    if best.is_none() || damaged.include(LostContents::BootstrapManifests) {
        return Vec::new();
    }
    // The installer's log bundle leaves Secrets out.
    Kind::all()
        .filter(|kind| *kind != Kind::SECRET || best == Some(Provenance::Read))
        .map(|kind| CompleteList {
            side: Side::Bootstrap,
            kind,
            namespace: String::new(),
            revision: None,
        })
        .collect()
}

/// None for MachineConfigs that were picked by name: a complete list includes the operator's own `00-<pool>`.
fn complete(kind: Kind, namespace: &str, items: &[&Value]) -> Option<CompleteList> {
    let is_first = |item: &&Value| is_first_source(item.name());
    if kind == Kind::MACHINE_CONFIG && !items.is_empty() && !items.iter().any(is_first) {
        return None;
    }
    let revisions = items.iter().filter_map(|item| item.revision());
    Some(CompleteList {
        side: Side::Cluster,
        kind,
        namespace: namespace.to_owned(),
        revision: revisions.max(),
    })
}
