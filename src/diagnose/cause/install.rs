//! Bootstrap's render against the cluster's.

use super::Half;
use super::inputs::Inputs;
use super::sources::Render;
use crate::diagnose::drift::trust;
use crate::diagnosis::{Pool, Verdict};
use crate::evidence::{Config, Evidence, Side};

pub fn explain_install(
    evidence: &Evidence,
    pool: &mut Pool,
    bootstrap: Option<&Config>,
    cluster: Option<&Config>,
) {
    let Some(cluster) = cluster else { return };
    let inputs = Inputs::of(evidence, Side::Cluster, &pool.name);
    let render = Render::reconstruct(
        &inputs,
        cluster.spec(),
        cluster.created(),
        evidence.release(),
    );
    pool.merge_reproduced = (!render.sources.is_empty()).then_some(render.exact);
    if let (Verdict::Drift, Some(bootstrap)) = (pool.verdict, bootstrap) {
        let first = Half {
            spec: bootstrap.spec(),
            inputs: Inputs::of(evidence, Side::Bootstrap, &pool.name),
            trust: trust(bootstrap),
        };
        super::explain(
            pool,
            &first,
            &Half {
                spec: cluster.spec(),
                inputs,
                trust: trust(cluster),
            },
            &render,
        );
    }
}
