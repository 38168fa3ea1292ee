//! Ignition's own validation, as the operator's vendored copy runs it (`config/v3_*/types`, `config/v2_2/types`).

use std::collections::HashSet;

use regex::regex;
use serde_json::Value;

use super::ignition_shape::{CONFIG, RESOURCES};
use super::shape::{Fault, Mismatch, Shape};
use super::{Problem, unit, url};
use crate::json::{Json, is_blank};
use crate::mco::release::Release;

const ROOT: &str = "spec.config";
const NODE_LISTS: [&str; 3] = ["storage.files", "storage.directories", "storage.links"];

/// A spec's major and minor version.
type Version = (u32, u32);

fn version_of(config: &Value) -> Option<Version> {
    let found = regex!(r"\A([0-9]+)\.([0-9]+)\.0\z").captures(config.text("ignition.version"))?;
    Some((found[1].parse().ok()?, found[2].parse().ok()?))
}

fn newest(release: Release) -> Version {
    let firsts = [(19, (3, 5)), (13, (3, 4)), (7, (3, 2)), (6, (3, 1))];
    let reached = firsts.iter().find(|first| release >= Release::v4(first.0));
    reached.map_or((2, 2), |first| first.1)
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
        .filter(|mismatch| mismatch.fault == Fault::Unknown)
        .map(Mismatch::problem)
        .collect();
    for problem in &mut problems {
        if regex!(r"\.contents\.(inline|local)\z").is_match(&problem.field) {
            problem.remedy =
                "That field is Butane's. Give the contents as a data URL in `source`.".to_owned();
        }
    }
    let version = version_of(config).unwrap_or((3, 5));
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
            Value::Null => "is missing".to_owned(),
            stated => {
                format!("is {stated}, and {release} reads the specs up to \"{major}.{minor}.0\"")
            }
        };
        let remedy = format!(
            "Set it to {major}.{minor}.0. With Butane, use version {release}.0 of the openshift variant."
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

/// The items of the list at `list` in `parent`, each with its own field. `parent` stands at `field`.
fn items<'a>(field: &str, parent: &'a Value, list: &str) -> Vec<(String, &'a Value)> {
    let all = parent.list(list).iter().enumerate();
    all.map(|(at, item)| (format!("{field}.{list}[{at}]"), item))
        .collect()
}

impl<'a> Check<'a> {
    fn each(&self, list: &str) -> Vec<(String, &'a Value)> {
        items(ROOT, self.config, list)
    }

    fn refuse(&mut self, field: &str, why: impl Into<String>, remedy: impl Into<String>) {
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
        mismatches.retain(|mismatch| matches!(mismatch.fault, Fault::Type(_)));
        self.found
            .extend(mismatches.into_iter().map(Mismatch::problem));
    }

    /// What files, directories and links have in common.
    fn nodes(&mut self) {
        for list in NODE_LISTS {
            for (field, node) in self.each(list) {
                self.path(&format!("{field}.path"), node.text("path"));
                for owner in ["user", "group"] {
                    if !node[owner]["id"].is_null() && !node[owner].text("name").is_empty() {
                        self.refuse(
                            &format!("{field}.{owner}"),
                            "has both an id and a name",
                            "Keep one.",
                        );
                    }
                }
                let plain = list == "storage.files" && self.release >= Release::v4(10);
                let most = if plain { 0o777 } else { 0o7777 };
                if let Some(mode) = node["mode"]
                    .as_i64()
                    .filter(|mode| !(0..=most).contains(mode))
                {
                    self.mode(&format!("{field}.mode"), mode, most);
                }
            }
        }
    }

    fn path(&mut self, field: &str, path: &str) {
        let Some(relative) = path.strip_prefix('/') else {
            return self.refuse(field, "is not an absolute path", "Start it with a slash.");
        };
        let is_dirty = path != "/"
            && relative
                .split('/')
                .any(|part| matches!(part, "" | "." | ".."));
        if is_dirty && self.version >= (3, 0) {
            self.refuse(
                field,
                "is not a clean path",
                "Write it without //, /./, /../ or a final slash.",
            );
        }
    }

    fn mode(&mut self, field: &str, mode: i64, most: i64) {
        let meant = i64::from_str_radix(&mode.to_string(), 8)
            .ok()
            .filter(|meant| (0..=most).contains(meant));
        let remedy = match meant {
            Some(meant) => format!("The number is decimal: for {meant:04o}, write {meant}."),
            None => format!("Write {}, which is {:04o}.", mode & most, mode & most),
        };
        self.refuse(
            field,
            format!("is {mode}, or {mode:04o} in octal, which is beyond {most:04o}"),
            remedy,
        );
    }

    fn files(&mut self) {
        for (field, file) in self.each("storage.files") {
            self.resource(&format!("{field}.contents"), &file["contents"]);
            for (field, appended) in items(&field, file, "append") {
                self.resource(&field, appended);
            }
            if file["overwrite"] != true {
                continue;
            }
            if self.version >= (3, 0) && file.at("contents.source").is_null() {
                let remedy = "Give the contents as a data URL; `data:,` is an empty file.";
                self.refuse(
                    &format!("{field}.contents.source"),
                    "is missing, though overwrite is true",
                    remedy,
                );
            } else if file["append"] == true {
                self.refuse(&field, "has both append and overwrite", "Keep one.");
            }
        }
    }

    fn resource(&mut self, field: &str, resource: &Value) {
        let source = resource.text("source");
        self.found.extend(url::problem(
            &format!("{field}.source"),
            source,
            self.version,
        ));
        if !matches!(resource.text("compression"), "" | "gzip") {
            self.refuse(
                &format!("{field}.compression"),
                "is not gzip",
                "Make it gzip, or remove it.",
            );
        }
        if let Some(hash) = resource.at("verification.hash").as_str() {
            let digits = hash.len().saturating_sub("sha512-".len());
            let sha512 = hash.starts_with("sha512-") && digits == 128;
            let sha256 = hash.starts_with("sha256-") && digits == 64 && self.version >= (3, 1);
            if !sha512 && !sha256 {
                let remedy = "Write sha512- and the output of sha512sum, or remove it.";
                self.refuse(
                    &format!("{field}.verification.hash"),
                    "is not a hash that Ignition knows",
                    remedy,
                );
            }
        }
        if self.version >= (3, 1)
            && !resource.list("httpHeaders").is_empty()
            && !source.starts_with("http")
        {
            self.refuse(
                &format!("{field}.httpHeaders"),
                "need an http or https source",
                "Remove them.",
            );
        }
    }

    fn links(&mut self) {
        let mut links = HashSet::new();
        for (field, link) in self.each("storage.links") {
            links.insert(link.text("path"));
            if self.version >= (3, 3) && link.text("target").is_empty() {
                self.refuse(&format!("{field}.target"), "is missing", "Add it.");
            }
        }
        if self.release < Release::v4(6) {
            return;
        }
        for (field, node) in NODE_LISTS.map(|list| self.each(list)).concat() {
            let path = node.text("path");
            if path
                .match_indices('/')
                .any(|(at, _)| at > 0 && links.contains(&path[..at]))
            {
                let why = "goes through a link that the same config makes";
                self.refuse(
                    &format!("{field}.path"),
                    why,
                    "Use the link's target in the path.",
                );
            }
        }
    }

    fn units(&mut self) {
        let suffix = regex!(
            r"\.(service|socket|device|mount|automount|swap|target|path|timer|snapshot|slice|scope)\z"
        );
        let mut written = HashSet::new();
        for (field, unit) in self.each("systemd.units") {
            let name = unit.text("name");
            if !suffix.is_match(name) {
                self.refuse(
                    &format!("{field}.name"),
                    "does not end in a unit's type",
                    "End it in .service, .timer, .mount or the like.",
                );
            }
            if self.unit_text(&field, unit) {
                written.insert(format!("/etc/systemd/system/{name}"));
            }
            for (field, dropin) in items(&field, unit, "dropins") {
                if !dropin.text("name").ends_with(".conf") {
                    self.refuse(
                        &format!("{field}.name"),
                        "does not end in .conf",
                        "End it in .conf.",
                    );
                }
                if self.unit_text(&field, dropin) {
                    written.insert(format!(
                        "/etc/systemd/system/{name}.d/{}",
                        dropin.text("name")
                    ));
                }
            }
        }
        if self.release < Release::v4(13) || self.version < (3, 0) {
            return;
        }
        for (field, node) in NODE_LISTS.map(|list| self.each(list)).concat() {
            if written.contains(node.text("path")) {
                self.refuse(
                    &format!("{field}.path"),
                    "is also where a unit of the same config is written",
                    "Keep the unit alone.",
                );
            }
        }
    }

    /// Checks the contents of a unit or a drop-in, and tells whether it has any.
    fn unit_text(&mut self, field: &str, unit: &Value) -> bool {
        if let Some((line, why)) = unit::fault(unit.text("contents")) {
            let remedy = "Mend that line. Write the contents after `|`, so that YAML keeps the line breaks, and end a continued line with a backslash.";
            self.refuse(
                &format!("{field}.contents"),
                format!("is not a systemd unit: line {line} {why}"),
                remedy,
            );
        }
        !unit.text("contents").is_empty()
    }

    fn disks(&mut self) {
        for (field, disk) in self.each("storage.disks") {
            self.path(&format!("{field}.device"), disk.text("device"));
        }
        if self.version < (3, 0) {
            return;
        }
        for (field, filesystem) in self.each("storage.filesystems") {
            self.path(&format!("{field}.device"), filesystem.text("device"));
            let known = match filesystem.text("format") {
                "" => filesystem.text("path").is_empty() && filesystem.text("label").is_empty(),
                "none" => self.version >= (3, 3),
                format => matches!(format, "ext4" | "btrfs" | "xfs" | "swap" | "vfat"),
            };
            if !known {
                self.refuse(
                    &format!("{field}.format"),
                    "is not a format that Ignition makes",
                    "Make it xfs, ext4, btrfs, vfat or swap.",
                );
            }
        }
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

    fn unique(&mut self, items: Vec<(String, &Value)>, key: &str) {
        let mut seen = HashSet::new();
        for (field, item) in items {
            if !seen.insert(item.text(key)) {
                let what = if key.is_empty() { "text" } else { key };
                self.refuse(
                    &field,
                    format!("has the {what} of an earlier entry"),
                    "Keep one of the two.",
                );
            }
        }
    }

    /// Spec 2's own rules, and those of its translation to spec 3.
    fn spec2(&mut self) {
        let translated = self.release >= Release::v4(6);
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
