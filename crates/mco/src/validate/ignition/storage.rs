//! Files, directories, links and disks.

use std::collections::HashSet;

use serde_json::Value;

use super::{Check, NODE_LISTS, items};
use crate::ignition;
use crate::release::fact;
use crate::validate::url;
use common::json::Json;

impl Check<'_> {
    /// What files, directories and links have in common.
    pub(super) fn nodes(&mut self) {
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
                // From 4.14 a config is translated to spec 3.4, which takes the special bits off an older one's modes.
                let masked = self.release.has(fact::DROPS_SPECIAL_MODE_BITS)
                    && ignition::predates_special_bits(self.config);
                let plain = list == "storage.files"
                    && self.release.has(fact::REFUSES_SPECIAL_MODE_BITS)
                    && !masked;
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
            format!("is {mode}, or {mode:04o} in octal, which is more than {most:04o}"),
            remedy,
        );
    }

    pub(super) fn files(&mut self) {
        for (field, file) in self.each("storage.files") {
            self.resource(&format!("{field}.contents"), &file["contents"]);
            for (field, appended) in items(&field, file, "append") {
                self.resource(&field, appended);
            }
            if self.version < (3, 0)
                && file["append"].is_boolean()
                && self.release.has(fact::REFUSES_SPEC_2_APPEND)
            {
                let why = format!("cannot be used with Ignition spec 2 in {}", self.release);
                let remedy = "Remove it, and give the complete contents of the file.";
                self.refuse(&format!("{field}.append"), why, remedy);
                continue;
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

    pub(super) fn links(&mut self) {
        let mut links = HashSet::new();
        for (field, link) in self.each("storage.links") {
            links.insert(link.text("path"));
            if self.version >= (3, 3) && link.text("target").is_empty() {
                self.refuse(&format!("{field}.target"), "is missing", "Add it.");
            }
        }
        if !self.release.has(fact::IGNITION_3) {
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

    pub(super) fn disks(&mut self) {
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
                    "is not a format that Ignition supports",
                    "Make it xfs, ext4, btrfs, vfat or swap.",
                );
            }
        }
    }
}
