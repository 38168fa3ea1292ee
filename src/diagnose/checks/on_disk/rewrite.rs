//! The repair `rewrite`: saves what was changed on nodes, and writes their config's own files back.
//!
//! A degraded daemon validates the disk again at least once a minute. When that passes, it runs its pending update.
//! If none is pending, it updates from its config to the same config, which needs no drain or reboot, and is Done.

use itertools::Itertools;

use crate::diagnose::checks::node_state;
use crate::diagnose::cluster::daemon_of;
use crate::diagnose::pools::{NodeFacts, PoolFacts};
use crate::diagnose::safeguards::{self, Obstacle, Script, guards};
use crate::diagnosis::{Checksum, Effect, Repair, Severity, Way};
use crate::evidence::{Evidence, Origin};
use crate::messages::details;
use common::words::{shell_word, some_of};
use mco::api::{Annotation, Node};
use mco::disk::{self, Expected};
use mco::effect::Impact;
use mco::{masks, name};

const NODE: &str = r#""$node""#;
const NODE_OBJECT: &str = r#""node/$node""#;
const RETRY_MINUTES: u32 = 5;
const UPDATE_MINUTES: u32 = 90;
const AGAIN: &str = "Run bootdrift diff again.";

/// The config that the node's daemon validates. After the reboot of an update, the annotation still names the old one.
fn config_of<'a>(node: &NodeFacts<'a>) -> Option<&'a str> {
    let reason = node.annotation(Annotation::Reason).unwrap_or_default();
    let on_disk = node.disk.and_then(|disk| disk.applied());
    let reported =
        details::after(reason, "validating against").filter(|it| name::pool_of(it).is_some());
    on_disk.or(reported).or(node.current())
}

/// False if the node waits for a config that is gone, or if its daemon reports what a script does not undo.
pub fn is_possible(pool: &PoolFacts, node: &NodeFacts) -> bool {
    let reason = node.annotation(Annotation::Reason).unwrap_or_default();
    let lasts_until_reboot = reason.contains("expected enabled=") && reason.contains("-runtime\"");
    let is_known = |config: &str| pool.exists.contains(config) || pool.rendered.is_empty();
    let configs = [config_of(node), node.current(), node.desired()];
    node.awaits.is_none()
        && !lasts_until_reboot
        && !masks::has_marker(node.name)
        && configs
            .into_iter()
            .all(|config| config.is_some_and(is_known))
}

/// None if it is possible for none of the nodes.
pub fn repair(evidence: &Evidence, pool: &PoolFacts, nodes: &[&NodeFacts]) -> Option<Repair> {
    let nodes = nodes.iter().copied().filter(|node| is_possible(pool, node));
    let nodes = nodes.collect_vec();
    let first = config_of(nodes.first()?)?;
    let pending = pending_update(evidence, pool, &nodes);
    let effect = pending.as_ref().map_or(Effect::None, |it| it.effect);

    let mut script = Script::for_config(first);
    if let Some(target) = pool.target() {
        let is_same = script.pool_has(&pool.name, "spec.configuration.name", target);
        script.require(&is_same, &format!("The pool has a new config. {AGAIN}"));
    }
    if pool.is_paused() && nodes.iter().any(|node| node.desired() != pool.target()) {
        let still = script.pool_has(&pool.name, "spec.paused", "true");
        script.require(&still, &format!("The pool is no longer paused. {AGAIN}"));
    }
    if safeguards::is_disruptive(effect) {
        guards::one_at_a_time(&mut script, evidence, pool);
    }
    for config in nodes.iter().filter_map(|node| config_of(node)).unique() {
        let own = nodes
            .iter()
            .copied()
            .filter(|node| config_of(node) == Some(config));
        put_back(
            &mut script,
            evidence,
            pool,
            config,
            &own.collect_vec(),
            effect,
        );
    }
    script.say(&format!(
        "Done. The edited files are in {}. They may contain secrets.",
        script.folder
    ));

    let warnings = warnings(evidence, pool, &nodes, effect);
    Some(Repair {
        way: Way::Rewrite,
        verified: warnings.is_empty(),
        effect,
        summary: safeguards::summary(&warnings, &description(&nodes, pending.as_ref())),
        commands: script.commands(),
    })
}

/// The most disruptive of the updates that wait for these nodes: to their `desiredConfig`, and on to the pool's.
fn pending_update(evidence: &Evidence, pool: &PoolFacts, nodes: &[&NodeFacts]) -> Option<Impact> {
    let target = pool.target().filter(|_| !pool.is_paused());
    let steps = nodes.iter().flat_map(|node| {
        let route = [config_of(node), node.desired(), target];
        route.into_iter().flatten().dedup().tuple_windows()
    });
    let assess = |(from, to): (&str, &str)| match evidence.config(from).zip(evidence.config(to)) {
        Some((from, to)) => daemon_of(evidence).assess(from.spec(), to.spec()),
        None => Impact::unknown(),
    };
    let is_layered = |node: &&NodeFacts| {
        let images = [Annotation::CurrentImage, Annotation::DesiredImage];
        images.into_iter().any(|it| node.annotation(it).is_some())
    };
    let layered = nodes.iter().any(is_layered).then(|| {
        Impact::without_entries(
            Effect::Unknown,
            "a node with a layered image may drain and reboot",
        )
    });
    steps
        .unique()
        .map(assess)
        .chain(layered)
        .max_by_key(|it| it.effect)
}

/// The nodes take turns, because each may reboot for a pending update.
fn put_back(
    script: &mut Script,
    evidence: &Evidence,
    pool: &PoolFacts,
    config: &str,
    nodes: &[&NodeFacts],
    effect: Effect,
) {
    let object = shell_word(&format!("machineconfig/{config}"));
    let show = r#"bootdrift show "$dir/config.json" --show-secrets"#;
    script.say("Making a script from the cluster's rendered config.");
    script.lines(&format!(
        r#"dir={}; oc get {object} -o json >"$dir/config.json"
{show} --rewrite-script >"$dir/rewrite.sh""#,
        script.folder
    ));

    let names = nodes.iter().map(|node| shell_word(node.name)).join(" ");
    let desired = nodes.iter().filter_map(|node| node.desired());
    let desired = desired.chain(pool.target().filter(|_| !pool.is_paused()));
    let desired = desired.unique().map(shell_word).join(" | ");
    script.for_nodes(&names, |script| {
        let state = script.annotation(Annotation::State);
        let wants = script.annotation(Annotation::DesiredConfig);
        let wants = script.get(NODE_OBJECT, &wants);
        let is_idle = script.lacks(NODE_OBJECT, &state, "Working");
        script.line(format!(
            r#"case $({wants}) in {desired}) ;; *) fail "$node wants another config. {AGAIN}" ;; esac"#
        ));
        script.line(format!(
            r#"{is_idle} || fail "$node is updating. {AGAIN}""#
        ));
        let is_disruptive = safeguards::is_disruptive(effect);
        if is_disruptive && let Some(check) = guards::quorum_now(script, evidence, pool) {
            script.line(check);
        }
        let [save, write] = ["save", "write"].map(|step| script.feed_node(NODE, &format!(r#"sh -s {step} <"$dir/rewrite.sh""#)));
        script.lines(&format!(
            r#"saved=$(mktemp -d "$dir/$node.XXXXXX"); echo "Saving the changed files of $node in $saved."
{save} >"$saved.tar"; tar -xpf "$saved.tar" -C "$saved"
{show} --edits "$saved" >"$saved.yaml"
{write}
[ ! -s "$saved.yaml" ] || echo "To keep the edit, use $saved.yaml with bootdrift preview --apply, and then oc apply -f.""#
        ));
        let is_done = script.has(NODE_OBJECT, &state, "Done");
        let minutes = if is_disruptive { UPDATE_MINUTES } else { RETRY_MINUTES };
        script.wait(minutes, "the node to be Done", &is_done);
    });
    script.line(r#"rm "$dir/config.json" "$dir/rewrite.sh""#);
}

fn description(nodes: &[&NodeFacts], pending: Option<&Impact>) -> String {
    let names = nodes.iter().map(|node| node.name).collect_vec();
    let next = match pending {
        None => "No node reboots. A service that has read the edited file keeps those settings until it restarts.".into(),
        Some(impact) => format!("Then the pending update starts. {}", safeguards::effect_in_words(impact)),
    };
    format!(
        "This saves every changed file of {}, removes the force file, and writes the config's own files, modes and units back. \
         It also writes a MachineConfig with the edit, which you can apply to the whole pool later. {next}",
        some_of(&names, 3)
    )
}

/// What the input shows, or does not show, that could make the commands fail or hang.
fn warnings(
    evidence: &Evidence,
    pool: &PoolFacts,
    nodes: &[&NodeFacts],
    effect: Effect,
) -> Vec<String> {
    let configs = nodes.iter().filter_map(|node| config_of(node)).unique();
    let mut warnings = configs
        .filter_map(|name| config_warning(evidence, name))
        .collect_vec();
    let names = |test: &dyn Fn(&NodeFacts) -> bool| {
        let names = nodes
            .iter()
            .filter(|node| test(node))
            .map(|node| node.name.to_owned());
        Some(names.collect_vec()).filter(|names| !names.is_empty())
    };
    let is_down = |node: &NodeFacts| {
        node.object
            .is_some_and(|it| safeguards::is_not_ready(Node(&it.value)))
    };
    let mut obstacles = Vec::from_iter(names(&is_down).map(Obstacle::NotReady));
    let of_state = node_state::check(evidence, std::slice::from_ref(pool)).unwrap_or_default();
    let has_other_error = |node: &NodeFacts| {
        let mut errors = of_state.iter().filter(|it| it.severity == Severity::Error);
        errors.any(|finding| finding.subject == node.name)
    };
    obstacles.extend(names(&has_other_error).map(Obstacle::WrongDisk));
    if safeguards::is_disruptive(effect) {
        obstacles.extend(safeguards::masters_missing(evidence, pool).map(Obstacle::MastersMissing));
        obstacles.extend(safeguards::many_at_once(evidence, pool));
    }
    warnings.extend(obstacles.iter().map(ToString::to_string));
    warnings.extend(safeguards::effect_warning(effect));
    warnings
}

fn config_warning(evidence: &Evidence, name: &str) -> Option<String> {
    let mut configs = evidence.configs.iter();
    let Some(config) = configs.find(|it| it.name == name && it.origin == Origin::Cluster) else {
        return Some(format!("The input does not include the cluster's {name}."));
    };
    if config.checksum == Checksum::Mismatch {
        return Some(format!(
            "The input's {name} does not match the checksum in its name."
        ));
    }
    // The daemon writes such a file without those bits, and then expects them.
    let has_special_bits = |(_, expected): &(String, Expected)| matches!(expected, Expected::File { mode, .. } if *mode > 0o777);
    let (path, _) = disk::expected(config.spec())
        .into_iter()
        .find(has_special_bits)?;
    Some(format!(
        "The daemon never accepts the mode that the config gives to {path}, because it is above 0777."
    ))
}
