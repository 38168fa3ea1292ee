//! A controller that turns inputs into sources, and the test of whether our copy of it fits a cluster.

use serde_json::Value;

use super::{Objects, Side};
use crate::api::Resource;
use crate::kind::ObjectRef;
use crate::release::{Checked, Fact, Release};
use common::json::Json;

pub struct Generator {
    /// "the registries controller".
    pub name: &'static str,
    /// Whether it is the one that makes the source of this name for this pool.
    pub owns: fn(source: &str, pool: &str) -> bool,
    /// Whether it was compared with real clusters of the releases that the table marks `Clusters`.
    pub checked_on_clusters: bool,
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
    /// The release whose rules are followed. Fixes are backported, so a cluster's own sources decide it.
    pub rules: Release,
    pub side: Side,
}

impl<'a> Context<'a> {
    /// The pool's name.
    pub fn role(&self) -> &'a str {
        self.pool.name()
    }

    /// Whether the operator made the pool, and has templates for its role.
    pub fn is_built_in_pool(&self) -> bool {
        matches!(self.role(), "master" | "worker" | "arbiter")
    }

    /// Whether the release that is followed has this fact.
    pub fn has(&self, fact: Fact) -> bool {
        self.rules.has(fact)
    }

    pub fn at_bootstrap(&self) -> bool {
        self.side == Side::Bootstrap
    }

    pub fn observed_named(&self, name: &str) -> Option<&'a Value> {
        self.observed.iter().find(|source| source.name() == name)
    }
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
    /// By this release's rules it gives the cluster's sources byte for byte.
    Reproduces(Release),
    /// The cluster has no file of its making, and it generates none.
    Untried(Release),
    /// No release's rules give the cluster's sources. The likeliest, and what went wrong in it.
    Differs(Release, String),
}

impl Fit {
    pub fn rules(&self) -> Release {
        let (Fit::Reproduces(rules) | Fit::Untried(rules) | Fit::Differs(rules, _)) = self;
        *rules
    }
}

impl Generator {
    /// Whether its output was compared with the real controller's in this release.
    pub fn is_checked(&self, release: Release) -> bool {
        match release.checked() {
            Checked::Recorded => true,
            Checked::Clusters => self.checked_on_clusters,
            Checked::Source => false,
        }
    }

    /// Runs on the cluster's own inputs. `same` tells whether two sources merge alike.
    pub fn fit(&self, cluster: &Context, same: impl Fn(&Value, &Value) -> bool) -> Fit {
        let is_own = |source: &&Value| (self.owns)(name(source), cluster.role());
        let own: Vec<_> = cluster.observed.iter().filter(is_own).collect();
        let fault = |rules| self.fault(&Context { rules, ..*cluster }, &own, &same);
        let dialects = cluster.release.likeliest(&Vec::from_iter(Release::known()));
        // Sources without files fit any rules, so they show nothing.
        let has_files = own
            .iter()
            .any(|source| !source.list("spec.config.storage.files").is_empty());
        match fault(dialects[0]) {
            None if has_files => Fit::Reproduces(dialects[0]),
            None => Fit::Untried(dialects[0]),
            Some(why) => {
                let mut others = dialects[1..].iter().filter(|_| has_files);
                match others.find(|rules| fault(**rules).is_none()) {
                    Some(rules) => Fit::Reproduces(*rules),
                    None => Fit::Differs(dialects[0], why),
                }
            }
        }
    }

    /// Why it does not make exactly the sources `own`, if it does not.
    fn fault(
        &self,
        context: &Context,
        own: &[&Value],
        same: impl Fn(&Value, &Value) -> bool,
    ) -> Option<String> {
        let made = match (self.generate)(context) {
            Ok(made) => made,
            Err(Failure::Refused(_, why) | Failure::Unknown(why)) => return Some(why),
        };
        for source in own {
            let twin = made.iter().find(|made| name(&made.config) == name(source));
            if twin.is_none_or(|twin| !same(&twin.config, source)) {
                return Some(format!("it does not reproduce {}", name(source)));
            }
        }
        let is_missing =
            |made: &&Generated| own.iter().all(|source| name(source) != name(&made.config));
        let missing = made.iter().find(is_missing)?;
        let of_owner = missing.owner.as_ref().map(|owner| format!(" of {owner}"));
        Some(format!(
            "the cluster lacks {}{}",
            name(&missing.config),
            of_owner.unwrap_or_default()
        ))
    }
}

fn name(config: &Value) -> &str {
    config.name()
}
