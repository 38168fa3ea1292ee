//! The second reader: cluster-bootstrap (library-go's `assets/create`), and the API server behind it.
//!
//! It reads the first document of each file, skips an object that exists, and retries the rest forever.

use std::collections::BTreeMap;

use serde_json::Value;

use super::api::Api;
use super::findings::{Findings, InstallOutcome, Issue};
use super::folder::{Folder, ManifestFile};
use super::location::Location;
use super::view::{self, FixedFile, Seen, View};
use common::json::Json;
use mco::api::{Pool, Resource};
use mco::draft::{draft, quote};
use mco::kind::{Kind, ObjectRef};
use mco::lint::title;
use mco::release::{Release, fact};
use mco::validate::{self, served};

/// The installer itself leaves this one empty on some platforms, and fills it in later.
const FILLED_LATER: &str = "openshift/openshift-lb-config.yaml";

pub struct Created<'a> {
    /// What the cluster's controllers render from.
    pub view: View,
    /// The documents that follow a file's first.
    pub dropped: Vec<(Location, &'a Value)>,
}

/// Group, kind, namespace and name.
type Identity<'a> = [&'a str; 4];

pub fn create<'a>(folder: &'a Folder, release: Release, findings: &mut Findings) -> Created<'a> {
    let mut loaded: Vec<(Location, &Value)> = Vec::new();
    let mut dropped = Vec::new();
    for (name, manifest) in &folder.manifests {
        loaded.extend(load(name, manifest, findings).map(|object| (manifest.location(0), object)));
        let later = manifest.documents.objects().filter(|(at, _)| *at > 0);
        dropped.extend(later.map(|(at, object)| (manifest.location(at), object)));
    }

    let api = Api::new(
        loaded.iter().map(|(_, object)| *object).collect(),
        folder.is_complete(),
        release,
    );
    let mut stored: BTreeMap<Identity, (&Location, &Value)> = BTreeMap::new();
    let mut refused = Vec::new();
    let mut view = View::new();
    for (location, object) in &loaded {
        if let Some((first, existing)) = stored.get(&identity(object)) {
            report_skipped(location, object, (first, existing), findings);
        } else if let Some(refusal) = api.refusal(location, object) {
            refused.push((identity(object), refusal));
        } else {
            stored.insert(identity(object), (location, object));
            view.extend(Seen::new(
                location.clone(),
                validate::stored(object, release),
            ));
        }
    }
    // A refused object is tried again, and skipped once another file has made one of its name.
    for (_, (outcome, issue)) in refused
        .into_iter()
        .filter(|(id, _)| !stored.contains_key(id))
    {
        findings.add(outcome, issue);
    }
    keep_what_is_rendered(&mut view);
    add_built_in_pools(&mut view, release);
    Created { view, dropped }
}

fn identity(object: &Value) -> Identity<'_> {
    let is_cluster_wide = Kind::of(object).is_some() && !served::is_namespaced(object);
    let namespace = if is_cluster_wide {
        ""
    } else {
        object.namespace()
    };
    let group = served::group_and_version(object).0;
    [group, object.kind_name(), namespace, object.name()]
}

fn load<'a>(name: &str, manifest: &'a ManifestFile, findings: &mut Findings) -> Option<&'a Value> {
    let (location, documents) = (manifest.location(0), &manifest.documents);
    if findings.has_failed(&location) || manifest.path == FILLED_LATER {
        return None;
    }
    let first = match &documents.loaded {
        Ok(first) => first,
        Err(unreadable) if unreadable.is_past_our_limit => {
            if documents.unreadable.is_none() || name.starts_with('.') {
                findings.doubt(unreadable.issue("bootdrift", &location));
            }
            return None;
        }
        Err(_) if name.starts_with('.') => &Value::Null,
        Err(unreadable) => {
            let reader = "cluster-bootstrap reads every file as YAML, even JSON, and";
            findings.fail(
                InstallOutcome::CreationFails,
                unreadable.issue(reader, &location),
            );
            return None;
        }
    };
    let (check, summary, remedy) = if first.get("items").is_some() {
        (
            "list",
            "cluster-bootstrap cannot load a list of objects.",
            "Put each item in a separate file.",
        )
    } else if !first.kind_name().is_empty() && !first.api_version().is_empty() {
        return Some(first);
    } else if name.starts_with('.') {
        (
            "not-an-object",
            "cluster-bootstrap also loads hidden files, and this one is not a manifest.",
            "Delete the file.",
        )
    } else if !first.is_null() {
        (
            "not-an-object",
            "cluster-bootstrap finds no `kind` or `apiVersion`, because it reads a byte-order mark after `---` as part of a key.",
            "Delete everything above the object, and save the file as UTF-8 without a byte-order mark.",
        )
    } else if documents.objects().next().is_none() {
        (
            "empty-manifest",
            "cluster-bootstrap cannot load a file without an object.",
            "Delete the file.",
        )
    } else {
        (
            "empty-manifest",
            "cluster-bootstrap loads only the first document of a file, and here it is empty.",
            "Leave at most one `---` above the object.",
        )
    };
    findings.fail(
        InstallOutcome::CreationFails,
        Issue::new(check, &location, summary, remedy),
    );
    None
}

/// What a render reads is left to `discrepancies`, which finds out whether a pool drifts.
fn report_skipped(
    location: &Location,
    object: &Value,
    (first, existing): (&Location, &Value),
    findings: &mut Findings,
) {
    let is_rendered = Seen::new(location.clone(), object.clone())
        .is_some_and(|seen| !view::has_fixed_files(seen.id.kind));
    let is_fixed = Kind::of(object).is_some_and(|kind| {
        FixedFile::find(&ObjectRef::to(kind, object))
            .is_some_and(|fixed| location.path.ends_with(fixed.file))
    });
    if is_rendered || is_fixed || object == existing {
        return;
    }
    let summary = draft!(
        "{} is not created from this file, because {} has it too and is read first.",
        title(object),
        quote(&first.path)
    );
    let remedy = draft!(
        "Make the change in {}, and delete this file.",
        quote(&first.path)
    );
    findings.warn(Issue::new("doubled-name", location, summary, remedy));
}

/// Of the kinds that bootstrap reads from fixed files, the operator reads a few objects by name.
fn keep_what_is_rendered(view: &mut View) {
    let proxy = view::of_kind(view, Kind::PROXY).find(|seen| seen.id.name == "cluster");
    let bundle = proxy.map_or("", |proxy| proxy.object.text("spec.trustedCA.name"));
    let bundle = ObjectRef::new(Kind::CONFIG_MAP, bundle).within("openshift-config");
    view.retain(|seen| {
        !view::has_fixed_files(seen.id.kind)
            || FixedFile::find(&seen.id).is_some()
            || seen.id == bundle
    });
}

/// Where a manifest has made one of its pools already, the operator adds its labels, and may reset the selector.
fn add_built_in_pools(view: &mut View, release: Release) {
    for own in view::built_in_pools(view) {
        let Some(existing) = view.iter_mut().find(|seen| seen.id == own.id) else {
            view.push(own);
            continue;
        };
        let pool = existing.edit();
        if !release.has(fact::MANIFEST_REPLACES_POOL) {
            pool["spec"]["machineConfigSelector"] = Pool(&own.object).config_selector().clone();
        }
        for (key, value) in own.object.labels().members("") {
            pool["metadata"]["labels"][key] = value.clone();
        }
    }
}
