//! Every pool of one view, rendered on the sample templates.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Value, json};

use super::base;
use super::exact::Exact;
use super::view::{self, Seen};
use common::json::Json;
use mco::api::Resource;
use mco::entries::Entries;
use mco::kind::{Kind, ObjectRef};
use mco::release::{Release, fact};
use mco::render::values::Values;
use mco::render::{self, Objects, Refusal, RenderedPools, Side, pools};
use mco::render_check::{self, RenderFault};

pub struct Rendered {
    /// The spec of each pool. If two pools have the same name, the later one is served.
    pub pools: BTreeMap<String, Value>,
    /// The values that the templates are filled with, by their paths in ControllerConfig.
    values: BTreeMap<String, String>,
    /// The names of the sources that the operator makes.
    pub generated: BTreeSet<String>,
    /// Why the bootstrap render of these objects fails, if it does.
    pub fault: Option<RenderFault>,
    refusals: Vec<Refusal>,
    /// Kinds whose effect is not in the result, each with the reason.
    pub unknown: BTreeMap<Kind, String>,
    /// The spec of each pool on the release's own templates, if they are known.
    real: Option<BTreeMap<String, Value>>,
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
        let objects = objects_of(view, side, release);
        let roles = objects
            .all(Kind::POOL)
            .map(|pool| pools::template_role(pool.name()));
        let mut templates = roles
            .unique()
            .flat_map(|role| base::templates(role, release))
            .collect_vec();
        let doubts = render::refill(&mut templates, &Objects::default(), &objects, release);
        let rendered = render::render_pools(&objects, &templates, side, release);

        let unfilled = doubts
            .into_iter()
            .map(|doubt| (doubt.inputs[0], doubt.reason));
        let values = Values::of(&objects).upstream.into_iter();
        let values = values.map(|(path, supplied)| (path, supplied.value));
        Self {
            values: values.filter(|(_, value)| !value.is_empty()).collect(),
            generated: rendered
                .generated
                .iter()
                .map(|config| config.name().to_owned())
                .collect(),
            fault: render_check::of_render(&rendered),
            refusals: rendered.refusals,
            real: None,
            unknown: unfilled.chain(rendered.unknown).collect(),
            pools: rendered
                .pools
                .into_iter()
                .map(|(name, pool)| (name, pool.spec))
                .collect(),
        }
    }

    /// Like `of`, and also on the release's own templates.
    pub fn also_exactly(
        view: &[Seen],
        side: Side,
        release: Release,
        exact: Option<&Exact>,
    ) -> Self {
        let real = exact.and_then(|exact| exact.render(view, side).ok());
        let specs = |real: RenderedPools| real.pools.into_iter().map(|(name, it)| (name, it.spec));
        Self {
            real: real.map(|real| specs(real).collect()),
            ..Self::of(view, side, release)
        }
    }

    pub fn differences(&self, other: &Self) -> Differences {
        let real = self.real.as_ref().zip(other.real.as_ref());
        let (pools, others) = real.unwrap_or((&self.pools, &other.pools));
        let written = self
            .differing_values(other)
            .into_iter()
            .filter_map(written_to);
        let written: BTreeSet<&str> = written.filter(|_| real.is_none()).collect();
        let mut differences = Differences::new();
        for (pool, spec) in pools {
            let Some(other) = others.get(pool) else {
                continue;
            };
            let mut entries: Vec<String> =
                written.iter().map(|entry| (*entry).to_owned()).collect();
            if spec != other {
                let ids = Entries::of(spec).differing(&Entries::of(other));
                entries.extend(
                    ids.iter()
                        .map(ToString::to_string)
                        .filter(|id| !id.contains(base::FILLER_FOLDER)),
                );
            }
            if spec != other || !entries.is_empty() {
                differences.insert(pool.clone(), entries);
            }
        }
        differences
    }

    /// The template values that differ, and that the real templates may or may not use.
    pub fn unsure_values<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        if self.real.is_some() && other.real.is_some() {
            return Vec::new();
        }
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

/// The objects that one side reads, and those that the release payload adds.
fn objects_of(view: &[Seen], side: Side, release: Release) -> Objects {
    // The operator makes its own ControllerConfig.
    let view = view
        .iter()
        .filter(|seen| seen.id.kind != Kind::CONTROLLER_CONFIG);
    let view = view.map(|seen| with_gates(seen, release)).collect_vec();
    let mut objects = render::read_by(&view::objects(&view), side, release);
    objects.push(Kind::CLUSTER_VERSION, base::cluster_version(&objects));
    if objects.only(Kind::IMAGE).is_none() {
        // The payload has an empty Image, so every cluster has the registries source.
        objects.push(
            Kind::IMAGE,
            json!({"metadata": {"name": "cluster"}, "spec": {}}),
        );
    }
    objects
}

fn written_to(path: &str) -> Option<&'static str> {
    let known = WRITTEN.iter().find(|(start, _)| path.starts_with(start));
    known.map(|(_, entry)| *entry)
}

/// From 4.14 the gates of a feature set are listed in FeatureGate's status, which the bootstrap host fills in.
/// Here, one gate with the name of the set represents them all.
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
