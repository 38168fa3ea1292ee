//! What a repair's commands check in the cluster before they change it. The input may be old, or may not show these things.

use itertools::Itertools;

use super::obstacle::ControlPlane;
use super::script::Script;
use crate::diagnose::pools::PoolFacts;
use crate::evidence::Evidence;
use common::json::Json;
use common::words::shell_word;
use mco::api::Pool;

pub const FORCE_FILE: &str = "/run/machine-config-daemon-force";
/// The last master of an agent install has to boot twice and join etcd.
const JOIN_MINUTES: u32 = 90;
/// The user creates this file to let masters update while some are missing.
const CONSENT: &str = "accept-downtime";

/// A daemon with the force file drains and reboots its node as soon as it finds its config, whatever the others do.
pub fn no_force_file(script: &mut Script, pool: &PoolFacts) {
    let nodes = script.file("nodes");
    script.say("Removing the force file from each node that has it.");
    script.line(format!(
        "oc get nodes -l {} -o name >{nodes}",
        selector(pool)
    ));
    script.require(&format!("[ -s {nodes} ]"), "The pool has no nodes.");
    script.for_nodes(&format!("$(cut -d / -f 2 {nodes})"), no_force_file_on_node);
}

/// Like `no_force_file`, for `$node` alone.
pub fn no_force_file_on_node(script: &mut Script) {
    let checked = format!("{}/checked-$node", script.folder);
    let remove = script.on_node(r#""$node""#, &format!("rm -fv {FORCE_FILE}"));
    script.lines(&format!(
        r#"[ -e "{checked}" ] || {remove} ||
  fail "Cannot check $node. Log in to it with SSH and run: sudo rm -f {FORCE_FILE}" \
    "Then run this here, and paste the commands again: touch {checked}""#
    ));
}

/// A command that stops unless one master can go down now. None for other pools.
pub fn quorum_now(script: &mut Script, evidence: &Evidence, pool: &PoolFacts) -> Option<String> {
    let plan = define_masters_ready(script, evidence, pool)?;
    let consent = script.file(CONSENT);
    Some(format!(
        "masters_ready || fail {} {}",
        shell_word(&format!(
            "Fewer than {} masters or their etcd pods are ready. If one more goes down, etcd can lose quorum and the API stops.",
            plan.masters
        )),
        shell_word(&format!(
            "To continue anyway, run this and paste the commands again: touch {consent}"
        )),
    ))
}

/// Waits until one master can go down.
pub fn await_quorum(script: &mut Script, evidence: &Evidence, pool: &PoolFacts) {
    if let Some(plan) = define_masters_ready(script, evidence, pool) {
        let what = format!("{} ready masters, with their etcd pods", plan.masters);
        script.wait(JOIN_MINUTES, &what, "masters_ready");
    }
}

/// Stops if the pool would update several masters at once.
pub fn one_at_a_time(script: &mut Script, evidence: &Evidence, pool: &PoolFacts) {
    let masters = ControlPlane::planned(evidence).masters;
    if pool.name != "master" || masters < 2 {
        return;
    }
    script.line("most=$(oc get machineconfigpool/master -o 'jsonpath={.spec.maxUnavailable}')");
    script.line(format!(
        "case $most in *%) most=$((${{most%?}} * {masters} / 100)) ;; esac"
    ));
    script.require(
        r#"[ "${most:-1}" -le 1 ]"#,
        "The pool would update several masters at once. Set its maxUnavailable to 1, and paste the commands again.",
    );
}

/// None where there is no quorum to lose: in other pools, and on a single node.
fn define_masters_ready(
    script: &mut Script,
    evidence: &Evidence,
    pool: &PoolFacts,
) -> Option<ControlPlane> {
    let plan = ControlPlane::planned(evidence);
    if !pool.is_control_plane() || plan.etcd_members < 2 {
        return None;
    }
    let ControlPlane {
        masters,
        etcd_members,
    } = plan;
    script.function(
        r#"ready() {
  least=$1; shift
  for state in $(oc get "$@" -o 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}'); do
    [ "$state" != True ] || least=$((least - 1))
  done
  [ "$least" -le 0 ]
}"#
        .to_owned(),
    );
    script.function(format!(
        r#"masters_ready() {{
  [ ! -e {} ] || return 0
  ready {masters} nodes -l node-role.kubernetes.io/master || return
  etcd=$(oc get pods -n openshift-etcd -l app=etcd -o name) || return
  [ -z "$etcd" ] || ready {etcd_members} pods -n openshift-etcd -l app=etcd
}}"#,
        script.file(CONSENT)
    ));
    Some(plan)
}

/// The pool's nodes, as one word for `oc get -l`.
pub fn selector(pool: &PoolFacts) -> String {
    let selector = pool.object.map(|it| Pool(&it.value).node_selector());
    let labels = selector.iter().flat_map(|it| it.members("matchLabels"));
    let stated = labels
        .map(|(key, value)| format!("{key}={}", value.text("")))
        .join(",");
    if stated.is_empty() {
        shell_word(&format!("node-role.kubernetes.io/{}", pool.name))
    } else {
        shell_word(&stated)
    }
}
