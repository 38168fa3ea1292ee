//! What nodes do to update from one config to another, by the rules of the Machine Config Daemon.
//!
//! Follows `pkg/daemon/update.go` upstream.

mod changed;
mod policy;
mod reconcile;
mod registries;
mod suggest;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use self::changed::{ChangedEntry, ParsedSpec};
use self::policy::{Action, Policies};
use self::registries::DrainCheck;
use super::entries::Id;
use super::ignition;
use crate::api::ConfigSpec;
use crate::release::{Release, Spec, fact};

/// The most disruptive thing that a node does. The least disruptive comes first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Effect {
    None,
    /// A service is reloaded or restarted.
    Reload,
    Drain,
    Reboot,
    /// The input does not show it.
    Unknown,
    /// The daemon or the controller refuses the update.
    Refused,
}

/// How disruptive an update from one config to another is.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Impact {
    pub effect: Effect,
    /// The effect and what forces it, as a clause without a capital or a full stop.
    pub reason: String,
    /// The id of the first entry that forces the effect.
    pub forced_by: Option<String>,
    /// What the daemon does for each changed entry, the most disruptive first.
    pub actions: Vec<EntryAction>,
    /// A complete `spec.nodeDisruptionPolicy` for MachineConfiguration/cluster with which the update needs no reboot.
    pub avoiding_policy: Option<Value>,
}

impl Impact {
    /// An impact that is not caused by a single entry.
    pub fn without_entries(effect: Effect, reason: &str) -> Self {
        Self {
            effect,
            reason: reason.to_owned(),
            forced_by: None,
            actions: Vec::new(),
            avoiding_policy: None,
        }
    }

    /// For an update whose configs cannot be compared.
    pub fn unknown() -> Self {
        Self::without_entries(Effect::Unknown, "the effect is unknown")
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EntryAction {
    #[schemars(with = "String")]
    pub id: Id,
    pub effect: Effect,
    /// What the daemon does: "restart chronyd.service".
    pub action: String,
    /// The rule that says so: "the policy for /etc/chrony.conf".
    pub rule: String,
    /// False when redaction hides whether the entry changes at all.
    pub certain: bool,
}

/// The daemons of one cluster.
#[derive(Clone, Copy, Default)]
pub struct Daemon<'a> {
    /// Without it, an effect is known only if every release that can have rendered the config agrees on it.
    pub release: Option<Release>,
    /// MachineConfiguration/cluster. Without it, the release's default policies apply.
    pub configuration: Option<&'a Value>,
    /// The only node of a cluster is never drained.
    pub single_node: bool,
    /// Another tool may have masked parts of the specs, as when their checksums fail.
    pub foreign_masks: bool,
}

impl<'a> Daemon<'a> {
    pub fn new(release: Option<Release>, configuration: Option<&'a Value>) -> Self {
        Self {
            release,
            configuration,
            ..Self::default()
        }
    }

    /// The impact of an update between two rendered specs. They may be redacted.
    pub fn assess(&self, before: &Value, after: &Value) -> Impact {
        let releases = match self.release {
            Some(release) => vec![release],
            None => possible_releases(after).collect(),
        };
        let parses_into_spec2 = |release: &Release| !release.has(fact::IGNITION_3);
        let mut impacts = Vec::new();
        for alike in releases.chunk_by(|a, b| parses_into_spec2(a) == parses_into_spec2(b)) {
            let parse =
                |spec: &Value| ignition::parsed(&spec["config"], parses_into_spec2(&alike[0]));
            let configs = [parse(before), parse(after)];
            let specs = [
                &ParsedSpec::of(before, &configs[0]),
                &ParsedSpec::of(after, &configs[1]),
            ];
            let changed = changed::between(specs[0], specs[1], self.foreign_masks);
            impacts.extend(
                alike
                    .iter()
                    .map(|release| self.assess_in(*release, specs, &changed)),
            );
        }
        let mut impacts = impacts.into_iter();
        let newest = impacts.next().expect("some release is always possible");
        if impacts.all(|older| older.effect == newest.effect) {
            return newest;
        }
        Impact::without_entries(
            Effect::Unknown,
            "the effect depends on the OpenShift release, and the input does not name it",
        )
    }

    fn assess_in(
        &self,
        release: Release,
        [old, new]: [&ParsedSpec; 2],
        changed: &[ChangedEntry],
    ) -> Impact {
        if changed.is_empty() && old.spec == new.spec {
            return Impact::without_entries(Effect::None, "the config stays the same");
        }
        if let Some((id, reason)) = reconcile::refusal(old, new, release, self.configuration) {
            return Impact {
                forced_by: Some(id.to_string()),
                ..Impact::without_entries(Effect::Refused, &reason)
            };
        }
        if !release.has(fact::UPDATES_WITHOUT_REBOOT) && changed.iter().all(|it| it.certain) {
            let reason =
                format!("the nodes reboot, because {release} reboots for every new config");
            return Impact::without_entries(Effect::Reboot, &reason);
        }
        let policies = Policies::of(release, self.configuration);
        let mut actions: Vec<_> = changed
            .iter()
            .map(|entry| self.action_for(entry, &policies, [old, new]))
            .collect();
        actions.sort_by_key(|action| (std::cmp::Reverse(action.effect), !action.certain));
        let mut impact = conclude(actions);
        if impact.effect == Effect::Reboot && policies.configurable {
            impact.avoiding_policy = suggest::policy(&impact.actions, new, self.configuration);
        }
        impact
    }

    fn action_for(
        &self,
        entry: &ChangedEntry,
        policies: &Policies,
        specs: [&ParsedSpec; 2],
    ) -> EntryAction {
        let (mut steps, mut rule) = policies.for_entry(&entry.id);
        let mut effect = Effect::None;
        if steps.contains(&Action::Registries) {
            steps = vec![policy::RELOAD_CRIO];
            match registries::check(specs, policies.release) {
                DrainCheck::Safe => {}
                DrainCheck::Unsafe(why) => {
                    steps.insert(0, Action::Drain);
                    rule = why;
                }
                DrainCheck::Hidden if self.single_node => {}
                DrainCheck::Hidden => {
                    effect = Effect::Unknown;
                    rule = "its contents are redacted, so it is unknown whether the nodes drain"
                        .into();
                }
                DrainCheck::Invalid => {
                    effect = Effect::Refused;
                    rule = "it is not valid TOML, so the nodes become degraded".into();
                }
            }
        }
        if self.single_node && steps.contains(&Action::Drain) {
            steps.retain(|step| *step != Action::Drain);
            rule.push_str("; a single node is never drained");
        }
        EntryAction {
            id: entry.id.clone(),
            effect: steps.iter().map(Action::effect).fold(effect, Effect::max),
            action: policy::describe(&steps),
            rule,
            certain: entry.certain,
        }
    }
}

/// The effect of all entries together. `actions` are sorted, the most disruptive first.
fn conclude(actions: Vec<EntryAction>) -> Impact {
    // A redacted change cannot be more disruptive than a reboot.
    let is_sure_reboot = |action: &&EntryAction| action.certain && action.effect == Effect::Reboot;
    let forcing = match actions.first() {
        Some(first) if first.effect == Effect::Unknown => {
            actions.iter().find(is_sure_reboot).unwrap_or(first)
        }
        Some(first) if first.effect != Effect::None => first,
        _ => {
            let reason = "the nodes apply the new config without a reload, a drain or a reboot";
            return Impact {
                actions,
                ..Impact::without_entries(Effect::None, reason)
            };
        }
    };
    let EntryAction {
        id, action, rule, ..
    } = forcing;
    let effect = if forcing.certain {
        forcing.effect
    } else {
        Effect::Unknown
    };
    let reason = match effect {
        _ if !forcing.certain => {
            format!("redaction hides whether {id} changes; if it does, the nodes {action}")
        }
        Effect::Unknown | Effect::Refused => format!("{id} changes: {rule}"),
        _ => format!("the nodes {action} for {id} ({rule})"),
    };
    Impact {
        effect,
        reason,
        forced_by: Some(id.to_string()),
        actions,
        avoiding_policy: None,
    }
}

/// The releases that write a rendered config's version of Ignition, newest first.
fn possible_releases(spec: &Value) -> impl Iterator<Item = Release> {
    let version = Spec::parse(ConfigSpec(spec).ignition_version());
    Release::rendering(version).into_iter().rev()
}
