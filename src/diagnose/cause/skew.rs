//! Proves that the two sides had different templates: other templates give the first side's bytes from the second
//! side's own inputs.

use itertools::Itertools;
use serde_json::Value;

use super::search::{Attribution, CauseSearch, UndoId};
use super::undo::Blame;
use crate::diagnosis::{CauseKind, Confidence};
use mco::api::Resource;
use mco::entries::{Entries, Id};
use mco::kind::Kind;
use mco::render::{Objects, Side, pools, render_with};

/// The causes of those of `open` that the first side's templates explain. `undos` solve the other entries.
pub fn prove(search: &CauseSearch, open: &[&Id], undos: &[UndoId]) -> Option<Vec<Attribution>> {
    let (replay, payload) = (search.replay, search.sides[0].payload?);
    let (templates, release) = (&payload.templates, replay.model.release);
    let start = replay.start();
    if open.is_empty() || templates.reproduce(&start, Side::Cluster, release).is_ok() {
        return None;
    }
    let render = |mut objects: Objects| {
        objects.put(Kind::POOL, pools::definition(&objects, &replay.pool));
        let mut all = render_with(&objects, templates, Side::Cluster, release).ok()?;
        Some(all.pools.remove(&replay.pool)?.spec)
    };
    // An entry may differ in a value and in its template.
    let undos = undos.iter().map(|id| search.undo(*id)).collect_vec();
    let undone = (!undos.is_empty()).then(|| replay.objects_after(&undos));
    let specs = [start.clone()]
        .into_iter()
        .chain(undone)
        .filter_map(render)
        .collect_vec();
    let renders = specs.iter().map(Entries::of).collect_vec();

    let filled: Objects = (templates
        .fill(&start, Side::Cluster, release)
        .ok()?
        .into_iter())
    .map(|source| (Kind::MACHINE_CONFIG, source))
    .collect();
    let sources = template_sources(search, [&filled, &start]);
    let attribution = |id: &&Id| {
        let gives_first = renders.iter().any(|it| it.agrees(&search.entries[0], id));
        let (name, _) = sources
            .iter()
            .rfind(|(_, [theirs, ours])| !Entries::of(theirs).agrees(&Entries::of(ours), id))?;
        (gives_first && search.is_rendered_right(id)).then(|| Attribution {
            id: (*id).clone(),
            blame: Blame::source(name, CauseKind::Templates),
            confidence: Confidence::Proven,
            caveat: None,
            undo: None,
        })
    };
    Some(open.iter().filter_map(attribution).collect())
}

/// The name of each of the pool's `00-*` and `01-*` sources, with its spec on each side, or null.
fn template_sources(search: &CauseSearch, sides: [&Objects; 2]) -> Vec<(String, [Value; 2])> {
    let replay = search.replay;
    let selected = sides.map(|objects| replay.selected(objects));
    let all = selected
        .iter()
        .flatten()
        .filter(|it| pools::is_template(it));
    let merged = |side: &Vec<&Value>, name: &str| match side.iter().find(|it| it.name() == name) {
        Some(source) => replay.model.renderer.render(&[&replay.parse(source)]),
        None => Value::Null,
    };
    let names = all.map(|source| source.name()).sorted().dedup();
    names
        .map(|name| {
            (
                name.to_owned(),
                selected.each_ref().map(|side| merged(side, name)),
            )
        })
        .collect()
}
