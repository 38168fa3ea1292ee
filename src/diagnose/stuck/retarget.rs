//! The repair `retarget`: gives a degraded node its pool's target.
//!
//! The controller gives no new config to a node that is cordoned or failing. So after a bad source is deleted, the
//! node keeps trying the config that had it.

use itertools::Itertools;
use serde_json::Value;

use super::culprit::failing_entries;
use super::outlook::step;
use crate::diagnose::pools::{NodeFacts, PoolFacts};
use crate::diagnose::safeguards::{self, Obstacle, Script, guards};
use crate::evidence::Evidence;
use crate::finding::{Repair, Way};
use common::words::{shell_word, some_of};
use mco::api::{Annotation, Node};
use mco::effect::{Effect, Impact};
use mco::masks;

const NODE: &str = r#""node/$node""#;
const RETRY_MINUTES: u32 = 10;
const UPDATE_MINUTES: u32 = 90;
pub const AGAIN: &str = "Run bootdrift diff again.";

/// Whether an update of it failed before the reboot, so that it can still take another way.
pub fn can_turn_back(pool: &PoolFacts, node: &NodeFacts) -> bool {
    let messages = node.object.iter().flat_map(|object| &object.messages);
    let mut faults = messages.filter_map(|message| message.failure());
    node.is_degraded()
        && node.desired().is_some()
        && node.desired() != node.current()
        && node
            .current()
            .is_some_and(|name| pool.exists.contains(name))
        && !faults.any(|(fault, _)| fault.is_on_disk())
        && !masks::has_marker(node.name)
}

pub fn is_left_behind(pool: &PoolFacts, node: &NodeFacts) -> bool {
    can_turn_back(pool, node)
        && pool
            .target()
            .is_some_and(|target| node.desired() != Some(target))
}

/// Some nodes of one pool, on their way to its next target.
pub struct Retarget<'a> {
    evidence: &'a Evidence,
    pool: &'a PoolFacts<'a>,
    nodes: Vec<&'a NodeFacts<'a>>,
    impact: Impact,
}

impl<'a> Retarget<'a> {
    /// None without nodes. `to` is the spec of that target, if it is known.
    pub fn new(
        evidence: &'a Evidence,
        pool: &'a PoolFacts<'a>,
        nodes: &[&'a NodeFacts<'a>],
        to: Option<&Value>,
    ) -> Option<Self> {
        let is_layered = |node: &NodeFacts| node.annotation(Annotation::DesiredImage).is_some();
        let of_node = |node: &&NodeFacts| match to.filter(|_| !is_layered(node)) {
            Some(to) => step(evidence, node.current().unwrap_or_default(), to),
            None => Impact::unknown(),
        };
        let distinct = nodes
            .iter()
            .unique_by(|node| (node.current(), is_layered(node)));
        let impact = distinct.map(of_node).max_by_key(|it| it.effect)?;
        Some(Self {
            evidence,
            pool,
            nodes: nodes.to_vec(),
            impact,
        })
    }

    /// A node that is cordoned has been drained, and its daemon asks for that again on each try.
    pub fn effect(&self) -> Effect {
        let is_drained = self.names(|node| node.is_cordoned()).is_some();
        self.impact.effect.max(if is_drained {
            Effect::Drain
        } else {
            Effect::None
        })
    }

    fn names(&self, test: impl Fn(Node) -> bool) -> Option<Vec<String>> {
        let nodes = self
            .nodes
            .iter()
            .filter(|it| it.object.is_some_and(|it| test(Node(&it.value))));
        Some(nodes.map(|it| it.name.to_owned()).collect_vec()).filter(|names| !names.is_empty())
    }

    pub fn description(&self) -> String {
        let names = self.nodes.iter().map(|node| node.name).collect_vec();
        let next = match self.impact.effect {
            Effect::None => "That needs no reboot.".to_owned(),
            _ => safeguards::effect_in_words(&self.impact),
        };
        format!(
            "This sets the desiredConfig of {} to the pool's target, on one node at a time. {next}",
            some_of(&names, 3)
        )
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut obstacles =
            Vec::from_iter(self.names(safeguards::is_not_ready).map(Obstacle::NotReady));
        if safeguards::is_disruptive(self.impact.effect) {
            obstacles.extend(self.pool.is_paused().then_some(Obstacle::Paused));
            obstacles.extend(safeguards::to_taking_a_node_out(
                self.evidence,
                self.pool,
                &self.nodes,
            ));
        }
        let mut warnings = obstacles.iter().map(ToString::to_string).collect_vec();
        warnings.extend(safeguards::effect_warning(self.impact.effect));
        warnings
    }

    /// The commands read the pool's target when they run.
    pub fn write(&self, script: &mut Script) {
        let pool = shell_word(&format!("machineconfigpool/{}", self.pool.name));
        let target = script.get(&pool, "spec.configuration.name");
        script.line(format!("target=$({target})"));
        let names = self
            .nodes
            .iter()
            .map(|node| shell_word(node.name))
            .join(" ");
        let wanted = self.nodes.iter().filter_map(|node| node.desired());
        let wanted = wanted.unique().map(shell_word).join(" | ");
        let is_disruptive = safeguards::is_disruptive(self.impact.effect);
        script.for_nodes(&names, |script| {
            let [desired, current, state] = [
                Annotation::DesiredConfig,
                Annotation::CurrentConfig,
                Annotation::State,
            ]
            .map(|it| script.annotation(it));
            let wants = script.get(NODE, &desired);
            script.lines(&format!(
                r#"case $({wants}) in "$target" | {wanted}) ;;
  *) fail "$node wants another config. {AGAIN}" ;; esac"#
            ));
            guards::no_force_file_on_node(script);
            if is_disruptive
                && let Some(check) = guards::quorum_now(script, self.evidence, self.pool)
            {
                script.line(check);
            }
            let key = Annotation::DesiredConfig.key();
            script.line(format!(r#"oc annotate --overwrite {NODE} "{key}=$target""#));
            let minutes = if is_disruptive {
                UPDATE_MINUTES
            } else {
                RETRY_MINUTES
            };
            let runs = script.has(NODE, &current, r#""$target""#);
            script.wait(minutes, "the node to run that config", &runs);
            let is_done = script.has(NODE, &state, "Done");
            script.wait(RETRY_MINUTES, "the node to be Done", &is_done);
        });
    }
}

/// For nodes that their pool has left behind already. None without any.
pub fn repair(evidence: &Evidence, pool: &PoolFacts, nodes: &[&NodeFacts]) -> Option<Repair> {
    let name = pool.target()?;
    let target = evidence.config(name).map(|config| config.spec());
    let retarget = Retarget::new(evidence, pool, nodes, target)?;
    let mut script = Script::for_config(name);
    let is_same = script.pool_has(&pool.name, "spec.configuration.name", name);
    script.require(&is_same, &format!("The pool has a new config. {AGAIN}"));
    retarget.write(&mut script);
    script.say("Done.");

    let mut warnings = retarget.warnings();
    if target.is_some_and(|to| {
        !nodes
            .iter()
            .all(|node| avoids_its_failure(evidence, node, to))
    }) {
        warnings.push("The pool's target may fail on the node in the same way. First fix what the message says.".into());
    }
    Some(Repair {
        way: Way::Retarget,
        verified: warnings.is_empty(),
        effect: retarget.effect(),
        summary: safeguards::summary(&warnings, &retarget.description()),
        commands: script.commands(),
    })
}

/// Whether the update to `to` leaves out what failed on the node.
fn avoids_its_failure(evidence: &Evidence, node: &NodeFacts, to: &Value) -> bool {
    let spec_of = |name: Option<&str>| Some(evidence.config(name?)?.spec());
    let reason = node.annotation(Annotation::Reason).unwrap_or_default();
    let Some(runs) = spec_of(node.current()) else {
        return false;
    };
    let Some(failed) = spec_of(node.desired()).filter(|_| node.awaits.is_none()) else {
        // Its only failure is that the config is gone.
        return node.awaits.is_some();
    };
    let was_refused =
        step(evidence, node.current().unwrap_or_default(), failed).effect == Effect::Refused;
    let has_known_cause = was_refused || !failing_entries(runs, failed, reason).is_empty();
    runs == to || (has_known_cause && failing_entries(runs, to, reason).is_empty())
}
