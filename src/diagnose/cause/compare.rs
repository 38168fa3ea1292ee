//! Two configs side by side, whatever they are to each other.

use serde_json::Value;

use super::half::Half;
use crate::diagnose::{cluster, drift, signature};
use crate::diagnosis::{Diagnosis, Mode, Origin, Pool, Verdict};
use crate::diff::Trust;
use crate::evidence::{Config, Side};
use crate::redact::Redacted;
use common::words::count;

/// One side of `compare`: a config, and the evidence that it came with.
pub struct Chosen<'a> {
    pub evidence: &'a Redacted,
    pub config: &'a Config,
}

impl<'a> Chosen<'a> {
    fn half(&self, spec: &'a Value, with_objects: bool) -> Half<'a> {
        let half = Half {
            spec,
            ..Half::alone(self.evidence, self.config)
        };
        let side = if self.config.origin == Origin::Cluster {
            Side::Cluster
        } else {
            Side::Bootstrap
        };
        match self.config.pool() {
            pool if with_objects && !pool.is_empty() => {
                half.with_objects(self.evidence, side, pool)
            }
            _ => half,
        }
    }
}

pub fn compare(a: &Chosen, b: &Chosen) -> Diagnosis {
    let pool = explained(a, b, Mode::Compare);
    let mut inputs = a.evidence.inputs.clone();
    if !std::ptr::eq(a.evidence, b.evidence) {
        inputs.extend(b.evidence.inputs.iter().cloned());
    }
    signature::signed(Diagnosis {
        schema: Diagnosis::SCHEMA,
        verdict: pool.verdict,
        summary: pool.summary.clone(),
        signature: String::new(),
        cluster: cluster::describe(b.evidence),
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
    explained(&before, &after, Mode::Change)
}

fn explained(a: &Chosen, b: &Chosen, mode: Mode) -> Pool {
    let mut specs = [a, b].map(|side| side.config.spec().clone());
    // A bare Ignition config says nothing about the other fields of a spec.
    if [a, b]
        .iter()
        .any(|side| side.config.object.get("metadata").is_none())
    {
        for spec in specs.iter_mut().filter_map(Value::as_object_mut) {
            spec.retain(|field, _| field == "config");
        }
    }
    // The objects at hand are today's, and do not say what another config of the same side was made from.
    let same_side = std::ptr::eq(a.evidence, b.evidence) && a.config.origin == b.config.origin;
    let (first, second) = (a.half(&specs[0], !same_side), b.half(&specs[1], true));
    let first = Half {
        created: if same_side { first.created } else { "" },
        ..first
    };
    let name = [b, a]
        .iter()
        .map(|side| side.config.pool())
        .find(|pool| !pool.is_empty())
        .unwrap_or("config");
    let mut pool = Pool {
        bootstrap: drift::rendered(a.config),
        cluster: drift::rendered(b.config),
        ..Pool::new(name, mode)
    };
    super::explain(&mut pool, name, &first, &second);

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
    pool
}
