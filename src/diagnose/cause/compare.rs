//! Compares any two configs, for `compare`, `history` and `preview`.

use serde_json::Value;

use super::explain::explain;
use super::render_side::RenderSide;
use crate::diagnose::{cluster, signature};
use crate::diagnosis::{Diagnosis, Mode, Origin, Pool, Rendered, Verdict};
use crate::diff::Trust;
use crate::evidence::{Config, Side};
use crate::redact::Redacted;
use common::words::count;

/// One side of `compare`: a config, and the evidence that it came with.
pub struct ChosenConfig<'a> {
    pub evidence: &'a Redacted,
    pub config: &'a Config,
}

impl<'a> ChosenConfig<'a> {
    fn render_side(&self, spec: &'a Value, with_objects: bool) -> RenderSide<'a> {
        let alone = RenderSide {
            spec,
            ..RenderSide::of_config(self.evidence, self.config)
        };
        let side = if self.config.origin == Origin::Cluster {
            Side::Cluster
        } else {
            Side::Bootstrap
        };
        match self.config.pool() {
            pool if with_objects && !pool.is_empty() => {
                alone.with_objects(self.evidence, side, pool)
            }
            _ => alone,
        }
    }
}

pub fn compare(a: &ChosenConfig, b: &ChosenConfig) -> Diagnosis {
    let pool = explained(a, b, Mode::Compare);
    let mut inputs = a.evidence.inputs.clone();
    if !std::ptr::eq(a.evidence, b.evidence) {
        inputs.extend(b.evidence.inputs.iter().cloned());
    }
    let (verdict, summary) = (pool.verdict, pool.summary.clone());
    signature::signed(Diagnosis {
        cluster: cluster::describe(b.evidence),
        pools: vec![pool],
        inputs,
        ..Diagnosis::new(verdict, summary)
    })
}

/// What changed from one of a cluster's rendered configs to a later one, and which objects caused it.
pub fn step(evidence: &Redacted, before: &Config, after: &Config) -> Pool {
    let [before, after] = [before, after].map(|config| ChosenConfig { evidence, config });
    explained(&before, &after, Mode::Change)
}

fn explained(a: &ChosenConfig, b: &ChosenConfig, mode: Mode) -> Pool {
    let mut specs = [a, b].map(|side| side.config.spec().clone());
    // A bare Ignition config says nothing about the other fields of a spec.
    let is_bare = |side: &ChosenConfig| side.config.object.get("metadata").is_none();
    if is_bare(a) || is_bare(b) {
        for spec in specs.iter_mut().filter_map(Value::as_object_mut) {
            spec.retain(|field, _| field == "config");
        }
    }
    // The input has today's objects. They do not show what another config of the same side was rendered from.
    let same_side = std::ptr::eq(a.evidence, b.evidence) && a.config.origin == b.config.origin;
    let (first, second) = (
        a.render_side(&specs[0], !same_side),
        b.render_side(&specs[1], true),
    );
    let first = RenderSide {
        created: if same_side { first.created } else { "" },
        ..first
    };
    let mut pools = [b.config.pool(), a.config.pool()].into_iter();
    let name = pools.find(|pool| !pool.is_empty()).unwrap_or("config");
    let mut pool = Pool {
        bootstrap: Rendered::of(a.config),
        cluster: Rendered::of(b.config),
        ..Pool::new(name, mode)
    };
    explain(&mut pool, name, &first, &second);

    // Two valid checksums show that the configs are equal, even where they are redacted.
    let verified = first.trust == Trust::Verified && second.trust == Trust::Verified;
    let same_hash = a.config.name.rsplit('-').next() == b.config.name.rsplit('-').next();
    (pool.verdict, pool.summary) = match (pool.changes.len(), pool.uncompared.len()) {
        (0, 0) => (Verdict::Clean, "The two configs are the same.".into()),
        (0, _) if verified && same_hash => (
            Verdict::Clean,
            "The two configs have the same checksum.".into(),
        ),
        (0, hidden) => (
            Verdict::Inconclusive,
            format!(
                "No difference was found, but redaction hides {}.",
                count(hidden, "item")
            ),
        ),
        (changes, _) => (
            Verdict::Drift,
            format!("The two configs differ in {}.", count(changes, "place")),
        ),
    };
    pool
}
