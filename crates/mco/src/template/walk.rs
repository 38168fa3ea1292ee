//! Which templates make up which source.
//!
//! A path is `ROLE/SOURCE/PLATFORM/SECTION/NAME`, or `common/PLATFORM/SECTION/NAME`.

use super::files::Templates;
use super::platform::Platform;
use crate::release::{Release, fact};

const COMMON: &str = "common";
const ARBITER: &str = "arbiter";

/// The paths of one source's templates, in the order in which they override each other.
pub struct Plan<'a> {
    pub role: &'a str,
    pub name: &'a str,
    pub files: Vec<&'a str>,
    pub units: Vec<&'a str>,
    pub extensions: Vec<&'a str>,
}

impl<'a> Plan<'a> {
    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        let all = self.files.iter().chain(&self.units).chain(&self.extensions);
        all.copied()
    }
}

pub fn plans<'a>(templates: &'a Templates, platform: &Platform, release: Release) -> Vec<Plan<'a>> {
    let is_new = release.has(fact::TEMPLATES_FOR_TWO_NODES_AND_OWN_DNS);
    let platforms = platform.folders();
    let mut plans = Vec::new();
    for role in templates.folders_in("") {
        let folder = match role {
            COMMON => continue,
            ARBITER if is_new && !platform.has_arbiter() => continue,
            ARBITER if is_new => role,
            "master" => role,
            _ => "worker",
        };
        for (at, name) in templates.folders_in(folder).into_iter().enumerate() {
            // The common templates go into the role's first source.
            let common = (at == 0).then(|| COMMON.to_owned());
            let parents = Vec::from_iter(common.into_iter().chain([format!("{folder}/{name}")]));
            let section = |section: &str| {
                let folders = itertools::iproduct!(&parents, &platforms);
                folders
                    .flat_map(|(parent, own)| templates.under(&format!("{parent}/{own}/{section}")))
                    .collect::<Vec<_>>()
            };
            plans.push(Plan {
                role,
                name,
                files: section("files"),
                units: section("units"),
                extensions: if is_new {
                    section("extensions")
                } else {
                    Vec::new()
                },
            });
        }
    }
    plans
}
