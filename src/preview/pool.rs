//! One pool, rendered from the changed objects, and named where that can be exact.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::apply::Applied;
use super::forecast::{current, why_configs_lack, with_file};
use super::sources::{
    changed_sources, is_render_degraded, lacking_sources, listed_sources, only_adds,
};
use super::{overrides, units};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Config, Evidence, Side};
use crate::rollout;
use mco::entries::Entries;
use mco::goyaml::Folding;
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::release::{Release, fact};
use mco::render::pools::Failed;
use mco::render::{Doubt, Model, Refusal, Rendering, Why, pools};
use mco::{name, validate};

pub struct PoolForecast {
    pub name: String,
    /// The MachineConfigPool after the change.
    pub definition: Value,
    /// Whether the pool was paused before the change. Nothing for a new pool.
    pub was_paused: Option<bool>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub before: Value,
    pub after: Value,
    pub refusal: Option<Refusal>,
    /// What the controller renders and a node then fails on.
    pub node_failure: Option<Refusal>,
    /// The failed objects that keep the pool from being rendered after the change.
    pub held_by: Vec<Failed>,
    /// Whether they keep some of this change from it, or are part of the change.
    pub is_held_back: bool,
    /// Those that did so before the change, if none does after it.
    pub released_from: Vec<String>,
    /// Why each object or file that could reach the pool is not judged.
    pub not_judged: Vec<String>,
    pub doubts: Vec<Doubt>,
    /// Why even the changes between `before` and `after` may not be real.
    pub blind: Option<String>,
    /// The sources that are added, changed or removed.
    pub sources: Vec<String>,
    /// The request's files that may be to blame, each with the entries that it is known to supply.
    pub files: Vec<(String, Vec<String>)>,
}

impl PoolForecast {
    /// Notes that the answer rests on something that the evidence lacks.
    pub fn lacks(&mut self, reason: &str) {
        self.blind = Some(reason.to_owned());
        self.doubts
            .insert(0, doubt(Why::Unknown, reason.to_owned()));
        self.to = None;
    }
}

fn doubt(why: Why, reason: String) -> Doubt {
    Doubt {
        why,
        inputs: Vec::new(),
        reason,
    }
}

pub struct Pool<'a> {
    pub evidence: &'a Evidence,
    pub applied: &'a Applied<'a>,
    pub name: &'a str,
    pub release: Release,
}

impl Pool<'_> {
    pub fn forecast(&self, findings: &mut Vec<Finding>) -> PoolForecast {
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
        let mut forecast = PoolForecast {
            name: self.name.to_owned(),
            definition,
            node_failure: None,
            is_held_back: held_by
                .iter()
                .any(|failed| is_new || !held_before.contains(failed)),
            held_by,
            released_from: released_from.map(|it| it.object.to_string()).collect(),
            not_judged: Vec::new(),
            was_paused: (!is_new).then(|| old_definition["spec"]["paused"] == true),
            from: config.map(|it| it.name.clone()),
            to: None,
            before: Value::Null,
            after: Value::Null,
            refusal: None,
            doubts: self.applied.doubts.clone(),
            blind: None,
            sources: Vec::new(),
            files: Vec::new(),
        };
        let Some(config) = config else {
            let reason = format!("the inputs do not include the config of the {origin} pool");
            forecast.doubts.push(doubt(Why::Unknown, reason));
            return forecast;
        };
        let model = self.model(config, &old_definition);
        let today = model.render(before, Side::Cluster);
        let (mut today, next) = match (today, model.render(after, Side::Cluster)) {
            (Ok(today), Ok(next)) => (today, next),
            (_, Err(refusal)) | (Err(refusal), _) => {
                forecast.files = self.files(&[], &[]);
                forecast.refusal = Some(refusal);
                return forecast;
            }
        };
        if is_new {
            today.sources.retain(|source| {
                let config = before.named(Kind::MACHINE_CONFIG, &source.name);
                config.is_some_and(|config| pools::selects(&old_definition, config))
            });
        }
        forecast.sources = changed_sources(&today.sources, &next.sources);
        forecast.files = self.files(&next.sources, &forecast.sources);
        let unchecked = self.unchecked(&next, &forecast.sources, &old_definition, is_released);
        forecast.refusal = self.invalid(&next, &forecast.sources, &unchecked);
        if forecast.refusal.is_none() {
            forecast.node_failure =
                self.on_nodes(&unchecked, [config.spec(), &next.spec], findings);
        }
        for (source, finding) in overrides::among(&today.sources, &next.sources) {
            findings.push(with_file(finding, self.applied.file_of(&source)));
        }
        forecast.doubts.extend(next.doubts);
        if !forecast.held_by.is_empty() {
            forecast.is_held_back |= next.spec != today.spec;
            if !forecast.is_held_back && forecast.doubts.is_empty() {
                // What waited before goes on waiting.
                forecast.to = forecast.from.clone();
                (forecast.before, forecast.after) = (config.spec().clone(), config.spec().clone());
                return forecast;
            }
        }

        let is_touched = next.spec != today.spec || self.changes_an_input();
        // A pool that is held back still lists the sources that were deleted meanwhile.
        let has_all = is_released && self.evidence.is_whole(Side::Cluster, Kind::MACHINE_CONFIG);
        let lacking = lacking_sources(
            before,
            &old_definition,
            &today.sources,
            &why_configs_lack(self.evidence),
        );
        if let Some(lacking) = lacking.filter(|_| is_touched && !has_all) {
            if !only_adds(&today.spec, &next.spec, config.spec()) {
                forecast.blind = Some(lacking.clone());
            }
            forecast.doubts.push(doubt(Why::Unknown, lacking));
        }
        // Where the sources do not give the cluster's config, the change still shows between two merges of ours.
        let is_comparable = model.is_exact()
            || next.spec == *config.spec()
            || is_render_degraded(&old_definition)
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
            Err(reason) => forecast.doubts.push(doubt(Why::Untested, reason)),
        }
        forecast
    }

    /// A model that is exact, if there is one. A pool that has yet to render a source, or refuses to, lists the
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
        forecast: &PoolForecast,
    ) -> Result<String, String> {
        let (_, old_hash) = name::split(&config.name).unwrap_or_default();
        let named = |hash: &str| format!("rendered-{}-{hash}", self.name);
        if forecast.before == forecast.after {
            return Ok(named(old_hash));
        }
        let mut foldings = [Folding::At80, Folding::Never];
        if self.release.has(fact::NAME_FROM_UNFOLDED_YAML) {
            foldings.reverse();
        }
        let holds = |folding: &Folding| name::hash(config.spec(), *folding) == old_hash;
        match foldings.into_iter().find(holds) {
            None => Err(format!(
                "a name is a checksum of clear bytes, and the copy of {} is redacted or altered",
                config.name
            )),
            Some(_) if !model.is_exact() => Err(format!(
                "the sources in the inputs do not merge into {}",
                config.name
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
        let doubts_all = is_released || is_render_degraded(old_definition);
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
    ) -> Option<Refusal> {
        let pool = ObjectRef::new(Kind::POOL, self.name);
        let refuse = |object, reason| Some(Refusal { object, reason });
        if next.sources.is_empty() && !changed.is_empty() {
            return refuse(pool, "its selector matches no MachineConfig".to_owned());
        }
        for config in unchecked {
            if let Some(problem) = validate::source(config, self.release).first() {
                return refuse(
                    ObjectRef::to(Kind::MACHINE_CONFIG, config),
                    problem.to_string(),
                );
            }
        }
        refuse(pool, format!("its {}", validate::merged(&next.spec)?))
    }

    /// The first thing that the render lets through and a node fails on. `specs` are the pool's, before and after.
    fn on_nodes(
        &self,
        unchecked: &[&Value],
        specs: [&Value; 2],
        findings: &mut Vec<Finding>,
    ) -> Option<Refusal> {
        let mut failure = None;
        for config in unchecked {
            let reference = ObjectRef::to(Kind::MACHINE_CONFIG, config);
            let mut found = units::unsupplied(&reference, &config["spec"], specs, self.release);
            for problem in validate::at_boot(config, self.release) {
                let summary = format!("The nodes fail on it: {problem}.");
                failure.get_or_insert_with(|| Refusal {
                    object: reference.clone(),
                    reason: problem.to_string(),
                });
                found.push(Finding::new(
                    Severity::Error,
                    "invalid",
                    &reference,
                    summary,
                    problem.remedy,
                ));
            }
            findings.extend(
                found
                    .into_iter()
                    .map(|it| with_file(it, self.applied.file_of(&reference))),
            );
        }
        failure
    }

    fn files(&self, sources: &[Arc<Source>], changed: &[String]) -> Vec<(String, Vec<String>)> {
        let is_changed = |source: &&Arc<Source>| changed.binary_search(&source.name).is_ok();
        let by_name: HashMap<_, _> = sources
            .iter()
            .filter(is_changed)
            .map(|it| (&it.name, it))
            .collect();
        let mut files = Vec::new();
        for (object, file) in &self.applied.changed {
            let Some(file) = file.clone() else { continue };
            if object.kind != Kind::MACHINE_CONFIG {
                files.push((file, Vec::new()));
            } else if let Some(source) = by_name.get(&object.name) {
                let entries = Entries::of(&source.spec);
                files.push((file, entries.ids().map(ToString::to_string).collect()));
            }
        }
        files
    }
}
