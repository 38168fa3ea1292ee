//! What a repair's commands check in the cluster before they change it. The input may be old, or may not show these things.

use super::StuckPool;
use crate::diagnose::safeguards::{Script, guards, named};
use common::words::shell_word;
use mco::PREFIX;
use mco::kind::{Kind, ObjectRef};

/// Stops if `oc` is logged in to another cluster. No other cluster has this rendered config.
pub fn same_cluster(script: &mut Script, stuck: &StuckPool, deletes_render: bool) {
    let target = stuck.target.map(|config| &config.name);
    let Some(rendered) = target.or(stuck.pool.cluster.name.as_ref()) else {
        return;
    };
    script.say("Checking the cluster.");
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
        guards::selector(stuck.facts)
    ));
    script.lines(&format!(
        r#"while read -r config; do
  [ -z "$config" ] || [ "$config" = {} ] || {action}
done <{file}"#,
        shell_word(&stuck.wanted.name)
    ));
}

pub fn no_force_file(script: &mut Script, stuck: &StuckPool) {
    guards::no_force_file(script, stuck.facts);
}

pub fn quorum_now(script: &mut Script, stuck: &StuckPool) -> Option<String> {
    guards::quorum_now(script, stuck.evidence, stuck.facts)
}

pub fn await_quorum(script: &mut Script, stuck: &StuckPool) {
    guards::await_quorum(script, stuck.evidence, stuck.facts);
}

pub fn one_at_a_time(script: &mut Script, stuck: &StuckPool) {
    guards::one_at_a_time(script, stuck.evidence, stuck.facts);
}
