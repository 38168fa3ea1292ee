//! What each fault means, and its remedy. `docs/checks.md` has the same rows.

use crate::messages::Fault;
use mco::release::{Release, fact};

pub struct Advice {
    pub meaning: &'static str,
    pub remedy: String,
}

/// Upstream's workaround for a failed validation of the disk. The daemon then ignores the pool's `maxUnavailable`.
const FORCE: &str = "If you cannot do that, run `touch /run/machine-config-daemon-force` on the node to skip the check. \
                     The daemon then writes its config again, and immediately drains and reboots the node.";
const ONE_AT_A_TIME: &str =
    "Do this on one node at a time. Wait until each node is Ready again before you start the next.";
/// The controller gives no new target to a node that is cordoned.
const RETARGET: &str = "If you change or delete a MachineConfig for this, the node keeps trying the old config. \
                        Run `bootdrift diff` on the cluster again: it then has the repair `retarget`.";
const KEEP_RENDERED: &str = "Do not change or delete the rendered configs.";

/// The finding's subject, if the message names no node and no pool.
pub fn default_subject(fault: Fault) -> &'static str {
    match fault {
        Fault::KubeletConfig => "a KubeletConfig",
        Fault::RuntimeConfig => "a ContainerRuntimeConfig",
        Fault::Registries => "the registry settings",
        Fault::ConfigServer => "the config server",
        Fault::BootstrapRender | Fault::Manifest | Fault::ManifestPending => "the bootstrap host",
        Fault::Operator => "ClusterOperator/machine-config",
        Fault::InvalidConfig | Fault::Render | Fault::ImageBuild | Fault::PinnedImages => "a pool",
        Fault::PoolPaused | Fault::PoolDegraded | Fault::PoolNotReady => "a pool",
        _ => "a node",
    }
}

pub fn on(fault: Fault, release: Option<Release>) -> Advice {
    let (meaning, remedy): (_, &[&str]) = match fault {
        Fault::ContentMismatch => (
            "A file on the node differs from its config, so the node cannot update.",
            &[
                "Find out what changed the file, keep a copy, and undo that change. If you want the change, make it with a MachineConfig after the node has recovered.",
                FORCE,
                ONE_AT_A_TIME,
            ],
        ),
        Fault::ModeMismatch => (
            "A file on the node does not have the mode that its config sets, so the node cannot update.",
            &[
                "Give the file the expected mode with `chmod`, and stop whatever changed it. The daemon checks again automatically.",
            ],
        ),
        Fault::MissingFile => (
            "A file from the node's config is missing or cannot be read, so the node cannot update.",
            &[
                "Find out what removed the file. Copy it, with its mode, from a healthy node that is in the same pool and runs the same config.",
                FORCE,
                ONE_AT_A_TIME,
            ],
        ),
        Fault::UnitState => (
            "A unit on the node is not enabled, disabled or masked as its config says, so the node cannot update.",
            &[
                "Set the unit back with `systemctl`. If you want the change, make it with a MachineConfig after the node has recovered.",
            ],
        ),
        Fault::OsImage => (
            "The node did not boot the OS image that its config names. An update was not finalized, or was rolled back.",
            &[
                "First fix the error in the journal of ostree-finalize-staged and rpm-ostreed. Often /boot is full, or a package was layered by hand.",
                &repeat_the_os_update(release),
                ONE_AT_A_TIME,
                KEEP_RENDERED,
            ],
        ),
        Fault::KernelArguments => (
            "The node is missing kernel arguments from its config.",
            &[
                "First run `rpm-ostree status` on the node. If it lists a deployment above the booted one, an update is staged, and it may remove these arguments on purpose. Then add nothing: drain the node and reboot it.",
                "Continue only if nothing is staged. Look for a change made with `rpm-ostree kargs`, or an update that ostree-finalize-staged did not finish. Fix that first. Then add each missing argument with `rpm-ostree kargs --append=ARGUMENT`, drain the node and reboot it.",
                ONE_AT_A_TIME,
            ],
        ),
        Fault::OnDisk => (
            "The node differs from its config, so the node cannot update. This message does not say where.",
            &[
                "The daemon's log names the file just above this message. `bootdrift gather --profile node-disk` lists every file that differs.",
            ],
        ),
        Fault::Unreconcilable => (
            "A MachineConfig changes something that can only be set when a node is installed.",
            &[
                "Undo that change in the MachineConfig that made it, which is usually your newest one. The pool then recovers automatically. To change disks, filesystems, directories, links, users or FIPS, you must reprovision the node.",
                KEEP_RENDERED,
            ],
        ),
        Fault::KubeletConfig => (
            "The controller rejects a KubeletConfig, so its settings are not applied.",
            &[
                "Fix the field or the pool selector that the message names, in the KubeletConfig itself. Do not edit the MachineConfig that the controller generates from it.",
            ],
        ),
        Fault::RuntimeConfig => (
            "The controller rejects a ContainerRuntimeConfig, so its settings are not applied.",
            &[
                "Fix the field or the pool selector that the message names, in the ContainerRuntimeConfig itself. Do not edit the MachineConfig that the controller generates from it.",
            ],
        ),
        Fault::Registries => (
            "The controller rejects the registry settings, so changes to them are not applied.",
            &[
                "Fix the entry that the message names, in image.config.openshift.io/cluster or in the mirror set that has it.",
            ],
        ),
        Fault::InvalidConfig => (
            "A MachineConfig is not valid for this release, so the pool gets no new rendered config.",
            &[
                "Fix the MachineConfig, which is usually your newest one. This release must support its Ignition version, and its paths must be absolute.",
                KEEP_RENDERED,
            ],
        ),
        Fault::DiskFull => (
            "The node does not have enough disk space for its update.",
            &[
                "Free space on the full filesystem, or make it larger. `crictl rmi --prune` removes unused images. The daemon retries automatically.",
            ],
        ),
        Fault::ImagePull => (
            "The node cannot pull an image that its update needs.",
            &[
                "Check that the node reaches the registry or its mirror (DNS, proxy, trusted CA), that the mirror has this digest, and that the pull secret is valid for it. The daemon retries automatically.",
            ],
        ),
        Fault::Extensions => (
            "An extension or its packages cannot be installed.",
            &[
                "If this release does not have the extension, remove it from the MachineConfig. Otherwise look for packages or repositories that were added on the node by hand.",
                RETARGET,
            ],
        ),
        Fault::OsUpdate => (
            "The update of the node's operating system failed.",
            &[
                "Fix the error that rpm-ostree reports. Often a package was layered by hand, or a repository cannot be reached. The daemon retries automatically.",
                RETARGET,
            ],
        ),
        Fault::Drain => (
            "The node cannot be drained, so it cannot update.",
            &[
                "Find the pod that cannot be evicted. If a PodDisruptionBudget protects it, give its workload another ready replica, or ask its owner to relax the budget. The drain is retried automatically. Do not force-delete an etcd or storage pod.",
            ],
        ),
        Fault::Cordon => (
            "The node cannot be cordoned or uncordoned, so it cannot update.",
            &[
                "Check that the API is reachable, and that no admission webhook rejects changes to Nodes. The operation is retried automatically.",
            ],
        ),
        Fault::WriteFailed => (
            "The daemon cannot write a file or enable a unit of the new config.",
            &[
                "Fix the MachineConfig that has it. Only /etc and /var are writable. A file's owner and group must exist on the node. An enabled unit must exist and have an [Install] section. If all that is right, look for an immutable file on the node.",
                RETARGET,
            ],
        ),
        Fault::BootstrapRender => (
            "The bootstrap host could not render the first configs, so no control-plane node can boot.",
            &[
                "Fix the manifest or the setting that the message names, and install again. Before you install, check the install directory with `bootdrift preflight`.",
            ],
        ),
        Fault::Manifest => (
            "The bootstrap host cannot create a manifest, so the install does not finish.",
            &[
                "If the manifest is your own, fix it or remove it from the install directory, and install again. If its kind comes from an operator that you add, create the object after the install. `bootdrift preflight` checks the directory.",
                "If the installer made the manifest, something that it needs has not started. Check that the control-plane nodes have joined, and that install-config.yaml enables the capability for its kind.",
            ],
        ),
        Fault::ManifestPending => (
            "The bootstrap host has not created a manifest yet. This is normal for a few minutes in every install.",
            &[
                "Wait ten minutes. If the install makes no progress, save the output of `journalctl -b -u bootkube.service` on the bootstrap host. Then run `bootdrift diff` on it.",
            ],
        ),
        Fault::MissingObject => (
            "An object that the Machine Config Operator needs is not found.",
            &[
                "This is normal in the first minutes of an install. If it lasts, check that the object exists, and that the operator's pods run. The operator creates the ControllerConfig and its other objects.",
                KEEP_RENDERED,
            ],
        ),
        Fault::Render => (
            "The controller cannot render the pool, so no change reaches its nodes.",
            &[
                "Fix the MachineConfig or the selector that the message names. If it names none, start with your newest MachineConfig.",
                KEEP_RENDERED,
            ],
        ),
        Fault::ImageBuild => (
            "The build of the pool's layered OS image failed, so no change reaches its nodes.",
            &[
                "Read the build pod's log, and fix the Containerfile or the secrets in the pool's MachineOSConfig.",
            ],
        ),
        Fault::PinnedImages => (
            "Nodes cannot fetch the images of a PinnedImageSet.",
            &[
                "Check that each image in the set exists, that the nodes can pull it, and that they have enough disk space.",
            ],
        ),
        Fault::PoolConflict => (
            "A node matches several custom pools, so the controller does not update it.",
            &[
                "Change the node's labels or the pools' node selectors so that only one custom pool selects it.",
            ],
        ),
        Fault::PoolPaused => (
            "The pool is paused, and has an update waiting.",
            &[
                "Find out why it was paused. Setting its spec.paused to false starts the update, which may reboot its nodes.",
            ],
        ),
        Fault::ConfigServer => (
            "The config server has no config to serve, so new machines cannot join.",
            &[
                "It serves the config of the pool's last finished rollout. Find out why the pool has none, or why the server cannot read it. Run `bootdrift diff` on the output of these commands.",
            ],
        ),
        Fault::MissingConfig => (
            "A daemon cannot find a rendered config.",
            &[
                "The cause is drift or a deleted config. To find out which, run `bootdrift diff` on the output of these commands, or run `bootdrift gather`.",
                KEEP_RENDERED,
            ],
        ),
        Fault::Unknown => (
            "The node's daemon is degraded.",
            &[
                "Read the daemon's log above this message, and fix what failed there. The daemon retries automatically.",
                RETARGET,
            ],
        ),
        Fault::Operator => (
            "The operator is degraded.",
            &[
                "The problem is in a pool, or in the operator's own pods. Run `bootdrift diff` on the output of these commands, or run `bootdrift gather`.",
            ],
        ),
        Fault::PoolDegraded => (
            "The pool is degraded.",
            &[
                "Its nodes report the reason. Run `bootdrift diff` on the output of these commands, or run `bootdrift gather`.",
                KEEP_RENDERED,
            ],
        ),
        Fault::PoolNotReady => (
            "The operator waits for a pool. This is normal during every install and update.",
            &[
                "If it lasts, run `bootdrift diff` on the output of these commands, or run `bootdrift gather`.",
            ],
        ),
    };
    Advice {
        meaning,
        remedy: remedy.join(" "),
    }
}

/// How to make a node apply its OS image again. In early releases the daemon updates the OS only if the old and the
/// new config differ in it. It reads the old config from the disk, where the new image is already named.
fn repeat_the_os_update(release: Option<Release>) -> String {
    const FORCED: &str = "`touch /run/machine-config-daemon-force` on the node makes the daemon try the update again, with a drain and a reboot.";
    const LAYERED: &str = "`rpm-ostree rebase --experimental ostree-unverified-registry:IMAGE`";
    const PIVOT: &str = "`/run/bin/machine-config-daemon pivot IMAGE`";
    let (later, earlier) = (
        fact::FORCE_FILE_UPDATES_OS,
        fact::FORCE_FILE_UPDATES_OS.earlier(),
    );
    let in_earlier_releases = |by_hand: &str| {
        format!(
            "In releases {earlier} the force file alone only reboots the node. In those releases, if the Node's currentConfig and desiredConfig \
             differ, move /etc/machine-config-daemon/currentconfig away, and then `touch /run/machine-config-daemon-force`. \
             If they are the same, drain the node, run {by_hand} on it with the image that the message expects, and reboot it."
        )
    };
    match release {
        Some(release) if release.has(fact::FORCE_FILE_UPDATES_OS) => format!("Then {FORCED}"),
        Some(release) if release.has(fact::OS_AS_CONTAINER_IMAGE) => in_earlier_releases(LAYERED),
        Some(_) => in_earlier_releases(PIVOT),
        None => format!(
            "The next step depends on the release, which `oc get clusterversion` shows. In releases {later}, {FORCED} {}",
            in_earlier_releases(&format!(
                "{LAYERED} ({}: {PIVOT})",
                fact::OS_AS_CONTAINER_IMAGE.earlier()
            ))
        ),
    }
}
