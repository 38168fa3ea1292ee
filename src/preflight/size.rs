//! A rendered config that bootstrap serves, and that is too large for the cluster to store.

use serde_json::{Value, json};

use super::findings::{Findings, InstallOutcome, Issue};
use super::location::Location;
use super::render::Rendered;
use super::view::{self, View};
use mco::api::ConfigSpec;
use mco::draft::{draft, quote};
use mco::kind::Kind;
use mco::render::pools;
use mco::validate;

const CHECK: &str = "too-large";
/// What the release's templates add to a rendered config is between these. The sample templates are much smaller.
const FEWEST_TEMPLATE_BYTES: usize = 50 << 10;
const MOST_TEMPLATE_BYTES: usize = 300 << 10;

pub fn check(cluster: &View, rendered: &Rendered, findings: &mut Findings) {
    for (pool, spec) in &rendered.pools {
        let config = json!({"config": ConfigSpec(spec).ignition()});
        let Some(possible) = validate::too_large(&config, MOST_TEMPLATE_BYTES) else {
            continue;
        };
        let certain = validate::too_large(&config, FEWEST_TEMPLATE_BYTES);
        let summary = match &certain {
            Some(problem) => draft!("The config of the {} pool {}.", quote(pool), problem.why),
            None => draft!(
                "With the files of the release, the config of the {} pool may be over 1.5 MiB, which the cluster cannot store.",
                quote(pool)
            ),
        };
        let issue = Issue::new(CHECK, &largest(cluster, pool), summary, possible.remedy);
        if certain.is_some() && view::is_decisive(pool) {
            findings.fail(InstallOutcome::Drifts, issue);
        } else {
            findings.doubt(issue);
        }
    }
}

/// The largest of the pool's MachineConfigs and of all other objects.
fn largest(cluster: &View, pool: &str) -> Location {
    let pool = view::of_kind(cluster, Kind::POOL).find(|seen| seen.id.name == pool);
    let is_taken = |config: &Value| pool.is_some_and(|pool| pools::selects(&pool.object, config));
    let largest = cluster
        .iter()
        .filter(|seen| seen.id.kind != Kind::MACHINE_CONFIG || is_taken(&seen.object))
        .max_by_key(|seen| mco::document::memory_size(&seen.object));
    largest.map_or(Location::file(""), |seen| seen.location.clone())
}
