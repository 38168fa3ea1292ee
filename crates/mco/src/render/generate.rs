//! Running the generators.

use itertools::Itertools;
use serde_json::Value;

use super::INPUTS;
use super::generator::{Context, Failure, Generated, Generator};
use crate::api::{Annotation, MachineConfig};

/// Every generator, once.
pub fn generators() -> impl Iterator<Item = &'static Generator> {
    let all = INPUTS.iter().flat_map(|input| input.generators).copied();
    all.unique_by(|generator| generator.name)
}

/// The sources that a generator makes for one pool, marked as generated.
pub fn generate(generator: &Generator, context: &Context) -> Result<Vec<Generated>, Failure> {
    let mut sources = (generator.generate)(context)?;
    for source in &mut sources {
        mark_generated(&mut source.config);
    }
    Ok(sources)
}

/// Adds the annotation that shows that a controller made the config.
pub fn mark_generated(config: &mut Value) {
    if !MachineConfig(config).is_generated() {
        let key = Annotation::ControllerVersion.key();
        common::json::set(config, &["metadata", "annotations", key], Some("".into()));
    }
}
