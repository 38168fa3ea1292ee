//! With `--payload` of another release: what the cluster renders after an upgrade to it.

use anyhow::{Result, ensure};

use super::apply::Applied;
use crate::evidence::Evidence;
use crate::finding::Severity;
use crate::redact::DraftFinding;
use mco::api::Resource;
use mco::draft::{Draft, draft};
use mco::kind::{Kind, ObjectRef};
use mco::release::{Checked, Release};
use mco::render::with_templates::follow;
use mco::render::with_templates::upgrade::{self, Upgraded};
use mco::render::{Doubt, DoubtKind, Refusal, Rendering, Side, pools};
use mco::template::{Failure, Payload};
use mco::validate;

pub struct Upgrade {
    pub release: Release,
    /// The full version, if the payload states one.
    pub version: Option<String>,
    result: Result<Upgraded, Failure>,
}

impl Upgrade {
    /// None if the payload is that of the release that the cluster runs.
    pub fn of(
        evidence: &Evidence,
        applied: &Applied,
        payload: &Payload,
        today: Release,
    ) -> Result<Option<Self>> {
        let is_own = match &payload.references {
            Some(references) => {
                upgrade::runs(&applied.before, references)
                    && payload.release().is_none_or(|release| release == today)
                    || applied.before.only(Kind::CONTROLLER_CONFIG).is_none()
                        && evidence.version() == Some(references.version())
            }
            None => (payload
                .templates
                .reproduce(&applied.before, Side::Cluster, today))
            .is_ok(),
        };
        if is_own {
            return Ok(None);
        }
        let release = payload.release().unwrap_or(today);
        ensure!(
            release >= today,
            "the payload is of {release}, and the cluster already runs {today}"
        );
        let mut objects = applied.after.clone();
        for name in crate::rollout::pool_names(evidence) {
            if applied.before.named(Kind::POOL, &name).is_none() {
                objects.put(Kind::POOL, pools::definition(&objects, &name));
            }
        }
        let followed = follow::changes(&applied.before, &objects, today);
        let references = payload.references.as_ref();
        Ok(Some(Self {
            release,
            version: references.map(|it| it.version().to_owned()),
            result: followed.and_then(|it| upgrade::render(&it, payload, [today, release])),
        }))
    }

    /// Why nothing could be rendered.
    pub fn failure(&self) -> Option<Draft> {
        let reason = self.result.as_ref().err()?.reason().to_owned();
        Some(draft!(
            "the new release cannot be rendered here: {}",
            Draft::from(reason)
        ))
    }

    /// None if nothing could be rendered. `reaches` says whether an object is an input of the pool.
    pub fn render(
        &self,
        pool: &str,
        reaches: impl Fn(&ObjectRef) -> bool,
    ) -> Option<Result<Rendering, Refusal>> {
        let Upgraded { rendered, gaps } = self.result.as_ref().ok()?;
        let is_the_pools = |it: &&Refusal| match it.object.kind {
            Kind::POOL => it.object.name == pool,
            _ => reaches(&it.object),
        };
        if let Some(refusal) = rendered.refusals.iter().find(is_the_pools) {
            return Some(Err(refusal.clone()));
        }
        let doubt = |why, reason: &str| Doubt {
            why,
            inputs: Vec::new(),
            reason: reason.to_owned(),
        };
        let mut rendering = rendered.pools.get(pool)?.clone();
        let unnamed = "during an upgrade, operators can add or change MachineConfigs";
        rendering.doubts.push(doubt(DoubtKind::Untested, unnamed));
        if self.release.checked() != Checked::Recorded {
            let reason = format!(
                "bootdrift was not compared with the real render of {}",
                self.release
            );
            rendering.doubts.push(doubt(DoubtKind::Untested, &reason));
        }
        let unknown = rendered.unknown.values().map(String::as_str);
        let missing = gaps.iter().copied().chain(unknown);
        (rendering.doubts).extend(missing.map(|reason| doubt(DoubtKind::Unknown, reason)));
        Some(Ok(rendering))
    }

    /// An error for each object that the new release refuses. A pool's effect names only the first.
    pub fn refusals(&self, applied: &Applied) -> Vec<DraftFinding> {
        let Ok(Upgraded { rendered, .. }) = &self.result else {
            return Vec::new();
        };
        let mut refused = Vec::new();
        for Refusal { object, reason } in &rendered.refusals {
            refused.push((object.clone(), Draft::from(reason.clone())));
        }
        let is_selected = |config: &&_| {
            let mut all_pools = rendered.objects.all(Kind::POOL);
            !pools::is_generated(config) && all_pools.any(|pool| pools::selects(pool, config))
        };
        for config in applied.after.all(Kind::MACHINE_CONFIG).filter(is_selected) {
            let id = ObjectRef::new(Kind::MACHINE_CONFIG, config.name());
            let problems = validate::source(config, self.release).into_iter();
            refused.extend(problems.map(|problem| (id.clone(), problem.clause())));
        }
        let finding = |(object, reason): (ObjectRef, Draft)| {
            let summary = draft!("{} refuses it: {}.", self.release, reason);
            let remedy = "Fix or delete it before the upgrade.";
            DraftFinding::new(Severity::Error, "upgrade", &object, summary, remedy)
                .with_file(applied.file_of(&object))
        };
        refused.into_iter().map(finding).collect()
    }
}
