//! What a repair's commands check in the cluster before they change it. The input may be old, or may not show these things.

use itertools::Itertools;

use super::StuckPool;
use super::script::{Script, named};
use crate::diagnose::obstacles::ControlPlane;
use common::json::Json;
use common::words::shell_word;
use mco::api::Pool;
use mco::kind::{Kind, ObjectRef};
use mco::{OPERATOR_NAMESPACE, PREFIX};

const FORCE_FILE: &str = "/run/machine-config-daemon-force";
/// The last master of an agent install has to boot twice and join etcd.
const JOIN_MINUTES: u32 = 90;
/// The user creates this file to let masters update while some are missing.
const CONSENT: &str = "accept-downtime";

/// Stops if `oc` is logged in to another cluster. No other cluster has this rendered config.
pub fn same_cluster(script: &mut Script, stuck: &StuckPool, deletes_render: bool) {
    let target = stuck.target.map(|config| &config.name);
    let Some(rendered) = target.or(stuck.pool.cluster.name.as_ref()) else {
        return;
    };
    let get = |name: &str| {
        let config = ObjectRef::new(Kind::MACHINE_CONFIG, name);
        format!("oc get {} -o name", named(&config))
    };
    if deletes_render {
        let wanted = get(&stuck.wanted.name);
        script.line(format!("{wanted} 2>/dev/null || {}", get(rendered)));
    } else {
        script.line(get(rendered));
    }
}

/// A daemon with the force file drains and reboots its node as soon as it finds its config, whatever the others do.
pub fn no_force_file(script: &mut Script, stuck: &StuckPool) {
    let (nodes, folder) = (script.file("nodes"), script.folder.clone());
    let daemon = format!("-n {OPERATOR_NAMESPACE}");
    script.line(format!(
        "oc get nodes -l {} -o name >{nodes}",
        selector(stuck)
    ));
    script.require(&format!("[ -s {nodes} ]"), "The pool has no nodes.");
    script.lines(&format!(
        r#"while IFS=/ read -r _ node; do
  [ ! -e "{folder}/checked-$node" ] || continue
  echo "Looking for {FORCE_FILE} on $node."
  pod=$(oc get pods {daemon} -l k8s-app=machine-config-daemon --field-selector "spec.nodeName=$node" -o name)
  oc exec {daemon} "$pod" -c machine-config-daemon -- chroot /rootfs rm -fv {FORCE_FILE} </dev/null ||
    fail "Cannot check $node. Log in to it with SSH and run: sudo rm -f {FORCE_FILE}" \
      "Then run this here, and paste the commands again: touch {folder}/checked-$node"
done <{nodes}"#
    ));
}

/// Stops if a KubeletConfig or ContainerRuntimeConfig has failed, except the `harmless` ones.
pub fn no_failed_objects(script: &mut Script, harmless: &[ObjectRef]) {
    let file = script.file("conditions");
    let each = r#"{range .items[*]}{.kind}/{.metadata.name}{range .status.conditions[*]} {.type}={.status}{end}{"\n"}{end}"#;
    script.line(format!(
        "oc get kubeletconfigs,containerruntimeconfigs -o 'jsonpath={each}' >{file}"
    ));
    let names = harmless.iter().map(|it| shell_word(&it.to_string()));
    let skip = |name| format!("\n  [ \"$object\" != {name} ] || continue");
    let skipped: String = names.map(skip).collect();
    script.lines(&format!(
        r#"while read -r object conditions; do{skipped}
  case $conditions in *Failure=True | *Failure=False | *Accepted=False)
    fail "$object has failed, which can stop all rendering. Fix or delete it, and run bootdrift diff again." ;;
  esac
done <{file}"#
    ));
}

/// Runs `action` for each config, as `$config`, that a node of the pool runs or should run, except the wanted one.
pub fn for_other_configs(script: &mut Script, stuck: &StuckPool, action: &str) {
    let file = script.file("node-configs");
    let annotation = format!(".metadata.annotations.{}", PREFIX.replace('.', r"\."));
    script.line(format!(
        r#"oc get nodes -l {} -o 'jsonpath={{range .items[*]}}{{{annotation}currentConfig}}{{"\n"}}{{{annotation}desiredConfig}}{{"\n"}}{{end}}' >{file}"#,
        selector(stuck)
    ));
    script.lines(&format!(
        r#"while read -r config; do
  [ -z "$config" ] || [ "$config" = {} ] || {action}
done <{file}"#,
        shell_word(&stuck.wanted.name)
    ));
}

/// A command that stops unless one master can go down now. None for other pools.
pub fn quorum_now(script: &mut Script, stuck: &StuckPool) -> Option<String> {
    let plan = define_masters_ready(script, stuck)?;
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
pub fn await_quorum(script: &mut Script, stuck: &StuckPool) {
    if let Some(plan) = define_masters_ready(script, stuck) {
        let what = format!("{} ready masters, with their etcd pods", plan.masters);
        script.wait(JOIN_MINUTES, &what, "masters_ready");
    }
}

/// Stops if the pool would update several masters at once.
pub fn one_at_a_time(script: &mut Script, stuck: &StuckPool) {
    let masters = ControlPlane::planned(stuck.evidence).masters;
    if stuck.pool.name != "master" || masters < 2 {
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
fn define_masters_ready(script: &mut Script, stuck: &StuckPool) -> Option<ControlPlane> {
    let plan = ControlPlane::planned(stuck.evidence);
    if !stuck.facts.is_control_plane() || plan.etcd_members < 2 {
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
fn selector(stuck: &StuckPool) -> String {
    let selector = stuck.facts.object.map(|it| Pool(&it.value).node_selector());
    let labels = selector.iter().flat_map(|it| it.members("matchLabels"));
    let stated = labels
        .map(|(key, value)| format!("{key}={}", value.text("")))
        .join(",");
    if stated.is_empty() {
        shell_word(&format!("node-role.kubernetes.io/{}", stuck.pool.name))
    } else {
        shell_word(&stated)
    }
}
