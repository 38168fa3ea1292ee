//! Bootstrap's render against the cluster's.

use super::half::Half;
use super::{WayBack, sources};
use crate::diagnosis::{Pool, Verdict};
use crate::evidence::{Config, Evidence, Side};

pub fn explain_install(
    evidence: &Evidence,
    pool: &mut Pool,
    bootstrap: Option<&Config>,
    cluster: Option<&Config>,
) -> Option<WayBack> {
    let cluster = cluster?;
    let Some(bootstrap) = bootstrap.filter(|_| pool.verdict == Verdict::Drift) else {
        pool.merge_reproduced = sources::merge_reproduced(evidence, cluster);
        return None;
    };
    let name = pool.name.clone();
    // A restored config has a time, but not that of its render.
    let first = Half {
        created: "",
        ..Half::alone(evidence, bootstrap)
    }
    .with_objects(evidence, Side::Bootstrap, &name);
    let second = Half::alone(evidence, cluster).with_objects(evidence, Side::Cluster, &name);
    let way_back = super::explain(pool, &name, &first, &second);
    let bench = &way_back.bench;
    let is_exact = || bench.model.is_exact() || bench.spec(&[]).as_ref() == Some(second.spec);
    pool.merge_reproduced = (!bench.selected(&bench.today).is_empty()).then(is_exact);
    Some(way_back)
}
