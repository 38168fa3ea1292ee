//! The rendered configs as manifests, which `show` and `compare` read.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::result::Render;
use crate::redact::{Redactor, Secrecy};
use mco::goyaml::{self, Folding};
use mco::kind::Kind;

/// The name and the YAML of each config whose name is known.
pub fn manifests(render: &Render, secrecy: Secrecy) -> Result<Vec<(String, String)>> {
    let Some(rendered) = &render.rendered else {
        return Ok(Vec::new());
    };
    let named = render.pools.iter().filter_map(|pool| {
        let (name, rendering) = pool.config.as_ref().zip(rendered.pools.get(&pool.name))?;
        let manifest = json!({
            "apiVersion": Kind::MACHINE_CONFIG.api_version(),
            "kind": Kind::MACHINE_CONFIG.name,
            "metadata": {"name": name},
            "spec": rendering.spec,
        });
        Some((name.clone(), manifest))
    });
    let configs = named.collect_vec();
    let inputs = rendered.objects.iter().map(|(_, object)| object);
    let all = inputs.chain(configs.iter().map(|(_, manifest)| manifest));
    let redactor = Redactor::knowing(&all.collect_vec(), secrecy)?;
    let written = |(name, mut manifest)| {
        if secrecy != Secrecy::Waived {
            redactor.value(&mut manifest);
        }
        (name, goyaml::emit(&manifest, Folding::Never))
    };
    Ok(configs.into_iter().map(written).collect())
}
