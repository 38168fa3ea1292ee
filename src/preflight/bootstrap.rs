//! The first reader: the bootstrap render (`pkg/controller/bootstrap` and `pkg/operator/bootstrap.go`).
//!
//! It reads every document, skips the kinds that it does not know, and keeps two objects of one name.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::findings::{Findings, Issue};
use super::folder::{Folder, FolderKind, ManifestFile};
use super::location::Location;
use super::view::{self, FIXED, Seen, View};
use mco::api::Resource;
use mco::draft::draft;
use mco::kind::Kind;
use mco::lint::{self, title};
use mco::release::{Release, fact};
use mco::validate::{self, Problem, served};

pub fn read(folder: &Folder, release: Release, findings: &mut Findings) -> View {
    let mut view = fixed_files(folder, findings);
    let mut found: Vec<(String, Seen)> = Vec::new();
    for pool in view::built_in_pools(&view) {
        let file = format!("{}.machineconfigpool.yaml", pool.id.name);
        if !folder.manifests.contains_key(&file) {
            found.push((file, pool));
        }
    }
    // The folder is copied with `cp *`, which skips hidden files.
    for (name, manifest) in folder
        .manifests
        .iter()
        .filter(|(name, _)| !name.starts_with('.'))
    {
        let all = objects_in(manifest, folder.kind, release, findings).into_iter();
        let read = all.filter(|seen| !view::has_fixed_files(seen.id.kind));
        found.extend(read.map(|seen| (name.clone(), seen)));
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    view.extend(found.into_iter().map(|(_, seen)| seen));
    if release.has(fact::MANIFEST_REPLACES_POOL) {
        keep_one_pool_of_each_name(&mut view);
    }
    view
}

/// Keeps the user's last pool of each name, or else the operator's.
pub fn keep_one_pool_of_each_name(view: &mut View) {
    let users = view::of_kind(view, Kind::POOL).filter(|pool| !pool.location.is_built_in());
    let last: BTreeMap<_, _> = users
        .map(|pool| (pool.id.clone(), pool.location.clone()))
        .collect();
    view.retain(|seen| {
        last.get(&seen.id)
            .is_none_or(|location| *location == seen.location)
    });
}

fn fixed_files(folder: &Folder, findings: &mut Findings) -> View {
    let mut view = View::new();
    for fixed in &FIXED {
        let (file, kind) = (fixed.file, fixed.kind);
        let manifest = folder.manifests.get(file);
        let first = manifest.and_then(|manifest| manifest.documents.loaded.as_ref().ok());
        let location = manifest.map_or(Location::file(&format!("manifests/{file}")), |manifest| {
            manifest.location(0)
        });
        if let Some(object) = first.filter(|object| Kind::of(object) == Some(kind)) {
            // The file name counts, not the name of the object.
            let mut object = validate::decoded(object);
            let id = fixed.id();
            object["metadata"] = json!({"name": id.name, "namespace": id.namespace});
            view.extend(Seen::new(location, object));
            continue;
        }
        let is_needed = match manifest {
            Some(manifest) => manifest.documents.unreadable.is_none(),
            None => folder.is_complete() && !fixed.is_optional,
        };
        if is_needed {
            let summary = draft!(
                "The bootstrap render reads the {} from the first document of this file, and it is not there.",
                kind
            );
            let remedy = "Restore the file that `openshift-install create manifests` wrote.";
            findings.fail_render(Issue::new("missing-manifest", &location, summary, remedy));
        }
    }
    view
}

pub fn objects_in(
    manifest: &ManifestFile,
    kind: FolderKind,
    release: Release,
    findings: &mut Findings,
) -> View {
    const CHECK: &str = "unreadable-manifest";
    let documents = &manifest.documents;
    if let Some(unreadable) = &documents.unreadable {
        let location = manifest.location(documents.all.len());
        if unreadable.is_past_our_limit {
            findings.doubt(unreadable.issue("bootdrift", &location));
        } else {
            let reader = match kind {
                FolderKind::Agent => "The Agent-based Installer",
                _ => "The bootstrap render",
            };
            findings.fail_render(unreadable.issue(reader, &location));
        }
    } else if documents.is_loose_json && !release.has(fact::BOOTSTRAP_READS_YAML_IN_BRACES) {
        let summary = "The file starts with a brace, so the bootstrap render reads it as JSON. It is not valid JSON.";
        let remedy = "Make it strict JSON: quoted keys, no comments, no final commas.";
        findings.fail_render(Issue::new(CHECK, &manifest.location(0), summary, remedy));
    }
    let mut view = View::new();
    for (at, object) in documents.objects() {
        let location = manifest.location(at);
        if let Some((summary, remedy)) = not_an_object(object) {
            findings.fail_render(Issue::new("not-an-object", &location, summary, remedy));
        } else if served::is_decoded_at_bootstrap(object, release) {
            let lead = draft!("The bootstrap render cannot read {}", title(object));
            for problem in undecodable(object, release) {
                findings.fail_render(Issue::of_problem("wrong-type", &location, &lead, problem));
            }
            if !findings.has_failed(&location) {
                view.extend(Seen::new(location, validate::decoded(object)));
            }
        }
    }
    view
}

/// Go's types hold these fields as bytes, so the decoder checks their base64 as the API server does.
fn undecodable(object: &Value, release: Release) -> Vec<Problem> {
    let problems = validate::decoding(object);
    let encoded = match Kind::of(object) {
        Some(Kind::SECRET) if problems.is_empty() => "data.",
        Some(Kind::CONFIG_MAP) if problems.is_empty() => "binaryData.",
        _ => return problems,
    };
    let refused = validate::admission(object, release).into_iter();
    refused.filter(|it| it.field.starts_with(encoded)).collect()
}

fn not_an_object(object: &Value) -> Option<(&'static str, &'static str)> {
    if lint::is_butane(object) {
        Some((
            "This is a Butane config. The bootstrap render fails on it, because it has no `kind`.",
            "Translate it with `butane`, and replace the file with the output.",
        ))
    } else if object["ignition"].is_object() && object["kind"].is_null() {
        Some((
            "This is a plain Ignition config. The bootstrap render fails on it, because it has no `kind`.",
            "Put it under `spec.config` of a MachineConfig.",
        ))
    } else if object.kind_name().is_empty() || object.api_version().is_empty() {
        Some((
            "The bootstrap render fails on a document without `kind` or `apiVersion`.",
            "Add both. If it is not meant for the cluster, move it out of the folder.",
        ))
    } else {
        None
    }
}
