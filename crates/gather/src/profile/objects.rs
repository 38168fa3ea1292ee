//! One request to the API, as a profile states it.

use std::collections::BTreeMap;

use globset::{Glob, GlobMatcher};
use itertools::Itertools;
use serde::Deserialize;

use crate::bundle;
use mco::kind::Kind;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Objects {
    /// `GROUP/VERSION`, or `v1`.
    pub(crate) api: String,
    /// Versions to try if the cluster does not have that one.
    #[serde(default)]
    pub(crate) older: Vec<String>,
    pub(crate) plural: String,
    pub(crate) namespace: Option<String>,
    pub(crate) name: Option<String>,
    /// A label selector.
    pub(crate) labels: Option<String>,
    /// A field selector.
    pub(crate) fields: Option<String>,
    /// Dotted paths, each with a pattern. An object is kept only if all of them match.
    #[serde(default)]
    pub(crate) only: BTreeMap<String, Pattern>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(Glob::new(&text)?.compile_matcher()))
    }
}

impl Objects {
    /// All of one kind, in every namespace.
    pub fn of(kind: Kind) -> Self {
        Self {
            api: kind.api_version(),
            older: kind.versions[1..]
                .iter()
                .map(|&version| version.into())
                .collect(),
            plural: kind.plural.into(),
            ..Self::default()
        }
    }

    pub(crate) fn pods(namespace: &str) -> Self {
        Self {
            api: "v1".into(),
            plural: "pods".into(),
            namespace: Some(namespace.into()),
            ..Self::default()
        }
    }

    pub(crate) fn are(&self, kind: Kind) -> bool {
        self.plural == kind.plural && self.group().unwrap_or_default() == kind.group
    }

    /// Whether these are the objects of `list`, with none left out.
    pub(crate) fn is_all_of(&self, list: &Self) -> bool {
        self.file() == list.file()
            && self.labels.is_none()
            && self.fields.is_none()
            && self.only.is_empty()
    }

    fn group(&self) -> Option<&str> {
        self.api.split_once('/').map(|(group, _)| group)
    }

    fn below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        [
            Some(folder),
            self.namespace.as_deref(),
            Some(&self.plural),
            self.name.as_deref(),
        ]
        .into_iter()
        .flatten()
    }

    /// Where they are saved, under their source's folder.
    pub fn file(&self) -> String {
        bundle::confined(&format!(
            "{}.json",
            self.below(self.group().unwrap_or("core")).join("/")
        ))
    }

    /// The paths to ask for, newest version first.
    pub(crate) fn urls(&self) -> Vec<String> {
        let newest = self.api.rsplit('/').next().unwrap_or_default();
        let root = self
            .group()
            .map_or("/api".into(), |group| format!("/apis/{group}"));
        let url = |version: &str| {
            let scope = if self.namespace.is_some() {
                "/namespaces"
            } else {
                ""
            };
            self.below(&format!("{root}/{version}{scope}")).join("/")
        };
        std::iter::once(newest)
            .chain(self.older.iter().map(String::as_str))
            .map(url)
            .collect()
    }
}
