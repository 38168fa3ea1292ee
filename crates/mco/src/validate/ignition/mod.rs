//! Ignition's own validation, as the operator's vendored copy runs it (`config/v3_*/types`, `config/v2_2/types`).

mod fields;
mod storage;
mod systemd;

use std::collections::HashSet;

use regex::regex;
use serde_json::Value;

use super::Problem;
use super::shape::{Defect, Mismatch, Shape};
use crate::draft::{Draft, draft};
use crate::release::{Release, Spec, fact};
use common::json::{Json, is_blank};
use fields::{CONFIG, RESOURCES};

const ROOT: &str = "spec.config";
const NODE_LISTS: [&str; 3] = ["storage.files", "storage.directories", "storage.links"];

/// A spec's major and minor version.
type Version = (u32, u32);

fn version_of(config: &Value) -> Option<Version> {
    let found = regex!(r"\A([0-9]+)\.([0-9]+)\.0\z").captures(config.text("ignition.version"))?;
    Some((found[1].parse().ok()?, found[2].parse().ok()?))
}

fn newest(release: Release) -> Version {
    let Spec(major, minor) = release.row().accepts;
    (major, minor)
}

/// Gives each key its proper case. Ignition reads keys in any case.
pub fn respell(config: &mut Value) {
    CONFIG.visit(config, &|shape, value| {
        let (Shape::Struct(fields) | Shape::Open(fields), Value::Object(map)) = (shape, value)
        else {
            return;
        };
        for (name, _) in *fields {
            let other = map
                .keys()
                .find(|key| key != name && key.eq_ignore_ascii_case(name));
            if let Some(inner) = other.cloned().and_then(|key| map.remove(&key)) {
                map.entry(*name).or_insert(inner);
            }
        }
    });
}

/// The fields that the config's version of Ignition does not have.
pub fn ignored(config: &Value) -> Vec<Problem> {
    let unknown = CONFIG.mismatches(ROOT, config).into_iter();
    let mut problems: Vec<Problem> = unknown
        .filter(|mismatch| mismatch.defect == Defect::Unknown)
        .map(Mismatch::problem)
        .collect();
    for problem in &mut problems {
        if regex!(r"\.contents\.(inline|local)\z").is_match(&problem.field) {
            problem.remedy =
                "Only Butane has that field. Give the contents as a data URL in `source`.".into();
        }
    }
    let version = version_of(config).unwrap_or(newest(Release::NEWEST));
    if version < (3, 3) && !is_blank(&config["kernelArguments"]) {
        problems.push(Problem::new(
            "spec.config.kernelArguments",
            "is not a field before Ignition 3.3, and is dropped",
            "Move the arguments to spec.kernelArguments.",
        ));
    }
    problems
}

pub fn problems(config: &Value, release: Release) -> Vec<Problem> {
    let (major, minor) = newest(release);
    let is_read =
        |version: &Version| matches!(version, (2, 0..=2) | (3, _)) && *version <= (major, minor);
    let Some(version) = version_of(config).filter(is_read) else {
        let why = match config.at("ignition.version") {
            Value::Null => draft!("is missing"),
            stated => {
                draft!(
                    "is {}, but the newest version that {} supports is \"{}.{}.0\"",
                    Draft::from(stated.to_string()),
                    release,
                    major,
                    minor
                )
            }
        };
        let remedy = draft!(
            "Set it to {}.{}.0. With Butane, use version {}.0 of the openshift variant.",
            major,
            minor,
            release
        );
        return vec![Problem::new("spec.config.ignition.version", why, remedy)];
    };
    let mut check = Check {
        config,
        version,
        release,
        found: Vec::new(),
    };
    check.types();
    if check.found.is_empty() {
        check.nodes();
        check.files();
        check.links();
        check.units();
        check.disks();
        if version >= (3, 0) {
            check.repeats();
        } else {
            check.spec2();
        }
    }
    check.found
}

struct Check<'a> {
    config: &'a Value,
    version: Version,
    release: Release,
    found: Vec<Problem>,
}

/// The items of the list at `list` in `parent`, each with its own field. `parent` is at `field`.
fn items<'a>(field: &str, parent: &'a Value, list: &str) -> Vec<(String, &'a Value)> {
    let all = parent.list(list).iter().enumerate();
    all.map(|(at, item)| (format!("{field}.{list}[{at}]"), item))
        .collect()
}

impl<'a> Check<'a> {
    fn each(&self, list: &str) -> Vec<(String, &'a Value)> {
        items(ROOT, self.config, list)
    }

    fn refuse(&mut self, field: &str, why: impl Into<Draft>, remedy: impl Into<Draft>) {
        self.found.push(Problem::new(field, why, remedy));
    }

    fn types(&mut self) {
        let mut mismatches = CONFIG.mismatches(ROOT, self.config);
        let append = if self.version >= (3, 0) {
            &RESOURCES
        } else {
            &Shape::Bool
        };
        for (field, file) in self.each("storage.files") {
            mismatches.extend(append.mismatches(&format!("{field}.append"), &file["append"]));
        }
        if self.version >= (3, 3) {
            let arguments = &self.config["kernelArguments"];
            mismatches
                .extend(Shape::Open(&[]).mismatches("spec.config.kernelArguments", arguments));
        }
        mismatches.retain(|mismatch| matches!(mismatch.defect, Defect::Type(_)));
        self.found
            .extend(mismatches.into_iter().map(Mismatch::problem));
    }

    /// Spec 3 takes each key once in a list.
    fn repeats(&mut self) {
        self.unique(NODE_LISTS.map(|list| self.each(list)).concat(), "path");
        for (list, key) in [
            ("systemd.units", "name"),
            ("passwd.users", "name"),
            ("passwd.groups", "name"),
            ("storage.disks", "device"),
            ("storage.filesystems", "device"),
        ] {
            self.unique(self.each(list), key);
        }
        for (field, unit) in self.each("systemd.units") {
            self.unique(items(&field, unit, "dropins"), "name");
        }
        for (field, user) in self.each("passwd.users") {
            self.unique(items(&field, user, "sshAuthorizedKeys"), "");
        }
    }

    fn unique(&mut self, items: Vec<(String, &Value)>, key: &'static str) {
        let mut seen = HashSet::new();
        for (field, item) in items {
            if !seen.insert(item.text(key)) {
                let what = if key.is_empty() { "text" } else { key };
                self.refuse(
                    &field,
                    draft!("has the same {} as an earlier entry", what),
                    "Keep one of the two.",
                );
            }
        }
    }

    /// Spec 2's own rules, and those of its translation to spec 3.
    fn spec2(&mut self) {
        let translated = self.release.has(fact::IGNITION_3);
        for (field, node) in NODE_LISTS.map(|list| self.each(list)).concat() {
            let filesystem = node.text("filesystem");
            if filesystem.is_empty() || (translated && filesystem != "root") {
                self.refuse(
                    &format!("{field}.filesystem"),
                    "must be root in spec 2",
                    "Add `filesystem: root`.",
                );
            }
        }
        if !translated {
            return;
        }
        for (field, user) in self.each("passwd.users") {
            if user.text("name") != "core" {
                self.refuse(
                    &format!("{field}.name"),
                    "is not core, the only user that a config may have",
                    "Remove that user.",
                );
            }
        }
        if !self.config.list("networkd.units").is_empty() {
            self.refuse(
                "spec.config.networkd",
                "cannot be translated to spec 3",
                "Remove it.",
            );
        }
    }
}
