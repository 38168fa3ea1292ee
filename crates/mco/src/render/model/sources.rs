//! The sources that a pool gets from changed inputs.

use std::borrow::Cow;

use itertools::Itertools;
use serde_json::Value;

use super::regenerate::GeneratorRun;
use super::{Model, fill, generated_for, read_for};
use crate::api::Resource;
use crate::kind::{Kind, ObjectRef};
use crate::merge::Renderer;
use crate::render::generator::Context;
use crate::render::supplied::Changed;
use crate::render::{Doubt, DoubtKind, INPUTS, Input, Objects, Refusal, Side, Sources};
use crate::render::{generators, os_streams, pools, templates, values};

/// The controllers' sources with the new template values, before any other change.
struct Base<'a> {
    filled: &'a [Value],
    /// An input has rewritten the templates since.
    refilled: bool,
}

/// What one pool's generators are to be run on.
struct Wanted<'a> {
    objects: &'a Objects,
    side: Side,
    /// The inputs in which `objects` differs from the cluster.
    changed: &'a [&'a Input],
    pool: &'a Value,
}

impl Model {
    /// The sources that `side` would merge for these objects. The generated sources come from the model, even if
    /// `objects` has them too.
    pub fn sources(&self, objects: &Objects, side: Side) -> Result<Sources, Refusal> {
        let mut objects = read_for(&self.pool, objects, side, self.release);
        self.add_operator_changes(&mut objects, side);
        let definition = objects
            .named(Kind::POOL, &self.pool)
            .cloned()
            .unwrap_or_else(|| pools::definition(&self.cluster, &self.pool));
        let differs = |input: &&Input| input.differs(&self.cluster, &objects);
        let changed = INPUTS.iter().copied().filter(differs).collect_vec();
        let mut doubts: Vec<Doubt> = changed
            .iter()
            .filter_map(|input| Doubt::of_unmodelled(input))
            .collect();

        let mut renderer = self.renderer.clone();
        doubts.extend(self.follow_os_stream(&objects, &mut renderer));

        let mut values = values::changes(&self.cluster, &objects);
        values.retain(|value| value.is_read(self.release));
        // Only a running cluster's operator copies values into ControllerConfig.
        let is_copied = |value: &Changed| value.kind != Kind::CONTROLLER_CONFIG;
        let may_run_templates =
            side == Side::Cluster && !values.is_empty() && values.iter().all(is_copied);
        let mut on_templates = None;
        match may_run_templates
            .then(|| self.on_templates(&objects))
            .flatten()
        {
            Some(Ok(made)) => on_templates = Some(made),
            Some(Err(failure)) => {
                let reason = failure.reason().to_owned();
                doubts.push(Doubt::new(DoubtKind::Unknown, values[0].kind, reason));
            }
            None => {}
        }
        let mut filled = Cow::from(&self.made);
        if !values.is_empty() && on_templates.is_none() {
            let specs = filled
                .to_mut()
                .iter_mut()
                .filter_map(|config| config.get_mut("spec"));
            doubts.extend(fill::fill(
                specs.chain([&mut renderer.blank]).collect(),
                &values,
            ));
        }
        let mut refilled = on_templates.is_some();
        let mut made = on_templates.map_or(Cow::from(&*filled), Cow::from);
        // A source is deleted with the input that owns it.
        let is_gone =
            |owner: ObjectRef| self.cluster.get(&owner).is_some() && objects.get(&owner).is_none();
        let stays = |config: &Value| !pools::owner(config).is_some_and(is_gone);
        if !made.iter().all(stays) {
            made.to_mut().retain(stays);
        }
        if changed.iter().any(|input| input.refill.is_some()) {
            let before = made.clone();
            let sources = made.to_mut().iter_mut().filter(|it| pools::is_template(it));
            doubts.extend(templates::refill(
                sources,
                &self.cluster,
                &objects,
                self.release,
            ));
            refilled |= made != before;
        }

        let base = Base {
            filled: &filled,
            refilled,
        };
        for pool in pools::inherited(&objects, &definition) {
            let wanted = Wanted {
                objects: &objects,
                side,
                changed: &changed,
                pool: &pool,
            };
            doubts.extend(self.regenerate(&mut made, &base, &wanted)?);
        }

        let is_the_models = |config: &Value| {
            pools::is_generated(config) && self.made.iter().any(|own| own.name() == config.name())
        };
        let configs = objects.all(Kind::MACHINE_CONFIG);
        let users = configs.filter(|config| !is_the_models(config));
        let all = pools::all_sources(users, &made, side);
        let sources = Sources::select_with(all, &definition, renderer, |it| self.source(it));
        Ok(Sources { doubts, ..sources })
    }

    /// Gives `renderer` the OS images of the pool's stream, if the pool asks for another one.
    fn follow_os_stream(&self, objects: &Objects, renderer: &mut Renderer) -> Option<Doubt> {
        let asked = |objects| os_streams::asked_for(objects, &self.pool);
        if asked(objects) == asked(&self.cluster) {
            return None;
        }
        let (why, reason) = match os_streams::of_pool(objects, &self.pool, self.release) {
            Ok(Some(stream)) => {
                stream.put_into(renderer);
                let reason =
                    "bootdrift's rules for OS streams were not compared with the real render";
                (DoubtKind::Untested, reason.into())
            }
            Ok(None) => (
                DoubtKind::Unknown,
                "the pool asks for another OS stream".into(),
            ),
            Err(reason) => (DoubtKind::Unknown, reason),
        };
        Some(Doubt::new(why, Kind::OS_IMAGE_STREAM, reason))
    }

    /// Runs, for one pool, the generators that may give another result than in the cluster.
    fn regenerate(
        &self,
        made: &mut Cow<[Value]>,
        base: &Base,
        wanted: &Wanted,
    ) -> Result<Vec<Doubt>, Refusal> {
        let role = wanted.pool.name();
        let before = self.cluster.named(Kind::POOL, role);
        let relabelled = before.is_some_and(|before| before.labels() != wanted.pool.labels());
        // No controller watches pools, so a new one gets sources of its own only when an input changes.
        let is_new = before.is_none()
            && !pools::is_built_in(role)
            && self.cluster.only(Kind::POOL).is_some();
        let mut doubts = Vec::new();
        for generator in generators() {
            let inputs: Vec<Kind> = wanted
                .changed
                .iter()
                .filter(|input| input.is_read_by(generator))
                .map(|input| input.kind)
                .collect();
            if inputs.is_empty() && !base.refilled && !relabelled && wanted.side == Side::Cluster {
                continue;
            }
            let fit = self.fit_of(generator, if is_new { "worker" } else { role });
            let cluster = Context {
                objects: &self.cluster,
                pool: before.unwrap_or(wanted.pool),
                base: &templates::of_pool(base.filled, role),
                observed: &generated_for(base.filled, role),
                release: self.release,
                rules: fit.rules(),
                side: Side::Cluster,
            };
            let after = Context {
                objects: wanted.objects,
                pool: wanted.pool,
                base: &templates::of_pool(made, role),
                side: wanted.side,
                ..cluster
            };
            let run = GeneratorRun {
                generator,
                fit,
                inputs,
                before: (!is_new).then_some(cluster),
                after,
            };
            doubts.extend(run.replace_in(made.to_mut())?);
        }
        Ok(doubts)
    }

    /// Makes the changes that the operator makes by itself.
    fn add_operator_changes(&self, objects: &mut Objects, side: Side) {
        // An edited KubeletConfig is generated again, whatever its status said.
        let is_edited = |config: &&Value| {
            let before = self.cluster.named(Kind::KUBELET_CONFIG, config.name());
            config.get("status").is_some()
                && before.is_some_and(|before| before["spec"] != config["spec"])
        };
        for mut config in objects
            .all(Kind::KUBELET_CONFIG)
            .filter(is_edited)
            .cloned()
            .collect_vec()
        {
            common::json::set(&mut config, &["status"], None);
            objects.put(Kind::KUBELET_CONFIG, config);
        }
        // Bootstrap makes the operator's fixed sources too, which are not among the manifests.
        let fixed = self
            .cluster
            .all(Kind::MACHINE_CONFIG)
            .filter(|config| pools::is_fixed(config));
        for config in fixed.filter(|_| side == Side::Bootstrap) {
            if objects.named(Kind::MACHINE_CONFIG, config.name()).is_none() {
                objects.push(Kind::MACHINE_CONFIG, config.clone());
            }
        }
    }
}
