//! The first reader: the bootstrap render (`pkg/controller/bootstrap` and `pkg/operator/bootstrap.go`).
//!
//! It reads every document, skips the kinds that it does not know, and keeps two objects of one name.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::documents::{self, title};
use super::findings::{Fault, Findings, Outcome, Place};
use super::folder::{Folder, Manifest, Stage};
use super::served;
use super::view::{self, FIXED, Seen, View};
use mco::api::Resource;
use mco::kind::Kind;
use mco::release::{Release, fact};
use mco::validate::{self, Problem};

pub fn read(folder: &Folder, release: Release, findings: &mut Findings) -> View {
    let mut view = fixed_files(folder, findings);
    let mut found: Vec<(String, Seen)> = Vec::new();
    for pool in view::built_in_pools(&view) {
        let file = format!("{}.machineconfigpool.yaml", pool.id.name);
        if !folder.manifests.contains_key(&file) {
            found.push((file, pool));
        }
    }
    // The folder is copied with `cp *`, which leaves hidden files behind.
    for (name, manifest) in folder
        .manifests
        .iter()
        .filter(|(name, _)| !name.starts_with('.'))
    {
        let all = objects_in(manifest, folder.stage, release, findings).into_iter();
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

/// The user's last, or else the operator's.
fn keep_one_pool_of_each_name(view: &mut View) {
    let users = view::of_kind(view, Kind::POOL).filter(|pool| !pool.place.is_built_in());
    let last: BTreeMap<_, _> = users
        .map(|pool| (pool.id.clone(), pool.place.clone()))
        .collect();
    view.retain(|seen| last.get(&seen.id).is_none_or(|place| *place == seen.place));
}

fn fail(findings: &mut Findings, fault: Fault) {
    findings.fail(Outcome::RenderFails, fault);
}

fn fixed_files(folder: &Folder, findings: &mut Findings) -> View {
    let mut view = View::new();
    for fixed in &FIXED {
        let (file, kind) = (fixed.file, fixed.kind);
        let manifest = folder.manifests.get(file);
        let first = manifest.and_then(|manifest| manifest.documents.loaded.as_ref().ok());
        let place = manifest.map_or(Place::file(&format!("manifests/{file}")), |manifest| {
            manifest.place(0)
        });
        if let Some(object) = first.filter(|object| Kind::of(object) == Some(kind)) {
            // It goes by the file, whatever the object in it is called.
            let mut object = validate::decoded(object);
            let id = fixed.id();
            object["metadata"] = json!({"name": id.name, "namespace": id.namespace});
            view.extend(Seen::new(place, object));
            continue;
        }
        let is_needed = match manifest {
            Some(manifest) => manifest.documents.unreadable.is_none(),
            None => folder.is_whole() && !fixed.is_optional,
        };
        if is_needed {
            let summary = format!(
                "The bootstrap render reads its {kind} from the top of this very file, and finds none."
            );
            let remedy = "Put the file back as `openshift-install create manifests` wrote it.";
            fail(
                findings,
                Fault::new("missing-manifest", &place, summary, remedy),
            );
        }
    }
    view
}

fn objects_in(
    manifest: &Manifest,
    stage: Stage,
    release: Release,
    findings: &mut Findings,
) -> View {
    const CHECK: &str = "unreadable-manifest";
    let documents = &manifest.documents;
    if let Some(unreadable) = &documents.unreadable {
        let place = manifest.place(documents.all.len());
        if unreadable.is_past_our_limit {
            findings.doubt(unreadable.fault("bootdrift", &place));
        } else {
            let reader = match stage {
                Stage::Agent => "The agent-based installer",
                _ => "The bootstrap render",
            };
            fail(findings, unreadable.fault(reader, &place));
        }
    } else if documents.is_loose_json && !release.has(fact::BOOTSTRAP_READS_YAML_IN_BRACES) {
        let summary = "The file starts with a brace, so the bootstrap render reads it as JSON, which it is not.";
        let remedy = "Make it strict JSON: quoted keys, no comments, no final commas.";
        fail(
            findings,
            Fault::new(CHECK, &manifest.place(0), summary, remedy),
        );
    }
    let mut view = View::new();
    for (at, object) in documents.objects() {
        let place = manifest.place(at);
        if let Some((summary, remedy)) = not_an_object(object) {
            fail(
                findings,
                Fault::new("not-an-object", &place, summary, remedy),
            );
        } else if served::is_decoded_at_bootstrap(object, release) {
            let lead = format!("The bootstrap render cannot read {}", title(object));
            for problem in undecodable(object, release) {
                fail(
                    findings,
                    Fault::of_problem("wrong-type", &place, &lead, problem),
                );
            }
            if !findings.has_failed(&place) {
                view.extend(Seen::new(place, validate::decoded(object)));
            }
        }
    }
    view
}

/// Go's types hold these fields as bytes, so the decoder minds their base64 as the API server does.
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
    if documents::is_butane(object) {
        Some((
            "This is a source for Butane. The bootstrap render stops at it, because it has no `kind`.",
            "Translate it with `butane`, and put the output here in its place.",
        ))
    } else if object["ignition"].is_object() && object["kind"].is_null() {
        Some((
            "This is a bare Ignition config. The bootstrap render stops at it, because it has no `kind`.",
            "Put it under `spec.config` of a MachineConfig.",
        ))
    } else if object.kind_name().is_empty() || object.api_version().is_empty() {
        Some((
            "The bootstrap render stops at a document that lacks `kind` or `apiVersion`.",
            "Add both. If it is not meant for the cluster, move it out of the folder.",
        ))
    } else {
        None
    }
}
