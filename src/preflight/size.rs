//! A rendered config that bootstrap serves, and that is too large for the cluster to store.

use serde_json::{Value, json};

use super::findings::{Fault, Findings, Outcome, Place};
use super::render::Rendered;
use super::view::{self, View};
use mco::kind::Kind;
use mco::render::pools;
use mco::validate;

const CHECK: &str = "too-large";
/// What the release's templates add to a rendered config is between these. The stand-in base lacks it.
const FEWEST_TEMPLATE_BYTES: usize = 50 << 10;
const MOST_TEMPLATE_BYTES: usize = 300 << 10;

pub fn check(cluster: &View, rendered: &Rendered, findings: &mut Findings) {
    for (pool, spec) in &rendered.pools {
        let problem = |templates: usize| {
            validate::merged(&json!({"config": spec["config"], "templates": " ".repeat(templates)}))
        };
        let certain = problem(FEWEST_TEMPLATE_BYTES);
        let Some(possible) = certain.clone().or_else(|| problem(MOST_TEMPLATE_BYTES)) else {
            continue;
        };
        let summary = match &certain {
            Some(problem) => format!("The config of the pool {pool} {}.", problem.why),
            None => format!(
                "With the release's own files, the config of the pool {pool} may be over 1.5 MiB, which the cluster cannot store."
            ),
        };
        let fault = Fault::new(CHECK, &largest(cluster, pool), summary, possible.remedy);
        if certain.is_some() && view::is_decisive(pool) {
            findings.fail(Outcome::Drifts, fault);
        } else {
            findings.doubt(fault);
        }
    }
}

/// Of the pool's MachineConfigs and the inputs of any pool.
fn largest(cluster: &View, pool: &str) -> Place {
    let pool = view::of_kind(cluster, Kind::POOL).find(|seen| seen.id.name == pool);
    let is_taken = |config: &Value| pool.is_some_and(|pool| pools::selects(&pool.object, config));
    let largest = cluster
        .iter()
        .filter(|seen| seen.id.kind != Kind::MACHINE_CONFIG || is_taken(&seen.object))
        .max_by_key(|seen| mco::document::weight(&seen.object));
    largest.map_or(Place::file(""), |seen| seen.place.clone())
}
