//! One object before and after a change, and what follows from it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::draft::{Draft, draft, field};
use crate::kind::Kind;
use crate::reach::answer::{Influence, NotJudged};
use crate::reach::scope::Scope;
use crate::release::Release;
use crate::render::Objects;
use common::json::{Json, join_path};

pub struct Change<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// The cluster's copy.
    pub copy: Option<&'a Value>,
    /// Whether the input has all of the cluster's objects of this kind.
    pub is_listed: bool,
    /// The manifest on the other side of a pull request.
    pub base: Option<&'a Value>,
    /// None if it is deleted.
    pub new: Option<&'a Value>,
    /// The cluster's objects before the whole request, and after it.
    pub before: &'a Objects,
    pub after: &'a Objects,
    pub release: Release,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Consequence {
    /// An operator gives these pools a config that needs a reboot. The reason is a clause that follows the object's name.
    Reboot {
        reason: Draft,
        scope: Scope,
    },
    NotJudged(NotJudged),
}

impl Consequence {
    pub(super) fn reboot(reason: impl Into<Draft>, scope: Scope) -> Self {
        let reason = reason.into();
        Self::Reboot { reason, scope }
    }

    pub(super) fn doubt(reason: impl Into<Draft>, scope: Scope) -> Self {
        Self::NotJudged(NotJudged {
            influence: Influence::MakesInputs,
            reason: reason.into(),
            scope,
        })
    }

    /// For a field of the spec about which nothing is known.
    pub(super) fn of_field(path: &str, scope: Scope) -> Self {
        let path = field(format!("spec.{path}"));
        Self::doubt(
            draft!("changes {}, which may affect the nodes", path),
            scope,
        )
    }
}

impl<'a> Change<'a> {
    /// Whether the cluster is known not to have the object.
    pub(super) fn is_absent(&self) -> bool {
        self.is_listed && self.copy.is_none()
    }

    /// The object before the change. If the input cannot show it, the cluster is taken to have the base's.
    pub(super) fn old(&self) -> Option<&'a Value> {
        self.copy.or(self.base.filter(|_| !self.is_listed))
    }

    pub(super) fn copies(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.old().into_iter().chain(self.new)
    }

    /// The old and the new value at a path of the spec.
    pub(super) fn values(&self, path: &str) -> [&'a Value; 2] {
        [self.old(), self.new].map(|it| it.map_or(&Value::Null, |it| it["spec"].at(path)))
    }

    /// The paths in the spec that change, and that are not `known` or under one of them.
    pub(super) fn fields_except(&self, known: &[&str]) -> Vec<String> {
        let [old, new] = self.values("");
        let mut paths = differences("", old, new);
        paths.retain(|path| !known.iter().any(|known| is_under(path, known)));
        paths
    }
}

fn is_under(path: &str, parent: &str) -> bool {
    let rest = path.strip_prefix(parent);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A list counts as one value.
fn differences(path: &str, old: &Value, new: &Value) -> Vec<String> {
    let is_map = |value: &Value| value.is_object() || value.is_null();
    if old == new {
        return Vec::new();
    }
    if !is_map(old) || !is_map(new) {
        return vec![path.to_owned()];
    }
    let members = old.members("").chain(new.members(""));
    let keys: BTreeSet<&String> = members.map(|(key, _)| key).collect();
    keys.into_iter()
        .flat_map(|key| differences(&join_path(path, key), &old[key], &new[key]))
        .collect()
}
