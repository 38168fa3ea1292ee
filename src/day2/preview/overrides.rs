//! Where a changed source and another one supply the same entry, so that one of them has no effect there.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::day2::step::finding;
use crate::diagnosis::{Finding, Severity};
use crate::mco::entries::{Entries, Id};
use crate::mco::kind::{Kind, ObjectRef};
use crate::mco::merge::Source;
use crate::words::some_of;

/// `sources` are in the order of merging. Each finding comes with the changed source that it is about.
pub fn among(sources: &[Arc<Source>], changed: &[String]) -> Vec<(ObjectRef, Finding)> {
    let mut suppliers: BTreeMap<Id, Vec<&Source>> = BTreeMap::new();
    for source in sources.iter().filter(|_| !changed.is_empty()) {
        let entries = Entries::of(&source.spec);
        for id in entries.ids() {
            let has_contents = |raw: &serde_json::Value| raw.get("contents").is_some();
            if entries.get(id).iter().any(has_contents) {
                suppliers.entry(id.clone()).or_default().push(source);
            }
        }
    }
    let is_changed = |source: &Source| changed.contains(&source.name);
    // The entries that each loser loses to each winner.
    let mut losses: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
    for (id, suppliers) in &suppliers {
        let Some((winner, losers)) = suppliers.split_last() else {
            continue;
        };
        for loser in losers {
            if is_users(loser) && (is_changed(loser) || is_changed(winner))
                || (is_changed(loser) && !winner.generated)
            {
                let entries = losses.entry((&loser.name, &winner.name)).or_default();
                entries.push(id.to_string());
            }
        }
    }
    let report = |((loser, winner), ids): ((&str, &str), Vec<String>)| {
        let ids = some_of(&ids, 3);
        let reference = |name| ObjectRef::new(Kind::MACHINE_CONFIG, name);
        let (subject, severity, summary) = if changed.iter().any(|name| name == loser) {
            let summary = format!("{winner} is merged later, and overrides its {ids}.");
            (reference(loser), Severity::Warning, summary)
        } else {
            let summary = format!("It is merged later than {loser}, and overrides its {ids}.");
            (reference(winner), Severity::Note, summary)
        };
        let remedy =
            "The last config to supply an entry replaces it whole. Keep each entry in one config.";
        let finding = finding(severity, "overridden", &subject, summary, remedy);
        (subject, finding)
    };
    losses.into_iter().map(report).collect()
}

/// Whether a user wrote the source, or the one object that it stands for. The operator's other sources are made
/// to override each other.
fn is_users(source: &Source) -> bool {
    let of_one_object = regex::regex!(r"\A99-.*-(kubelet|containerruntime)(-[0-9]+)?\z");
    !source.generated || of_one_object.is_match(&source.name)
}
