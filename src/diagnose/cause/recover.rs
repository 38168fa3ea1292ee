//! Finds a lost config from its name, which is a checksum: edit the cluster's sources until the merge hashes to it.

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::inputs::Inputs;
use super::sources::Render;
use super::{Edit, Swap, edits, value_swaps};
use crate::diagnose::pools::{self, PoolFacts};
use crate::diagnosis::{Checksum, Origin, Search};
use crate::evidence::{Config, Evidence, Side};
use crate::json::Json;
use crate::limits::RECOVERY_CANDIDATES;
use crate::mco::goyaml::Folding;
use crate::mco::merge::{Renderer, Source};
use crate::mco::{self, name};
use crate::words::{count, some_of};

/// Sources dropped on no evidence.
const MOST_DROPS: usize = 3;
/// Combinations of the edits for which there is evidence.
const MOST_BASES: usize = 256;
/// Of a pool's rendered configs, the oldest are the likeliest to lie close to bootstrap's.
const MOST_STARTS: usize = 3;

/// Searches for every config that the cluster lacks and that is not at hand whole. This needs clear bytes.
pub fn recover(evidence: &mut Evidence, stopped: &(dyn Fn() -> bool + Sync)) {
    let (pools, mut searches, mut configs) = (pools::all(evidence), Vec::new(), Vec::new());
    for wanted in pools::lacking(evidence)
        .into_iter()
        .take(8)
        .take_while(|_| !stopped())
    {
        let pool = pools
            .iter()
            .find(|pool| Some(pool.name.as_str()) == name::pool_of(&wanted));
        let at_hand = evidence
            .config(&wanted)
            .is_some_and(|config| config.checksum != Checksum::Mismatch);
        let Some(pool) = pool.filter(|pool| !at_hand && !pool.rendered.is_empty()) else {
            continue;
        };
        let settled = evidence.searches.iter().any(|search| search.name == wanted);
        if settled && pool.rendered.iter().all(|config| config.redacted) {
            continue;
        }
        let (found, account) = search(evidence, pool, &wanted);
        configs.extend(found.as_ref().map(|(spec, like)| {
            let metadata =
                json!({"name": wanted, "annotations": like.object.at("metadata.annotations")});
            Config::new(
                json!({"metadata": metadata, "spec": spec}),
                Origin::Recovered,
                "",
            )
        }));
        searches.push(Search {
            name: wanted,
            found: found.is_some(),
            account,
        });
    }
    evidence.configs.extend(configs);
    evidence.searches.extend(searches);
}

/// The cluster's sources after some edits: a point from which to drop more.
struct Base {
    renderer: Renderer,
    sources: Vec<Source>,
    steps: Vec<String>,
}

fn search<'a>(
    evidence: &Evidence,
    pool: &PoolFacts<'a>,
    wanted: &str,
) -> (Option<(Value, &'a Config)>, String) {
    let [first, second] =
        [Side::Bootstrap, Side::Cluster].map(|side| Inputs::of(evidence, side, &pool.name));
    let mut hunt = Hunt {
        hash: name::split(wanted).map_or("", |(_, hash)| hash),
        folding: Folding::At80,
        tried: 0,
    };
    let mut tried = Vec::new();
    let mut obstacle =
        "the cluster's configs are redacted or edited, so no candidate can be hashed";
    let hashable = pool
        .rendered
        .iter()
        .filter_map(|config| Some((*config, name::folding_of(&config.name, config.spec())?)));
    for (start, folding) in hashable.take(MOST_STARTS) {
        hunt.folding = folding;
        for (file, config) in &evidence.ignitions {
            let mut spec = start.spec().clone();
            spec["config"] = mco::without_served_files(config.clone());
            if name::hash(&spec, folding) == hunt.hash {
                return (
                    Some((spec, start)),
                    format!("The name matches the Ignition config in {file}."),
                );
            }
        }
        let render =
            Render::reconstruct(&second, start.spec(), start.created(), evidence.release());
        if !render.exact {
            obstacle = "the sources at hand do not merge into the cluster's own config";
            continue;
        }
        let known: Vec<_> = edits(&first, &second, &render)
            .into_iter()
            .filter(|edit| edit.evidenced)
            .collect();
        let swaps = value_swaps(&first, &second, start.spec(), &render);
        let steps = known.len() + swaps.len();
        // Everything that the evidence suggests comes first, then all but one step, and so on.
        let subsets = (0..=steps)
            .rev()
            .flat_map(|size| (0..steps).combinations(size))
            .take(MOST_BASES);
        let ends = [(0..steps).collect(), Vec::new()].into_iter().dedup();
        let build = |chosen: Vec<usize>| base(&render, &known, &swaps, &chosen);
        let ends: Vec<_> = ends.map(build).collect();
        let deeper = (1..=MOST_DROPS).flat_map(|drops| ends.iter().map(move |base| (base, drops)));
        let found = subsets
            .chain([Vec::new()])
            .map(build)
            .find_map(|base| hunt.among(&base, 0));
        if let Some((spec, steps)) = found.or_else(|| {
            deeper
                .into_iter()
                .find_map(|(base, drops)| hunt.among(base, drops))
        }) {
            let account = format!(
                "The name matches {} after {}.",
                start.name,
                some_of(&steps, 8)
            );
            return (Some((spec, start)), account);
        }
        let suggested = if steps == 0 {
            String::new()
        } else {
            format!(
                ", with and without {} that other evidence suggests",
                count(steps, "edit")
            )
        };
        tried.push(format!(
            "dropping up to {MOST_DROPS} of the {} behind {}{suggested}",
            count(render.sources.len(), "source"),
            start.name
        ));
    }
    let bounded = if hunt.tried >= RECOVERY_CANDIDATES {
        " The search stopped at its bound."
    } else {
        ""
    };
    let account = match tried.as_slice() {
        [] => format!("No search was possible: {obstacle}."),
        _ => format!(
            "None of {} has that name. Tried {}.{bounded}",
            count(hunt.tried, "candidate"),
            tried.join("; ")
        ),
    };
    (None, account)
}

/// `chosen` indexes `edits` and then `swaps`.
fn base(render: &Render, edits: &[Edit], swaps: &[Swap], chosen: &[usize]) -> Base {
    let edits_chosen: Vec<_> = chosen.iter().filter_map(|at| edits.get(*at)).collect();
    let swaps: Vec<_> = chosen
        .iter()
        .filter_map(|at| swaps.get(at.checked_sub(edits.len())?))
        .collect();
    let mut sources: Vec<_> = Edit::apply(&edits_chosen, &render.sources)
        .into_iter()
        .cloned()
        .collect();
    let mut renderer = render.renderer.clone();
    if !swaps.is_empty() {
        let generated = sources
            .iter_mut()
            .filter(|source| source.generated)
            .map(|source| &mut source.spec);
        generated
            .chain([&mut renderer.blank])
            .for_each(|spec| Swap::rewrite(&swaps, spec));
    }
    let values = swaps
        .iter()
        .map(|swap| format!("putting back bootstrap's {}", swap.title));
    Base {
        renderer,
        sources,
        steps: edits_chosen
            .iter()
            .map(|edit| edit.undoing())
            .chain(values)
            .collect(),
    }
}

struct Hunt<'a> {
    hash: &'a str,
    folding: Folding,
    tried: usize,
}

impl Hunt<'_> {
    /// Tries every way to drop exactly `drops` sources, users' own before generated ones.
    fn among(&mut self, base: &Base, drops: usize) -> Option<(Value, Vec<String>)> {
        let order = (0..base.sources.len())
            .rev()
            .sorted_by_key(|at| base.sources[*at].generated);
        let candidates: Vec<_> = order
            .combinations(drops)
            .take(RECOVERY_CANDIDATES - self.tried)
            .collect();
        self.tried += candidates.len();
        let merged = |dropped: &[usize]| {
            let kept = base
                .sources
                .iter()
                .enumerate()
                .filter(|(at, _)| !dropped.contains(at));
            base.renderer
                .render(&kept.map(|(_, source)| source).collect::<Vec<_>>())
        };
        let dropped = candidates.par_chunks(64).find_map_first(|chunk| {
            let mut hasher = name::SeriesHasher::new(self.folding);
            chunk
                .iter()
                .find(|dropped| hasher.hash(&merged(dropped)) == self.hash)
        })?;
        let steps = dropped
            .iter()
            .map(|at| format!("dropping {}", base.sources[*at].name));
        Some((
            merged(dropped),
            base.steps.iter().cloned().chain(steps).collect(),
        ))
    }
}
