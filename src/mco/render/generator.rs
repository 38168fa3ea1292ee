//! A controller that turns inputs into sources, and the test of whether our copy of it fits a cluster.

use serde_json::Value;

use super::{Objects, Side};
use crate::json::Json;
use crate::mco::kind::ObjectRef;
use crate::mco::release::Release;

pub struct Generator {
    /// "the registries controller".
    pub name: &'static str,
    /// Whether it is the one that makes the source of this name for this pool.
    pub owns: fn(source: &str, pool: &str) -> bool,
    /// Each release from which its output is another. A cluster's own sources decide among them.
    pub dialects: &'static [Release],
    /// The releases against whose real output it has been tested.
    pub tested: &'static [Release],
    pub generate: fn(&Context) -> Result<Vec<Generated>, Failure>,
}

/// What a generator sees when it runs for one pool.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The objects that this side reads.
    pub objects: &'a Objects,
    /// The MachineConfigPool. Its name is the role of what is generated.
    pub pool: &'a Value,
    /// The template sources that the pool selects, filled from `objects`.
    pub base: &'a [Value],
    /// What the cluster's own controllers generated for this pool, from the cluster's inputs.
    pub observed: &'a [Value],
    pub release: Release,
    /// One of the generator's `dialects`.
    pub dialect: Release,
    pub side: Side,
}

/// A source MachineConfig with `metadata.name`, its role label and `spec`.
#[derive(Clone, Debug)]
pub struct Generated {
    pub config: Value,
    /// The one input that it stands for, if there is one.
    pub owner: Option<ObjectRef>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The real controller refuses this input too, for this reason.
    Refused(ObjectRef, String),
    /// What the real controller makes of it is not known here, for this reason.
    Unknown(String),
}

/// How a generator stands with one pool of one cluster.
#[derive(Clone, Debug, PartialEq)]
pub enum Fit {
    /// In this dialect it gives the cluster's sources byte for byte.
    Reproduces(Release),
    /// The cluster has none of its sources, and it generates none.
    Untried(Release),
    /// No dialect gives the cluster's sources. The likeliest, and what went wrong in it.
    Differs(Release, String),
}

impl Fit {
    pub fn dialect(&self) -> Release {
        let (Fit::Reproduces(dialect) | Fit::Untried(dialect) | Fit::Differs(dialect, _)) = self;
        *dialect
    }
}

impl Generator {
    /// Runs on the cluster's own inputs. `same` tells whether two sources merge alike.
    pub fn fit(&self, cluster: &Context, same: impl Fn(&Value, &Value) -> bool) -> Fit {
        let name = |config: &Value| config.text("metadata.name").to_owned();
        let pool = name(cluster.pool);
        let own: Vec<_> = cluster
            .observed
            .iter()
            .filter(|source| (self.owns)(&name(source), &pool))
            .collect();
        let fault = |dialect: Release| match (self.generate)(&Context {
            dialect,
            ..*cluster
        }) {
            Err(Failure::Refused(_, why) | Failure::Unknown(why)) => Some(why),
            Ok(made) => {
                let twin =
                    |source: &Value| made.iter().find(|made| name(&made.config) == name(source));
                let wrong = own
                    .iter()
                    .find(|source| twin(source).is_none_or(|made| !same(&made.config, source)));
                let extra = made
                    .iter()
                    .find(|made| own.iter().all(|source| name(source) != name(&made.config)));
                let wrong = wrong.map(|source| format!("it does not reproduce {}", name(source)));
                wrong.or(extra.map(|made| format!("the cluster lacks {}", name(&made.config))))
            }
        };
        let dialects = cluster.release.likeliest(self.dialects);
        match dialects.iter().find(|dialect| fault(**dialect).is_none()) {
            Some(dialect) if own.is_empty() => Fit::Untried(*dialect),
            Some(dialect) => Fit::Reproduces(*dialect),
            None => Fit::Differs(dialects[0], fault(dialects[0]).unwrap_or_default()),
        }
    }
}
