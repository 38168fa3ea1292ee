//! Why an object is known only in part, and how to get all of it.

use mco::draft::{self, Draft, draft, quote};

pub const RUN_PLUGINS: &str = "bootdrift runs no kustomize plugin. If you trust this repository, install the plugin, \
    save the output of `kustomize build --enable-alpha-plugins FOLDER`, and give that file instead.";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unresolved {
    /// It has `{{hub … hub}}` or `{{ … }}`, inside a policy.
    PolicyTemplate,
    /// A policy picks the objects by their labels.
    ObjectSelector,
    SyncSetTemplate,
    /// A sync set copies it from the hub.
    HubSecret,
    /// A PolicyGenerator or a PolicyGenTemplate.
    Generator,
    /// The parameter of this name is generated, or is required and has no value.
    Parameter(String),
    HelmRelease,
    /// It is in one of several overlays. The path is from the folder that was given.
    Overlay(String),
    /// It is the output of a Butane config, and this file has another MachineConfig of its name.
    StaleTranslation(String),
    /// Its wrapper has a value that bootdrift does not know, or lacks one that it needs.
    Malformed,
}

impl Unresolved {
    /// A clause that follows the object's name.
    pub fn reason(&self) -> Draft {
        match self {
            Self::PolicyTemplate => {
                "has a policy template that only the hub or the cluster can fill in".into()
            }
            Self::ObjectSelector => {
                "stands for the objects that a policy's `objectSelector` picks".into()
            }
            Self::SyncSetTemplate => "has a template that only Hive can fill in".into(),
            Self::HubSecret => "is copied from a Secret on the hub".into(),
            Self::Generator => "is turned into policies by a kustomize plugin".into(),
            Self::Parameter(name) => {
                draft!("needs a value for the Template parameter {}", quote(name))
            }
            Self::HelmRelease => "depends on the name of the Helm release".into(),
            Self::Overlay(path) => draft!(
                "comes from {}, which is one of several overlays in the folder",
                draft::path(path)
            ),
            Self::StaleTranslation(file) => draft!(
                "comes from a Butane config, and differs from its copy in {}",
                draft::path(file)
            ),
            Self::Malformed => "is in a wrapper with a missing or unknown value".into(),
        }
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::PolicyTemplate => {
                "Fill in the templates with `policytools template-resolver`, and give its output instead."
            }
            Self::ObjectSelector => "Give a manifest for each object that it picks instead.",
            Self::SyncSetTemplate => {
                "Write this cluster's values into a copy, and give that instead."
            }
            Self::HubSecret => {
                "Give the Secret itself instead, with the name and namespace of `targetRef`."
            }
            Self::Generator => RUN_PLUGINS,
            Self::Parameter(_) => "Add `--param NAME=VALUE`.",
            Self::HelmRelease => "Add `--helm-release NAME`.",
            Self::Overlay(_) => "Give the folder of this cluster's overlay instead.",
            Self::StaleTranslation(_) => {
                "Run `butane` again and save its output, or keep only one of the two files."
            }
            Self::Malformed => {
                "Check the object's kind and name, and its `complianceType` or `patchType`."
            }
        }
    }
}
