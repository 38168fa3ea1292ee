//! What to do about a cause, for the next install and for this cluster.

use super::blame::{Blame, How};
use crate::diagnosis::{Checksum, Confidence, Pool, Remedy};
use crate::words::shell_word;

pub fn of(blame: &Blame, confidence: Confidence, pool: &Pool) -> Remedy {
    let object = &blame.object;
    if pool.sides[0] != "bootstrap" {
        let [first, second] = pool.sides;
        return Remedy {
            next_install: format!(
                "If the change to {object} was not meant, take it back where it is defined."
            ),
            this_cluster: format!(
                "Nodes move from the {first} config to the {second} one by a rollout, which reboots or replaces them."
            ),
        };
    }
    let field = blame.field.as_deref().unwrap_or_default();
    let next_install = match (blame.kind(), blame.how) {
        (_, How::Reordered) => format!(
            "Rename your own MachineConfigs so that none sorts next to {object}: start them with 98- or 99-z."
        ),
        (_, How::Templates) => "Use an installer and a release payload of the same build.".into(),
        (_, How::LeftOut) => format!(
            "The cluster rendered before it had {object}. Install again, and report a race if it recurs."
        ),
        (_, How::Ignored) => {
            format!("Create {object} after the install, or use a release whose bootstrap renders that kind.")
        }
        ("Proxy", _) if field.ends_with("noProxy") => {
            "Add the entries that only one side has to proxy.noProxy in install-config.yaml.".into()
        }
        ("Proxy", _) => {
            "Set the proxy in install-config.yaml only, and leave Proxy alone until the install is done."
                .into()
        }
        ("ControllerConfig", _) if field.to_lowercase().contains("image") => {
            "Check that the installer and the release payload match, and that no image is overridden.".into()
        }
        ("ConfigMap", _) if field == "data.config" => format!(
            "Leave the generated manifest of {object} as the installer wrote it until the install is done."
        ),
        ("Secret" | "ConfigMap" | "ControllerConfig" | "Infrastructure" | "DNS" | "Network", _) => {
            format!(
                "Find what changes {object} during the install (its managedFields name the writer), and make that wait."
            )
        }
        (_, How::OnlySecond) => {
            format!("Put {object} among the install's manifests, or create it after the install.")
        }
        (_, How::OnlyFirst) => format!(
            "Find why {object} was never created in the cluster (see the bootkube log), or take it out of the manifests."
        ),
        _ => format!(
            "Put the final version of {object} among the install's manifests, and change it only after the install."
        ),
    };
    let restore = match pool.bootstrap.checksum {
        Checksum::Mismatch => {
            "Fetch an untouched copy of bootstrap's config and run `bootdrift restore` on it."
        }
        _ => {
            "Run `bootdrift restore` and `oc create -f` its manifest; the nodes then reboot into the cluster's config."
        }
    };
    let removable = matches!(
        blame.kind(),
        "MachineConfig" | "KubeletConfig" | "ContainerRuntimeConfig"
    );
    let this_cluster = match (confidence, blame.how) {
        _ if !pool.decisive => {
            "Nothing: the cluster serves this pool's nodes its own render.".into()
        }
        (Confidence::Proven, How::OnlySecond | How::Ignored) if removable => {
            format!(
                "{restore} Or undo every cause: save this one, run `oc delete {}`, and create it again once the pool has settled.",
                shell_word(object)
            )
        }
        _ => restore.into(),
    };
    Remedy {
        next_install,
        this_cluster,
    }
}
