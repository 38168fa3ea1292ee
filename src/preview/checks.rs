//! What the controller or a node refuses of one pool's sources.

use serde_json::Value;

use super::apply::Applied;
use super::forecast::FailedObject;
use super::warnings;
use crate::redact::DraftFinding;
use mco::draft::{Draft, ToDraft, draft};
use mco::kind::{Kind, ObjectRef};
use mco::release::Release;
use mco::render::Rendering;
use mco::{lint, validate};

pub struct Checks<'a> {
    pub pool: &'a str,
    /// The release whose rules apply.
    pub release: Release,
    /// The user's MachineConfigs that this release may not have rendered yet.
    pub configs: Vec<&'a Value>,
}

fn id_of(config: &Value) -> ObjectRef {
    ObjectRef::to(Kind::MACHINE_CONFIG, config)
}

impl Checks<'_> {
    /// Why the render fails.
    pub fn in_controller(&self, rendering: &Rendering) -> Option<FailedObject<Draft>> {
        let of_source = self.configs.iter().find_map(|config| {
            let reason = validate::source(config, self.release).first()?.clause();
            Some((id_of(config), reason))
        });
        let (object, reason) = of_source.or_else(|| {
            let reason = draft!("its {}", validate::merged(&rendering.spec)?.clause());
            Some((ObjectRef::new(Kind::POOL, self.pool), reason))
        })?;
        let object = object.to_draft();
        Some(FailedObject { object, reason })
    }

    /// The first thing that the render accepts and a node cannot apply.
    pub fn on_nodes(&self) -> Option<FailedObject<Draft>> {
        self.configs.iter().find_map(|config| {
            let reason = validate::at_boot(config, self.release).first()?.clause();
            let object = id_of(config).to_draft();
            Some(FailedObject { object, reason })
        })
    }

    /// All that may fail on a node. `specs` are the pool's, before and after.
    pub fn findings(&self, applied: &Applied, specs: [&Value; 2]) -> Vec<DraftFinding> {
        let mut findings = Vec::new();
        for config in &self.configs {
            let id = id_of(config);
            let units = lint::missing_units(&id, &config["spec"], specs, self.release);
            let failures = lint::fails_on_node(&id, config, self.release);
            for lint in units.into_iter().chain(failures) {
                findings.push(warnings::of_lint(&id, lint).with_file(applied.file_of(&id)));
            }
        }
        findings
    }
}
