//! A MachineConfig: a source, or a rendered config.

use common::json::Json;
use serde_json::Value;

use super::annotation::{Annotation, ROLE_LABEL};
use super::resource::Resource;

#[derive(Clone, Copy, Debug)]
pub struct MachineConfig<'a>(pub &'a Value);

impl<'a> MachineConfig<'a> {
    pub fn name(self) -> &'a str {
        self.0.name()
    }

    pub fn role(self) -> Option<&'a str> {
        self.0.labels()[ROLE_LABEL].as_str()
    }

    /// Whether the controller made it.
    pub fn is_generated(self) -> bool {
        self.0.has_annotation(Annotation::ControllerVersion)
    }

    pub fn spec(self) -> ConfigSpec<'a> {
        ConfigSpec(&self.0["spec"])
    }
}

/// A MachineConfig's `spec`.
#[derive(Clone, Copy, Debug)]
pub struct ConfigSpec<'a>(pub &'a Value);

impl<'a> ConfigSpec<'a> {
    pub fn ignition(self) -> &'a Value {
        &self.0["config"]
    }

    pub fn ignition_version(self) -> &'a str {
        self.0.text("config.ignition.version")
    }

    pub fn files(self) -> &'a [Value] {
        self.0.list("config.storage.files")
    }

    pub fn units(self) -> &'a [Value] {
        self.0.list("config.systemd.units")
    }

    pub fn os_image(self) -> &'a str {
        self.0.text("osImageURL")
    }

    pub fn kernel_arguments(self) -> &'a [Value] {
        self.0.list("kernelArguments")
    }

    pub fn kernel_type(self) -> &'a str {
        self.0.text("kernelType")
    }

    pub fn extensions(self) -> &'a [Value] {
        self.0.list("extensions")
    }
}
