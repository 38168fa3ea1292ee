//! The next commands to run for each fault. They only read, and none prints a config's contents.

use crate::diagnose::checks::drain::controller_log;
use crate::diagnose::pools::NODE_POOL_LABEL;
use crate::evidence::Object;
use crate::finding::Command;
use crate::messages::{Fault, details};
use crate::paste::is_name;
use common::words::shell_word;
use mco::OPERATOR_NAMESPACE;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;

const POOLS: &str = "oc get machineconfigpools";
const CONFIGS: &str = "oc get machineconfigs";

/// What a finding is about. Any of it may come from text that a user edited.
pub struct Subject<'a> {
    pub node: Option<&'a str>,
    pub pool: Option<&'a str>,
    /// The object that reported it.
    pub object: Option<&'a Object>,
    pub text: &'a str,
}

pub fn next(fault: Fault, target: &Subject) -> Vec<Command> {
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
    let on_node = |caption: &str, command: &str| {
        node.map(|node| Command::new(caption, in_daemon(node, command)))
    };
    let journal = |units: &str| {
        let logs = |node| format!("oc adm node-logs {} {units} --tail=200", shell_word(node));
        node.map(|node| Command::new("Read the journal of the OS update", logs(node)))
    };
    let deployments = || on_node("See the node's OS deployments", "rpm-ostree status");
    let daemon = node.map_or_else(node_states, daemon_log);
    let of_pool = || pool.map_or_else(|| Command::new("List the pools", POOLS), describe_pool);
    let mut commands = Vec::new();
    match fault {
        Fault::ContentMismatch | Fault::ModeMismatch | Fault::MissingFile => {
            let stat = |path| {
                on_node(
                    "See when the file changed",
                    &format!("stat {}", shell_word(path)),
                )
            };
            commands.extend(path.and_then(stat));
            commands.extend(path.map(configs_that_write));
            commands.push(daemon);
        }
        Fault::UnitState => {
            let unit = details::unit(target.text).filter(|unit| is_verbatim(unit));
            let show = |unit| {
                let command = format!("systemctl show -p UnitFileState -- {}", shell_word(unit));
                on_node("See the unit's state", &command)
            };
            commands.extend(unit.and_then(show));
            commands.push(daemon);
        }
        Fault::OsImage | Fault::OsUpdate | Fault::Extensions | Fault::ImagePull => {
            commands.extend(deployments());
            commands.extend(journal("-u ostree-finalize-staged -u rpm-ostreed"));
            commands.push(daemon);
        }
        Fault::KernelArguments => {
            commands.extend(deployments());
            commands.extend(on_node(
                "See the kernel arguments of the next boot",
                "rpm-ostree kargs",
            ));
            commands.extend(on_node("See those of this boot", "cat /proc/cmdline"));
            commands.extend(journal("-u ostree-finalize-staged"));
            commands.push(daemon);
        }
        Fault::DiskFull => {
            commands.extend(on_node("See the free space", "df -h /boot /sysroot /var"));
            commands.push(daemon);
        }
        Fault::OnDisk | Fault::Unknown => commands.push(daemon),
        Fault::WriteFailed => commands.extend([daemon, newest_configs()]),
        Fault::Unreconcilable | Fault::InvalidConfig | Fault::Render => {
            commands.extend([newest_configs(), of_pool()])
        }
        Fault::Drain | Fault::Cordon => {
            let pod = details::pod(target.text)
                .filter(|(namespace, pod)| is_name(namespace) && is_name(pod));
            let budgets = match pod {
                Some((namespace, _)) => format!(
                    "oc get poddisruptionbudgets,pods -n {} -o wide",
                    shell_word(namespace)
                ),
                None => "oc get poddisruptionbudgets --all-namespaces".into(),
            };
            commands.push(Command::new("List the disruption budgets", budgets));
            let pods = node.map(|node| format!("oc get pods --all-namespaces {}", on(node)));
            commands.extend(pods.map(|pods| Command::new("List the node's pods", pods)));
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
            let describe_all =
                || Command::new("See what they report", format!("oc describe {all}"));
            commands.push(input.map_or_else(describe_all, describe));
            commands.push(Command::new(
                "See the pools' labels",
                format!("{POOLS} --show-labels"),
            ));
        }
        Fault::Registries => commands.extend([
            Command::new(
                "See the registry settings",
                "oc describe image.config.openshift.io cluster",
            ),
            controller_log(),
        ]),
        Fault::ImageBuild => commands.extend([
            Command::new("List the builds", "oc get machineosbuilds"),
            operator_pods(),
        ]),
        Fault::PinnedImages => commands.push(Command::new(
            "See the pinned images",
            "oc describe pinnedimagesets",
        )),
        Fault::PoolConflict => commands.extend([
            Command::new("See the nodes' roles", "oc get nodes"),
            controller_log(),
        ]),
        Fault::PoolPaused => commands.push(of_pool()),
        // These happen on the bootstrap host, when the API may not be up.
        Fault::BootstrapRender | Fault::Manifest | Fault::ManifestPending => {}
        Fault::MissingObject => commands.extend([
            Command::new(
                "Check that the ControllerConfig exists",
                "oc get controllerconfigs",
            ),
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
pub fn for_the_verdict() -> Vec<Command> {
    vec![
        Command::new(
            "See the pools, the configs and the nodes",
            "oc describe machineconfigpools",
        ),
        CONFIGS.to_owned().into(),
        node_states().text.into(),
    ]
}

pub fn for_an_update() -> Vec<Command> {
    vec![node_states(), controller_log()]
}

pub fn for_a_node_that_is_down(node: &str) -> Vec<Command> {
    let describe = is_name(node).then(|| format!("oc describe node {}", shell_word(node)));
    let describe = describe.map(|it| Command::new("See the node's conditions", it));
    describe.into_iter().chain([node_states()]).collect()
}

pub fn for_a_node_without_a_daemon(node: &str) -> Vec<Command> {
    if !is_name(node) {
        return vec![operator_pods()];
    }
    vec![
        Command::new(
            "See the node, and its daemon's pod",
            format!("oc get node {}", shell_word(node)),
        ),
        format!("{} \\\n  {}", operator_pods().text, on(node)).into(),
        daemon_log(node),
    ]
}

pub fn describe_pool(pool: &str) -> Command {
    let describe = format!("oc describe machineconfigpool {}", shell_word(pool));
    Command::new("See what the pool reports", describe)
}

fn describe(object: &Object) -> Command {
    let name = shell_word(&format!("{}/{}", object.kind.resource(), object.name()));
    let describe = match object.value.namespace() {
        "" => format!("oc describe {name}"),
        namespace => format!("oc describe -n {} {name}", shell_word(namespace)),
    };
    Command::new("See what it reports", describe)
}

fn newest_configs() -> Command {
    let list = format!("{CONFIGS} --sort-by=.metadata.creationTimestamp");
    Command::new("List the MachineConfigs, the newest last", list)
}

/// Whether no part of it was hidden or cut.
fn is_verbatim(word: &str) -> bool {
    !word.contains("REDACTED") && !word.contains('…')
}

fn node_states() -> Command {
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
    // A shell joins quoted parts that follow each other, also across lines.
    let list = format!(
        "oc get nodes -o 'custom-columns=NAME:.metadata.name,'\\\n'{}'",
        columns.join(",'\\\n'")
    );
    Command::new("See the state of each node", list)
}

fn configs_that_write(path: &str) -> Command {
    let columns = "NAME:.metadata.name,'\\\n'FILES:.spec.config.storage.files[*].path,'\\\n'UNITS:.spec.config.systemd.units[*].name";
    // A config lists a unit and its drop-ins under the unit's name.
    let unit = path
        .strip_prefix("/etc/systemd/system/")
        .and_then(|unit| unit.split('/').next());
    let wanted = unit.map_or(path, |unit| unit.trim_end_matches(".d"));
    let list = format!(
        "{CONFIGS} -o 'custom-columns={columns}' |\n  grep -F -e {} | cut -d ' ' -f 1",
        shell_word(wanted)
    );
    Command::new("List the MachineConfigs that have it", list)
}

fn on(node: &str) -> String {
    format!(
        "--field-selector {}",
        shell_word(&format!("spec.nodeName={node}"))
    )
}

/// It takes two lines of its own.
fn daemon_pod(node: &str) -> String {
    format!(
        "\\\n  \"$(oc get pods -n {OPERATOR_NAMESPACE} -o name \\\n  -l k8s-app=machine-config-daemon {})\"",
        on(node)
    )
}

fn daemon_log(node: &str) -> Command {
    let pod = daemon_pod(node);
    let logs =
        format!("oc logs -n {OPERATOR_NAMESPACE} -c machine-config-daemon {pod} \\\n  --tail=200");
    Command::new("Read the daemon's log", logs)
}

/// Runs a command on a node through the daemon's pod. `oc debug` would create one.
fn in_daemon(node: &str, command: &str) -> String {
    format!(
        "oc exec -n {OPERATOR_NAMESPACE} -c machine-config-daemon {} \\\n  -- chroot /rootfs {command}",
        daemon_pod(node)
    )
}

fn operator_pods() -> Command {
    let list = format!("oc get pods -n {OPERATOR_NAMESPACE} -o wide");
    Command::new("List the operator's pods", list)
}
