//! The fixed sources: MachineConfigs that the operator makes once, from no input.
//!
//! Follows `RunDefaultUlimitsBootstrap` and `RunAutoSizingBootstrap` upstream.

use serde_json::Value;

use super::generator::Context;
use super::generators::source;
use crate::release::fact;

const ULIMITS: &str = "[crio]\n  [crio.runtime]\n    default_ulimits = [\"nofile=1048576\"]\n";
const NODE_SIZING: &str = "\
NODE_SIZING_ENABLED=false
SYSTEM_RESERVED_MEMORY=1Gi
SYSTEM_RESERVED_CPU=500m
SYSTEM_RESERVED_ES=1Gi
";

/// The fixed sources of the context's pool.
pub fn sources(context: &Context) -> Vec<Value> {
    let pool = context.role();
    if !context.has(fact::FIXED_SOURCES) || !matches!(pool, "master" | "worker") {
        return Vec::new();
    }
    let make = |name: String, path: &str, text: &str| {
        source::make(context, &name, &[(path.into(), text.into())], None).config
    };
    let ulimits = make(
        format!("00-override-{pool}-generated-crio-default-ulimits"),
        "/etc/crio/crio.conf.d/01-ctrcfg-defaultUlimits",
        ULIMITS,
    );
    let mut node_sizing = make(
        format!("50-{pool}-auto-sizing-disabled"),
        "/etc/node-sizing-enabled.env",
        NODE_SIZING,
    );
    // Unlike other generated files, this one does not set `overwrite`.
    let overwrite = ["spec", "config", "storage", "files", "0", "overwrite"];
    common::json::set(&mut node_sizing, &overwrite, None);
    vec![ulimits, node_sizing]
}
