//! Renders both views and compares them. To find the cause of a drift, it tries one discrepancy at a time.

use std::collections::{BTreeMap, BTreeSet};

use super::cluster::Created;
use super::discrepancies::{self, Discrepancy};
use super::exact::Exact;
use super::findings::{Findings, InstallOutcome, Issue};
use super::render::{Differences, Rendered};
use super::size;
use super::view::{self, Seen, View};
use mco::draft::{Draft, draft, quote, quotes};
use mco::kind::Kind;
use mco::release::Release;
use mco::render::{Input, Side};

/// Each trial is a render. With more discrepancies than this, all of them are reported as causes.
const MOST_TRIALS: usize = 40;

/// Gives the kinds that a render had to leave out, each with the reason.
pub fn check(
    mut bootstrap: View,
    created: Created,
    release: Release,
    exact: Option<&Exact>,
    findings: &mut Findings,
) -> BTreeMap<Kind, String> {
    let Created {
        view: mut cluster,
        mut dropped,
    } = created;
    findings.leave_out_failed(&mut bootstrap);
    findings.leave_out_failed(&mut cluster);
    dropped.retain(|(location, _)| !findings.has_failed(location));
    let at_bootstrap = Rendered::also_exactly(&bootstrap, Side::Bootstrap, release, exact);
    let in_cluster = Rendered::also_exactly(&cluster, Side::Cluster, release, exact);
    for seen in &cluster {
        if let Some(refusal) = in_cluster.refusal_of(&seen.id) {
            let summary = draft!(
                "The controller in the cluster refuses {}: {}.",
                seen.id,
                Draft::from(refusal.reason.clone())
            );
            findings.doubt(Issue::new(
                "refused-input",
                &seen.location,
                summary,
                "Fix that setting, or remove it.",
            ));
        }
    }
    let trials = Trials {
        drift: at_bootstrap.differences(&in_cluster),
        bootstrap: &bootstrap,
        cluster: &cluster,
        release,
        exact,
    };
    let mut tried = trials.between_views(discrepancies::between(&bootstrap, &cluster, &dropped));
    tried.extend(trials.between_renders(&in_cluster.generated));

    let mut unexplained = trials.drift.clone();
    for (discrepancy, effect) in tried {
        unexplained.retain(|pool, _| !effect.contains_key(pool));
        let doubt = unmodelled(&discrepancy, &at_bootstrap, &in_cluster);
        report(discrepancy, &effect, doubt, findings);
    }
    // A custom pool differs in most releases, whatever is in the folder, and no node boots from bootstrap's.
    unexplained.retain(|pool, _| view::is_decisive(pool));
    if !unexplained.is_empty() {
        report(discrepancies::unexplained(), &unexplained, None, findings);
    }
    size::check(&cluster, &in_cluster, findings);
    at_bootstrap
        .unknown
        .into_iter()
        .chain(in_cluster.unknown)
        .collect()
}

/// Why a discrepancy that made no difference here might make one with the real controllers.
fn unmodelled(
    discrepancy: &Discrepancy,
    at_bootstrap: &Rendered,
    in_cluster: &Rendered,
) -> Option<Draft> {
    let unsure = at_bootstrap.unsure_values(in_cluster);
    discrepancy.ids.iter().find_map(|id| {
        if view::has_fixed_files(id.kind) && id.kind != Kind::PROXY && !unsure.is_empty() {
            return Some(draft!(
                "only the templates of the release show how {} is used",
                quotes(&unsure, 3)
            ));
        }
        at_bootstrap
            .unknown
            .get(&id.kind)
            .or(in_cluster.unknown.get(&id.kind))
            .map(|reason| reason.clone().into())
    })
}

fn report(
    discrepancy: Discrepancy,
    effect: &Differences,
    doubt: Option<Draft>,
    findings: &mut Findings,
) {
    let issue = discrepancy.issue;
    let decisive = effect.iter().find(|(pool, _)| view::is_decisive(pool));
    if let Some((pool, entries)) = decisive {
        let sentence = match entries.as_slice() {
            [] => draft!("The {} pool drifts.", quote(pool)),
            entries => draft!("The {} pool drifts in {}.", quote(pool), quotes(entries, 3)),
        };
        findings.fail(InstallOutcome::Drifts, issue.with_sentence(sentence));
    } else if let Some(reason) = doubt {
        let sentence = draft!("It is not known whether a pool drifts: {}.", reason);
        findings.doubt(issue.with_sentence(sentence));
    } else if discrepancy.always_warn {
        findings.warn(issue);
    } else if !effect.is_empty() {
        let pools = quotes(effect.keys(), 3);
        let sentence = draft!(
            "The install does not fail, because the nodes of {} boot from the config that the cluster renders.",
            pools
        );
        findings.note(issue.with_sentence(sentence));
    }
}

struct Trials<'a> {
    /// Between the two complete views.
    drift: Differences,
    bootstrap: &'a View,
    cluster: &'a View,
    release: Release,
    exact: Option<&'a Exact<'a>>,
}

impl Trials<'_> {
    fn render(&self, view: &[Seen], side: Side) -> Rendered {
        Rendered::also_exactly(view, side, self.release, self.exact)
    }

    /// Renders the cluster's view at bootstrap, with bootstrap's own objects for one discrepancy at a time.
    fn between_views(&self, discrepancies: Vec<Discrepancy>) -> Vec<(Discrepancy, Differences)> {
        if self.drift.is_empty() || discrepancies.len() > MOST_TRIALS {
            let effect = |discrepancy: &Discrepancy| {
                if discrepancy.ids.is_empty() {
                    Differences::new()
                } else {
                    self.drift.clone()
                }
            };
            let effects: Vec<Differences> = discrepancies.iter().map(effect).collect();
            return discrepancies.into_iter().zip(effects).collect();
        }
        let agreed = self.render(self.cluster, Side::Bootstrap);
        let try_one = |discrepancy: Discrepancy| {
            let kept = self
                .cluster
                .iter()
                .filter(|seen| !discrepancy.ids.contains(&seen.id));
            let swapped = self
                .bootstrap
                .iter()
                .filter(|seen| discrepancy.ids.contains(&seen.id));
            let view: View = kept.chain(swapped).cloned().collect();
            let effect = self.render(&view, Side::Bootstrap).differences(&agreed);
            (discrepancy, self.in_drifting_pools(effect))
        };
        discrepancies.into_iter().map(try_one).collect()
    }

    /// Renders the cluster's view on both sides, with one suspect at a time.
    fn between_renders(&self, generated: &BTreeSet<String>) -> Vec<(Discrepancy, Differences)> {
        let one_sided = |seen: &Seen| discrepancies::one_sided(seen, generated, self.release);
        let discrepancies: Vec<Discrepancy> = self.cluster.iter().filter_map(one_sided).collect();
        if self.drift.is_empty() {
            return discrepancies
                .into_iter()
                .map(|discrepancy| (discrepancy, Differences::new()))
                .collect();
        }
        let suspects: BTreeSet<_> = discrepancies
            .iter()
            .flat_map(|discrepancy| discrepancy.ids.clone())
            .collect();
        let plain = self.difference(|seen| !suspects.contains(&seen.id));
        let mut tried = Vec::new();
        for discrepancy in discrepancies.into_iter().take(MOST_TRIALS) {
            let mut effect = self.difference(|seen| {
                !suspects.contains(&seen.id) || discrepancy.ids.contains(&seen.id)
            });
            effect.retain(|pool, entries| plain.get(pool) != Some(entries));
            tried.push((discrepancy, self.in_drifting_pools(effect)));
        }
        let is_generated_from = |seen: &&Seen| {
            !suspects.contains(&seen.id)
                && Input::find(seen.id.kind).is_some_and(|input| !input.generators.is_empty())
        };
        if plain.is_empty() {
            return tried;
        }
        for input in self
            .cluster
            .iter()
            .filter(is_generated_from)
            .take(MOST_TRIALS)
        {
            let without =
                self.difference(|seen| !suspects.contains(&seen.id) && seen.id != input.id);
            let mut fixed = plain.clone();
            fixed.retain(|pool, _| !without.contains_key(pool));
            if !fixed.is_empty() {
                tried.push((
                    discrepancies::generated_differently(input, self.release),
                    self.in_drifting_pools(fixed),
                ));
            }
        }
        tried
    }

    /// How the two renders differ when both are given this part of the cluster's view.
    fn difference(&self, keep: impl Fn(&Seen) -> bool) -> Differences {
        let view: View = self
            .cluster
            .iter()
            .filter(|seen| keep(seen))
            .cloned()
            .collect();
        let [at_bootstrap, in_cluster] =
            [Side::Bootstrap, Side::Cluster].map(|side| self.render(&view, side));
        at_bootstrap.differences(&in_cluster)
    }

    /// The part of a trial's result that is in pools which do drift.
    fn in_drifting_pools(&self, mut effect: Differences) -> Differences {
        effect.retain(|pool, _| self.drift.contains_key(pool));
        effect
    }
}
