//! From a pool's two specs to what its nodes go through.

use itertools::Itertools;
use serde_json::{Value, json};

use super::forecast::{MissingPolicies, PoolDoubt, PoolForecast};
use super::result::{Arrival, PoolPreview};
use super::sources;
use crate::diagnose::cluster::daemon_of;
use crate::diagnosis::{Change, Mode, State};
use crate::diff::{self, Trust};
use crate::finding::{Finding, Severity};
use crate::redact::Redacted;
use common::json::{self, Json};
use common::words::some_of;
use mco::effect::{Daemon, Effect, Impact};
use mco::entries::Id;
use mco::kind::{Kind, ObjectRef};
use mco::release::fact;
use mco::render::DoubtKind;

pub struct Judge<'a> {
    pub evidence: &'a Redacted,
    pub daemon: Daemon<'a>,
    pub missing_policies: Option<&'a MissingPolicies>,
}

impl Judge<'_> {
    pub fn pool(&self, pool: &PoolForecast) -> PoolPreview {
        // Unpausing rolls out all changes that were waiting.
        let resumed = self
            .running(pool)
            .filter(|_| pool.was_paused == Some(true) && !pool.is_paused);
        let (from, before) = match resumed {
            Some((name, spec)) => (Some(name.to_owned()), spec),
            None => (pool.from.clone(), &pool.before),
        };
        let comparison = match pool.refusal {
            None => diff::compare(before, &pool.after, Trust::Verified, Mode::Change.labels()),
            Some(_) => diff::Comparison::default(),
        };
        let own = self.impact(pool, before, &comparison.changes);
        // Newer controllers do not create a config that the nodes would refuse.
        let checks_first = pool.was_paused.is_some()
            && self
                .daemon
                .release
                .is_some_and(|it| it.has(fact::CONTROLLER_CHECKS_UPDATES));
        let is_irreconcilable = own.effect == Effect::Refused && own.forced_by.is_some();
        let is_rendered =
            pool.refusal.is_none() && !pool.is_held_back && !(checks_first && is_irreconcilable);
        let (mut impact, nodes, arrivals) = self.with_arrivals(pool, with_other_reboots(pool, own));
        let not_judged = (!pool.not_judged.is_empty()).then(|| first_of(&pool.not_judged));
        let mut judged_part = None;
        if let Some(reason) = not_judged
            .as_ref()
            .filter(|_| impact.effect != Effect::Refused)
        {
            let unknown = Impact {
                actions: impact.actions.clone(),
                ..Impact::without_entries(Effect::Unknown, reason)
            };
            judged_part = Some(std::mem::replace(&mut impact, unknown));
        }
        let unnamed = (!pool.other_reboots.is_empty())
            .then(|| "another operator makes a part of the config".to_owned());
        let doubts = (unnamed.into_iter()).chain(pool.doubts.iter().map(|it| it.reason.clone()));
        PoolPreview {
            from,
            to: pool
                .to
                .clone()
                .filter(|_| is_rendered && not_judged.is_none() && pool.other_reboots.is_empty()),
            judged_part,
            nodes,
            arrivals,
            doubts: not_judged.iter().cloned().chain(doubts).unique().collect(),
            changes: comparison.changes,
            uncompared: comparison.uncompared,
            ..PoolPreview::new(pool, impact)
        }
    }

    fn impact(&self, pool: &PoolForecast, before: &Value, changes: &[Change]) -> Impact {
        if let Some(refusal) = &pool.refusal {
            let reason = format!(
                "the controller refuses {}: {}",
                refusal.object, refusal.reason
            );
            return Impact::without_entries(Effect::Refused, &reason);
        }
        if let Some(failed) = pool.held_by.first().filter(|_| pool.is_held_back) {
            let reason = format!(
                "the controller does not render a new config, because {} has failed",
                failed.object
            );
            return Impact::without_entries(Effect::Refused, &reason);
        }
        if let Some(reason) = &pool.unreliable {
            return Impact::without_entries(Effect::Unknown, reason);
        }
        let mut impact = self.daemon.assess(before, &pool.after);
        if let Some(failure) = pool
            .node_failure
            .as_ref()
            .filter(|_| impact.effect != Effect::Refused)
        {
            let reason = format!(
                "the first node to update cannot apply {} and is degraded: {}",
                failure.object, failure.reason
            );
            return Impact::without_entries(Effect::Refused, &reason);
        }
        if before != &pool.after && impact.effect <= Effect::Reboot && self.rebuilds(pool) {
            let reason = "the pool's image is built again, and the nodes reboot into it";
            impact = Impact::without_entries(Effect::Reboot, reason);
        }
        if let Some(reason) = self.depends_on_policies(&impact) {
            return Impact::without_entries(Effect::Unknown, &reason);
        }
        if self.missing_policies.is_some() {
            // It would replace policies that are not known.
            impact.avoiding_policy = None;
        }
        let mut doubts = pool.doubts.iter();
        match doubts.find(|doubt| makes_unknown(doubt, &impact, changes)) {
            Some(doubt) => Impact {
                actions: impact.actions,
                ..Impact::without_entries(Effect::Unknown, &doubt.reason)
            },
            None => impact,
        }
    }

    /// Why an impact by the default policies may be wrong. No policy covers a field such as the kernel arguments.
    fn depends_on_policies(&self, impact: &Impact) -> Option<String> {
        let changes_a_field = impact
            .actions
            .iter()
            .any(|it| matches!(it.id, Id::Field(_)) && it.certain);
        if impact.actions.is_empty() || changes_a_field || impact.effect > Effect::Reboot {
            return None;
        }
        let lead = "the effect depends on the node disruption policies, and";
        match self.missing_policies? {
            MissingPolicies::Unread(unread) => Some(format!("{lead} {unread}")),
            MissingPolicies::NotGiven if impact.effect == Effect::Reboot => None,
            MissingPolicies::NotGiven => Some(format!(
                "{lead} the input does not include MachineConfiguration/cluster"
            )),
        }
    }

    /// In older releases, on-cluster layering builds a new image for every new config.
    fn rebuilds(&self, pool: &PoolForecast) -> bool {
        let release = self.daemon.release;
        pool.has_layered_image
            && release.is_some_and(|it| it.has(fact::LAYERED_POOLS_ALWAYS_REBUILD))
    }

    /// The most that the pool's own nodes or the arriving ones go through, and how many nodes that is.
    fn with_arrivals(
        &self,
        pool: &PoolForecast,
        own: Impact,
    ) -> (Impact, Option<usize>, Vec<Arrival>) {
        let mut nodes = pool.staying;
        let mut worst = own;
        let mut arrivals = Vec::new();
        for &(ref origin, arriving) in &pool.arriving {
            let impact = match sources::current(self.evidence, origin) {
                _ if pool.was_paused.is_none() && origin == "worker" => worst.clone(),
                Some(config) => self.impact(pool, config.spec(), &[]),
                None => {
                    let reason =
                        format!("the input does not include the config of the {origin} pool");
                    Impact::without_entries(Effect::Unknown, &reason)
                }
            };
            arrivals.push(Arrival {
                from_pool: origin.clone(),
                nodes: arriving,
                effect: impact.effect,
            });
            if impact.effect > worst.effect {
                (worst, nodes) = (impact, Some(arriving));
            } else if impact.effect == worst.effect {
                nodes = nodes.map(|staying| staying + arriving);
            }
        }
        (worst, nodes, arrivals)
    }

    /// The config that a pool's nodes run, if they have not reached its latest one.
    fn running(&self, pool: &PoolForecast) -> Option<(&str, &Value)> {
        let name = pool.completed.as_str();
        let config = self.evidence.config(name)?;
        (pool.from.as_deref() != Some(name)).then(|| (config.name.as_str(), config.spec()))
    }

    pub fn backlog(&self, pool: &PoolForecast, preview: &PoolPreview) -> Option<Finding> {
        let (name, spec) = self.running(pool)?;
        if preview.from.as_deref() == Some(name)
            || preview.to == preview.from
            || preview.impact.effect >= Effect::Unknown
        {
            return None;
        }
        let total = self.impact(pool, spec, &[]);
        let severity = if total.effect > preview.impact.effect {
            Severity::Warning
        } else {
            Severity::Note
        };
        let summary = format!(
            "Some nodes still run {name}. With the earlier changes, {}.",
            total.reason
        );
        let subject = ObjectRef::new(Kind::POOL, &pool.name);
        Some(Finding::new(severity, "pending", subject, summary, ""))
    }

    pub fn caveats(&self, pools: &[PoolPreview], contested: &[String]) -> Vec<Finding> {
        let mut findings = Vec::new();
        let has_actions = pools.iter().any(|pool| !pool.impact.actions.is_empty());
        let has_changes = pools.iter().any(|pool| !pool.changes.is_empty());
        let subject = ObjectRef::new(Kind::MACHINE_CONFIGURATION, "cluster");
        let today = daemon_of(self.evidence).configuration;
        let policy = |it: &Value| it.at("spec.nodeDisruptionPolicy").clone();
        if has_changes && matches!(self.missing_policies, Some(MissingPolicies::NotGiven)) {
            findings.push(Finding::new(
                Severity::Note,
                "policies",
                subject,
                "The input does not include it. Its node disruption policies can add a reboot, or avoid one.",
                "Add the output of `oc get machineconfiguration cluster -o yaml` to the input.",
            ));
        } else if has_actions && self.daemon.configuration.map(policy) != today.map(policy) {
            findings.push(Finding::new(
                Severity::Warning,
                "policies",
                subject,
                "The preview uses the changed policies. They take effect only after the operator has merged them.",
                "Apply it first. Apply the rest when its `status.nodeDisruptionPolicyStatus` lists the new policies.",
            ));
        }
        if !contested.is_empty() {
            findings.push(Finding::new(
                Severity::Error,
                "contested",
                some_of(contested, 4),
                "Several custom pools select the same node. The controller then stops updating that node.",
                "Give each node the label of one custom pool.",
            ));
        }
        findings
    }

    /// One policy for all pools: each one's suggestion builds on the one before.
    pub fn avoiding_policy(
        &self,
        pools: &[PoolForecast],
        previews: &[PoolPreview],
    ) -> Option<Value> {
        let mut policy = None;
        let mut configuration = self.daemon.configuration.cloned().unwrap_or(json!({}));
        for (pool, preview) in pools.iter().zip(previews) {
            if preview.impact.avoiding_policy.is_none() {
                continue;
            }
            let daemon = Daemon {
                configuration: Some(&configuration),
                ..self.daemon
            };
            if let Some(wider) = daemon.assess(&pool.before, &pool.after).avoiding_policy {
                let place = ["spec", "nodeDisruptionPolicy"];
                json::set(&mut configuration, &place, Some(wider.clone()));
                policy = Some(wider);
            }
        }
        policy
    }
}

/// The impact, with the configs that other operators make. What is left out of a render cannot undo their reboot.
fn with_other_reboots(pool: &PoolForecast, own: Impact) -> Impact {
    if pool.other_reboots.is_empty() || own.effect == Effect::Refused {
        return own;
    }
    let reason = first_of(&pool.other_reboots);
    if let Some(failed) = pool.held_by.first() {
        let reason = format!("{reason}, but the pool waits for {}", failed.object);
        return Impact::without_entries(Effect::Unknown, &reason);
    }
    let reason = format!("the nodes reboot, because {reason}");
    Impact {
        actions: own.actions,
        ..Impact::without_entries(Effect::Reboot, &reason)
    }
}

fn first_of(reasons: &[String]) -> String {
    match reasons.len() - 1 {
        0 => reasons[0].clone(),
        more => format!("{} (and {more} more)", reasons[0]),
    }
}

/// Whether a doubt about the render leaves the effect unknown. What is left out cannot undo a reboot or a refusal.
fn makes_unknown(doubt: &PoolDoubt, impact: &Impact, changes: &[Change]) -> bool {
    if doubt.why < DoubtKind::NotReproduced {
        return false;
    }
    let is_forcing = |change: &&Change| impact.forced_by == Some(change.id.to_string());
    let Some(forcing) = changes.iter().find(is_forcing) else {
        return true;
    };
    // A generator that does not fit may bring or lose a file by mistake. A file that it rewrites does change.
    let is_sure = doubt.why == DoubtKind::Unknown
        || !doubt.reaches(&forcing.id)
        || forcing.state == State::Differs;
    !(is_sure && matches!(impact.effect, Effect::Reboot | Effect::Refused))
}
