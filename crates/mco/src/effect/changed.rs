//! Which entries the daemon sees as changed. It compares them as written, so another encoding is a change.
//!
//! Follows `newMachineConfigDiff` in `pkg/daemon/update.go` and `CalculateConfigFileDiffs` upstream.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::entries::{Entries, Id, Sequence};
use crate::masks;
use crate::view::{Body, EntryView};
use common::json::{Json, is_blank, leaves};

/// The fields outside the Ignition config that the daemon compares. It does not compare the extensions' image.
const FIELDS: [&str; 4] = ["osImageURL", "kernelArguments", "kernelType", "extensions"];

/// A spec as the daemon holds it after parsing.
pub struct ParsedSpec<'a> {
    pub spec: &'a Value,
    pub config: &'a Value,
    entries: Entries<'a>,
    /// The entries before parsing, which drops what a sanitizer left in them.
    written: Entries<'a>,
}

impl<'a> ParsedSpec<'a> {
    /// `config` is the spec's Ignition config after parsing.
    pub fn of(spec: &'a Value, config: &'a Value) -> Self {
        Self {
            spec,
            config,
            entries: Entries::of_ignition(config),
            written: Entries::of(spec),
        }
    }

    /// An entry's contents: none if it is absent.
    pub fn body(&self, id: &Id) -> Body {
        EntryView::of(id, self.written.get(id)).body
    }

    pub fn withholds(&self, list: &str) -> bool {
        self.written.withheld.contains(&list)
    }

    pub fn unit(&self, name: &str) -> Option<&Value> {
        let units = self.config.list("systemd.units");
        units.iter().rfind(|unit| unit["name"] == name)
    }

    /// Of a file that spec 2 lists twice, the last counts.
    fn entry(&self, id: &Id) -> Option<&Value> {
        self.entries.get(id).last().map(AsRef::as_ref)
    }

    fn field(&self, name: &str) -> Option<&Value> {
        let value = &self.spec[name];
        let is_default = is_blank(value) || (name == "kernelType" && value == "default");
        (!is_default).then_some(value)
    }

    fn text(&self, id: &Id) -> String {
        EntryView::of(id, self.written.get(id)).text()
    }

    /// Whether another tool removed all of an entry's contents.
    fn is_emptied(&self, id: &Id) -> bool {
        self.written.get(id).iter().any(|raw| {
            raw["contents"].get(masks::SANITIZED).is_some()
                || masks::is_placeholder(raw.text("contents.source"))
                || masks::is_placeholder(raw.text("contents"))
        })
    }
}

pub struct ChangedEntry {
    pub id: Id,
    /// False when redaction hides whether it changes.
    pub certain: bool,
}

pub fn between(old: &ParsedSpec, new: &ParsedSpec, foreign_masks: bool) -> Vec<ChangedEntry> {
    let mut changed = Vec::new();
    let mut add = |id: Id, certain: bool| changed.push((id, certain));
    for name in FIELDS {
        let [a, b] = [old, new].map(|side| side.field(name).cloned().unwrap_or_default());
        if a != b {
            let hidden = masks::may_be_equal(&a.to_string(), &b.to_string(), foreign_masks);
            add(Id::Field(name.to_owned()), !hidden);
        }
    }
    for list in ["storage.files", "passwd.users"] {
        if old.withholds(list) || new.withholds(list) {
            add(Id::Ignition(list.to_owned()), false);
        }
    }
    let ids: BTreeSet<&Id> = old.entries.ids().chain(new.entries.ids()).collect();
    for id in ids {
        let is_applied = matches!(id, Id::File(_) | Id::Unit(_) | Id::Dropin(..) | Id::User(_));
        if !is_applied || old.written.withholds(id) || new.written.withholds(id) {
            continue;
        }
        if let Some(certain) = compare(id, old, new, foreign_masks) {
            add(id.clone(), certain);
        }
    }
    for name in units_with_dropins_reordered(old, new) {
        if !changed.iter().any(|(id, _)| unit_of(id) == Some(name)) {
            changed.push((Id::Unit(name.to_owned()), true));
        }
    }
    let order = Id::Order(Sequence::Units);
    if !old.entries.agrees(&new.entries, &order) {
        changed.push((order, true));
    }
    let entry = |(id, certain)| ChangedEntry { id, certain };
    changed.into_iter().map(entry).collect()
}

/// The unit that an entry belongs to.
pub fn unit_of(id: &Id) -> Option<&str> {
    match id {
        Id::Unit(name) | Id::Dropin(name, _) => Some(name),
        _ => None,
    }
}

/// None if the entry is the same on both sides. Otherwise, whether it is certain that it differs.
fn compare(id: &Id, old: &ParsedSpec, new: &ParsedSpec, foreign_masks: bool) -> Option<bool> {
    let (Some(a), Some(b)) = (old.entry(id), new.entry(id)) else {
        return Some(true);
    };
    if old.is_emptied(id) || new.is_emptied(id) {
        return Some(false);
    }
    if a == b {
        let is_masked = foreign_masks && masks::has_foreign_mask(&old.text(id));
        return is_masked.then_some(false);
    }
    let written = |entry: &Value| format!("{:?}", leaves("", entry));
    let may_be_equal = masks::may_be_equal(&written(a), &written(b), foreign_masks)
        || differ_only_in_masks(&old.text(id), &new.text(id), foreign_masks);
    Some(!may_be_equal)
}

fn differ_only_in_masks(a: &str, b: &str, foreign_masks: bool) -> bool {
    a != b && masks::may_be_equal(a, b, foreign_masks)
}

/// The daemon compares complete units, so the order of drop-ins matters.
fn units_with_dropins_reordered<'a>(old: &ParsedSpec, new: &'a ParsedSpec) -> Vec<&'a str> {
    let names = |unit: &Value| -> Vec<String> {
        let dropins = unit.list("dropins").iter();
        dropins.map(|it| it.text("name").to_owned()).collect()
    };
    let with_several = |unit: &&Value| unit.list("dropins").len() > 1;
    let mut reordered = Vec::new();
    for unit in new.config.list("systemd.units").iter().filter(with_several) {
        let name = unit.text("name");
        if old.unit(name).is_some_and(|was| names(was) != names(unit)) {
            reordered.push(name);
        }
    }
    reordered
}
