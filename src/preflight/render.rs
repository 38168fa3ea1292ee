//! Every pool of one view, rendered on the stand-in base.
//!
//! `render::Model` starts from what a cluster has generated and redoes what a change touches. Here nothing has
//! been generated yet, so every generator runs, as it does in an install.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::base;
use super::view::{self, Seen};
use common::json::Json;
use mco::api::Resource;
use mco::entries::Entries;
use mco::kind::{Kind, ObjectRef};
use mco::merge::{Era, Renderer, Source};
use mco::release::{Release, fact};
use mco::render::generator::{Context, Failure, Generator};
use mco::render::values::Values;
use mco::render::{self, INPUTS, Input, Objects, Refusal, Side, pools};

#[derive(Default)]
pub struct Rendered {
    /// The spec of each pool. Of two pools of one name, the later is served.
    pub pools: BTreeMap<String, Value>,
    /// The values that the templates are filled with, by their paths in ControllerConfig.
    values: BTreeMap<String, String>,
    /// The names of the sources that the operator makes.
    pub generated: BTreeSet<String>,
    /// The pools that select no source at all.
    pub empty: Vec<String>,
    pub refusals: Vec<Refusal>,
    /// Kinds whose effect is not in the result, each with the reason.
    pub unknown: BTreeMap<Kind, String>,
}

/// What differs between two renders, in each pool that both have.
pub type Differences = BTreeMap<String, Vec<String>>;

/// The template values that every platform's templates use, and the entry that each is written to.
const WRITTEN: [(&str, &str); 5] = [
    ("proxy.", "file:/etc/mco/proxy.env"),
    (
        "additionalTrustBundle",
        "file:/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt",
    ),
    ("pullSecret", "file:/var/lib/kubelet/config.json"),
    ("clusterDNSIP", "file:/etc/kubernetes/kubelet.conf"),
    ("networkType", "the network plugin's units"),
];

impl Rendered {
    pub fn of(view: &[Seen], side: Side, release: Release) -> Self {
        let is_read = |seen: &&Seen| match Input::find(seen.id.kind) {
            Some(input) => input.is_read(&seen.object, side, release),
            None => seen.id.kind == Kind::POOL,
        };
        let read: Vec<Seen> = view
            .iter()
            .filter(is_read)
            .map(|seen| with_gates(seen, release))
            .collect();
        let mut objects = view::objects(&read);
        objects.push(Kind::CLUSTER_VERSION, base::cluster_version(&objects));
        if objects.only(Kind::IMAGE).is_none() {
            // The payload brings an empty one, so every cluster has the registries' source.
            objects.push(
                Kind::IMAGE,
                json!({"metadata": {"name": "cluster"}, "spec": {}}),
            );
        }
        let mut rendered = Self::default();
        let values = Values::of(&objects).upstream.into_iter();
        rendered.values = values
            .map(|(path, supplied)| (path, supplied.value))
            .collect();
        rendered.values.retain(|_, value| !value.is_empty());

        let made = rendered.generate(&objects, side, release);
        rendered.generated = made.iter().map(|config| config.name().to_owned()).collect();
        // In the cluster a controller overwrites a user's config that has the name of one of its own.
        let users = view::of_kind(view, Kind::MACHINE_CONFIG)
            .filter(|seen| side == Side::Bootstrap || !rendered.generated.contains(&seen.id.name));
        let configs: Vec<&Value> = users.map(|seen| &*seen.object).chain(&made).collect();

        let shape = base::shape(release);
        let renderer = Renderer::like(&shape, Era::candidates(&shape, Some(release))[0]);
        for pool in objects.all(Kind::POOL) {
            let name = pool.name().to_owned();
            let selected = pools::sources(configs.iter().copied(), pool);
            let sources: Vec<Source> = selected
                .iter()
                .map(|config| Source::new(config, renderer.era))
                .collect();
            if sources.is_empty() {
                rendered.empty.push(name.clone());
            }
            rendered
                .pools
                .insert(name, renderer.render(&Vec::from_iter(&sources)));
        }
        rendered
    }

    /// The templates, and what each generator makes for each pool.
    fn generate(&mut self, objects: &Objects, side: Side, release: Release) -> Vec<Value> {
        let all_pools: Vec<&Value> = objects.all(Kind::POOL).collect();
        let role_of = |pool: &'_ Value| pools::template_role(pool.name()).to_owned();
        let roles: BTreeSet<String> = all_pools.iter().map(|pool| role_of(pool)).collect();
        let bases: BTreeMap<String, Vec<Value>> = roles
            .into_iter()
            .map(|role| (role.clone(), self.templates(&role, objects, release)))
            .collect();
        let mut made: Vec<Value> = bases.values().flatten().cloned().collect();
        let mut owned = BTreeSet::new();
        for generator in render::generators() {
            for pool in &all_pools {
                let context = Context {
                    objects,
                    pool,
                    base: &bases[&role_of(pool)],
                    observed: &[],
                    release,
                    rules: release,
                    side,
                };
                for source in self.run(generator, &context) {
                    let name = source.config.name().to_owned();
                    if let Some(object) = source
                        .owner
                        .filter(|owner| pools::OWNERS.contains(&owner.kind))
                        && !owned.insert(name)
                    {
                        let reason = "it selects a pool that is defined twice, and bootstrap takes one such config for each pool".to_owned();
                        self.refusals.push(Refusal { object, reason });
                    }
                    made.push(source.config);
                }
            }
        }
        made
    }

    fn run(
        &mut self,
        generator: &Generator,
        context: &Context,
    ) -> Vec<render::generator::Generated> {
        match (generator.generate)(context) {
            Ok(sources) => return sources,
            Err(Failure::Refused(object, reason)) => self.refusals.push(Refusal { object, reason }),
            Err(Failure::Unknown(reason)) => {
                for input in INPUTS.iter().filter(|input| input.is_read_by(generator)) {
                    self.unknown.insert(input.kind, reason.clone());
                }
            }
        }
        Vec::new()
    }

    fn templates(&mut self, role: &str, objects: &Objects, release: Release) -> Vec<Value> {
        let mut templates = base::templates(role, release);
        for input in INPUTS
            .iter()
            .filter(|input| objects.only(input.kind).is_some())
        {
            if input.generators.is_empty() && input.refill.is_none() && input.supplies.is_none() {
                self.unknown.insert(
                    input.kind,
                    format!("bootdrift has no generator for {}", input.kind),
                );
            }
            let Some(refill) = input.refill else { continue };
            for template in &mut templates {
                if let Err(reason) =
                    refill(&mut template["spec"], &Objects::default(), objects, release)
                {
                    self.unknown.insert(input.kind, reason);
                }
            }
        }
        templates
    }

    pub fn differences(&self, other: &Self) -> Differences {
        let written = self
            .differing_values(other)
            .into_iter()
            .filter_map(written_to);
        let written: BTreeSet<&str> = written.collect();
        let mut differences = Differences::new();
        for (pool, spec) in &self.pools {
            let Some(other) = other.pools.get(pool) else {
                continue;
            };
            let mut entries: Vec<String> =
                written.iter().map(|entry| (*entry).to_owned()).collect();
            if spec != other {
                let ids = Entries::of(spec).differing(&Entries::of(other));
                entries.extend(
                    ids.iter()
                        .map(ToString::to_string)
                        .filter(|id| !id.contains("/etc/stand-in/")),
                );
            }
            if spec != other || !entries.is_empty() {
                differences.insert(pool.clone(), entries);
            }
        }
        differences
    }

    /// The differing template values of which only the real templates could tell whether they are used.
    pub fn unsure_values<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let mut paths = self.differing_values(other);
        paths.retain(|path| written_to(path).is_none());
        paths
    }

    fn differing_values<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let paths: BTreeSet<&String> = self.values.keys().chain(other.values.keys()).collect();
        let differs = |path: &&String| self.values.get(*path) != other.values.get(*path);
        paths
            .into_iter()
            .filter(differs)
            .map(String::as_str)
            .collect()
    }

    pub fn refusal_of(&self, id: &ObjectRef) -> Option<&Refusal> {
        self.refusals.iter().find(|refusal| refusal.object == *id)
    }
}

fn written_to(path: &str) -> Option<&'static str> {
    let known = WRITTEN.iter().find(|(start, _)| path.starts_with(start));
    known.map(|(_, entry)| *entry)
}

/// From 4.14 the gates of a feature set are listed in FeatureGate's status, which the bootstrap host fills in.
/// One gate named after the set stands in for them.
fn with_gates(seen: &Seen, release: Release) -> Seen {
    let mut seen = seen.clone();
    if seen.id.kind != Kind::FEATURE_GATE || !release.has(fact::GATES_IN_STATUS) {
        return seen;
    }
    let spec = &seen.object["spec"];
    let gates = |list: &str| -> Vec<Value> {
        let names = spec["customNoUpgrade"].list(list).iter();
        names.map(|name| json!({"name": name})).collect()
    };
    let (mut enabled, disabled) = (gates("enabled"), gates("disabled"));
    if let set @ ("TechPreviewNoUpgrade" | "DevPreviewNoUpgrade") = spec.text("featureSet") {
        enabled.push(json!({"name": set}));
    }
    let listed =
        json!({"version": format!("{release}.0"), "enabled": enabled, "disabled": disabled});
    seen.edit()["status"] = json!({"featureGates": [listed]});
    seen
}
