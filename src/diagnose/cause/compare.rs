//! Two configs side by side, whatever they are to each other.

use serde_json::Value;

use super::Half;
use super::inputs::Inputs;
use super::sources::Render;
use crate::diagnose::drift;
use crate::diagnosis::{Diagnosis, Origin, Pool, Rendered, Verdict};
use crate::diff::Trust;
use crate::evidence::{Config, Side};
use crate::redact::Redacted;
use crate::words::count;

/// One side of `compare`: a config, and the evidence that it came with.
pub struct Chosen<'a> {
    pub evidence: &'a Redacted,
    pub config: &'a Config,
}

impl<'a> Chosen<'a> {
    fn half(&self, spec: &'a Value) -> Half<'a> {
        let side = if self.config.origin == Origin::Cluster {
            Side::Cluster
        } else {
            Side::Bootstrap
        };
        let inputs = if self.config.pool().is_empty() {
            Inputs::default()
        } else {
            Inputs::of(self.evidence, side, self.config.pool())
        };
        Half {
            spec,
            inputs,
            trust: drift::trust(self.config),
        }
    }
}

pub fn compare(a: &Chosen, b: &Chosen) -> Diagnosis {
    let [mut first_spec, mut second_spec] = [a, b].map(|side| side.config.spec().clone());
    // A bare Ignition config says nothing about the other fields of a spec.
    if [a, b]
        .iter()
        .any(|side| side.config.object.get("metadata").is_none())
    {
        for spec in [&mut first_spec, &mut second_spec]
            .into_iter()
            .filter_map(Value::as_object_mut)
        {
            spec.retain(|field, _| field == "config");
        }
    }
    let (mut first, second) = (a.half(&first_spec), b.half(&second_spec));
    let one_input = std::ptr::eq(a.evidence, b.evidence);
    if one_input && a.config.origin == b.config.origin {
        // The objects at hand are today's, and say nothing about what the earlier config was made from.
        first.inputs = Inputs::default();
    }
    let name = [b, a]
        .iter()
        .map(|side| side.config.pool())
        .find(|pool| !pool.is_empty())
        .unwrap_or("config");
    let sides: [Rendered; 2] = [a, b].map(|side| drift::rendered(side.config));
    let [bootstrap, cluster] = sides;
    let mut pool = Pool {
        bootstrap,
        cluster,
        ..Pool::new(name, crate::diagnosis::Mode::Compare)
    };
    let render = Render::reconstruct(
        &second.inputs,
        second.spec,
        b.config.created(),
        b.evidence.release(),
    );
    super::explain(&mut pool, &first, &second, &render);
    // Two checksums say more than a comparison of redacted bytes can.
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
                "Nothing visible differs, but redaction hides {}.",
                count(hidden, "item")
            ),
        ),
        (changes, _) => (
            Verdict::Drift,
            format!("The two configs differ in {}.", count(changes, "place")),
        ),
    };
    let mut inputs = a.evidence.inputs.clone();
    inputs.extend(b.evidence.inputs.iter().filter(|_| !one_input).cloned());
    crate::diagnose::signature::signed(Diagnosis {
        schema: Diagnosis::SCHEMA,
        signature: String::new(),
        cluster: crate::diagnose::cluster::describe(b.evidence),
        verdict: pool.verdict,
        summary: pool.summary.clone(),
        pools: vec![pool],
        findings: Vec::new(),
        missing: Vec::new(),
        checks: Vec::new(),
        inputs,
    })
}

/// What changed from one of a cluster's rendered configs to a later one, and which objects did it.
pub fn step(evidence: &Redacted, before: &Config, after: &Config) -> Pool {
    let [before, after] = [before, after].map(|config| Chosen { evidence, config });
    compare(&before, &after).pools.remove(0)
}
