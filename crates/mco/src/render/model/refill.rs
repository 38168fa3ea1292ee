//! Fills the cluster's own templates with changed objects.

use serde_json::Value;

use super::Model;
use crate::api::Resource;
use crate::render::with_templates::follow;
use crate::render::{INPUTS, Objects, Side};
use crate::template::Failure;

impl Model {
    /// The controllers' sources, with `00-*` and `01-*` filled from `objects`. None without templates that reproduce
    /// the cluster's sources.
    pub(super) fn on_templates(&self, objects: &Objects) -> Option<Result<Vec<Value>, Failure>> {
        let templates = self.cluster.templates()?;
        let reproduces = || {
            let fit = templates.reproduce(&self.cluster, Side::Cluster, self.release);
            fit.is_ok()
        };
        if !self.has_own_templates.get_or_init(reproduces) {
            return None;
        }
        let followed = follow::changes(&self.cluster, objects, self.release);
        let filled = followed.and_then(|mut objects| {
            // The caller rewrites the sources for these, with or without templates.
            for input in INPUTS.iter().filter(|input| input.refill.is_some()) {
                objects.retain(|id, _| id.kind != input.kind);
                for object in self.cluster.all(input.kind) {
                    objects.push(input.kind, object.clone());
                }
            }
            templates.fill(&objects, Side::Cluster, self.release)
        });
        Some(filled.map(|filled| {
            let mut made = self.made.clone();
            for source in &mut made {
                if let Some(new) = filled.iter().find(|new| new.name() == source.name()) {
                    for field in ["config", "extensions"] {
                        source["spec"][field] = new["spec"][field].clone();
                    }
                }
            }
            made
        }))
    }
}
