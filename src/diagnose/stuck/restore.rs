//! The repair `restore` for a running pool: creates a rendered config that was deleted.

use itertools::Itertools;

use super::outlook::step;
use crate::diagnose::obstacles;
use crate::diagnose::pools::{NodeFacts, PoolFacts};
use crate::diagnose::safeguards::{self, Obstacle, Script, guards, named};
use crate::evidence::{Config, Evidence, STANDARD_INPUT};
use crate::finding::{Repair, Way};
use common::words::shell_word;
use mco::effect::{Effect, Impact};
use mco::kind::{Kind, ObjectRef};
use mco::name::Checksum;
use mco::{CURRENT_CONFIG, masks};

const FILE: &str = "rendered.yaml";

/// Where the config comes from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    /// A copy with a valid checksum, or the recovered one.
    Input(&'a Config),
    /// The disk of a node that runs it.
    Node(&'a str),
}

/// `waiting` are the nodes that need the config. None if nothing has it.
pub fn repair(
    evidence: &Evidence,
    pool: &PoolFacts,
    name: &str,
    waiting: &[&NodeFacts],
) -> Option<Repair> {
    let is_readable_again = evidence.inputs.iter().all(|it| it.path != STANDARD_INPUT);
    let copy = evidence
        .config(name)
        .filter(|it| it.checksum == Checksum::Ok);
    let runs_it = |node: &&NodeFacts| node.current() == Some(name) && !masks::has_marker(node.name);
    let node = pool.nodes.iter().find(runs_it).map(|node| node.name);
    let origins = [
        copy.filter(|_| is_readable_again).map(Origin::Input),
        node.map(Origin::Node),
    ];

    let target = pool.target().and_then(|target| evidence.config(target));
    let onward = match target {
        Some(target) => step(evidence, name, target.spec()),
        None => Impact::unknown(),
    };
    let earlier = waiting
        .iter()
        .filter_map(|node| node.current())
        .filter(|it| *it != name);
    let to_it = earlier
        .unique()
        .filter_map(|from| Some(step(evidence, from, copy?.spec())));
    let impact = to_it.chain([onward]).max_by_key(|it| it.effect)?;

    let mut origins = origins.into_iter().flatten();
    let (origin, script) =
        origins.find_map(|it| Some((it, script(evidence, pool, name, it, impact.effect)?)))?;
    let mut obstacles = obstacles::to_creating_config(evidence, pool, impact.effect);
    // The config is needed whether or not the pool goes on, and a node uncordons itself after its update.
    obstacles.retain(|it| match it {
        Obstacle::Paused => false,
        Obstacle::Cordoned(nodes) => {
            pool.is_control_plane()
                && nodes
                    .iter()
                    .any(|name| waiting.iter().all(|it| it.name != name))
        }
        _ => true,
    });
    let mut warnings = obstacles.iter().map(ToString::to_string).collect_vec();
    warnings.extend(
        safeguards::effect_warning(impact.effect).filter(|_| impact.effect == Effect::Refused),
    );
    let source = match origin {
        Origin::Input(_) => "Its checksum is valid.".to_owned(),
        Origin::Node(node) => format!(
            "It takes the copy on the disk of {node}, and stops unless its checksum is valid."
        ),
    };
    let next = match impact.effect {
        Effect::Unknown => "They may drain and reboot.".to_owned(),
        _ => safeguards::effect_in_words(&impact),
    };
    let description = format!(
        "This creates the deleted config again. {source} The nodes then update to the pool's target. {next} {}",
        safeguards::FORCE_FILE_FIRST
    );
    Some(Repair {
        way: Way::Restore,
        verified: warnings.is_empty() && impact.effect != Effect::Unknown,
        effect: impact.effect,
        summary: safeguards::summary(&warnings, &description),
        commands: script.commands(),
    })
}

/// None if a redaction marker would remain in the config.
fn script(
    evidence: &Evidence,
    pool: &PoolFacts,
    name: &str,
    origin: Origin,
    effect: Effect,
) -> Option<Script> {
    let mut script = Script::for_config(name);
    let config = named(&ObjectRef::new(Kind::MACHINE_CONFIG, name));
    let what = format!("--config {}", shell_word(name));
    let mut complete = Some(());
    // The nodes begin their update as soon as the config exists, so every check comes before that.
    script.unless(&format!("oc get {config} -o name 2>/dev/null"), |script| {
        if safeguards::is_disruptive(effect) {
            if let Some(check) = guards::quorum_now(script, evidence, pool) {
                script.line(check);
            }
            guards::one_at_a_time(script, evidence, pool);
        }
        guards::no_force_file(script, pool);
        match origin {
            Origin::Input(copy) => {
                let redacted = copy.redacted.then(|| copy.spec());
                complete = script.restore_from_inputs(evidence, &what, redacted, FILE);
            }
            Origin::Node(node) => {
                let read = script.on_node(&shell_word(node), &format!("cat {}", CURRENT_CONFIG[0]));
                let (copy, file) = (script.file("currentconfig"), script.file(FILE));
                script.line(format!("{read} >{copy}"));
                script.line(format!(
                    "bootdrift restore {copy} {what} --output - >{file}"
                ));
            }
        }
        script.line(format!("oc create -f {}", script.file(FILE)));
    });
    script.say(&format!(
        "Done. {} contains the pull secret. Do not share it.",
        script.folder
    ));
    complete.map(|()| script)
}
