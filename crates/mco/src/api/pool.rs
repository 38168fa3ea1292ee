//! A MachineConfigPool.

use common::json::Json;
use serde_json::Value;

use super::resource::Resource;
use crate::selector;

#[derive(Clone, Copy, Debug)]
pub struct Pool<'a>(pub &'a Value);

impl<'a> Pool<'a> {
    pub fn name(self) -> &'a str {
        self.0.name()
    }

    /// The rendered config that its nodes are to run.
    pub fn target_config(self) -> &'a str {
        self.0.text("spec.configuration.name")
    }

    /// The last rendered config that all its nodes ran.
    pub fn completed_config(self) -> &'a str {
        self.0.text("status.configuration.name")
    }

    /// References to the MachineConfigs from which its target was rendered.
    pub fn target_sources(self) -> &'a [Value] {
        self.0.list("spec.configuration.source")
    }

    pub fn is_paused(self) -> bool {
        self.0.at("spec.paused") == true
    }

    pub fn machine_count(self) -> Option<u64> {
        self.0.at("status.machineCount").as_u64()
    }

    pub fn degraded_machine_count(self) -> Option<u64> {
        self.0.at("status.degradedMachineCount").as_u64()
    }

    /// A number or a percentage. Null means one node.
    pub fn max_unavailable(self) -> &'a Value {
        self.0.at("spec.maxUnavailable")
    }

    pub fn is_render_degraded(self) -> bool {
        self.0.has_condition("RenderDegraded")
    }

    pub fn node_selector(self) -> &'a Value {
        self.0.at("spec.nodeSelector")
    }

    pub fn config_selector(self) -> &'a Value {
        self.0.at("spec.machineConfigSelector")
    }

    /// Whether a selector of pools, such as a KubeletConfig's, picks it.
    pub fn is_selected_by(self, selector: &Value) -> bool {
        selector::matches(selector, self.0.labels())
    }
}
