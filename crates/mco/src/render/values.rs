//! The values that templates are filled with: ControllerConfig's spec, and the pull secret.

use std::collections::{BTreeMap, BTreeSet};

use super::supplied::Changed;
pub use super::supplied::{Field, Supplied};
use super::{INPUTS, Objects};
use crate::kind::Kind;

/// The template values of one side, by path.
#[derive(Default)]
pub struct Values {
    /// As ControllerConfig has them. These are what the templates saw.
    pub copied: BTreeMap<String, Supplied>,
    /// As the objects that the operator copies them from have them.
    pub upstream: BTreeMap<String, Supplied>,
}

impl Values {
    pub fn of(objects: &Objects) -> Self {
        let mut values = Self::default();
        for supplied in INPUTS
            .iter()
            .filter_map(|input| input.supplies)
            .flat_map(|supplies| supplies(objects))
        {
            let is_copy = supplied.object.kind == Kind::CONTROLLER_CONFIG;
            let place = if is_copy {
                &mut values.copied
            } else {
                &mut values.upstream
            };
            place.insert(supplied.path.clone(), supplied);
        }
        values
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.copied.keys().chain(self.upstream.keys())
    }

    /// The value that the templates got at `path`, if the input includes it.
    pub fn get(&self, path: &str) -> Option<&str> {
        let is_copied = !self.copied.is_empty() && path != super::inputs::secret::PULL_SECRET;
        if is_copied {
            Some(text(self.copied.get(path)))
        } else {
            self.upstream
                .get(path)
                .map(|supplied| supplied.value.as_str())
        }
    }
}

fn text(supplied: Option<&Supplied>) -> &str {
    supplied.map_or("", |supplied| &supplied.value)
}

/// The template values that change if `to` replaces the cluster's objects.
pub fn changes(cluster: &Objects, to: &Objects) -> Vec<Changed> {
    let mut suppliers = INPUTS.iter().filter(|input| input.supplies.is_some());
    if !suppliers.any(|input| input.differs(cluster, to)) {
        return Vec::new();
    }
    let (before, after) = (Values::of(cluster), Values::of(to));
    let paths: BTreeSet<_> = before.paths().chain(after.paths()).collect();
    let change = |path: &String| {
        let differing = |[a, b]: [&BTreeMap<String, Supplied>; 2]| {
            let (a, b) = (a.get(path), b.get(path));
            (text(a) != text(b)).then_some((b.or(a)?.object.kind, text(b).to_owned()))
        };
        let copied = differing([&before.copied, &after.copied])
            .filter(|_| !before.copied.is_empty() && !after.copied.is_empty());
        let (kind, new) = copied.or_else(|| differing([&before.upstream, &after.upstream]))?;
        let old = before.get(path).map(str::to_owned);
        (old.as_ref() != Some(&new)).then(|| Changed {
            path: path.clone(),
            kind,
            old,
            new,
        })
    };
    paths.into_iter().filter_map(change).collect()
}
