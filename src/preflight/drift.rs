//! Renders both views, compares them, and finds the gaps that are to blame by opening one at a time.

use std::collections::{BTreeMap, BTreeSet};

use super::cluster::Created;
use super::findings::{Fault, Findings, Outcome, Place};
use super::gaps::{self, Gap};
use super::render::{Differences, Rendered};
use super::size;
use super::view::{self, Seen, View};

use mco::kind::Kind;
use mco::release::Release;
use mco::render::{Input, Side};

use common::words::some_of;

/// Each trial is a render. With more gaps than this, all are blamed alike.
const MOST_TRIALS: usize = 40;

/// Gives the kinds that a render had to leave out, each with the reason.
pub fn check(
    mut bootstrap: View,
    created: Created,
    release: Release,
    findings: &mut Findings,
) -> BTreeMap<Kind, String> {
    let Created {
        view: mut cluster,
        mut dropped,
    } = created;
    findings.leave_out_failed(&mut bootstrap);
    findings.leave_out_failed(&mut cluster);
    dropped.retain(|(place, _)| !findings.has_failed(place));
    let at_bootstrap = Rendered::of(&bootstrap, Side::Bootstrap, release);
    let in_cluster = Rendered::of(&cluster, Side::Cluster, release);
    for seen in &cluster {
        if let Some(refusal) = in_cluster.refusal_of(&seen.id) {
            let summary = format!(
                "The cluster's controller refuses {}: {}.",
                seen.id, refusal.reason
            );
            findings.doubt(Fault::new(
                "refused-input",
                &seen.place,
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
    };
    let mut weighed = trials.between_views(gaps::between(&bootstrap, &cluster, &dropped));
    weighed.extend(trials.between_renders(&in_cluster.generated));

    let mut unexplained = trials.drift.clone();
    for (gap, effect) in weighed {
        unexplained.retain(|pool, _| !effect.contains_key(pool));
        let doubt = unmodelled(&gap, &at_bootstrap, &in_cluster);
        report(gap, &effect, doubt, findings);
    }
    // A custom pool differs in most releases, whatever is in the folder, and no node boots from bootstrap's.
    unexplained.retain(|pool, _| view::is_decisive(pool));
    if !unexplained.is_empty() {
        let summary = "No one file accounts for it, and the two renders differ.";
        let fault = Fault::new(
            "rendered-differently",
            &Place::file(""),
            summary,
            "Fix the other findings, and run preflight again.",
        );
        report(
            Gap {
                ids: Vec::new(),
                fault,
                is_a_slip: true,
            },
            &unexplained,
            None,
            findings,
        );
    }
    size::check(&cluster, &in_cluster, findings);
    at_bootstrap
        .unknown
        .into_iter()
        .chain(in_cluster.unknown)
        .collect()
}

/// Why a gap that made no difference here might make one with the real controllers.
fn unmodelled(gap: &Gap, at_bootstrap: &Rendered, in_cluster: &Rendered) -> Option<String> {
    let unsure = at_bootstrap.unsure_values(in_cluster);
    gap.ids.iter().find_map(|id| {
        if view::has_fixed_files(id.kind) && id.kind != Kind::PROXY && !unsure.is_empty() {
            return Some(format!(
                "only the release's templates show what becomes of {}",
                some_of(&unsure, 3)
            ));
        }
        at_bootstrap
            .unknown
            .get(&id.kind)
            .or(in_cluster.unknown.get(&id.kind))
            .cloned()
    })
}

fn report(gap: Gap, effect: &Differences, doubt: Option<String>, findings: &mut Findings) {
    let Gap {
        mut fault,
        is_a_slip,
        ..
    } = gap;
    let decisive = effect.iter().find(|(pool, _)| view::is_decisive(pool));
    if let Some((pool, entries)) = decisive {
        let entries = match entries.as_slice() {
            [] => String::new(),
            entries => format!(", in {}", some_of(entries, 3)),
        };
        fault.summary += &format!(" The {pool} pool drifts{entries}.");
        findings.fail(Outcome::Drifts, fault);
    } else if let Some(reason) = doubt {
        fault.summary += &format!(" Whether a pool drifts is not known: {reason}.");
        findings.doubt(fault);
    } else if is_a_slip {
        findings.warn(fault);
    } else if !effect.is_empty() {
        let pools: Vec<&String> = effect.keys().collect();
        fault.summary += &format!(
            " That fails no install: the nodes of {} boot from what the cluster renders.",
            some_of(&pools, 3)
        );
        findings.note(fault);
    }
}

struct Trials<'a> {
    /// Between the two whole views.
    drift: Differences,
    bootstrap: &'a View,
    cluster: &'a View,
    release: Release,
}

impl Trials<'_> {
    /// Renders the cluster's view at bootstrap, with bootstrap's own objects for one gap at a time.
    fn between_views(&self, gaps: Vec<Gap>) -> Vec<(Gap, Differences)> {
        if self.drift.is_empty() || gaps.len() > MOST_TRIALS {
            let effect = |gap: &Gap| {
                if gap.ids.is_empty() {
                    Differences::new()
                } else {
                    self.drift.clone()
                }
            };
            let effects: Vec<Differences> = gaps.iter().map(effect).collect();
            return gaps.into_iter().zip(effects).collect();
        }
        let agreed = Rendered::of(self.cluster, Side::Bootstrap, self.release);
        let weigh = |gap: Gap| {
            let kept = self
                .cluster
                .iter()
                .filter(|seen| !gap.ids.contains(&seen.id));
            let opened = self
                .bootstrap
                .iter()
                .filter(|seen| gap.ids.contains(&seen.id));
            let view: View = kept.chain(opened).cloned().collect();
            let effect = Rendered::of(&view, Side::Bootstrap, self.release).differences(&agreed);
            (gap, self.real(effect))
        };
        gaps.into_iter().map(weigh).collect()
    }

    /// Renders the cluster's view on both sides, with one suspect at a time.
    fn between_renders(&self, generated: &BTreeSet<String>) -> Vec<(Gap, Differences)> {
        let one_sided = |seen: &Seen| gaps::one_sided(seen, generated, self.release);
        let gaps: Vec<Gap> = self.cluster.iter().filter_map(one_sided).collect();
        if self.drift.is_empty() {
            return gaps
                .into_iter()
                .map(|gap| (gap, Differences::new()))
                .collect();
        }
        let suspects: BTreeSet<_> = gaps.iter().flat_map(|gap| gap.ids.clone()).collect();
        let plain = self.apart(|seen| !suspects.contains(&seen.id));
        let mut weighed = Vec::new();
        for gap in gaps.into_iter().take(MOST_TRIALS) {
            let mut effect =
                self.apart(|seen| !suspects.contains(&seen.id) || gap.ids.contains(&seen.id));
            effect.retain(|pool, entries| plain.get(pool) != Some(entries));
            weighed.push((gap, self.real(effect)));
        }
        let is_generated_from = |seen: &&Seen| {
            !suspects.contains(&seen.id)
                && Input::find(seen.id.kind).is_some_and(|input| !input.generators.is_empty())
        };
        if plain.is_empty() {
            return weighed;
        }
        for input in self
            .cluster
            .iter()
            .filter(is_generated_from)
            .take(MOST_TRIALS)
        {
            let without = self.apart(|seen| !suspects.contains(&seen.id) && seen.id != input.id);
            let mut mended = plain.clone();
            mended.retain(|pool, _| !without.contains_key(pool));
            if !mended.is_empty() {
                weighed.push((
                    gaps::generated_differently(input, self.release),
                    self.real(mended),
                ));
            }
        }
        weighed
    }

    /// How the two renders differ when both are given this part of the cluster's view.
    fn apart(&self, keep: impl Fn(&Seen) -> bool) -> Differences {
        let view: View = self
            .cluster
            .iter()
            .filter(|seen| keep(seen))
            .cloned()
            .collect();
        let [at_bootstrap, in_cluster] =
            [Side::Bootstrap, Side::Cluster].map(|side| Rendered::of(&view, side, self.release));
        at_bootstrap.differences(&in_cluster)
    }

    /// The part of a trial's result that is in pools which do drift.
    fn real(&self, mut effect: Differences) -> Differences {
        effect.retain(|pool, _| self.drift.contains_key(pool));
        effect
    }
}
