//! The objects from which one side rendered one pool.

use serde_json::Value;

use crate::evidence::{Evidence, Object, Side};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::mco::{self, selector};

#[derive(Clone, Default)]
pub struct Inputs<'a> {
    pub pool: String,
    objects: Vec<&'a Object>,
    /// The pool's own object, from this side or else the other.
    definition: Option<&'a Value>,
    /// The sources that this side's pool says it merged. Bootstrap lists those of all pools.
    pub merged: Vec<&'a str>,
    /// The side's inputs are at hand as a set, so what is not among them was not there.
    pub complete: bool,
}

impl<'a> Inputs<'a> {
    pub fn of(evidence: &'a Evidence, side: Side, pool: &str) -> Self {
        let own_side = evidence
            .objects
            .iter()
            .filter(|((kind, of), _)| *of == side && *kind != Kind::NODE);
        let objects = own_side.flat_map(|(_, objects)| objects.values()).collect();
        let [own, cluster, bootstrap] = [side, Side::Cluster, Side::Bootstrap].map(|side| {
            evidence
                .named(side, Kind::POOL, pool)
                .map(|pool| &pool.value)
        });
        let listed = own.map_or(&[][..], |pool| pool.list("spec.configuration.source"));
        Self {
            pool: pool.to_owned(),
            objects,
            definition: own.or(cluster).or(bootstrap),
            merged: listed.iter().map(|source| source.text("name")).collect(),
            complete: [Kind::CONTROLLER_CONFIG, Kind::INFRASTRUCTURE]
                .iter()
                .any(|kind| evidence.all(side, *kind).next().is_some()),
        }
    }

    /// Inputs that are known to be exactly these objects.
    pub fn exactly(objects: &'a [Object], pool: &str) -> Self {
        Self {
            pool: pool.to_owned(),
            objects: objects.iter().collect(),
            complete: true,
            ..Self::default()
        }
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &'a Object> {
        self.objects
            .iter()
            .copied()
            .filter(move |object| object.kind == kind)
    }

    pub fn named(&self, kind: Kind, name: &str) -> Option<&'a Object> {
        self.all(kind).find(|object| object.name() == name)
    }

    /// The MachineConfigs that the pool selects.
    pub fn sources(&self) -> impl Iterator<Item = &'a Object> {
        self.all(Kind::MACHINE_CONFIG)
            .filter(|source| match self.definition {
                Some(pool) => {
                    selector::matches(pool.at("spec.machineConfigSelector"), source.labels())
                }
                None => {
                    let role = source.labels()[format!("{}role", mco::PREFIX)].text("");
                    role == self.pool
                        || (role == "worker" && !matches!(self.pool.as_str(), "master" | "arbiter"))
                }
            })
    }

    /// Whether a KubeletConfig or ContainerRuntimeConfig is meant for this pool. Other kinds are meant for all.
    pub fn applies(&self, input: &Object) -> bool {
        match (
            input.value["spec"].get("machineConfigPoolSelector"),
            self.definition,
        ) {
            (Some(wanted), Some(pool)) => selector::matches(wanted, pool.at("metadata.labels")),
            _ => true,
        }
    }
}
