//! The source, and the field in it, that stops a pool's render or degrades its nodes.

use std::sync::Arc;

use serde_json::Value;

use super::outlook::Cluster;
use crate::diagnose::cluster::daemon_of;
use crate::diagnose::pools::PoolFacts;
use crate::evidence::Config;
use crate::messages::Fault;
use common::json::Json;
use mco::api::Pool;
use mco::effect::Effect;
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::release::Release;
use mco::render::{Objects, Rendering};
use mco::validate;

/// The faults that a source can cause.
pub const FAULTS: [Fault; 9] = [
    Fault::InvalidConfig,
    Fault::Unreconcilable,
    Fault::DiskFull,
    Fault::ImagePull,
    Fault::Extensions,
    Fault::OsUpdate,
    Fault::WriteFailed,
    Fault::Render,
    Fault::Unknown,
];

pub struct Culprit {
    pub source: ObjectRef,
    /// The field, and what is wrong with it.
    pub clause: String,
}

#[derive(Clone, Copy)]
pub enum Symptom<'a> {
    /// The pool is RenderDegraded.
    Render,
    /// A node that runs this config cannot update, and gives this reason.
    Node { runs: &'a str, reason: &'a str },
}

pub struct Search<'a> {
    pub cluster: &'a Cluster<'a>,
    pub pool: &'a PoolFacts<'a>,
    symptom: Symptom<'a>,
    release: Release,
    /// The config from which the refused or failed update starts.
    pub from: &'a Config,
}

impl<'a> Search<'a> {
    /// None if the input does not include what a search needs.
    pub fn new(
        cluster: &'a Cluster<'a>,
        pool: &'a PoolFacts<'a>,
        symptom: Symptom<'a>,
    ) -> Option<Self> {
        let from = match symptom {
            Symptom::Render => cluster.target_of(pool)?,
            Symptom::Node { runs, .. } => cluster.evidence.config(runs)?,
        };
        let release = cluster.evidence.release();
        Some(Self {
            cluster,
            pool,
            symptom,
            release: release.unwrap_or_else(|| mco::merge::likely_release(from.spec())),
            from,
        })
    }

    /// The first of these objects that gives the symptom.
    pub fn first(&self, objects: &Objects) -> Option<Culprit> {
        let rendering = self.cluster.render(self.pool, objects)?;
        let invalid = users(&rendering).find_map(|source| {
            let config = objects.named(Kind::MACHINE_CONFIG, &source.name)?;
            let problems = match self.symptom {
                Symptom::Render => validate::source(config, self.release),
                Symptom::Node { .. } if self.is_new(source) => {
                    validate::at_boot(config, self.release)
                }
                Symptom::Node { .. } => Vec::new(),
            };
            // The evidence is redacted already.
            Some(culprit(source, problems.first()?.clause().unredacted()))
        });
        invalid
            .or_else(|| self.refused(&rendering))
            .or_else(|| self.mentioned(&rendering))
    }

    /// Whether it has anything that the node does not run yet.
    fn is_new(&self, source: &Source) -> bool {
        let (own, running) = (Entries::of(&source.spec), Entries::of(self.from.spec()));
        own.ids()
            .any(|id| has(&own, id) && !own.agrees(&running, id))
    }

    /// The entry that a running node cannot apply.
    fn refused_entry(&self, rendering: &Rendering) -> Option<Id> {
        let impact = daemon_of(self.cluster.evidence).assess(self.from.spec(), &rendering.spec);
        let name = impact
            .forced_by
            .filter(|_| impact.effect == Effect::Refused)?;
        let [before, after] = [self.from.spec(), &rendering.spec].map(Entries::of);
        let mut ids = after.ids().chain(before.ids());
        ids.find(|id| id.to_string() == name).cloned()
    }

    fn refused(&self, rendering: &Rendering) -> Option<Culprit> {
        let id = self.refused_entry(rendering)?;
        let clause = format!("{} cannot be applied to a running node", described(&id));
        let source = supplier(rendering, &id).filter(|source| self.is_new(source))?;
        Some(culprit(source, clause))
    }

    fn mentioned(&self, rendering: &Rendering) -> Option<Culprit> {
        let Symptom::Node { reason, .. } = self.symptom else {
            return None;
        };
        let mut failing = failing_entries(self.from.spec(), &rendering.spec, reason).into_iter();
        failing.find_map(|id| {
            let failure = match id {
                Id::Unit(_) if reason.contains("enabl") => "cannot be enabled",
                Id::Field(_) => "cannot be applied",
                _ => "cannot be written",
            };
            Some(culprit(
                supplier(rendering, &id)?,
                format!("{} {failure}", described(&id)),
            ))
        })
    }

    /// For a refused update that takes an entry away: the pool's sources that are gone, and that entry.
    pub fn taken_back(&self) -> Option<(Vec<&'a str>, String)> {
        let objects = &self.cluster.objects;
        let rendering = self.cluster.render(self.pool, objects)?;
        let id = self
            .refused_entry(&rendering)
            .filter(|id| !has(&Entries::of(&rendering.spec), id))?;
        let listed = Pool(&self.pool.object?.value).target_sources().iter();
        let names = listed.map(|source| source.text("name"));
        let gone = names.filter(|name| objects.named(Kind::MACHINE_CONFIG, name).is_none());
        let has_all = self
            .cluster
            .evidence
            .has_complete_list(crate::evidence::Side::Cluster, Kind::MACHINE_CONFIG);
        has_all.then(|| (gone.collect(), described(&id)))
    }
}

/// The entries that an update changes, and that a daemon's message names.
pub fn failing_entries(from: &Value, to: &Value, reason: &str) -> Vec<Id> {
    let is_named = |id: &Id| match id {
        Id::File(path) => mentions(reason, path) || mentions_new_copy(reason, path),
        Id::Unit(name) | Id::Dropin(_, name) => mentions(reason, name),
        Id::Field(field) => {
            let is_new = |value: &&Value| !from.list(field).contains(value);
            let values = to.list(field).iter().filter(is_new).chain([&to[field]]);
            let mut words = values
                .filter_map(Value::as_str)
                .filter(|it| *it != "default");
            words.any(|word| mentions(reason, word))
        }
        _ => false,
    };
    let mut ids = Entries::of(from).differing(&Entries::of(to));
    ids.retain(is_named);
    ids
}

/// The daemon first writes a file beside its place, as `.NAME` and a random number.
fn mentions_new_copy(text: &str, path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let copy = format!("{folder}/.{name}");
    let mut rests = text.split(&copy).skip(1);
    rests.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether `text` has `name`, and not only as a part of a longer name.
fn mentions(text: &str, name: &str) -> bool {
    let is_inside = |c: char| c.is_alphanumeric() || "-_/".contains(c);
    let stands_alone = |(at, _): (usize, &str)| {
        let rest = text[at + name.len()..].trim_start_matches('.');
        !text[..at].ends_with(|c| is_inside(c) && c != '/') && !rest.starts_with(is_inside)
    };
    !name.is_empty() && text.match_indices(name).any(stands_alone)
}

/// In the order of merging.
fn users(rendering: &Rendering) -> impl DoubleEndedIterator<Item = &Source> {
    let sources = rendering.sources.iter().map(Arc::as_ref);
    sources.filter(|source| !source.generated)
}

/// The last of the user's sources that has the entry.
fn supplier<'r>(rendering: &'r Rendering, id: &Id) -> Option<&'r Source> {
    users(rendering).rfind(|source| has(&Entries::of(&source.spec), id))
}

/// Most sources state fields that they leave empty.
fn has(entries: &Entries, id: &Id) -> bool {
    let mut copies = entries.get(id).iter();
    copies.any(|it| !common::json::is_blank(it) && **it != false && **it != "default")
}

fn culprit(source: &Source, clause: String) -> Culprit {
    let source = ObjectRef::new(Kind::MACHINE_CONFIG, &source.name);
    Culprit { source, clause }
}

fn described(id: &Id) -> String {
    match id {
        Id::File(path) => format!("the file {path}"),
        Id::Directory(path) => format!("the directory {path}"),
        Id::Link(path) => format!("the link {path}"),
        Id::Unit(name) => format!("the unit {name}"),
        Id::Dropin(unit, name) => format!("the drop-in {name} of {unit}"),
        Id::User(name) => format!("the user {name}"),
        Id::Field(name) => format!("`spec.{name}`"),
        Id::Ignition(path) => format!("`spec.config.{path}`"),
        Id::Order(_) | Id::Input(_) => id.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn a_name_inside_a_longer_one_is_not_mentioned() {
        assert!(mentions(
            r#"failed to write "/etc/a.conf": denied"#,
            "/etc/a.conf"
        ));
        assert!(mentions("Unit file a.service does not exist.", "a.service"));
        assert!(mentions("open /etc/systemd/system/a.service.", "a.service"));
        assert!(!mentions("failed to write /etc/a.conf.d/b", "/etc/a.conf"));
        assert!(!mentions(
            "Unit file extra.service does not exist",
            "a.service"
        ));
    }
}
