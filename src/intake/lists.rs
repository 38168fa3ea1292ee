//! Which lists of objects are whole: a `List` document, a must-gather's folder of one kind, bootstrap's manifests.

use std::collections::BTreeMap;

use serde_json::Value;

use super::damage::Wounds;
use super::facts::{Fact, Parsed};
use super::layouts::{self, Role};
use super::objects;
use super::walk::Member;
use crate::evidence::{Held, Origin, Provenance, Side, WholeList};
use common::words::count;
use mco::api::Resource;
use mco::kind::Kind;
use mco::name::is_first_source;

/// The cluster's lists in one document, which was read to its end.
pub fn in_document(document: &Value, member: &Member) -> Vec<WholeList> {
    let Some(items) = document.as_array().or(document["items"].as_array()) else {
        return Vec::new();
    };
    let stated = document.kind_name().strip_suffix("List");
    let stated = stated.and_then(|name| Kind::find(document.api_version(), name));
    if items.is_empty() {
        let kind = stated.or_else(|| layouts::kind_named_by(&member.path));
        return Vec::from_iter(kind.and_then(|kind| whole(kind, "", &[])));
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
        .filter_map(|((kind, namespace), items)| whole(kind, namespace, &items))
        .collect()
}

/// A list is cut short if it names rendered configs in other files, and the input lacks one. Else it is as new as they.
pub fn join_own_files(parsed: &mut [Parsed]) {
    let facts = parsed.iter().flat_map(|parsed| &parsed.facts);
    let revisions: BTreeMap<String, Option<u64>> = facts
        .filter_map(|fact| match fact {
            Fact::Config(config) if config.origin == Origin::Cluster => {
                let revision = config.object.revision();
                Some((config.name.clone(), revision))
            }
            _ => None,
        })
        .collect();
    for Parsed { facts, warning, .. } in parsed {
        let Some(Fact::InOwnFiles(names)) = facts.last() else {
            continue;
        };
        let lacking = names
            .iter()
            .filter(|name| !revisions.contains_key(*name))
            .count();
        if lacking > 0 {
            let lacking = count(lacking, "rendered config");
            *warning = Some(format!(
                "the list is cut short: the folder of the same name lacks {lacking}"
            ));
        }
        let newest = names.iter().filter_map(|name| *revisions.get(name)?).max();
        for fact in facts {
            if let Fact::List(list) = fact {
                list.revision = list.revision.max(newest);
            }
        }
    }
}

/// Every whole list of one input.
pub fn in_input(parsed: &[Parsed], wounds: &Wounds) -> Vec<WholeList> {
    let mut lists = Vec::new();
    for Parsed { member, facts, .. } in parsed {
        for fact in facts {
            if let Fact::List(list) = fact
                && !wounds.is_at(&member.path)
            {
                lists.push(list.clone());
            }
        }
    }
    lists.extend(in_folders(parsed, wounds));
    lists.extend(of_bootstrap(parsed, wounds));
    lists
}

/// must-gather's `cluster-scoped-resources/<group>/<plural>/`.
fn in_folders(parsed: &[Parsed], wounds: &Wounds) -> Vec<WholeList> {
    let mut by_folder: BTreeMap<(&str, Kind), Vec<&Value>> = BTreeMap::new();
    for Parsed { member, facts, .. } in parsed {
        let folder = layouts::folder_of(&member.path);
        if member.named || !folder.contains("/cluster-scoped-resources/") {
            continue;
        }
        for fact in facts {
            let (kind, value) = match fact {
                Fact::Object(object) => (object.kind, &object.value),
                Fact::Config(config) => (Kind::MACHINE_CONFIG, &config.object),
                _ => continue,
            };
            if layouts::file_name(folder) == kind.plural {
                by_folder.entry((folder, kind)).or_default().push(value);
            }
        }
    }
    by_folder
        .into_iter()
        .filter(|((folder, _), _)| !wounds.touch(folder))
        .filter_map(|((_, kind), items)| whole(kind, "", &items))
        .collect()
}

/// Bootstrap's folder of manifests holds every kind at once. It is known by an object that it always has.
fn of_bootstrap(parsed: &[Parsed], wounds: &Wounds) -> Vec<WholeList> {
    let mut best = None;
    for Parsed { member, facts, .. } in parsed {
        let Role::Objects {
            side: Side::Bootstrap,
            provenance: provenance @ (Provenance::Read | Provenance::Manifest),
            ..
        } = member.claim.role
        else {
            continue;
        };
        let is_landmark = |fact: &Fact| {
            matches!(fact, Fact::Object(object)
                if [Kind::CONTROLLER_CONFIG, Kind::INFRASTRUCTURE].contains(&object.kind))
        };
        if facts.iter().any(is_landmark) && !wounds.touch(layouts::folder_of(&member.path)) {
            best = best.max(Some(provenance));
        }
    }
    if best.is_none() || wounds.cost(Held::BootstrapManifests) {
        return Vec::new();
    }
    // The installer's log bundle leaves Secrets out.
    Kind::all()
        .filter(|kind| *kind != Kind::SECRET || best == Some(Provenance::Read))
        .map(|kind| WholeList {
            side: Side::Bootstrap,
            kind,
            namespace: String::new(),
            revision: None,
        })
        .collect()
}

/// Nothing for MachineConfigs that were picked by name: all of them include the operator's own `00-<pool>`.
fn whole(kind: Kind, namespace: &str, items: &[&Value]) -> Option<WholeList> {
    let is_first = |item: &&Value| is_first_source(item.name());
    if kind == Kind::MACHINE_CONFIG && !items.is_empty() && !items.iter().any(is_first) {
        return None;
    }
    let revisions = items.iter().filter_map(|item| item.revision());
    Some(WholeList {
        side: Side::Cluster,
        kind,
        namespace: namespace.to_owned(),
        revision: revisions.max(),
    })
}
