//! Finds a lost config from its name, which is a checksum: change the cluster's inputs until the render hashes to it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::bench::Bench;
use super::half::Half;
use super::undo::{Edit, Grounds, Undo};
use super::{evidenced, guesses};
use crate::diagnose::pools;
use crate::diagnosis::{Origin, Search};
use crate::diff::Trust;
use crate::evidence::{Config, Evidence, SearchEnd, Side};
use common::limits::{RECOVERY_CANDIDATES, SEARCH_SECONDS_VARIABLE};
use common::words::{count, some_of};
use mco::api::Resource;
use mco::goyaml::Folding;
use mco::name;
use mco::render::Sources;

/// Sources dropped on no evidence.
const MOST_DROPS: usize = 3;
/// Combinations of the changes for which there is evidence.
const MOST_COMBINATIONS: usize = 256;
/// Guesses about inputs that are also tried with a source dropped.
const MOST_PAIRED_GUESSES: usize = 48;
/// Of a pool's rendered configs, the oldest are the likeliest to lie close to bootstrap's.
const MOST_STARTS: usize = 3;
const MOST_SEARCHES: usize = 8;

/// With more changes than this, they are not rendered one by one to see which of them do anything.
const MOST_SIFTED: usize = 32;

/// Is told how many candidates have been tried, and says whether to end the search.
type Halting<'a> = &'a (dyn Fn(usize) -> Option<SearchEnd> + Sync);

/// The candidates tried for one name.
struct Tally<'a> {
    tried: AtomicUsize,
    halting: Halting<'a>,
    halt: OnceLock<SearchEnd>,
}

impl Tally<'_> {
    fn tried(&self) -> usize {
        self.tried.load(Relaxed)
    }

    fn must_end(&self) -> bool {
        if let Some(halt) = (self.halting)(self.tried()) {
            self.halt.get_or_init(|| halt);
        }
        self.halt.get().is_some()
    }

    /// Counts one more, if it may be tried.
    fn admits_another(&self) -> bool {
        let goes_on = !self.must_end();
        self.tried.fetch_add(goes_on.into(), Relaxed);
        goes_on
    }

    /// A sentence on what ended the search early, or "".
    fn ending(&self) -> String {
        match self.halt.get() {
            Some(SearchEnd::Stopped) => " The search was stopped before its end; `bootdrift diff` on clear inputs runs it again.".into(),
            Some(SearchEnd::OutOfTime(bound)) => format!(
                " The search ended at its time limit of {} s, before it had tried all of these. To search longer, set {SEARCH_SECONDS_VARIABLE}.",
                bound.as_secs()
            ),
            None if self.tried() >= RECOVERY_CANDIDATES => " The search stopped at its bound.".into(),
            None => String::new(),
        }
    }
}

/// Searches for every config that the cluster lacks and that is not at hand whole. This needs clear bytes.
pub fn recover(evidence: &mut Evidence, halting: Halting) {
    for wanted in pools::lacking(evidence).into_iter().take(MOST_SEARCHES) {
        let is_at_hand = evidence.has_as_rendered(&wanted);
        let is_start = |config: &&Config| {
            config.origin == Origin::Cluster && Some(config.pool()) == name::pool_of(&wanted)
        };
        let starts = evidence
            .configs
            .iter()
            .filter(is_start)
            .sorted_by_key(|config| (config.created(), config.rank()))
            .collect_vec();
        let is_settled = evidence.searches.iter().any(|search| search.name == wanted)
            && starts.iter().all(|config| config.redacted);
        if is_at_hand || starts.is_empty() || is_settled {
            continue;
        }
        let (found, account) = search(evidence, &starts, &wanted, halting);
        evidence.searches.push(Search {
            name: wanted,
            found: found.is_some(),
            account,
        });
        evidence.configs.extend(found);
    }
}

fn search(
    evidence: &Evidence,
    starts: &[&Config],
    wanted: &str,
    halting: Halting,
) -> (Option<Config>, String) {
    let hash = name::split(wanted).map_or("", |(_, hash)| hash);
    let recovered = |spec: Value, like: &Config| {
        let metadata = json!({"name": wanted, "annotations": like.object.annotations()});
        Some(Config::new(
            json!({"metadata": metadata, "spec": spec}),
            Origin::Recovered,
            "",
        ))
    };
    let tally = Tally {
        tried: 0.into(),
        halting,
        halt: OnceLock::new(),
    };
    let mut accounts = Vec::new();
    let mut obstacle =
        "the cluster's configs are redacted or edited, so no candidate can be hashed";
    let hashable = starts
        .iter()
        .filter_map(|config| Some((*config, name::folding_of(&config.name, config.spec())?)));
    for (start, folding) in hashable.take(MOST_STARTS) {
        if !accounts.is_empty() && tally.must_end() {
            break;
        }
        for (file, config) in &evidence.ignitions {
            let mut spec = start.spec().clone();
            spec["config"] = mco::without_served_files(config.clone());
            if name::hash(&spec, folding) == hash {
                return (
                    recovered(spec, start),
                    format!("The name matches the Ignition config in {file}."),
                );
            }
        }
        let first = Half {
            release: evidence.release(),
            ..Half::bare(&Value::Null, Trust::Unverified)
        };
        let first = first.with_objects(evidence, Side::Bootstrap, start.pool());
        let second =
            Half::alone(evidence, start).with_objects(evidence, Side::Cluster, start.pool());
        let bench = Bench::new(start.pool(), [&first, &second], None);
        if bench.spec(&[]).as_ref() != Some(start.spec()) {
            obstacle = "the sources at hand do not merge into the cluster's own config";
            continue;
        }
        let hunt = Hunt {
            bench: &bench,
            hash,
            folding,
            tally: &tally,
        };
        let known = evidenced::all(&bench, &first, &second);
        if let Some((spec, steps)) = hunt.run(&known, &guesses::all(&bench, &first, None)) {
            return (
                recovered(spec, start),
                format!(
                    "The name matches {} after {}.",
                    start.name,
                    some_of(&steps, 8)
                ),
            );
        }
        let sources = count(bench.selected(&bench.start()).len(), "source");
        accounts.push(format!(
            "dropping up to {MOST_DROPS} of the {sources} behind {}",
            start.name
        ));
    }
    if accounts.is_empty() {
        return (None, format!("No search was possible: {obstacle}."));
    }
    let end = tally.ending();
    let others =
        "what other evidence suggests, each input at its default, and each list without an item";
    (
        None,
        format!(
            "None of {} has that name. Tried {}; {others}.{end}",
            count(tally.tried(), "candidate"),
            accounts.join("; ")
        ),
    )
}

/// The spec, and the steps that led to it.
type Found = (Value, Vec<String>);

struct Hunt<'a> {
    bench: &'a Bench,
    hash: &'a str,
    folding: Folding,
    tally: &'a Tally<'a>,
}

impl Hunt<'_> {
    /// The likelier candidates come first.
    fn run(&self, known: &[Undo], guesses: &[Undo]) -> Option<Found> {
        let mut known = known
            .iter()
            .filter(|undo| undo.grounds == Grounds::Evidence)
            .collect_vec();
        let is_many = known.len() > MOST_SIFTED;
        let unchanged = self.bench.spec(&[]);
        let (acting, idle): (Vec<_>, Vec<_>) = known
            .iter()
            .partition(|undo| is_many || self.bench.spec(&[undo]) != unchanged);
        // One that changes nothing alone may still matter, as with two sources of the same file.
        known = acting
            .into_iter()
            .chain(
                idle.into_iter()
                    .filter(|undo: &&Undo| matches!(undo.edits[0], Edit::Remove(_))),
            )
            .collect();
        let sizes = (0..=known.len()).rev();
        let combinations = sizes.flat_map(|size| known.iter().copied().combinations(size));
        if let Some(found) = self.among_inputs(combinations.take(MOST_COMBINATIONS).collect()) {
            return Some(found);
        }

        let bases = if known.is_empty() {
            vec![known]
        } else {
            vec![known, Vec::new()]
        };
        // Dropping sources needs no generator, and has its own faster loop.
        let is_drop = |undo: &Undo| {
            matches!(&undo.edits[..], [Edit::DropSource(_)])
                || matches!(&undo.edits[..], [Edit::Remove(object)] if object.kind == mco::kind::Kind::MACHINE_CONFIG)
        };
        let guessed = bases
            .iter()
            .cartesian_product(guesses.iter().filter(|undo| !is_drop(undo)));
        let guessed = guessed
            .map(|(base, guess)| [&base[..], &[guess]].concat())
            .collect_vec();
        let paired = guessed
            .iter()
            .take(MOST_PAIRED_GUESSES)
            .cloned()
            .collect_vec();
        self.dropping(&bases, 1)
            .or_else(|| self.among_inputs(guessed))
            .or_else(|| self.dropping(&bases, 2))
            .or_else(|| self.dropping(&paired, 1))
            .or_else(|| self.dropping(&bases, MOST_DROPS))
    }

    /// As many of `candidates` as the bound still allows.
    fn allowed<T>(&self, candidates: impl Iterator<Item = T>) -> Vec<T> {
        let room = if self.tally.must_end() {
            0
        } else {
            RECOVERY_CANDIDATES.saturating_sub(self.tally.tried())
        };
        candidates.take(room).collect()
    }

    fn among_inputs(&self, candidates: Vec<Vec<&Undo>>) -> Option<Found> {
        self.allowed(candidates.into_iter())
            .par_iter()
            .find_map_first(|undos| {
                let spec = self
                    .tally
                    .admits_another()
                    .then(|| self.bench.spec(undos))??;
                (name::hash(&spec, self.folding) == self.hash)
                    .then(|| (spec, undos.iter().map(|undo| undo.doing()).collect()))
            })
    }

    /// From each base, every way to drop exactly `drops` sources, users' own before generated ones.
    fn dropping(&self, bases: &[Vec<&Undo>], drops: usize) -> Option<Found> {
        let mut bases = bases.iter().take_while(|_| !self.tally.must_end());
        bases.find_map(|base| {
            let Sources {
                sources, renderer, ..
            } = self.bench.sources(base)?;
            let order = (0..sources.len()).sorted_by_key(|at| {
                (
                    sources[*at].generated,
                    std::cmp::Reverse(&sources[*at].name),
                )
            });
            let candidates = self.allowed(order.combinations(drops));
            let merged = |dropped: &[usize]| {
                let kept = sources
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| !dropped.contains(at));
                renderer.render(&kept.map(|(_, source)| &**source).collect_vec())
            };
            let dropped = candidates.par_chunks(64).find_map_first(|chunk| {
                let mut hasher = name::SeriesHasher::new(self.folding);
                chunk.iter().find(|dropped| {
                    self.tally.admits_another() && hasher.hash(&merged(dropped)) == self.hash
                })
            })?;
            let drops = dropped
                .iter()
                .map(|at| format!("dropping {}", sources[*at].name));
            Some((
                merged(dropped),
                base.iter().map(|undo| undo.doing()).chain(drops).collect(),
            ))
        })
    }
}
