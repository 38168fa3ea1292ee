//! One pool, rendered from the changed objects, with its next name if that can be exact.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::apply::Applied;
use super::checks::Checks;
use super::forecast::{FailedObject, PoolDoubt, PoolForecast};
use super::nodes::Membership;
use super::sources::{changed_sources, current, missing_sources, only_adds, unrendered};
use super::upgrade::Upgrade;
use super::{stale, warnings};
use crate::evidence::{Config, Evidence, Side};
use crate::redact::DraftFinding;
use crate::rollout;
use common::json::{self, Json};
use mco::api::Pool;
use mco::draft::{self, Draft, ToDraft, draft, quote};
use mco::effect::{Daemon, Effect};
use mco::entries::Entries;
use mco::goyaml::Folding;
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::reach::Scope;
use mco::release::{Release, fact};
use mco::render::{DoubtKind, Model, Objects, Rendering, pools};
use mco::{lint, name};

pub struct PoolRender<'a> {
    pub evidence: &'a Evidence,
    pub applied: &'a Applied<'a>,
    pub membership: &'a Membership,
    pub name: &'a str,
    pub release: Release,
    pub upgrade: Option<&'a Upgrade>,
}

impl PoolRender<'_> {
    pub fn forecast(&self, findings: &mut Vec<DraftFinding>) -> PoolForecast<Draft> {
        let Applied { before, after, .. } = self.applied;
        let is_new = !rollout::pool_names(self.evidence)
            .iter()
            .any(|it| it == self.name);
        // The nodes of a new pool come from the workers'.
        let origin = if is_new { "worker" } else { self.name };
        let old_definition = pools::definition(before, origin);
        let config = current(self.evidence, origin);
        let definition = pools::definition(after, self.name);
        let held_before = pools::held_back(before, &old_definition, self.release);
        let held_by = pools::held_back(after, &definition, self.release);
        let is_released = !is_new && !held_before.is_empty() && held_by.is_empty();
        let released_from = held_before.iter().filter(|_| is_released);
        let failed = |it: &pools::Failed| FailedObject {
            object: it.object.to_draft(),
            reason: quote(&it.message),
        };
        let mut forecast = PoolForecast {
            is_held_back: held_by
                .iter()
                .any(|failed| is_new || !held_before.contains(failed)),
            held_by: held_by.iter().map(failed).collect(),
            released_from: released_from.map(|it| it.object.to_draft()).collect(),
            was_paused: (!is_new).then(|| Pool(&old_definition).is_paused()),
            from: config.map(|it| quote(&it.name)),
            ..self.before_render(Pool(&definition))
        };
        let Some(config) = config else {
            let reason = draft!(
                "the input does not include the config of the {} pool",
                quote(origin)
            );
            forecast
                .doubts
                .push(PoolDoubt::new(DoubtKind::Unknown, reason));
            return forecast;
        };
        let model = Model::fit_to_listed(
            before,
            self.name,
            config.spec(),
            &old_definition,
            self.evidence.release(),
        );
        let today = model.render(before, Side::Cluster);
        let upgraded = self
            .upgrade
            .and_then(|it| it.render(self.name, |id| self.is_reached_by(id)));
        let next = match upgraded {
            Some(next) => next,
            None => model.render(after, Side::Cluster),
        };
        let (mut today, next) = match (today, next) {
            (Ok(today), Ok(next)) => (today, next),
            (_, Err(refusal)) | (Err(refusal), _) => {
                forecast.files = self.files(&[], &[]);
                forecast.refusal = Some(FailedObject {
                    object: refusal.object.to_draft(),
                    reason: refusal.reason.into(),
                });
                return forecast;
            }
        };
        if is_new {
            today.sources.retain(|source| {
                let config = before.named(Kind::MACHINE_CONFIG, &source.name);
                config.is_some_and(|config| pools::selects(&old_definition, config))
            });
        }
        let changed = changed_sources(&today.sources, &next.sources);
        forecast.sources = changed.iter().map(quote).collect();
        forecast.files = self.files(&next.sources, &changed);
        if let Some(upgrade) = self.upgrade {
            forecast.overrides = stale::find(&today, &next, upgrade.release);
        }
        let is_degraded = !is_new && Pool(&old_definition).is_render_degraded();
        if is_degraded {
            let fault = self.fault(before, &today, config);
            forecast.own_fault =
                fault.filter(|it| Some(it) == self.fault(after, &next, config).as_ref());
        }
        let is_blocked = forecast.own_fault.is_some() || !forecast.held_by.is_empty();
        if is_blocked {
            forecast.unrendered = unrendered(&old_definition, &today.sources)
                .map(quote)
                .collect();
        }
        let is_untouched =
            next.spec == today.spec && next.doubts.is_empty() && forecast.doubts.is_empty();
        if is_blocked && is_untouched && !forecast.is_held_back {
            // What was waiting before still waits.
            forecast.to = forecast.from.clone();
            (forecast.before, forecast.after) = (config.spec().clone(), config.spec().clone());
            return forecast;
        }

        let checks = self.checks(after, &next, |name| {
            is_released
                || is_degraded
                || self.upgrade.is_some()
                || changed.binary_search(name).is_ok()
        });
        forecast.refusal = match next.sources.is_empty() && !changed.is_empty() {
            true => Some(FailedObject {
                object: ObjectRef::new(Kind::POOL, self.name).to_draft(),
                reason: "its selector matches no MachineConfig".into(),
            }),
            false => checks.in_controller(&next),
        };
        if forecast.refusal.is_none() {
            forecast.node_failure = checks.on_nodes();
            findings.extend(checks.findings(self.applied, [config.spec(), &next.spec]));
        }
        // What an upgrade changes has its own findings.
        let is_reported =
            |id: &ObjectRef| self.upgrade.is_none() || self.applied.judged.contains(id);
        let overrides = lint::overrides(&today.sources, &next.sources).into_iter();
        for (source, lint) in overrides.filter(|(id, _)| is_reported(id)) {
            findings
                .push(warnings::of_lint(&source, lint).with_file(self.applied.file_of(&source)));
        }
        forecast
            .doubts
            .extend(next.doubts.into_iter().map(PoolDoubt::from));
        forecast.is_held_back |= !forecast.held_by.is_empty() && next.spec != today.spec;

        let is_touched = next.spec != today.spec || self.changes_an_input();
        // A pool that is held back still lists the sources that were deleted meanwhile.
        let has_all = is_released
            && self
                .evidence
                .has_complete_list(Side::Cluster, Kind::MACHINE_CONFIG);
        let missing = missing_sources(self.evidence, before, &old_definition, &today.sources);
        if let Some(missing) = missing.filter(|_| is_touched && !has_all) {
            if !only_adds(&today.spec, &next.spec, config.spec()) {
                forecast.unreliable = Some(missing.clone());
            }
            forecast
                .doubts
                .push(PoolDoubt::new(DoubtKind::Unknown, missing));
        }
        // Where the sources do not give the cluster's config, the change still shows between two merges of ours.
        let is_comparable =
            model.is_exact() || next.spec == *config.spec() || is_degraded || is_released;
        forecast.before = if is_comparable {
            config.spec().clone()
        } else {
            today.spec
        };
        if forecast.refusal.is_some() {
            // It may be huge, and nothing compares it.
            return forecast;
        }
        forecast.after = next.spec;
        match self.next_name(config, &model, &forecast) {
            Ok(name) => forecast.to = forecast.doubts.is_empty().then_some(name),
            Err(reason) => forecast
                .doubts
                .push(PoolDoubt::new(DoubtKind::Untested, reason)),
        }
        forecast
    }

    /// What is known without a render.
    fn before_render(&self, pool: Pool) -> PoolForecast<Draft> {
        let mut layered = self.applied.after.all(Kind::MACHINE_OS_CONFIG);
        let arriving = self.membership.arriving(self.name);
        let max_unavailable = Some(pool.max_unavailable()).filter(|it| !it.is_null());
        PoolForecast {
            name: quote(self.name),
            is_paused: pool.is_paused(),
            has_layered_image: layered
                .any(|it| it.text("spec.machineConfigPool.name") == self.name),
            max_unavailable: quote(max_unavailable.map_or("1".into(), json::plain)),
            staying: self.membership.staying(self.name),
            arriving: arriving
                .map(|(from, nodes)| (quote(from), *nodes))
                .collect(),
            completed: quote(pool.completed_config()),
            doubts: self
                .applied
                .doubts
                .iter()
                .cloned()
                .map(PoolDoubt::from)
                .collect(),
            ..PoolForecast::default()
        }
    }

    /// The error says why the name cannot be known.
    fn next_name(
        &self,
        config: &Config,
        model: &Model,
        forecast: &PoolForecast<Draft>,
    ) -> Result<Draft, Draft> {
        let (_, old_hash) = name::split(&config.name).unwrap_or_default();
        let named = |hash: &str| quote(format!("rendered-{}-{hash}", self.name));
        if forecast.before == forecast.after {
            return Ok(named(old_hash));
        }
        let mut foldings = [Folding::At80, Folding::Never];
        if self.release.has(fact::NAME_FROM_UNFOLDED_YAML) {
            foldings.reverse();
        }
        let fits = |folding: &Folding| name::hash(config.spec(), *folding) == old_hash;
        match foldings.into_iter().find(fits) {
            None => Err(draft!(
                "the name is a checksum of the unredacted config, and the copy of {} is redacted or changed",
                quote(&config.name)
            )),
            Some(_) if !model.is_exact() => Err(draft!(
                "the MachineConfigs in the input do not merge into {}",
                quote(&config.name)
            )),
            Some(folding) => Ok(named(&name::hash(&forecast.after, folding))),
        }
    }

    fn changes_an_input(&self) -> bool {
        let mut kinds = self.applied.changed.iter().map(|(object, _)| object.kind);
        kinds.any(|kind| ![Kind::NODE, Kind::MACHINE_CONFIGURATION].contains(&kind))
    }

    /// The checks of the user's MachineConfigs in a render that `is_checked` picks by name.
    fn checks<'a>(
        &'a self,
        objects: &'a Objects,
        rendering: &Rendering,
        is_checked: impl Fn(&String) -> bool,
    ) -> Checks<'a> {
        let sources = rendering.sources.iter();
        let configs = sources
            .filter(|source| !source.generated && is_checked(&source.name))
            .filter_map(|source| objects.named(Kind::MACHINE_CONFIG, &source.name));
        Checks {
            pool: self.name,
            release: self.upgrade.map_or(self.release, |it| it.release),
            configs: configs.collect(),
        }
    }

    /// Why the controller does not render these objects for a pool whose target is `config`.
    fn fault(
        &self,
        objects: &Objects,
        rendering: &Rendering,
        config: &Config,
    ) -> Option<FailedObject<Draft>> {
        let checks = self.checks(objects, rendering, |_| true);
        checks.in_controller(rendering).or_else(|| {
            let daemon = Daemon::new(
                Some(self.release),
                objects.only(Kind::MACHINE_CONFIGURATION),
            );
            let impact = daemon.assess(config.spec(), &rendering.spec);
            let entry = impact.forced_by.filter(|_| {
                impact.effect == Effect::Refused
                    && self.release.has(fact::CONTROLLER_CHECKS_UPDATES)
            })?;
            let has_entry = |source: &&Arc<Source>| {
                !source.generated
                    && Entries::of(&source.spec)
                        .ids()
                        .any(|id| id.to_string() == entry)
            };
            let object = match rendering.sources.iter().rfind(has_entry) {
                Some(source) => ObjectRef::new(Kind::MACHINE_CONFIG, &source.name),
                None => ObjectRef::new(Kind::POOL, self.name),
            };
            Some(FailedObject {
                object: object.to_draft(),
                reason: draft!("nodes cannot apply a change of {}", quote(entry)),
            })
        })
    }

    fn is_reached_by(&self, object: &ObjectRef) -> bool {
        let Applied { before, after, .. } = self.applied;
        let pool = pools::definition(after, self.name);
        let pools = after.all(Kind::POOL).cloned().chain([pool]).collect_vec();
        let mut copies = before.get(object).into_iter().chain(after.get(object));
        copies.any(|copy| {
            Scope::of(copy, self.release)
                .pools(&pools, after)
                .contains(&self.name)
        })
    }

    fn files(&self, sources: &[Arc<Source>], changed: &[String]) -> Vec<(Draft, Vec<Draft>)> {
        let is_changed = |source: &&Arc<Source>| changed.binary_search(&source.name).is_ok();
        let by_name: HashMap<_, _> = sources
            .iter()
            .filter(is_changed)
            .map(|it| (&it.name, it))
            .collect();
        let mut files = Vec::new();
        for (object, file) in &self.applied.changed {
            let Some(file) = file.as_ref().map(draft::path) else {
                continue;
            };
            if object.kind != Kind::MACHINE_CONFIG {
                files.extend(self.is_reached_by(object).then(|| (file, Vec::new())));
            } else if let Some(source) = by_name.get(&object.name) {
                let entries = Entries::of(&source.spec);
                files.push((
                    file,
                    entries.ids().map(|id| quote(id.to_string())).collect(),
                ));
            }
        }
        files
    }
}
