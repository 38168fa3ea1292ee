//! The render of one pool of one cluster, ready to be run on other inputs.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use serde_json::Value;

use super::generator::{Context, Fit, Generator};
use super::regenerate::Run;
use super::values;
use super::{Doubt, INPUTS, Input, Objects, Refusal, Side, Why, fill, fit_merge, pools};
use crate::json::Json;
use crate::mco::kind::{Kind, ObjectRef};
use crate::mco::merge::{self, Era, Renderer, Source};
use crate::mco::release::Release;

pub struct Model {
    pool: String,
    pub release: Release,
    pub renderer: Renderer,
    /// The objects that the cluster's controllers read.
    cluster: Objects,
    /// The sources that those controllers made, for this pool and for the roles that it inherits.
    made: Vec<Value>,
    /// `made` as the merge of that era takes it. Most changes leave it alone, and it is most of a config.
    parsed: OnceLock<(Era, Vec<Arc<Source>>)>,
    exact: bool,
    /// Each generator's self-check by its name and role, from when it was first needed.
    fits: Mutex<BTreeMap<(&'static str, String), Fit>>,
}

/// The first step of a render.
#[derive(Clone)]
pub struct Sources {
    pub sources: Vec<Arc<Source>>,
    /// The cluster's, with the OS images that the inputs ask for.
    pub renderer: Renderer,
    /// Why the real controllers might give other bytes. Without any, the result is exact.
    pub doubts: Vec<Doubt>,
}

pub struct Rendering {
    pub spec: Value,
    /// In the order of merging.
    pub sources: Vec<Arc<Source>>,
    pub doubts: Vec<Doubt>,
}

/// What the controllers made, with the new template values in it and before anything else was done to it.
struct Base<'a> {
    filled: &'a [Value],
    /// An input has rewritten the templates since.
    refilled: bool,
}

/// What one pool's generators are to be run on.
struct Wanted<'a> {
    objects: &'a Objects,
    side: Side,
    /// The inputs of which `objects` has something else than the cluster.
    changed: &'a [&'a Input],
    pool: &'a Value,
}

impl Sources {
    pub fn merge(self) -> Rendering {
        let mut sorted = self.sources.iter().map(|source| &**source).collect_vec();
        self.renderer.sort(&mut sorted);
        let shared = |source: &&Source| {
            self.sources
                .iter()
                .find(|own| std::ptr::eq(&***own, *source))
                .cloned()
        };
        Rendering {
            spec: self.renderer.render(&sorted),
            sources: sorted.iter().filter_map(shared).collect(),
            doubts: self.doubts,
        }
    }
}

impl Model {
    /// Learns from a cluster's objects, and from a spec that it rendered for `pool`, or one of that shape.
    pub fn fit(objects: &Objects, pool: &str, rendered: &Value, release: Option<Release>) -> Self {
        let definition = pools::definition(objects, pool);
        let selected = pools::sources(objects.all(Kind::MACHINE_CONFIG), &definition);
        let controller = objects.only(Kind::CONTROLLER_CONFIG);
        let (renderer, exact) = fit_merge(&selected, controller, rendered, release);
        let release = release.unwrap_or_else(|| merge::likely_release(rendered));
        let is_inherited = |config: &&Value| {
            pools::role(config) == pools::template_role(pool) || pools::selects(&definition, config)
        };
        let made = objects
            .all(Kind::MACHINE_CONFIG)
            .filter(|config| pools::is_generated(config));
        Self {
            pool: pool.to_owned(),
            release,
            renderer,
            cluster: read_by(objects, Side::Cluster, release),
            made: made.filter(is_inherited).cloned().collect(),
            parsed: OnceLock::new(),
            exact,
            fits: Mutex::default(),
        }
    }

    /// Whether the cluster's sources merge into the spec that the model was fitted to.
    pub fn is_exact(&self) -> bool {
        self.exact
    }

    pub fn render(&self, objects: &Objects, side: Side) -> Result<Rendering, Refusal> {
        Ok(self.sources(objects, side)?.merge())
    }

    /// The sources that `side` would merge, were these its objects. What the cluster's controllers made is the
    /// model's own, whether or not `objects` has it.
    pub fn sources(&self, objects: &Objects, side: Side) -> Result<Sources, Refusal> {
        let mut objects = read_by(objects, side, self.release);
        self.add_what_follows(&mut objects, side);
        let definition = objects
            .named(Kind::POOL, &self.pool)
            .cloned()
            .unwrap_or_else(|| pools::definition(&self.cluster, &self.pool));
        let changed: Vec<&Input> = INPUTS
            .iter()
            .copied()
            .filter(|input| input.differs(&self.cluster, &objects))
            .collect();
        let mut doubts: Vec<Doubt> = changed
            .iter()
            .filter_map(|input| Doubt::of_unmodelled(input))
            .collect();

        let stream = |pool: &Value| pool.at("spec.osImageStream").clone();
        if stream(&definition) != stream(&pools::definition(&self.cluster, &self.pool)) {
            doubts.push(Doubt {
                why: Why::Unknown,
                inputs: vec![Kind::OS_IMAGE_STREAM],
                reason: "the pool takes its OS images from another stream".into(),
            });
        }

        let mut renderer = self.renderer.clone();
        let mut filled = Cow::from(&self.made);
        let values = values::changes(&self.cluster, &objects);
        if !values.is_empty() {
            let specs = filled
                .to_mut()
                .iter_mut()
                .filter_map(|config| config.get_mut("spec"));
            doubts.extend(fill::fill(
                specs.chain([&mut renderer.blank]).collect(),
                &values,
            ));
        }
        let mut made = Cow::from(&*filled);
        // A source goes when the input that owns it goes.
        let is_gone =
            |owner: ObjectRef| self.cluster.get(&owner).is_some() && objects.get(&owner).is_none();
        let stays = |config: &Value| !pools::owner(config).is_some_and(is_gone);
        if !made.iter().all(stays) {
            made.to_mut().retain(stays);
        }
        let refilled = self.refill(&mut made, &changed, &objects, &mut doubts);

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

        let is_users = |config: &&Value| {
            let same_name = |own: &Value| own.at("metadata.name") == config.at("metadata.name");
            let is_the_models = pools::is_generated(config) && self.made.iter().any(same_name);
            // In a cluster a controller overwrites a user's config that has the name of one of its own.
            let overwritten = side == Side::Cluster && made.iter().any(same_name);
            !is_the_models && !overwritten
        };
        let all = objects
            .all(Kind::MACHINE_CONFIG)
            .filter(is_users)
            .chain(made.iter());
        let sources = pools::sources(all, &definition).into_iter();
        let sources = sources.map(|config| self.source(config)).collect();
        Ok(Sources {
            sources,
            renderer,
            doubts,
        })
    }

    fn source(&self, config: &Value) -> Arc<Source> {
        let era = self.renderer.era;
        let parse = |config| Arc::new(Source::new(config, era));
        let (parsed_for, parsed) = self
            .parsed
            .get_or_init(|| (era, self.made.iter().map(parse).collect()));
        match self
            .made
            .iter()
            .position(|own| std::ptr::eq(own, config) || own == config)
        {
            Some(at) if *parsed_for == era => parsed[at].clone(),
            _ => parse(config),
        }
    }

    /// Runs, for one pool, the generators that would give something else than they gave the cluster.
    fn regenerate(
        &self,
        made: &mut Cow<[Value]>,
        base: &Base,
        wanted: &Wanted,
    ) -> Result<Vec<Doubt>, Refusal> {
        let role = wanted.pool.text("metadata.name");
        let before = self.cluster.named(Kind::POOL, role);
        let relabelled = before.is_some_and(|before| {
            before.at("metadata.labels") != wanted.pool.at("metadata.labels")
        });
        // No controller watches pools, so a new one gets sources of its own only when an input changes.
        let is_new = before.is_none()
            && pools::template_role(role) != role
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
            let (base_before, observed) = parted(base.filled, role);
            let (base_after, _) = parted(made, role);
            let cluster = Context {
                objects: &self.cluster,
                pool: before.unwrap_or(wanted.pool),
                base: &base_before,
                observed: &observed,
                release: self.release,
                dialect: fit.dialect(),
                side: Side::Cluster,
            };
            let after = Context {
                objects: wanted.objects,
                pool: wanted.pool,
                base: &base_after,
                side: wanted.side,
                ..cluster
            };
            let run = Run {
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

    /// What the programs do by themselves, beside reading the objects.
    fn add_what_follows(&self, objects: &mut Objects, side: Side) {
        // An edited KubeletConfig is generated anew, whatever its status said.
        let is_edited = |config: &&Value| {
            let before = self
                .cluster
                .named(Kind::KUBELET_CONFIG, config.text("metadata.name"));
            config.get("status").is_some()
                && before.is_some_and(|before| before["spec"] != config["spec"])
        };
        for mut config in objects
            .all(Kind::KUBELET_CONFIG)
            .filter(is_edited)
            .cloned()
            .collect_vec()
        {
            crate::json::set(&mut config, &["status"], None);
            objects.put(Kind::KUBELET_CONFIG, config);
        }
        // Bootstrap makes the operator's fixed sources too, which are no manifests.
        let fixed = self
            .cluster
            .all(Kind::MACHINE_CONFIG)
            .filter(|config| pools::is_fixed(config));
        for config in fixed.filter(|_| side == Side::Bootstrap) {
            if objects
                .named(Kind::MACHINE_CONFIG, config.text("metadata.name"))
                .is_none()
            {
                objects.push(Kind::MACHINE_CONFIG, config.clone());
            }
        }
    }

    /// How a generator fares on the cluster's own inputs, for the pool named `role`.
    pub fn fit_of(&self, generator: &'static Generator, role: &str) -> Fit {
        let mut fits = self.fits.lock().unwrap_or_else(PoisonError::into_inner);
        let check = || {
            let (base, observed) = parted(&self.made, role);
            let context = Context {
                objects: &self.cluster,
                pool: &pools::definition(&self.cluster, role),
                base: &base,
                observed: &observed,
                release: self.release,
                dialect: self.release,
                side: Side::Cluster,
            };
            generator.fit(&context, |a, b| {
                self.merged_alone(a) == self.merged_alone(b)
            })
        };
        fits.entry((generator.name, role.to_owned()))
            .or_insert_with(check)
            .clone()
    }

    fn merged_alone(&self, config: &Value) -> Value {
        self.renderer
            .render(&[&Source::new(config, self.renderer.era)])
    }

    /// Lets the inputs that templates read rewrite the base. Says whether it changed.
    fn refill(
        &self,
        made: &mut Cow<[Value]>,
        changed: &[&Input],
        objects: &Objects,
        doubts: &mut Vec<Doubt>,
    ) -> bool {
        let mut refilled = false;
        for (input, refill) in changed
            .iter()
            .filter_map(|input| Some((input, input.refill?)))
        {
            let templates = made
                .to_mut()
                .iter_mut()
                .filter(|config| pools::is_template(config));
            for spec in templates.filter_map(|config| config.get_mut("spec")) {
                let before = spec.clone();
                if let Err(reason) = refill(spec, &self.cluster, objects, self.release) {
                    doubts.push(Doubt {
                        why: Why::Unknown,
                        inputs: vec![input.kind],
                        reason,
                    });
                }
                refilled |= *spec != before;
            }
        }
        refilled
    }
}

/// Every generator, once.
pub fn generators() -> impl Iterator<Item = &'static Generator> {
    let all = INPUTS
        .iter()
        .flat_map(|input| input.generators.iter().copied());
    all.unique_by(|generator| generator.name)
}

/// The templates that a role is generated from, and what was generated for it.
fn parted(made: &[Value], role: &str) -> (Vec<Value>, Vec<Value>) {
    let (templates, generated): (Vec<_>, Vec<_>) =
        made.iter().partition(|config| pools::is_template(config));
    let of_role = |configs: Vec<&Value>, role: &str| {
        configs
            .into_iter()
            .filter(|config| pools::role(config) == role)
            .cloned()
            .collect()
    };
    (
        of_role(templates, pools::template_role(role)),
        of_role(generated, role),
    )
}

fn read_by(objects: &Objects, side: Side, release: Release) -> Objects {
    let mut read = objects.clone();
    read.retain(|reference, object| {
        Input::find(reference.kind).is_none_or(|input| input.is_read(object, side, release))
    });
    read
}
