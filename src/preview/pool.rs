//! One pool, rendered from the changed objects, with its next name if that can be exact.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::apply::Applied;
use super::forecast::{FailedObject, PoolDoubt, PoolForecast};
use super::nodes::Membership;
use super::sources::{changed_sources, current, listed_sources, missing_sources, only_adds};
use super::warnings;
use crate::evidence::{Config, Evidence, Side};
use crate::redact::DraftFinding;
use crate::rollout;
use common::json::{self, Json};
use mco::api::Pool;
use mco::draft::{self, Draft, ToDraft, draft, quote};
use mco::entries::Entries;
use mco::goyaml::Folding;
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::release::{Release, fact};
use mco::render::{DoubtKind, Model, Rendering, pools};
use mco::{lint, name, validate};

pub struct PoolRender<'a> {
    pub evidence: &'a Evidence,
    pub applied: &'a Applied<'a>,
    pub membership: &'a Membership,
    pub name: &'a str,
    pub release: Release,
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
        let model = self.model(config, &old_definition);
        let today = model.render(before, Side::Cluster);
        let (mut today, next) = match (today, model.render(after, Side::Cluster)) {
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
        let unchecked = self.unchecked(&next, &changed, &old_definition, is_released);
        forecast.refusal = self.invalid(&next, &changed, &unchecked);
        if forecast.refusal.is_none() {
            forecast.node_failure =
                self.on_nodes(&unchecked, [config.spec(), &next.spec], findings);
        }
        for (source, lint) in lint::overrides(&today.sources, &next.sources) {
            findings
                .push(warnings::of_lint(&source, lint).with_file(self.applied.file_of(&source)));
        }
        forecast
            .doubts
            .extend(next.doubts.into_iter().map(PoolDoubt::from));
        if !forecast.held_by.is_empty() {
            forecast.is_held_back |= next.spec != today.spec;
            if !forecast.is_held_back && forecast.doubts.is_empty() {
                // What was waiting before still waits.
                forecast.to = forecast.from.clone();
                (forecast.before, forecast.after) = (config.spec().clone(), config.spec().clone());
                return forecast;
            }
        }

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
        let is_comparable = model.is_exact()
            || next.spec == *config.spec()
            || Pool(&old_definition).is_render_degraded()
            || is_released;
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

    /// A model that is exact, if there is one. A pool that has not rendered a source yet, or refuses to, lists the
    /// sources that it did render.
    fn model(&self, config: &Config, definition: &Value) -> Model {
        let fit = |objects| Model::fit(objects, self.name, config.spec(), self.evidence.release());
        let model = fit(&self.applied.before);
        let listed = listed_sources(definition);
        if model.is_exact() || listed.is_empty() {
            return model;
        }
        let mut rendered_from = self.applied.before.clone();
        rendered_from.retain(|reference, object| {
            reference.kind != Kind::MACHINE_CONFIG
                || pools::is_generated(object)
                || listed.contains(&reference.name.as_str())
        });
        Some(fit(&rendered_from))
            .filter(Model::is_exact)
            .unwrap_or(model)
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

    /// The user's MachineConfigs that the pool may not have rendered yet.
    fn unchecked(
        &self,
        next: &Rendering,
        changed: &[String],
        old_definition: &Value,
        is_released: bool,
    ) -> Vec<&Value> {
        let doubts_all = is_released || Pool(old_definition).is_render_degraded();
        let sources = next.sources.iter().filter(|source| !source.generated);
        sources
            .filter(|source| doubts_all || changed.binary_search(&source.name).is_ok())
            .filter_map(|source| {
                self.applied
                    .after
                    .get(&ObjectRef::new(Kind::MACHINE_CONFIG, &source.name))
            })
            .collect()
    }

    /// Why the render fails.
    fn invalid(
        &self,
        next: &Rendering,
        changed: &[String],
        unchecked: &[&Value],
    ) -> Option<FailedObject<Draft>> {
        let pool = ObjectRef::new(Kind::POOL, self.name).to_draft();
        let refuse = |object, reason| Some(FailedObject { object, reason });
        if next.sources.is_empty() && !changed.is_empty() {
            return refuse(pool, "its selector matches no MachineConfig".into());
        }
        for config in unchecked {
            if let Some(problem) = validate::source(config, self.release).first() {
                return refuse(
                    ObjectRef::to(Kind::MACHINE_CONFIG, config).to_draft(),
                    problem.clause(),
                );
            }
        }
        refuse(
            pool,
            draft!("its {}", validate::merged(&next.spec)?.clause()),
        )
    }

    /// The first thing that the render accepts and a node cannot apply. `specs` are the pool's, before and after.
    fn on_nodes(
        &self,
        unchecked: &[&Value],
        specs: [&Value; 2],
        findings: &mut Vec<DraftFinding>,
    ) -> Option<FailedObject<Draft>> {
        let id_of = |config| ObjectRef::to(Kind::MACHINE_CONFIG, config);
        for config in unchecked {
            let id = id_of(config);
            let units = lint::missing_units(&id, &config["spec"], specs, self.release);
            for lint in units
                .into_iter()
                .chain(lint::fails_on_node(&id, config, self.release))
            {
                findings.push(warnings::of_lint(&id, lint).with_file(self.applied.file_of(&id)));
            }
        }
        unchecked.iter().find_map(|config| {
            let reason = validate::at_boot(config, self.release).first()?.clause();
            let object = id_of(config).to_draft();
            Some(FailedObject { object, reason })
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
                files.push((file, Vec::new()));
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
