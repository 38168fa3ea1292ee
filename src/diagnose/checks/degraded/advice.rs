//! What each fault means, and its remedy. `docs/messages.md` has the same rows.

use crate::messages::Fault;
use mco::release::{Release, fact};

pub struct Advice {
    pub meaning: &'static str,
    pub remedy: String,
}

/// Upstream's own way out of a failed check of the disk. The daemon then ignores the pool's `maxUnavailable`.
const FORCE: &str = "If that cannot be done, `touch /run/machine-config-daemon-force` on the node skips the check: the \
                     daemon then writes its config again, and drains and reboots the node at once.";
const ONE_AT_A_TIME: &str =
    "Do this on one node at a time, and wait until it is Ready again before the next.";
/// The controller gives no new target to a node that is cordoned.
const RETARGET: &str = "If you change or delete a MachineConfig for this, the node may keep trying the old config: then set \
                        its desiredConfig annotation to the pool's new spec.configuration.name, on one node at a time.";
const KEEP_RENDERED: &str = "Leave the rendered configs and the node's annotations as they are.";

/// Who says it, when the message names neither a node nor a pool.
pub fn speaker(fault: Fault) -> &'static str {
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
            "A file on the node differs from its config, so the daemon applies no update.",
            &[
                "Find out what changed the file, keep a copy, and undo that change. Make a change that you want with a MachineConfig, once the node has recovered.",
                FORCE,
                ONE_AT_A_TIME,
            ],
        ),
        Fault::ModeMismatch => (
            "A file on the node has another mode than its config gives it, so the daemon applies no update.",
            &[
                "Give the file the expected mode with `chmod`, and stop whatever changed it. The daemon checks again by itself.",
            ],
        ),
        Fault::MissingFile => (
            "A file of the node's config is gone or cannot be read, so the daemon applies no update.",
            &[
                "Find out what removed the file, and put it back from a healthy node of the same pool that runs the same config, with its mode.",
                FORCE,
                ONE_AT_A_TIME,
            ],
        ),
        Fault::UnitState => (
            "A unit on the node is not enabled, disabled or masked as its config says, so the daemon applies no update.",
            &[
                "Set the unit back with `systemctl`. Make a change that you want with a MachineConfig, once the node has recovered.",
            ],
        ),
        Fault::OsImage => (
            "The node has booted another OS image than its config names: an update was not finalized, or was rolled back.",
            &[
                "First fix what the journal of ostree-finalize-staged and rpm-ostreed shows, often a full /boot or a package layered by hand.",
                &repeat_the_os_update(release),
                ONE_AT_A_TIME,
                KEEP_RENDERED,
            ],
        ),
        Fault::KernelArguments => (
            "The node lacks kernel arguments that its config has.",
            &[
                "First run `rpm-ostree status` on the node. If it lists a deployment above the booted one, an update is staged, and it may remove these arguments on purpose. Then add nothing: drain the node and reboot it.",
                "Only if nothing is staged, look for a change made with `rpm-ostree kargs`, or an update that ostree-finalize-staged did not finish. Fix that first. Then add each missing argument with `rpm-ostree kargs --append=ARGUMENT`, drain the node and reboot it.",
                ONE_AT_A_TIME,
            ],
        ),
        Fault::OnDisk => (
            "The node differs from its config, so the daemon applies no update. This message does not say where.",
            &[
                "The daemon's log names the file just above this message. `bootdrift gather --profile node-disk` lists every file that differs.",
            ],
        ),
        Fault::Unreconcilable => (
            "A MachineConfig changes something that can only be set when a node is installed.",
            &[
                "Undo that change in the MachineConfig that made it, which is usually the newest of your own; the pool then goes back by itself. Disks, filesystems, directories, links, users and FIPS change only by provisioning the node again.",
                KEEP_RENDERED,
            ],
        ),
        Fault::KubeletConfig => (
            "The controller refuses a KubeletConfig, so its settings reach no node.",
            &[
                "Fix the field or the pool selector that the message names, in the KubeletConfig itself. The controller owns the MachineConfig that it generates from it.",
            ],
        ),
        Fault::RuntimeConfig => (
            "The controller refuses a ContainerRuntimeConfig, so its settings reach no node.",
            &[
                "Fix the field or the pool selector that the message names, in the ContainerRuntimeConfig itself. The controller owns the MachineConfig that it generates from it.",
            ],
        ),
        Fault::Registries => (
            "The controller refuses the registry settings, so changes to them reach no node.",
            &[
                "Fix the entry that the message names, in image.config.openshift.io/cluster or in the mirror set that has it.",
            ],
        ),
        Fault::InvalidConfig => (
            "A MachineConfig is not valid for this release, so the pool takes no new config.",
            &[
                "Fix the MachineConfig, which is usually the newest of your own: its Ignition version must be one that this release reads, and its paths absolute.",
                KEEP_RENDERED,
            ],
        ),
        Fault::DiskFull => (
            "The node has no room for its update.",
            &[
                "Free space on the filesystem that is full, with `crictl rmi --prune` for unused images, or enlarge it. The daemon tries again by itself.",
            ],
        ),
        Fault::ImagePull => (
            "The node cannot pull an image that its update needs.",
            &[
                "Check that the node reaches the registry or its mirror (DNS, proxy, trusted CA), that the mirror has this digest, and that the pull secret holds for it. The daemon tries again by itself.",
            ],
        ),
        Fault::Extensions => (
            "An extension or its packages cannot be installed.",
            &[
                "Take an extension that this release lacks out of the MachineConfig that asks for it. Otherwise look for packages or repositories that were added on the node by hand.",
                RETARGET,
            ],
        ),
        Fault::OsUpdate => (
            "The update of the node's operating system failed.",
            &[
                "Fix what rpm-ostree complains of, often a package layered by hand or a repository that it cannot reach. The daemon tries again by itself.",
                KEEP_RENDERED,
            ],
        ),
        Fault::Drain => (
            "The node cannot be drained, so its update waits.",
            &[
                "Find the pod that stays. If a PodDisruptionBudget holds it, give its workload another ready replica, or have its owner relax the budget. The drain is tried again by itself. Do not force out an etcd or storage pod.",
            ],
        ),
        Fault::Cordon => (
            "The node cannot be cordoned or uncordoned, so its update waits.",
            &[
                "Check that the API is reachable, and that no admission webhook refuses changes to Nodes. It is tried again by itself.",
            ],
        ),
        Fault::WriteFailed => (
            "The daemon cannot write a file or enable a unit of the new config.",
            &[
                "Fix the MachineConfig that has it: only /etc and /var can be written, a file's owner and group must exist on the node, and a unit that is enabled must exist and have an [Install] section. Otherwise look for an immutable file on the node.",
                RETARGET,
            ],
        ),
        Fault::BootstrapRender => (
            "The render of the first configs failed, so no control-plane node can boot.",
            &[
                "Fix the manifest or the setting that the message names, and install again. `bootdrift preflight` checks the install directory before you do.",
            ],
        ),
        Fault::Manifest => (
            "The bootstrap host cannot create a manifest, so the install does not finish.",
            &[
                "If the manifest is your own, fix it or take it out of the install directory, and install again. An object whose kind comes from an operator that you add belongs after the install. `bootdrift preflight` checks the directory.",
                "If it is the installer's, what it needs has not started: check that the control-plane nodes have joined, and that install-config.yaml enables the capability for its kind.",
            ],
        ),
        Fault::ManifestPending => (
            "The bootstrap host has not created a manifest yet. Every install says this for some minutes.",
            &[
                "Wait ten minutes. If the install stands still, save `journalctl -b -u bootkube.service` on the bootstrap host, and give it to `bootdrift diff`.",
            ],
        ),
        Fault::MissingObject => (
            "An object that the machine config operator needs is not found.",
            &[
                "In the first minutes of an install this passes by itself. If it lasts, check that the object exists, and that the operator's pods run: the operator creates the ControllerConfig and its other objects.",
                KEEP_RENDERED,
            ],
        ),
        Fault::Render => (
            "The controller cannot render the pool, so no change reaches its nodes.",
            &[
                "Fix the MachineConfig or the selector that the message names. If it names none, start with the newest of your own MachineConfigs.",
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
                "Check that each image in the set exists, that the nodes can pull it, and that they have room for it.",
            ],
        ),
        Fault::PoolConflict => (
            "A node matches several custom pools, so the controller updates it in none.",
            &[
                "Change the node's labels or the pools' node selectors until one custom pool selects it.",
            ],
        ),
        Fault::PoolPaused => (
            "The pool is paused, and has an update waiting.",
            &[
                "Ask whoever paused it. Setting its spec.paused to false starts the update, which may reboot its nodes.",
            ],
        ),
        Fault::ConfigServer => (
            "The config server has no config to serve, so new machines cannot join.",
            &[
                "It serves the config that the pool last completed. Find out why the pool has none, or why the server cannot read it: give the output of these commands to `bootdrift diff`.",
            ],
        ),
        Fault::MissingConfig => (
            "A daemon cannot find a rendered config.",
            &[
                "Give the output of these commands to `bootdrift diff`, or run `bootdrift gather`, to tell drift from a deleted config.",
                KEEP_RENDERED,
            ],
        ),
        Fault::Unknown => (
            "The node's daemon is degraded.",
            &[
                "Read the daemon's log above this message, and fix what failed there. The daemon tries again by itself.",
                KEEP_RENDERED,
            ],
        ),
        Fault::Operator => (
            "The operator is degraded.",
            &[
                "It passes on the trouble of a pool, or of its own pods. Give the output of these commands to `bootdrift diff`, or run `bootdrift gather`.",
            ],
        ),
        Fault::PoolDegraded => (
            "The pool is degraded.",
            &[
                "Its nodes say why. Give the output of these commands to `bootdrift diff`, or run `bootdrift gather`.",
                KEEP_RENDERED,
            ],
        ),
        Fault::PoolNotReady => (
            "The operator waits for a pool, as it does during every install and update.",
            &[
                "If it lasts, give the output of these commands to `bootdrift diff`, or run `bootdrift gather`.",
            ],
        ),
    };
    Advice {
        meaning,
        remedy: remedy.join(" "),
    }
}

/// How to make a node take its OS image after all. Before 4.14 the daemon updates the OS only if two configs differ
/// in it, and it takes the one on its disk, which already names the new image, for the old one.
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
            "In releases {earlier} the force file alone only reboots the node. There, if the Node's currentConfig and desiredConfig \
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
