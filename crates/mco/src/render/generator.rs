//! A generator is bootdrift's copy of a controller that turns inputs into source MachineConfigs.

use serde_json::Value;

use super::{Objects, Side};
use crate::api::{MachineConfig, Resource};
use crate::kind::ObjectRef;
use crate::release::{Checked, Fact, Release};

pub struct Generator {
    /// "the registries controller".
    pub name: &'static str,
    /// Whether it makes the source of this name for this pool.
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
    /// The release whose rules apply. It can differ from `release`, because fixes are backported.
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
        super::pools::is_built_in(self.role())
    }

    /// Whether the release whose rules apply has this fact.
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
    /// The input that it was generated from, if there is exactly one.
    pub owner: Option<ObjectRef>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The real controller refuses this input too, for this reason.
    Refused(ObjectRef, String),
    /// bootdrift does not know the real controller's result, for this reason.
    Unknown(String),
}

/// Whether a generator reproduces the sources that a cluster has for one pool.
#[derive(Clone, Debug, PartialEq)]
pub enum Fit {
    /// By this release's rules it gives the cluster's sources byte for byte.
    Reproduces(Release),
    /// The cluster has no file from this controller, and the generator makes none.
    Untried(Release),
    /// No release's rules give the cluster's sources. This has the most likely release, and what differs.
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

    /// Runs on the cluster's own inputs. `same` says whether two sources give the same merge.
    pub fn fit(&self, cluster: &Context, same: impl Fn(&Value, &Value) -> bool) -> Fit {
        let is_own = |source: &&Value| (self.owns)(source.name(), cluster.role());
        let own: Vec<_> = cluster.observed.iter().filter(is_own).collect();
        let mismatch = |rules| self.mismatch(&Context { rules, ..*cluster }, &own, &same);
        let releases = cluster.release.likeliest(&Vec::from_iter(Release::known()));
        // Sources without files fit any rules, so they prove nothing.
        let has_files = own
            .iter()
            .any(|source| !MachineConfig(source).spec().files().is_empty());
        match mismatch(releases[0]) {
            None if has_files => Fit::Reproduces(releases[0]),
            None => Fit::Untried(releases[0]),
            Some(why) => {
                let mut others = releases[1..].iter().filter(|_| has_files);
                match others.find(|rules| mismatch(**rules).is_none()) {
                    Some(rules) => Fit::Reproduces(*rules),
                    None => Fit::Differs(releases[0], why),
                }
            }
        }
    }

    /// Why it does not make exactly the sources `own`, if it does not.
    fn mismatch(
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
            let ours = made.iter().find(|made| made.config.name() == source.name());
            if ours.is_none_or(|ours| !same(&ours.config, source)) {
                return Some(format!("it does not reproduce {}", source.name()));
            }
        }
        let is_missing =
            |made: &&Generated| own.iter().all(|source| source.name() != made.config.name());
        let missing = made.iter().find(is_missing)?;
        let of_owner = missing.owner.as_ref().map(|owner| format!(" of {owner}"));
        Some(format!(
            "the cluster does not have {}{}",
            missing.config.name(),
            of_owner.unwrap_or_default()
        ))
    }
}
