//! The first screen of `preview`: for each pool, how many nodes go through what, and because of which file.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{is_untouched, title};
use crate::diagnosis::{Effect, Finding, Labels, Severity};
use crate::preview::PoolPreview;
use crate::report::outline::{Block, Section};
use crate::report::parts;
use crate::report::phrase::Phrase;
use common::words::count;

/// With more pools than this, those that do not change share a row.
const MOST_ROWS: usize = 6;
const MOST_FILES: usize = 2;
/// The errors that are not folded.
const MOST_ERRORS: usize = 2;

pub fn pools(all: &[PoolPreview]) -> Option<Section> {
    let all = all
        .iter()
        .sorted_by_key(|it| (Reverse(it.real_effect()), is_untouched(it)));
    let is_long = all.len() > MOST_ROWS;
    let (together, own): (Vec<_>, Vec<_>) = all.partition(|it| is_long && is_untouched(it));
    let rows = own.into_iter().map(row).chain(shared_row(&together));
    let table = Block::table(&["pool", "nodes", "effect", "caused by"], rows);
    Section::new("Pools").with(table).unless_empty()
}

fn row(pool: &PoolPreview) -> Vec<Phrase> {
    vec![
        Phrase::name(&pool.name),
        Phrase::words(nodes(pool)),
        Phrase::words(effect(pool)),
        Phrase::names(&pool.files, MOST_FILES),
    ]
}

fn shared_row(pools: &[&PoolPreview]) -> Option<Vec<Phrase>> {
    let names = pools.iter().map(|pool| &pool.name).collect_vec();
    let nodes: Option<usize> = pools.iter().map(|pool| pool.nodes).sum();
    (!pools.is_empty()).then(|| {
        vec![
            Phrase::names(&names, 3),
            Phrase::words(nodes.map_or("not known".into(), |it| it.to_string())),
            "unchanged".into(),
            Phrase::default(),
        ]
    })
}

/// "3, 1 at a time".
fn nodes(pool: &PoolPreview) -> String {
    let takes_turns = !is_untouched(pool) && pool.impact.effect != Effect::Refused;
    match pool.nodes {
        Some(nodes) if nodes > 1 && takes_turns => {
            format!("{nodes}, {} at a time", pool.max_unavailable)
        }
        Some(nodes) => nodes.to_string(),
        None => "not known".to_owned(),
    }
}

fn effect(pool: &PoolPreview) -> String {
    let known = pool.judged_part.as_ref().map(|it| it.effect);
    let effect = match (pool.impact.effect, known) {
        _ if is_untouched(pool) => return "unchanged".to_owned(),
        (Effect::Unknown, Some(known @ (Effect::Reload | Effect::Drain | Effect::Reboot))) => {
            format!("unknown, at least {}", title(known))
        }
        (Effect::Unknown, _) => "unknown".to_owned(),
        (effect, _) => title(effect).to_owned(),
    };
    match pool.paused {
        true => effect + ", when unpaused",
        false => effect,
    }
}

/// The first errors, what an upgrade would not change, and then the other findings, folded. The table already shows what reaches `--fail-on`.
pub fn findings(all: &[Finding], sides: Labels) -> impl Iterator<Item = Section> + use<> {
    let (stale, all): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.check == "stale-override");
    let stale = parts::findings(stale, sides).map(|section| Section {
        label: "Changes that your MachineConfigs override".to_owned(),
        ..section
    });
    let is_urgent = |it: &&Finding| it.severity == Severity::Error && it.check != "fail-on";
    let (mut first, mut rest): (Vec<_>, Vec<_>) = all.into_iter().partition(is_urgent);
    rest.splice(..0, first.split_off(first.len().min(MOST_ERRORS)));
    let counts = rest.iter().map(|it| it.severity).dedup_with_count();
    let counts = counts.map(|(n, it)| count(n, &it.to_string())).join(", ");
    let label = match first.is_empty() {
        true => "Findings",
        false => "More findings",
    };
    let folded = parts::findings(rest, sides).map(|section| {
        let label = label.to_owned();
        Section { label, ..section }.aside(counts).folded()
    });
    [parts::findings(first, sides), stale, folded]
        .into_iter()
        .flatten()
}
