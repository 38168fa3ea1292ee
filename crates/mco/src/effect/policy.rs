//! What the daemon does for a changed entry: built-in rules from 4.7, node disruption policies from 4.17.
//!
//! Follows `calculatePostConfigChangeAction` in `pkg/daemon/update.go` and `pkg/apihelpers/apihelpers.go` upstream.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::Effect;
use super::registries::REGISTRIES_CONF;
use crate::entries::Id;
use crate::release::{Fact, Release, fact};
use common::json::Json;

const SIGSTORE_FOLDER: &str = "/etc/containers/registries.d";
const NMSTATE_FOLDER: &str = "/etc/nmstate/openshift";
const IMAGE_REGISTRY: &str = "iri-registry.service";

pub const RELOAD_CRIO: Action = Action::Reload(Cow::Borrowed("crio.service"));
const RESTART_CRIO: Action = Action::Restart(Cow::Borrowed("crio.service"));
const RESTART_KUBELET: Action = Action::Restart(Cow::Borrowed("kubelet.service"));
const RESTART_REGISTRY: Action = Action::Restart(Cow::Borrowed(IMAGE_REGISTRY));
const UPDATE_TRUST: Action = Action::Restart(Cow::Borrowed("coreos-update-ca-trust.service"));

/// The releases that have the rule, a file or folder, and the actions for a change in it.
type FileRule = (Fact, &'static str, &'static [Action]);

/// The rules that are both built in and default policies.
#[rustfmt::skip]
const COMMON_RULES: &[FileRule] = &[
    (fact::UPDATES_WITHOUT_REBOOT, "/var/lib/kubelet/config.json", &[]),
    (fact::UPDATES_WITHOUT_REBOOT, REGISTRIES_CONF, &[Action::Registries]),
    (fact::RELOADS_SIGNATURE_POLICY, "/etc/machine-config-daemon/no-reboot/containers-gpg.pub", &[RELOAD_CRIO]),
    (fact::RELOADS_SIGNATURE_POLICY, "/etc/containers/policy.json", &[RELOAD_CRIO]),
    (fact::RESTARTS_FOR_CA_BUNDLE, "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt", &[UPDATE_TRUST, RESTART_CRIO]),
    (fact::RELOADS_SIGSTORE, SIGSTORE_FOLDER, &[RELOAD_CRIO]),
    (fact::IGNORES_NMSTATE, NMSTATE_FOLDER, &[]),
];

#[rustfmt::skip]
const BUILT_IN_RULES: &[FileRule] = &[
    (fact::UPDATES_WITHOUT_REBOOT, "/etc/kubernetes/kubelet-ca.crt", &[]),
    (fact::IGNORES_INTERNAL_PULL_SECRET, "/etc/mco/internal-registry-pull-secret.json", &[]),
];

#[rustfmt::skip]
const DEFAULT_POLICIES: &[FileRule] = &[
    (fact::RELOADS_NAMESPACE_POLICIES, "/etc/crio/policies", &[RELOAD_CRIO]),
    (fact::RESTARTS_FOR_NEW_INPUTS, "/etc/kubernetes/credential-providers", &[RESTART_KUBELET]),
    (fact::RESTARTS_FOR_NEW_INPUTS, "/etc/systemd/system/kubelet.service.d/40-kubelet-crio-image-credential-provider.conf", &[Action::DaemonReload, RESTART_KUBELET]),
    (fact::RESTARTS_FOR_NEW_INPUTS, "/etc/iri-registry", &[RESTART_REGISTRY]),
    (fact::RESTARTS_FOR_NEW_INPUTS, "/usr/local/bin/load-registry-image.sh", &[RESTART_REGISTRY]),
    (fact::RESTARTS_FOR_NEW_INPUTS, "/etc/pki/ca-trust/source/anchors/iri-root-ca.crt", &[UPDATE_TRUST]),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Reload(Cow<'static, str>),
    Restart(Cow<'static, str>),
    DaemonReload,
    Drain,
    Reboot,
    /// Upstream's `Special`: a reload of CRI-O, after a drain unless the change of `registries.conf` is safe.
    Registries,
    /// A type of action from a later release.
    Other(String),
}

impl Action {
    /// A policy's `actions`, without those of type `None`.
    fn list(policy: &Value) -> Vec<Self> {
        let service = |action: &Value, field| action.text(field).to_owned().into();
        let parse = |action: &Value| match action.text("type") {
            "None" => None,
            "Reload" => Some(Self::Reload(service(action, "reload.serviceName"))),
            "Restart" => Some(Self::Restart(service(action, "restart.serviceName"))),
            "DaemonReload" => Some(Self::DaemonReload),
            "Drain" => Some(Self::Drain),
            "Reboot" => Some(Self::Reboot),
            "Special" => Some(Self::Registries),
            other => Some(Self::Other(other.to_owned())),
        };
        policy.list("actions").iter().filter_map(parse).collect()
    }

    pub fn effect(&self) -> Effect {
        match self {
            Self::Reload(_) | Self::Restart(_) | Self::DaemonReload | Self::Registries => {
                Effect::Reload
            }
            Self::Drain => Effect::Drain,
            Self::Reboot => Effect::Reboot,
            Self::Other(_) => Effect::Unknown,
        }
    }
}

/// Actions in words that can follow "the nodes".
pub fn describe(actions: &[Action]) -> String {
    if actions.is_empty() {
        return "only write it".to_owned();
    }
    let words = |action: &Action| match action {
        Action::Reload(service) => format!("reload {service}"),
        Action::Restart(service) => format!("restart {service}"),
        Action::DaemonReload => "reload systemd".to_owned(),
        Action::Drain => "drain".to_owned(),
        Action::Reboot => "reboot".to_owned(),
        Action::Registries => "reload crio.service".to_owned(),
        Action::Other(name) => format!("run the action {name}"),
    };
    actions.iter().map(words).join(", then ")
}

pub struct Policies {
    pub release: Release,
    /// Whether these are node disruption policies, and not rules that are built in.
    pub configurable: bool,
    files: BTreeMap<String, Vec<Action>>,
    units: BTreeMap<String, Vec<Action>>,
    ssh_keys: Vec<Action>,
}

impl Policies {
    pub fn of(release: Release, configuration: Option<&Value>) -> Self {
        let configuration = configuration.unwrap_or(&Value::Null);
        let merged = configuration.at("status.nodeDisruptionPolicyStatus.clusterPolicies");
        // In 4.16 they are a preview, and the operator writes the merged list only where that is switched on.
        let is_merged = !merged.list("files").is_empty();
        let configurable = release.has(fact::DISRUPTION_POLICIES)
            || (release.has(fact::DISRUPTION_POLICIES_AS_PREVIEW) && is_merged);
        let mut policies = Self {
            release,
            configurable,
            files: BTreeMap::new(),
            units: BTreeMap::new(),
            ssh_keys: Vec::new(),
        };
        if !configurable {
            policies.add_rules(BUILT_IN_RULES);
            return policies;
        }
        if is_merged {
            policies.add(merged);
        } else {
            policies.add_defaults();
        }
        policies.add(configuration.at("spec.nodeDisruptionPolicy"));
        policies
    }

    fn add(&mut self, policies: &Value) {
        for file in policies.list("files") {
            let path = file.text("path").to_owned();
            self.files.insert(path, Action::list(file));
        }
        for unit in policies.list("units") {
            let name = unit.text("name").to_owned();
            self.units.insert(name, Action::list(unit));
        }
        if !policies.list("sshkey.actions").is_empty() {
            self.ssh_keys = Action::list(&policies["sshkey"]);
        }
    }

    /// Adds the common rules and `more`, as far as the release has them.
    fn add_rules(&mut self, more: &[FileRule]) {
        for (fact, path, actions) in COMMON_RULES.iter().chain(more) {
            if self.release.has(*fact) {
                self.files.insert((*path).to_owned(), actions.to_vec());
            }
        }
    }

    fn add_defaults(&mut self) {
        self.add_rules(DEFAULT_POLICIES);
        if self.release.has(fact::RESTARTS_FOR_NEW_INPUTS) {
            let actions = vec![Action::DaemonReload, RESTART_REGISTRY];
            self.units.insert(IMAGE_REGISTRY.into(), actions);
        }
    }

    /// The actions for a changed entry, and the rule behind them in words.
    pub fn for_entry(&self, id: &Id) -> (Vec<Action>, String) {
        let reboot = |rule: &str| (vec![Action::Reboot], rule.to_owned());
        if !self.release.has(fact::UPDATES_WITHOUT_REBOOT) {
            return reboot(&format!("every change reboots in {}", self.release));
        }
        let found = match id {
            Id::Field(_) => return reboot("no policy can cover the OS or the kernel"),
            Id::File(path) => self.for_file(path),
            Id::Unit(name) | Id::Dropin(name, _) => {
                let policy = self.units.get_key_value(name);
                policy.map(|(name, actions)| (name.as_str(), actions))
            }
            Id::User(_) => Some(("SSH keys", &self.ssh_keys)),
            Id::Ignition(list) if list == "passwd.users" => Some(("SSH keys", &self.ssh_keys)),
            Id::Order(_) if self.configurable => {
                return (Vec::new(), "the order of units does not matter".to_owned());
            }
            _ => None,
        };
        match (found, self.configurable) {
            (Some((name, actions)), true) => (actions.clone(), format!("the policy for {name}")),
            (Some((_, actions)), false) => {
                (actions.clone(), format!("built into {}", self.release))
            }
            (None, true) => reboot("no node disruption policy covers it"),
            (None, false) => reboot(&format!("{} always reboots for it", self.release)),
        }
    }

    /// The policy with the longest path that is the file or a folder above it. Until 4.17 a rule for a folder
    /// reaches only the files directly in it.
    fn for_file(&self, path: &str) -> Option<(&str, &Vec<Action>)> {
        let file = Path::new(path);
        let covers = |policy: &str| {
            if self.release.has(fact::DISRUPTION_POLICIES) {
                return file.starts_with(policy);
            }
            let is_folder = [SIGSTORE_FOLDER, NMSTATE_FOLDER].contains(&policy);
            path == policy || (is_folder && file.parent() == Some(Path::new(policy)))
        };
        self.files
            .iter()
            .map(|(policy, actions)| (policy.as_str(), actions))
            .filter(|(policy, _)| covers(policy))
            .max_by_key(|(policy, _)| policy.len())
    }
}
