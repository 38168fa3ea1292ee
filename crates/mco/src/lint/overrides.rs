//! Entries that two MachineConfigs both supply, so that one of them has no effect.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::mistake::{Lint, Mistake};
use crate::draft::{draft, quote, quotes};
use crate::entries::{Entries, Id};
use crate::kind::{Kind, ObjectRef};
use crate::merge::Source;

struct Supplier<'a> {
    source: &'a Source,
    /// The change adds or edits this entry of the source.
    is_changed: bool,
}

/// `after` is in the order of merging. Each lint comes with the changed source that it is about.
pub fn overrides(before: &[Arc<Source>], after: &[Arc<Source>]) -> Vec<(ObjectRef, Lint)> {
    // By the loser, the winner, and whether it is the loser that changes.
    let mut losses: BTreeMap<(&str, &str, bool), Vec<String>> = BTreeMap::new();
    for (id, suppliers) in suppliers(before, after) {
        let Some((winner, losers)) = suppliers.split_last() else {
            continue;
        };
        for loser in losers {
            let matters = if is_users(loser.source) {
                loser.is_changed || winner.is_changed
            } else {
                loser.is_changed && !winner.source.generated
            };
            if matters {
                let [lost, won] = [loser, winner].map(|it| it.source.name.as_str());
                let entries = losses.entry((lost, won, loser.is_changed)).or_default();
                entries.push(id.to_string());
            }
        }
    }
    let lint = |((loser, winner, is_losers_change), ids)| {
        let (mistake, name) = match is_losers_change {
            true => (Mistake::Overridden, loser),
            false => (Mistake::Overrides, winner),
        };
        let summary = draft!(
            "{} is merged after {}, and overrides its {}.",
            quote(winner),
            quote(loser),
            quotes(ids, 3)
        );
        let remedy = "The last MachineConfig with an entry replaces all its contents. Keep each entry in one MachineConfig.";
        (
            ObjectRef::new(Kind::MACHINE_CONFIG, name),
            Lint::new(mistake, summary, remedy),
        )
    };
    losses.into_iter().map(lint).collect()
}

/// The sources that give each entry contents, in the order of merging.
fn suppliers<'a>(
    before: &[Arc<Source>],
    after: &'a [Arc<Source>],
) -> BTreeMap<Id, Vec<Supplier<'a>>> {
    let mut suppliers: BTreeMap<Id, Vec<Supplier>> = BTreeMap::new();
    for source in after {
        let earlier = before.iter().find(|other| other.name == source.name);
        let earlier = earlier.map_or_else(Entries::default, |it| Entries::of(&it.spec));
        let entries = Entries::of(&source.spec);
        for id in entries.ids() {
            if entries
                .get(id)
                .iter()
                .any(|raw| raw.get("contents").is_some())
            {
                let is_changed = !entries.agrees(&earlier, id);
                let supplier = Supplier { source, is_changed };
                suppliers.entry(id.clone()).or_default().push(supplier);
            }
        }
    }
    suppliers
}

/// Whether a user wrote the source, or the one object that it is generated from. The operator's other sources are made
/// to override each other.
fn is_users(source: &Source) -> bool {
    let of_one_object = regex::regex!(r"\A99-.*-(kubelet|containerruntime)(-[0-9]+)?\z");
    !source.generated || of_one_object.is_match(&source.name)
}
