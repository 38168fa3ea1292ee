//! The annotations and labels of the Machine Config Operator.

use serde_json::Value;

/// The label by which a pool usually selects its MachineConfigs.
pub const ROLE_LABEL: &str = "machineconfiguration.openshift.io/role";

/// Declares each annotation with its key after the operator's prefix.
macro_rules! annotations {
    ($($(#[$doc:meta])* $name:ident = $short:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Annotation {
            $($(#[$doc])* $name,)*
        }

        impl Annotation {
            pub const fn key(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("machineconfiguration.openshift.io/", $short),)*
                }
            }
        }
    };
}

annotations! {
    CurrentConfig = "currentConfig",
    DesiredConfig = "desiredConfig",
    /// The config that a node was served at its first boot. Older releases do not state it.
    FirstPivotConfig = "firstPivotConfig",
    CurrentImage = "currentImage",
    DesiredImage = "desiredImage",
    /// What the node's daemon is doing.
    State = "state",
    /// Why the node is degraded.
    Reason = "reason",
    /// What the daemon asks of the controller: `drain-CONFIG` or `uncordon-CONFIG`.
    DesiredDrain = "desiredDrain",
    /// The last such request that the controller has carried out.
    LastAppliedDrain = "lastAppliedDrain",
    /// The OpenShift version that made the object. Early releases do not state it.
    ReleaseVersion = "release-image-version",
    /// The commit of the controller that made a MachineConfig. A user's own has none.
    ControllerVersion = "generated-by-controller-version",
    /// The version of the operator that made a ControllerConfig.
    OperatorVersion = "generated-by-version",
    /// The number at the end of the name of the MachineConfig that is generated from the object.
    NameSuffix = "mc-name-suffix",
    PreBuiltImage = "pre-built-image",
    CurrentBuild = "current-machine-os-build",
}

impl Annotation {
    /// Its value in a map of annotations, or "".
    pub fn read(self, annotations: &Value) -> &str {
        annotations[self.key()].as_str().unwrap_or_default()
    }
}
