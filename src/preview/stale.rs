//! The user's MachineConfigs that override a file or unit which an upgrade changes.

use std::sync::Arc;

use serde_json::Value;

use crate::diagnosis::{Change, Mode, State};
use crate::diff::{self, Trust};
use crate::finding::{Finding, Severity};
use common::json::Json;
use mco::draft::{Draft, quote};
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::merge::{Renderer, Source};
use mco::release::Release;
use mco::render::Rendering;

#[derive(Default)]
pub struct Overrides<T = String> {
    /// What the operator's own sources merge into, before and after the upgrade.
    pub operators: [Value; 2],
    /// The user's source, and the id of the entry that it overrides.
    pub entries: Vec<(T, T)>,
}

pub fn find(today: &Rendering, next: &Rendering, release: Release) -> Overrides<Draft> {
    let renderer = Renderer::of(release, None);
    let operators = [today, next].map(|rendering| {
        let own = rendering.sources.iter().filter(|source| source.generated);
        renderer.render(&own.map(Arc::as_ref).collect::<Vec<&Source>>())
    });
    let sources = Vec::from_iter(next.sources.iter().map(|it| (it, Entries::of(&it.spec))));
    let mut entries = Vec::new();
    for id in Entries::of(&operators[0]).differing(&Entries::of(&operators[1])) {
        let last = sources.iter().rfind(|(_, own)| replaces(own, &id));
        let restarting = sources.iter().filter(|(_, own)| replaces_command(own, &id));
        let users = last
            .into_iter()
            .chain(restarting)
            .filter(|(it, _)| !it.generated);
        entries.extend(users.map(|(source, _)| (quote(&source.name), quote(id.to_string()))));
    }
    Overrides { operators, entries }
}

fn replaces(entries: &Entries, id: &Id) -> bool {
    let mut copies = entries.get(id).iter();
    copies.any(|it| it.get("contents").is_some() || it["mask"] == true)
}

/// An empty `ExecStart=` in a drop-in removes the unit's own command.
fn replaces_command(entries: &Entries, id: &Id) -> bool {
    let is_its =
        |other: &&Id| matches!((other, id), (Id::Dropin(of, _), Id::Unit(unit)) if of == unit);
    let mut drop_ins = entries.ids().filter(is_its).flat_map(|id| entries.get(id));
    drop_ins.any(|it| {
        it.text("contents")
            .lines()
            .any(|line| line.trim() == "ExecStart=")
    })
}

impl Overrides {
    /// A warning for each, with the change that the nodes would not get.
    pub fn findings(&self) -> Vec<Finding> {
        if self.entries.is_empty() {
            return Vec::new();
        }
        let [before, after] = &self.operators;
        let changes = diff::compare(before, after, Trust::Verified, Mode::Change.labels()).changes;
        let of_entry = |(source, id): &(String, String)| {
            let change = changes
                .iter()
                .find(|it| it.id.to_string() == *id && !it.cosmetic)?;
            Some(finding(source, change))
        };
        self.entries.iter().filter_map(of_entry).collect()
    }
}

fn finding(source: &str, change: &Change) -> Finding {
    let verb = match change.state {
        State::OnlyBootstrap => "removes",
        State::OnlyCluster => "adds",
        State::Differs => "changes",
    };
    let summary = format!(
        "It overrides {}, which the new release {verb}. The nodes keep your version.",
        change.id
    );
    let remedy =
        "Make the same change in your version, or remove the override, before the upgrade.";
    let subject = ObjectRef::new(Kind::MACHINE_CONFIG, source);
    Finding::new(
        Severity::Warning,
        "stale-override",
        subject,
        summary,
        remedy,
    )
    .with_diff(change.lines.clone())
}
