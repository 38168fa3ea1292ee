//! Takes a replay back to the time of the second side's config.
//!
//! The input has today's objects, and the config may be older. So objects that were created later are removed first.
//! Then guesses are tried, and kept if they bring the render closer to that config.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::Value;

use super::render_side::RenderSide;
use super::replay::Replay;
use super::undo::Undo;
use super::{candidates, sources};
use mco::entries::{Entries, Id};
use mco::kind::Kind;
use mco::render::fit_merge;
use mco::view::EntryView;

/// With more objects than this that were created later, all are removed without a check of each.
const MOST_CHECKED_REMOVALS: usize = 50;
const MOST_GUESSED_REWINDS: usize = 4;
/// How many guesses about users' sources are rendered for each rewind. The last in the merge matter most.
const MOST_GUESSED_SOURCES: usize = 32;

/// A replay of the second side, rewound far enough for the entries in `focus`, or for all entries without one.
pub fn replay_of(pool: &str, [first, second]: [&RenderSide; 2], focus: Option<&[Id]>) -> Replay {
    let mut replay = Replay::new(pool, [first, second]);
    let selected = replay.selected(&replay.today);
    if replay.model.is_exact() || selected.is_empty() {
        return replay;
    }
    let then = sources::existing_at(selected, second.created);
    let controller = replay.today.only(Kind::CONTROLLER_CONFIG);
    replay.model.renderer = fit_merge(&then, controller, second.spec, second.release).0;
    let goal = Goal {
        second,
        entries: Entries::of(second.spec),
        focus,
    };
    goal.remove_later_objects(&mut replay);
    for _ in 0..MOST_GUESSED_REWINDS {
        match goal.best_guess(&replay) {
            Some(undo) => replay.rewinds.push(undo),
            None => break,
        }
    }
    replay
}

/// The config that the replay has to give.
struct Goal<'a> {
    second: &'a RenderSide<'a>,
    entries: Entries<'a>,
    focus: Option<&'a [Id]>,
}

impl Goal<'_> {
    /// How far the render after `undos` is from the goal, and the entries that differ.
    fn mismatch(&self, replay: &Replay, undos: &[&Undo]) -> Option<(usize, Vec<Id>)> {
        let spec = replay.spec(undos)?;
        let entries = Entries::of(&spec);
        let mut ids = entries.differing(&self.entries);
        ids.retain(|id| self.focus.is_none_or(|ids| ids.binary_search(id).is_ok()));
        let distances = ids.iter().map(|id| distance(id, &entries, &self.entries));
        Some((distances.sum(), ids))
    }

    /// An object that was restored or created again is newer than a config that holds it. So each removal is checked.
    fn remove_later_objects(&self, replay: &mut Replay) {
        let total = |replay: &Replay| self.mismatch(replay, &[]).map_or(usize::MAX, |it| it.0);
        let removals = replay.created_after(self.second.created);
        replay.rewinds = removals.clone();
        if removals.len() > MOST_CHECKED_REMOVALS {
            return;
        }
        for removal in removals {
            let with_removal = total(replay);
            if with_removal == 0 {
                return;
            }
            let all = replay.rewinds.clone();
            replay.rewinds.retain(|other| other.blame != removal.blame);
            if total(replay) >= with_removal {
                replay.rewinds = all;
            }
        }
    }

    fn best_guess(&self, replay: &Replay) -> Option<Undo> {
        let (current, ids) = self.mismatch(replay, &[]).filter(|it| it.0 > 0)?;
        let unknown = RenderSide::bare(&Value::Null, self.second.trust);
        let (of_sources, others): (Vec<_>, Vec<_>) =
            candidates::by_guessing(replay, &unknown, Some(&ids))
                .into_iter()
                .partition(|undo| replay.swap(undo).is_some());
        let guesses = of_sources
            .into_iter()
            .tail(MOST_GUESSED_SOURCES)
            .chain(others);
        let scored = guesses.filter_map(|undo| Some((self.mismatch(replay, &[&undo])?, undo)));
        // Dropping a source always comes closer to another version of it. So a guess must also make an entry right.
        let better = scored.filter(|((total, left), _)| *total < current && left.len() < ids.len());
        Some(better.min_by_key(|((total, _), _)| *total)?.1)
    }
}

/// 0 if two versions of an entry agree. Otherwise 1, plus the number of lines and list items that only one has.
pub fn distance(id: &Id, a: &Entries, b: &Entries) -> usize {
    if a.agrees(b, id) {
        return 0;
    }
    let [a, b] = [a, b].map(|entries| EntryView::of(id, entries.get(id)).text());
    let mut surplus: HashMap<&str, isize> = HashMap::new();
    for (text, sign) in [(&a, 1), (&b, -1)] {
        let pieces = text.split(['\n', ',']).map(str::trim);
        for piece in pieces.filter(|piece| !piece.is_empty()) {
            *surplus.entry(piece).or_default() += sign;
        }
    }
    let differing: usize = surplus.into_values().map(isize::unsigned_abs).sum();
    1 + differing
}
