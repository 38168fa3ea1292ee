//! What would stop the controller from rendering bootstrap's config, even from the right inputs.

use itertools::Itertools;

use super::StuckPool;
use super::steps::RepairStep;
use crate::diagnose::checks;
use crate::diagnose::cluster::daemon_of;
use crate::diagnosis::Effect;
use crate::evidence::Side;
use mco::kind::{Kind, ObjectRef};
use mco::release::fact;
use mco::render::pools::{self, Failed};

pub struct Blockers {
    /// The controller refuses the update from its own config to bootstrap's. It skips that check if its own is deleted.
    pub refuses_step_back: bool,
    /// Failed objects that stop the pool's rendering, and that no config was generated from. They can be deleted.
    pub removable: Vec<ObjectRef>,
    /// Objects that failed after an edit. Deleting one would also delete the source that was generated from it before.
    pub need_fixing: Vec<ObjectRef>,
    /// Failed objects of other pools.
    pub elsewhere: Vec<ObjectRef>,
}

impl Blockers {
    pub fn of(stuck: &StuckPool, steps: &[RepairStep]) -> Self {
        let evidence = stuck.evidence;
        let checks_updates = evidence
            .release()
            .is_none_or(|release| release.has(fact::CONTROLLER_CHECKS_UPDATES));
        let step_back = stuck
            .target
            .filter(|_| checks_updates)
            .map(|target| daemon_of(evidence).assess(target.spec(), stuck.wanted.spec()));

        let failed = checks::failed_for(evidence, stuck.facts);
        let failed = failed.into_iter().map(|it| it.object).collect_vec();
        let elsewhere = pools::OWNERS
            .into_iter()
            .flat_map(|kind| evidence.all(Side::Cluster, kind))
            .filter_map(|object| Failed::of(&object.reference(), &object.value))
            .map(|it| it.object)
            .filter(|object| !failed.contains(object))
            .collect();
        let has_source = |object: &ObjectRef| {
            let mut configs = evidence.all(Side::Cluster, Kind::MACHINE_CONFIG);
            configs.any(|config| pools::owner(&config.value).as_ref() == Some(object))
        };
        let (need_fixing, removable) = failed.into_iter().partition(|object| {
            has_source(object) || steps.iter().any(|step| step.object() == object)
        });
        Self {
            refuses_step_back: step_back.is_some_and(|step| step.effect == Effect::Refused),
            removable,
            need_fixing,
            elsewhere,
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.refuses_step_back && self.removable.is_empty() && self.need_fixing.is_empty()
    }
}
