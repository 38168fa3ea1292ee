//! The next commands to run for each fault. They only read, and none prints a config's contents.

use crate::diagnose::pools::NODE_POOL_LABEL;
use crate::evidence::Object;
use crate::messages::{Fault, details};
use crate::paste::is_name;
use common::words::shell_word;
use mco::OPERATOR_NAMESPACE;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;

const POOLS: &str = "oc get machineconfigpools";
const CONFIGS: &str = "oc get machineconfigs";
const NEWEST_CONFIGS: &str = "oc get machineconfigs --sort-by=.metadata.creationTimestamp";

/// What a finding is about. Any of it may come from text that a user edited.
pub struct Subject<'a> {
    pub node: Option<&'a str>,
    pub pool: Option<&'a str>,
    /// The object that reported it.
    pub object: Option<&'a Object>,
    pub text: &'a str,
}

pub fn next(fault: Fault, target: &Subject) -> Vec<String> {
    let node = target.node.filter(|node| is_name(node));
    let pool = target.pool.filter(|pool| is_name(pool));
    let of_hosted = |object: &&Object| {
        object.kind == Kind::NODE_POOL || object.labels().get(NODE_POOL_LABEL).is_some()
    };
    // A hosted cluster has no pools, and no daemons that keep running.
    if let Some(object) = target.object.filter(of_hosted) {
        return vec![describe(object)];
    }
    let path = details::path(target.text).filter(|path| is_verbatim(path));
    let on_node = |command: &str| node.map(|node| in_daemon(node, command));
    let journal = |units: &str| {
        node.map(|node| format!("oc adm node-logs {} {units} --tail=200", shell_word(node)))
    };
    let daemon = node.map_or_else(node_states, daemon_log);
    let mut commands = Vec::new();
    match fault {
        Fault::ContentMismatch | Fault::ModeMismatch | Fault::MissingFile => {
            commands.extend(path.and_then(|path| on_node(&format!("stat {}", shell_word(path)))));
            commands.extend(path.map(configs_that_write));
            commands.push(daemon);
        }
        Fault::UnitState => {
            let unit = details::unit(target.text).filter(|unit| is_verbatim(unit));
            let show = |unit| {
                on_node(&format!(
                    "systemctl show -p UnitFileState -- {}",
                    shell_word(unit)
                ))
            };
            commands.extend(unit.and_then(show));
            commands.push(daemon);
        }
        Fault::OsImage | Fault::OsUpdate | Fault::Extensions | Fault::ImagePull => {
            commands.extend(on_node("rpm-ostree status"));
            commands.extend(journal("-u ostree-finalize-staged -u rpm-ostreed"));
            commands.push(daemon);
        }
        Fault::KernelArguments => {
            commands.extend(on_node("rpm-ostree status"));
            commands.extend(on_node("rpm-ostree kargs"));
            commands.extend(on_node("cat /proc/cmdline"));
            commands.extend(journal("-u ostree-finalize-staged"));
            commands.push(daemon);
        }
        Fault::DiskFull => {
            commands.extend(on_node("df -h /boot /sysroot /var"));
            commands.push(daemon);
        }
        Fault::OnDisk | Fault::Unknown => commands.push(daemon),
        Fault::WriteFailed => commands.extend([daemon, NEWEST_CONFIGS.into()]),
        Fault::Unreconcilable | Fault::InvalidConfig | Fault::Render => {
            commands.push(NEWEST_CONFIGS.into());
            commands.push(pool.map_or(POOLS.into(), describe_pool));
        }
        Fault::Drain | Fault::Cordon => {
            let pod = details::pod(target.text)
                .filter(|(namespace, pod)| is_name(namespace) && is_name(pod));
            commands.push(match pod {
                Some((namespace, _)) => format!(
                    "oc get poddisruptionbudgets,pods -n {} -o wide",
                    shell_word(namespace)
                ),
                None => "oc get poddisruptionbudgets --all-namespaces".into(),
            });
            commands.extend(node.map(|node| format!("oc get pods --all-namespaces {}", on(node))));
            commands.push(controller_log());
        }
        Fault::KubeletConfig | Fault::RuntimeConfig => {
            let input = target
                .object
                .filter(|object| object.kind.name.ends_with("Config"));
            let all = if fault == Fault::KubeletConfig {
                "kubeletconfigs"
            } else {
                "containerruntimeconfigs"
            };
            commands.push(input.map_or(format!("oc describe {all}"), describe));
            commands.push(format!("{POOLS} --show-labels"));
        }
        Fault::Registries => commands.extend([
            "oc describe image.config.openshift.io cluster".into(),
            controller_log(),
        ]),
        Fault::ImageBuild => commands.extend(["oc get machineosbuilds".into(), operator_pods()]),
        Fault::PinnedImages => commands.push("oc describe pinnedimagesets".into()),
        Fault::PoolConflict => commands.extend(["oc get nodes".into(), controller_log()]),
        Fault::PoolPaused => commands.push(pool.map_or(POOLS.into(), describe_pool)),
        // These happen on the bootstrap host, when the API may not be up.
        Fault::BootstrapRender | Fault::Manifest | Fault::ManifestPending => {}
        Fault::MissingObject => commands.extend([
            "oc get controllerconfigs".into(),
            operator_pods(),
            node_states(),
        ]),
        Fault::Operator => {
            commands.extend(for_the_verdict());
            commands.push(operator_pods());
        }
        Fault::ConfigServer | Fault::MissingConfig | Fault::PoolDegraded | Fault::PoolNotReady => {
            commands.extend(for_the_verdict());
        }
    }
    commands
}

/// Commands whose output is enough for a verdict.
pub fn for_the_verdict() -> Vec<String> {
    vec![
        "oc describe machineconfigpools".into(),
        CONFIGS.into(),
        node_states(),
    ]
}

pub fn for_an_update() -> Vec<String> {
    vec![node_states(), controller_log()]
}

pub fn for_a_node_that_is_down(node: &str) -> Vec<String> {
    let describe = is_name(node).then(|| format!("oc describe node {}", shell_word(node)));
    describe.into_iter().chain([node_states()]).collect()
}

pub fn for_a_node_without_a_daemon(node: &str) -> Vec<String> {
    if !is_name(node) {
        return vec![operator_pods()];
    }
    vec![
        format!("oc get node {}", shell_word(node)),
        format!("{} {}", operator_pods(), on(node)),
        daemon_log(node),
    ]
}

pub fn describe_pool(pool: &str) -> String {
    format!("oc describe machineconfigpool {}", shell_word(pool))
}

fn describe(object: &Object) -> String {
    let name = shell_word(&format!("{}/{}", object.kind.resource(), object.name()));
    match object.value.namespace() {
        "" => format!("oc describe {name}"),
        namespace => format!("oc describe -n {} {name}", shell_word(namespace)),
    }
}

/// Whether no part of it was hidden or cut.
fn is_verbatim(word: &str) -> bool {
    !word.contains("REDACTED") && !word.contains('…')
}

fn node_states() -> String {
    let columns = [
        ("CURRENT", Annotation::CurrentConfig),
        ("DESIRED", Annotation::DesiredConfig),
        ("STATE", Annotation::State),
        ("REASON", Annotation::Reason),
    ]
    .map(|(title, annotation)| {
        let key = annotation.key().replace('.', r"\.");
        format!("{title}:.metadata.annotations.{key}")
    });
    format!(
        "oc get nodes -o 'custom-columns=NAME:.metadata.name,{}'",
        columns.join(",")
    )
}

fn configs_that_write(path: &str) -> String {
    let columns = "NAME:.metadata.name,FILES:.spec.config.storage.files[*].path,UNITS:.spec.config.systemd.units[*].name";
    // A config lists a unit and its drop-ins under the unit's name.
    let unit = path
        .strip_prefix("/etc/systemd/system/")
        .and_then(|unit| unit.split('/').next());
    let wanted = unit.map_or(path, |unit| unit.trim_end_matches(".d"));
    format!(
        "{CONFIGS} -o 'custom-columns={columns}' | grep -F -e {} | cut -d ' ' -f 1",
        shell_word(wanted)
    )
}

fn on(node: &str) -> String {
    format!(
        "--field-selector {}",
        shell_word(&format!("spec.nodeName={node}"))
    )
}

fn daemon_pod(node: &str) -> String {
    format!(
        "\"$(oc get pods -n {OPERATOR_NAMESPACE} -l k8s-app=machine-config-daemon {} -o name)\"",
        on(node)
    )
}

fn daemon_log(node: &str) -> String {
    format!(
        "oc logs -n {OPERATOR_NAMESPACE} -c machine-config-daemon --tail=200 {}",
        daemon_pod(node)
    )
}

/// Runs a command on a node through the daemon's pod. `oc debug` would create one.
fn in_daemon(node: &str, command: &str) -> String {
    format!(
        "oc exec -n {OPERATOR_NAMESPACE} -c machine-config-daemon {} -- chroot /rootfs {command}",
        daemon_pod(node)
    )
}

fn controller_log() -> String {
    format!(
        "oc logs -n {OPERATOR_NAMESPACE} -c machine-config-controller --tail=200 deployment/machine-config-controller"
    )
}

fn operator_pods() -> String {
    format!("oc get pods -n {OPERATOR_NAMESPACE} -o wide")
}
