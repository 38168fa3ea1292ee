//! What a pull request changes: which objects are new, changed, the same, or gone.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use itertools::Itertools;

use super::Manifests;
use super::file::{Contents, OtherFile};
use super::manifest::{Action, Delivery, Identity, Idle, InBase, Manifest, checksum, identity};
use super::unresolved::Unresolved;
use mco::api::Resource;
use mco::draft::draft;
use mco::kind::Kind;
use mco::reach;

/// The same object in two overlays counts as two.
type Key = (Identity, Option<String>);

fn key(manifest: &Manifest) -> Key {
    let overlay = match &manifest.unresolved {
        Some(Unresolved::Overlay(name)) => Some(name.clone()),
        _ => None,
    };
    (identity(&manifest.object), overlay)
}

/// The manifests of `new`, each with what `old` has in its place, after the deletions of what only `old` has.
pub fn compare(new: Manifests, old: Manifests) -> Manifests {
    let mut objects = new.objects;
    let old_by_key = old.objects.iter().into_group_map_by(|it| key(it));
    for manifest in &mut objects {
        if let Some(earlier) = old_by_key.get(&key(manifest)) {
            set_against(manifest, earlier);
        }
    }
    let mut removed = removed(old.objects, &objects, &new.other_files);
    removed.append(&mut objects);
    keep_what_may_have_changed(&mut removed);
    Manifests {
        objects: removed,
        other_files: changed_files(new.other_files, old.other_files),
    }
}

fn set_against(manifest: &mut Manifest, earlier: &[&Manifest]) {
    let is_same = |old: &&Manifest| {
        (old.checksum, &old.object, &old.action)
            == (manifest.checksum, &manifest.object, &manifest.action)
            && (old.delivery, &old.unresolved) == (manifest.delivery, &manifest.unresolved)
    };
    if earlier.iter().any(is_same) {
        manifest.in_base = InBase::Same;
        return;
    }
    let Some(old) = earlier.iter().rfind(|old| is_put_in_place(old)) else {
        return;
    };
    manifest.in_base = InBase::Differs(old.object.clone());
    // The file to point at is one that the pull request changes.
    let is_new = |at: &usize| {
        old.patches
            .iter()
            .all(|it| it.checksum != manifest.patches[*at].checksum)
    };
    if manifest.origin.checksum == old.origin.checksum
        && let Some(at) = (0..manifest.patches.len()).rfind(is_new)
    {
        manifest.origin = manifest.patches[at].clone();
    }
}

/// Whether the cluster has the object because of this manifest, as far as the manifest shows.
fn is_put_in_place(manifest: &Manifest) -> bool {
    matches!(
        manifest.action,
        Action::Apply | Action::Create | Action::Replace | Action::Enforce { .. }
    )
}

fn removed(old: Vec<Manifest>, new: &[Manifest], new_files: &[OtherFile]) -> Vec<Manifest> {
    // What could not be built may still have the object. It makes the answer unknown by itself.
    let mut unbuilt = HashSet::new();
    for file in new_files {
        match &file.contents {
            Contents::Unbuilt(failure) if failure.scope == reach::Scope::All => return Vec::new(),
            Contents::Unbuilt(_) => unbuilt.extend(file.path.file_name()),
            _ => {}
        }
    }
    let new_by_key = new.iter().into_group_map_by(|it| key(it));
    let is_gone = |old: &Manifest| {
        let prunes = matches!(old.delivery, Delivery::Policy { prunes: true, .. });
        let keeps_it = |new: &&Manifest| !(prunes && new.action == Action::Nothing(Idle::Disabled));
        let file_name = old
            .origin
            .file
            .as_deref()
            .and_then(|file| Path::new(file).file_name());
        is_put_in_place(old)
            && !only_edits(old)
            && !new_by_key
                .get(&key(old))
                .is_some_and(|all| all.iter().any(keeps_it))
            && !file_name.is_some_and(|name| unbuilt.contains(name))
    };
    let deletion = |old: Manifest| Manifest {
        action: Action::Delete,
        in_base: InBase::Removed,
        ..old
    };
    old.into_iter()
        .filter(is_gone)
        .unique_by(key)
        .map(deletion)
        .collect()
}

/// A policy sets fields in an object that the cluster had before, and does not own it.
fn only_edits(manifest: &Manifest) -> bool {
    let name = manifest.object.name();
    let is_clusters_own = |kind| match kind {
        Kind::NODE | Kind::CLUSTER_VERSION => true,
        Kind::POOL => ["master", "worker"].contains(&name),
        kind => reach::only_name(kind).is_some() || name == "cluster",
    };
    matches!(manifest.delivery, Delivery::Policy { prunes: false, .. })
        && Kind::of(&manifest.object).is_some_and(is_clusters_own)
}

/// A generator reads other files, and a template reads ConfigMaps and Secrets. So the same text may give another object.
fn keep_what_may_have_changed(manifests: &mut [Manifest]) {
    let is_data =
        |it: &Manifest| matches!(Kind::of(&it.object), Some(Kind::CONFIG_MAP | Kind::SECRET));
    let has_new_data = manifests
        .iter()
        .any(|it| is_data(it) && it.in_base != InBase::Same);
    for manifest in manifests.iter_mut().filter(|it| it.in_base == InBase::Same) {
        match manifest.unresolved {
            Some(Unresolved::Generator) => manifest.in_base = InBase::Absent,
            Some(Unresolved::PolicyTemplate | Unresolved::HubSecret) if has_new_data => {
                manifest.in_base = InBase::Absent;
            }
            _ => {}
        }
    }
}

/// Leaves out the files that are the same on both sides, and adds those of `old` that may hide a deletion.
fn changed_files(mut new: Vec<OtherFile>, old: Vec<OtherFile>) -> Vec<OtherFile> {
    let contents = |file: &OtherFile| match &file.contents {
        Contents::Read(bytes)
        | Contents::Unlisted(bytes)
        | Contents::Unparsable { bytes, .. }
        | Contents::Incomplete { bytes, .. } => Some(checksum((file.path.file_name(), bytes))),
        Contents::Unrelated
        | Contents::Unread(_)
        | Contents::UnusedValues
        | Contents::Unbuilt(_) => None,
    };
    let [new_contents, old_contents] =
        [&new, &old].map(|files| files.iter().filter_map(contents).collect::<HashSet<_>>());
    let names: HashMap<_, _> = new
        .iter()
        .map(|it| {
            (
                it.path.file_name().map(OsStr::to_owned),
                std::mem::discriminant(&it.contents),
            )
        })
        .collect();
    let mut gone = Vec::new();
    for mut file in old {
        let name = file.path.file_name().map(OsStr::to_owned);
        // The new side's file of this name already makes the same doubt.
        let is_replaced = names.get(&name) == Some(&std::mem::discriminant(&file.contents));
        let is_same = contents(&file).is_some_and(|it| new_contents.contains(&it));
        match &mut file.contents {
            Contents::Unrelated | Contents::Unlisted(_) | Contents::UnusedValues => {}
            Contents::Unbuilt(_) | Contents::Unread(_) if is_replaced => {}
            Contents::Unbuilt(failure) => {
                failure.reason = draft!("is in `--base`, where it {}", failure.reason);
                gone.push(file);
            }
            _ if is_same => {}
            _ => gone.push(file),
        }
    }
    // One file may be a template, and another may have its values.
    let is_changed =
        |file: &OtherFile| contents(file).is_some_and(|it| !old_contents.contains(&it));
    let has_changed_input = new
        .iter()
        .any(|it| matches!(it.contents, Contents::Read(_)) && is_changed(it));
    new.retain(|file| match file.contents {
        Contents::Unrelated => false,
        Contents::Read(_) if has_changed_input => true,
        _ => contents(file).is_none() || is_changed(file),
    });
    new.append(&mut gone);
    new
}
