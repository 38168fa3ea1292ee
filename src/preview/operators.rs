//! The changes that other operators act on, such as a PerformanceProfile or IPsec. The render does not show them.

use itertools::Itertools;
use serde_json::Value;

use super::apply::{Applied, OperatorEdit};
use super::forecast::PoolForecast;
use super::result::EditOutcome;
use super::warnings;
use crate::evidence::{Evidence, Side};
use common::json::Json;
use mco::api::Resource;
use mco::draft::{self, Draft, ToDraft, draft};
use mco::kind::{Kind, ObjectRef};
use mco::lint;
use mco::reach::{self, Change, Consequence, Influence, NotJudged, Scope};
use mco::release::Release;
use mco::render::Objects;

/// The kinds of the node tuning operator. They wait for a pool, and affect each other.
const TUNING: [Kind; 2] = [Kind::PERFORMANCE_PROFILE, Kind::TUNED];

/// An operator gives some pools a new config, for which their nodes reboot.
pub struct Reboot {
    /// A clause without a capital or a full stop.
    reason: Draft,
    scope: Scope,
}

/// Gives each of these edits its outcome in `applied`, and returns the reboots that are certain.
pub fn judge(evidence: &Evidence, applied: &mut Applied, release: Release) -> Vec<Reboot> {
    doubt_layering(applied, release);
    let edits = std::mem::take(&mut applied.for_operators);
    let [mut before, mut after] = [&applied.before, &applied.after].map(Objects::clone);
    for kind in TUNING {
        for object in evidence.all(Side::Cluster, kind) {
            before.push(kind, object.value.clone());
            after.push(kind, object.value.clone());
        }
    }
    for edit in &edits {
        match &edit.after {
            Some(object) => after.put(edit.reference.kind, object.clone()),
            None => after.remove(&edit.reference),
        }
    }
    let mut judge = Judge {
        evidence,
        before: &before,
        after: &after,
        release,
        applied,
        reboots: Vec::new(),
    };
    edits.iter().for_each(|edit| judge.edit(edit));
    judge.changed_pools(&edits);
    judge.reboots
}

/// Adds to each pool what reaches it outside the render. `definitions` are those of `pools`, in the same order.
pub fn mark_pools(
    pools: &mut [PoolForecast<Draft>],
    definitions: &[Value],
    reboots: &[Reboot],
    applied: &Applied,
) {
    let reached = |scope: &Scope| {
        let names = scope.pools(definitions, &applied.after);
        let places = definitions
            .iter()
            .positions(|it| names.contains(&it.name()));
        places.collect_vec()
    };
    for Reboot { reason, scope } in reboots {
        for at in reached(scope) {
            pools[at].other_reboots.push(reason.clone());
        }
    }
    let causes = applied.causes.iter();
    let causes =
        causes.flat_map(|(file, scope)| reached(scope).into_iter().map(move |at| (at, file)));
    for (at, file) in causes.unique() {
        pools[at].other_files.push(draft::path(file));
    }
}

/// The render reads only the pool and the annotations of a MachineOSConfig. Its other fields decide what is built.
fn doubt_layering(applied: &mut Applied, release: Release) {
    let changed = applied.changed.iter().cloned();
    for (id, file) in changed
        .filter(|it| it.0.kind == Kind::MACHINE_OS_CONFIG)
        .collect_vec()
    {
        let copies = [applied.before.get(&id), applied.after.get(&id)];
        let [Some(old), Some(new)] = copies else {
            continue;
        };
        if old.at("spec") != new.at("spec") {
            let found = NotJudged {
                influence: Influence::MakesInputs,
                reason: "may build a new OS image for its pool".into(),
                scope: Scope::of(old, release).and(Scope::of(new, release)),
            };
            applied.report_not_judged(&id.to_draft(), file.as_ref(), &found);
        }
    }
}

struct Judge<'a, 'b> {
    evidence: &'a Evidence,
    before: &'a Objects,
    after: &'a Objects,
    release: Release,
    applied: &'a mut Applied<'b>,
    reboots: Vec<Reboot>,
}

impl Judge<'_, '_> {
    fn edit(&mut self, edit: &OperatorEdit) {
        let (id, file) = (&edit.reference, edit.file.as_ref());
        let change = Change {
            kind: id.kind,
            name: &id.name,
            copy: edit.before.as_ref(),
            is_listed: self.evidence.has_complete_list(Side::Cluster, id.kind),
            base: edit.base.as_ref(),
            new: edit.after.as_ref(),
            before: self.before,
            after: self.after,
            release: self.release,
        };
        let consequences = reach::consequences(&change);
        let outcome = match (&edit.after, edit.before.as_ref().or(edit.base.as_ref())) {
            _ if consequences.is_empty() => EditOutcome::Unrelated,
            (None, _) => EditOutcome::Deleted,
            (Some(_), None) if TUNING.contains(&id.kind) => EditOutcome::Created,
            (Some(_), _) => EditOutcome::Configured,
        };
        let mut doubts = self.keep_reboots(id, file, consequences).into_iter();
        match doubts.next() {
            Some(first) => self.applied.leave_out(id.to_draft(), file, first),
            None => self.applied.record(id.to_draft(), file, outcome, None),
        }
        for found in doubts {
            self.applied.report_not_judged(&id.to_draft(), file, &found);
        }
        if let Some(profile) = change.new.filter(|_| id.kind == Kind::PERFORMANCE_PROFILE) {
            let all_pools = self.after.all(Kind::POOL).collect_vec();
            let configs = self.after.all(Kind::KUBELET_CONFIG);
            let lint = lint::performance_profile(profile, &all_pools, configs);
            let finding = lint.map(|lint| warnings::of_lint(id, lint).with_file(file.cloned()));
            self.applied.findings.extend(finding);
        }
    }

    /// A new or changed pool may be the one that a profile in the cluster was waiting for.
    fn changed_pools(&mut self, edits: &[OperatorEdit]) {
        let mut changed = self.applied.changed.iter();
        let Some((_, file)) = changed.find(|it| it.0.kind == Kind::POOL).cloned() else {
            return;
        };
        let is_edited = |id: &ObjectRef| edits.iter().any(|edit| edit.reference == *id);
        let (before, after) = (self.before, self.after);
        for (id, object) in before.iter().filter(|it| TUNING.contains(&it.0.kind)) {
            if is_edited(id) || !reach::was_waiting(object, before, after) {
                continue;
            }
            let change = Change {
                kind: id.kind,
                name: &id.name,
                copy: None,
                is_listed: true,
                base: None,
                new: Some(object),
                before,
                after,
                release: self.release,
            };
            for found in self.keep_reboots(id, file.as_ref(), reach::consequences(&change)) {
                self.applied
                    .report_not_judged(&id.to_draft(), file.as_ref(), &found);
            }
        }
    }

    /// Returns the rest.
    fn keep_reboots(
        &mut self,
        id: &ObjectRef,
        file: Option<&String>,
        consequences: Vec<Consequence>,
    ) -> Vec<NotJudged> {
        let mut doubts = Vec::new();
        for consequence in consequences {
            match consequence {
                Consequence::Reboot { reason, scope } => {
                    let cause = file.map(|file| (file.clone(), scope.clone()));
                    self.applied.causes.extend(cause);
                    let reason = draft!("{} {}", id, reason);
                    self.reboots.push(Reboot { reason, scope });
                }
                Consequence::NotJudged(found) => doubts.push(found),
            }
        }
        doubts
    }
}
