//! Compares bootstrap's rendered config with the cluster's.

use super::explain::{RevertPlan, explain};
use super::render_side::RenderSide;
use super::sources;
use crate::diagnosis::{Pool, Verdict};
use crate::evidence::{Config, Evidence, Side};

pub fn explain_install(
    evidence: &Evidence,
    pool: &mut Pool,
    bootstrap: Option<&Config>,
    cluster: Option<&Config>,
) -> Option<RevertPlan> {
    let cluster = cluster?;
    let Some(bootstrap) = bootstrap.filter(|_| pool.verdict == Verdict::Drift) else {
        pool.merge_reproduced = sources::merge_reproduced(evidence, cluster);
        return None;
    };
    let name = pool.name.clone();
    // The creation time of a restored config is not the time of its render.
    let first = RenderSide {
        created: "",
        payload: evidence.payload.as_ref(),
        ..RenderSide::of_config(evidence, bootstrap)
    }
    .with_objects(evidence, Side::Bootstrap, &name);
    let second =
        RenderSide::of_config(evidence, cluster).with_objects(evidence, Side::Cluster, &name);
    let plan = explain(pool, &name, &first, &second);
    let replay = &plan.replay;
    let is_exact = || replay.model.is_exact() || replay.spec(&[]).as_ref() == Some(second.spec);
    pool.merge_reproduced = (!replay.selected(&replay.today).is_empty()).then(is_exact);
    Some(plan)
}
