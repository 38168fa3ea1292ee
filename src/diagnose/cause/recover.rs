//! Finds a lost config from its name. The name is a checksum, so the search changes the cluster's inputs until the
//! render has that checksum.

use std::cmp::Reverse;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::rebuild::rebuild;
use super::render_side::RenderSide;
use super::replay::Replay;
use super::undo::{InputEdit, Undo};
use super::{candidates, rewind};
use crate::diagnose::pools;
use crate::diagnosis::{Origin, Search};
use crate::diff::Trust;
use crate::evidence::{Config, Evidence, SearchEnd, Side};
use common::limits::{RECOVERY_CANDIDATES, SEARCH_SECONDS_VARIABLE};
use common::words::{count, some_of};
use mco::api::Resource;
use mco::goyaml::Folding;
use mco::kind::Kind;
use mco::name;
use mco::render::{Objects, Sources};
use mco::template::Failure;

/// How many sources may be dropped without evidence.
const MOST_DROPS: usize = 3;
/// Combinations of the changes for which there is evidence.
const MOST_COMBINATIONS: usize = 256;
/// Guesses about inputs that are also tried with a source dropped.
const MOST_PAIRED_GUESSES: usize = 48;
/// How many of a pool's rendered configs to start from. The oldest are most likely to be close to bootstrap's.
const MOST_STARTS: usize = 3;
const MOST_SEARCHES: usize = 8;

/// With more changes than this, they are not rendered one by one to find those that have an effect.
const MOST_TRIED_ALONE: usize = 32;

/// Gets the number of candidates tried so far, and says whether to end the search.
type StopCheck<'a> = &'a (dyn Fn(usize) -> Option<SearchEnd> + Sync);

/// Counts the candidates that are tried for one name, and ends the search at a limit.
struct Budget<'a> {
    tried: AtomicUsize,
    stop_check: StopCheck<'a>,
    end: OnceLock<SearchEnd>,
}

impl Budget<'_> {
    fn tried(&self) -> usize {
        self.tried.load(Relaxed)
    }

    fn must_end(&self) -> bool {
        if let Some(end) = (self.stop_check)(self.tried()) {
            self.end.get_or_init(|| end);
        }
        self.end.get().is_some()
    }

    /// Counts one more candidate, if it may be tried.
    fn allows_another(&self) -> bool {
        let goes_on = !self.must_end();
        self.tried.fetch_add(goes_on.into(), Relaxed);
        goes_on
    }

    /// A sentence on what ended the search early, or "".
    fn ending(&self) -> String {
        match self.end.get() {
            Some(SearchEnd::Stopped) => " The search was stopped early. To search again, run `bootdrift diff` on inputs that are not redacted.".into(),
            Some(SearchEnd::OutOfTime(limit)) => format!(
                " The search ended at its time limit of {} s and did not try all of these. To search longer, set {SEARCH_SECONDS_VARIABLE}.",
                limit.as_secs()
            ),
            None if self.tried() >= RECOVERY_CANDIDATES => " The search ended at its limit of candidates.".into(),
            None => String::new(),
        }
    }
}

/// Gets back every missing config of which the input has no intact copy: from the templates, or else by a search.
/// `of_directories` is what a bootstrap host makes of each install directory. The evidence must not be redacted.
pub fn recover(
    evidence: &mut Evidence,
    of_directories: &[Result<Objects, Failure>],
    stop_check: StopCheck,
) {
    let not_rebuilt = rebuild(evidence, of_directories);
    search_all(evidence, stop_check);
    for failure in not_rebuilt {
        match evidence
            .searches
            .iter_mut()
            .rfind(|it| it.name == failure.name)
        {
            Some(search) if search.account.contains(&failure.account) => {}
            Some(search) => search.account = format!("{} {}", failure.account, search.account),
            None => evidence.searches.push(failure),
        }
    }
}

fn search_all(evidence: &mut Evidence, stop_check: StopCheck) {
    for wanted in pools::needed_configs(evidence)
        .into_iter()
        .take(MOST_SEARCHES)
    {
        let is_in_input = evidence.has_as_rendered(&wanted);
        let is_start = |config: &&Config| {
            config.origin == Origin::Cluster && Some(config.pool()) == name::pool_of(&wanted)
        };
        let mut starts = evidence.configs.iter().filter(is_start).collect_vec();
        starts.sort_by_key(|config| (config.created(), config.rank()));
        let was_searched = evidence.searches.iter().any(|search| search.name == wanted)
            && starts.iter().all(|config| config.redacted);
        if is_in_input || starts.is_empty() || was_searched {
            continue;
        }
        let (found, account) = search(evidence, &starts, &wanted, stop_check);
        evidence.searches.push(Search {
            name: wanted,
            found: found.is_some(),
            account,
        });
        evidence.configs.extend(found);
    }
}

/// The config if it was found, and a description of the search.
fn search(
    evidence: &Evidence,
    starts: &[&Config],
    wanted: &str,
    stop_check: StopCheck,
) -> (Option<Config>, String) {
    let hash = name::split(wanted).map_or("", |(_, hash)| hash);
    let recovered = |spec: Value, like: &Config| {
        let metadata = json!({"name": wanted, "annotations": like.object.annotations()});
        let object = json!({"metadata": metadata, "spec": spec});
        Some(Config::new(object, Origin::Recovered, ""))
    };
    let budget = Budget {
        tried: 0.into(),
        stop_check,
        end: OnceLock::new(),
    };
    let mut accounts = Vec::new();
    let mut obstacle =
        "the cluster's configs are redacted or edited, so their checksums cannot be computed";
    let hashable = starts
        .iter()
        .filter_map(|config| Some((*config, name::folding_of(&config.name, config.spec())?)));
    for (start, folding) in hashable.take(MOST_STARTS) {
        if !accounts.is_empty() && budget.must_end() {
            break;
        }
        for (file, config) in &evidence.ignitions {
            let mut spec = start.spec().clone();
            spec["config"] = mco::without_served_files(config.clone());
            if name::hash(&spec, folding) == hash {
                let account = format!("The name matches the Ignition config in {file}.");
                return (recovered(spec, start), account);
            }
        }
        let first = RenderSide {
            release: evidence.release(),
            ..RenderSide::bare(&Value::Null, Trust::Unverified)
        };
        let first = first.with_objects(evidence, Side::Bootstrap, start.pool());
        let second = RenderSide::of_config(evidence, start).with_objects(
            evidence,
            Side::Cluster,
            start.pool(),
        );
        let replay = rewind::replay_of(start.pool(), [&first, &second], None);
        if replay.spec(&[]).as_ref() != Some(start.spec()) {
            obstacle = "merging the MachineConfigs in the input does not give the cluster's rendered config";
            continue;
        }
        let by_name = NameSearch {
            replay: &replay,
            hash,
            folding,
            budget: &budget,
        };
        let known = candidates::from_evidence(&replay, &first, &second);
        let guesses = candidates::by_guessing(&replay, &first, None);
        if let Some((spec, steps)) = by_name.run(&known, &guesses) {
            let steps = some_of(&steps, 8);
            let account = format!("The name matches {} after {steps}.", start.name);
            return (recovered(spec, start), account);
        }
        let sources = count(replay.selected(&replay.start()).len(), "source");
        accounts.push(format!(
            "dropping up to {MOST_DROPS} of the {sources} of {}",
            start.name
        ));
    }
    if accounts.is_empty() {
        return (None, format!("No search was possible: {obstacle}."));
    }
    let account = format!(
        "None of {} has that name. The search tried {}; the changes that the input suggests; each input at its default; and each list without one item.{}",
        count(budget.tried(), "candidate"),
        accounts.join("; "),
        budget.ending()
    );
    (None, account)
}

/// The spec, and the steps that led to it.
type Match = (Value, Vec<String>);

struct NameSearch<'a> {
    replay: &'a Replay,
    hash: &'a str,
    folding: Folding,
    budget: &'a Budget<'a>,
}

impl NameSearch<'_> {
    /// The more likely candidates come first.
    fn run(&self, known: &[Undo], guesses: &[Undo]) -> Option<Match> {
        let known = known.iter().filter(|it| it.has_evidence()).collect_vec();
        let is_many = known.len() > MOST_TRIED_ALONE;
        let unchanged = self.replay.spec(&[]);
        let has_effect = |undo: &&Undo| is_many || self.replay.spec(&[undo]) != unchanged;
        let (mut known, mut no_effect): (Vec<_>, Vec<_>) = known.into_iter().partition(has_effect);
        // A removal that changes nothing alone may still matter, such as when two sources have the same file.
        no_effect.retain(|undo| matches!(undo.edits[0], InputEdit::Remove(_)));
        known.extend(no_effect);
        let sizes = (0..=known.len()).rev();
        let combinations = sizes.flat_map(|size| known.iter().copied().combinations(size));
        if let Some(found) = self.among_inputs(combinations.take(MOST_COMBINATIONS).collect()) {
            return Some(found);
        }

        let mut bases = vec![known];
        if !bases[0].is_empty() {
            bases.push(Vec::new());
        }
        // Dropping sources needs no generator, and has its own faster loop.
        let is_drop = |undo: &Undo| match &undo.edits[..] {
            [InputEdit::DropSource(_)] => true,
            [InputEdit::Remove(object)] => object.kind == Kind::MACHINE_CONFIG,
            _ => false,
        };
        let guessed = bases
            .iter()
            .cartesian_product(guesses.iter().filter(|undo| !is_drop(undo)))
            .map(|(base, guess)| [&base[..], &[guess]].concat())
            .collect_vec();
        let paired = guessed[..guessed.len().min(MOST_PAIRED_GUESSES)].to_vec();
        self.dropping(&bases, 1)
            .or_else(|| self.among_inputs(guessed))
            .or_else(|| self.dropping(&bases, 2))
            .or_else(|| self.dropping(&paired, 1))
            .or_else(|| self.dropping(&bases, MOST_DROPS))
    }

    /// As many of `candidates` as the limit still allows.
    fn allowed<T>(&self, candidates: impl Iterator<Item = T>) -> Vec<T> {
        if self.budget.must_end() {
            return Vec::new();
        }
        let left = RECOVERY_CANDIDATES.saturating_sub(self.budget.tried());
        candidates.take(left).collect()
    }

    fn among_inputs(&self, candidates: Vec<Vec<&Undo>>) -> Option<Match> {
        let candidates = self.allowed(candidates.into_iter());
        candidates.par_iter().find_map_first(|undos| {
            let allowed = self.budget.allows_another();
            let spec = allowed.then(|| self.replay.spec(undos))??;
            (name::hash(&spec, self.folding) == self.hash)
                .then(|| (spec, undos.iter().map(|undo| undo.describe()).collect()))
        })
    }

    /// Tries every way to drop exactly `drops` sources from each base. Users' sources come before generated ones.
    fn dropping(&self, bases: &[Vec<&Undo>], drops: usize) -> Option<Match> {
        let mut bases = bases.iter().take_while(|_| !self.budget.must_end());
        bases.find_map(|base| {
            let Sources {
                sources, renderer, ..
            } = self.replay.sources(base)?;
            let rank = |at: &usize| (sources[*at].generated, Reverse(&sources[*at].name));
            let order = (0..sources.len()).sorted_by_key(rank);
            let candidates = self.allowed(order.combinations(drops));
            let merged = |dropped: &[usize]| {
                let kept = (0..sources.len()).filter(|at| !dropped.contains(at));
                renderer.render(&kept.map(|at| &*sources[at]).collect_vec())
            };
            let dropped = candidates.par_chunks(64).find_map_first(|chunk| {
                let mut hasher = name::SeriesHasher::new(self.folding);
                chunk.iter().find(|dropped| {
                    self.budget.allows_another() && hasher.hash(&merged(dropped)) == self.hash
                })
            })?;
            let mut steps = base.iter().map(|undo| undo.describe()).collect_vec();
            steps.extend(
                dropped
                    .iter()
                    .map(|at| format!("dropping {}", sources[*at].name)),
            );
            Some((merged(dropped), steps))
        })
    }
}
