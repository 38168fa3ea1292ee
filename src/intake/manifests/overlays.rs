//! What a folder with several kustomizations means.
//!
//! Those that no other one uses are built. They may be parts of one cluster, which are all applied. Or they may be
//! overlays for different clusters, and then nothing says which one is meant.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;

use super::kustomization::{Kustomization, Kustomizations};
use super::manifest::{Action, Manifest, identity};
use super::unresolved::Unresolved;

/// The usual names of a folder that has an overlay for each cluster.
const OVERLAY_FOLDERS: [&str; 5] = ["overlays", "clusters", "environments", "envs", "sites"];
/// The usual names of a folder from which overlays pick.
const BASE_FOLDERS: [&str; 3] = ["base", "bases", "components"];

/// A kustomization to build.
pub struct Top {
    /// Itself first, and then all that it uses.
    pub tree: Vec<Rc<Kustomization>>,
    /// Its folder, from the one that was given.
    pub name: String,
    pub is_one_of_several: bool,
}

pub fn tops(all: &[Rc<Kustomization>], given: &Path, known: &mut Kustomizations) -> Vec<Top> {
    let trees = all.iter().map(|it| known.tree(it)).collect_vec();
    let used: HashSet<_> = trees
        .iter()
        .flat_map(|tree| &tree[1..])
        .map(|it| it.file.clone())
        .collect();
    // Kustomizations that use each other in a circle are all built, so that the error is reported.
    let is_in_circle = |tree: &[Rc<Kustomization>], known: &mut Kustomizations| {
        let mut children = tree
            .iter()
            .flat_map(|it| it.resources())
            .filter_map(|path| known.get(&path));
        children.any(|child| child.file == tree[0].file)
    };
    let is_top = |tree: &Vec<Rc<Kustomization>>| match used.contains(&tree[0].file) {
        true => is_in_circle(tree, known),
        false => !tree[0].is_component() || all.len() == 1,
    };
    let trees = trees.into_iter().filter(is_top).collect_vec();
    let inside = |top: &Kustomization| {
        let folder = &top.folder;
        folder.strip_prefix(given).unwrap_or(folder).to_owned()
    };
    let bases = |tree: &[Rc<Kustomization>]| {
        let bases = tree[1..].iter().filter(|it| !it.is_component());
        bases.map(|it| it.file.clone()).collect_vec()
    };
    let users_of_base = trees.iter().flat_map(|tree| bases(tree)).counts();
    let choices = trees
        .iter()
        .filter_map(|tree| choice(given, &inside(&tree[0])));
    let choices_in = choices.unique().map(|(parent, _)| parent).counts();
    let top = |tree: Vec<Rc<Kustomization>>| {
        let name = inside(&tree[0]);
        let shares_a_base = bases(&tree).iter().any(|base| users_of_base[base] > 1);
        let has_rivals = choice(given, &name).is_some_and(|(parent, _)| choices_in[&parent] > 1);
        Top {
            name: name.display().to_string(),
            is_one_of_several: shares_a_base || has_rivals,
            tree,
        }
    };
    let mut tops = trees.into_iter().map(top).collect_vec();
    if tops.iter().any(|top| top.is_one_of_several) {
        for top in &mut tops {
            let mut parts = Path::new(&top.name).iter();
            top.is_one_of_several |=
                parts.any(|part| BASE_FOLDERS.iter().any(|name| part == *name));
        }
    }
    tops
}

/// For `app/overlays/prod/x`, the folder `app/overlays` and the name `prod`. The given folder may be `overlays` itself.
fn choice(given: &Path, inside: &Path) -> Option<(String, String)> {
    let parts = given
        .file_name()
        .into_iter()
        .chain(inside)
        .map(|it| it.to_string_lossy())
        .collect_vec();
    let at = parts
        .iter()
        .position(|part| OVERLAY_FOLDERS.contains(&part.as_ref()))?;
    Some((parts[..=at].join("/"), parts.get(at + 1)?.to_string()))
}

/// Marks the objects that may be for another cluster. Each build comes with the places of its objects in `manifests`.
pub fn mark(manifests: &mut [Manifest], builds: &[(&Top, Range<usize>)]) {
    let mut versions: HashMap<_, Vec<(usize, u64)>> = HashMap::new();
    for (build, (_, places)) in builds.iter().enumerate() {
        for manifest in manifests[places.clone()]
            .iter()
            .filter(|it| it.action == Action::Apply)
        {
            let all = versions.entry(identity(&manifest.object)).or_default();
            all.push((build, manifest.checksum));
        }
    }
    // Two builds that give one object different contents are not for one cluster.
    versions.retain(|_, all| {
        !all.iter().map(|it| it.0).all_equal() && !all.iter().map(|it| it.1).all_equal()
    });
    for (top, places) in builds {
        for manifest in &mut manifests[places.clone()] {
            if top.is_one_of_several || versions.contains_key(&identity(&manifest.object)) {
                manifest.unresolved = Some(Unresolved::Overlay(top.name.clone()));
            }
        }
    }
}
