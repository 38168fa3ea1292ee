//! `Evidence` in, `Diagnosis` out. Everything here is a pure function.

mod cause;
mod checks;
pub mod cluster;
mod drift;
mod hosted;
mod missing;
pub mod obstacles;
mod pools;
mod repair;
mod safeguards;
pub mod signature;
mod status;
mod stuck;
mod summary;
mod times;
mod verdict;

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub use cause::{ChosenConfig, compare, recover, step, suppliers_of};
pub use checks::{is_recovering, mixes_clusters};
pub use cluster::describe;
pub use pools::needed_configs;

use crate::diagnosis::{Diagnosis, Pool, Verdict};
use crate::redact::Redacted;

pub fn diagnose(evidence: &Redacted, only_pool: Option<&str>) -> Result<Diagnosis> {
    if mixes_clusters(evidence) {
        return Ok(for_mixed_inputs(evidence));
    }
    let facts = pools::all(evidence);
    let is_wanted = |name: &str| only_pool.is_none_or(|only| only == name);
    let wanted = facts.par_iter().filter(|pool| is_wanted(&pool.name));
    let (mut pools, (mut findings, checks)): (Vec<Pool>, _) = rayon::join(
        || wanted.map(|pool| drift::judge(evidence, pool)).collect(),
        || checks::run(evidence, &facts),
    );
    stuck::explain(evidence, &facts, &mut findings);
    findings.retain(|it| it.pools.is_empty() || it.pools.iter().any(|pool| is_wanted(pool)));
    let status = status::of(
        evidence,
        facts.iter().filter(|it| is_wanted(&it.name)),
        &findings,
    );
    let mut missing = missing::for_pools(evidence, &pools, only_pool.is_some());

    let hosted = hosted::judge(evidence, &mut missing);
    let mut names: Vec<_> = facts.iter().map(|pool| pool.name.clone()).collect();
    names.extend(hosted.iter().map(|pool| pool.name.clone()));
    pools.extend(hosted.into_iter().filter(|pool| is_wanted(&pool.name)));
    if let Some(only) = only_pool {
        ensure!(
            !pools.is_empty(),
            "no pool is named {only}; the inputs have: {}",
            common::words::some_of(&names, 20)
        );
        pools.iter_mut().for_each(|pool| pool.decisive = true);
    }
    pools.sort_by_key(|pool| (Reverse((pool.decisive, pool.verdict)), pool.name.clone()));

    let (verdict, summary) = match pools.first().filter(|pool| pool.decisive) {
        Some(pool) => (pool.verdict, pool.summary.clone()),
        None => (
            Verdict::Inconclusive,
            "The input does not include the master pool.".into(),
        ),
    };
    Ok(signature::signed(Diagnosis {
        schema: Diagnosis::SCHEMA,
        signature: String::new(),
        cluster: cluster::describe(evidence),
        verdict,
        summary,
        status,
        pools,
        findings,
        missing,
        checks,
        inputs: evidence.inputs.clone(),
    }))
}

/// Has no pools or causes, because they would mix objects of different clusters.
fn for_mixed_inputs(evidence: &Redacted) -> Diagnosis {
    let (findings, checks) = checks::run_on_mixed(evidence);
    let summary = "The inputs come from different clusters, so they were not compared.";
    signature::signed(Diagnosis {
        findings,
        checks,
        inputs: evidence.inputs.clone(),
        ..Diagnosis::new(Verdict::Inconclusive, summary)
    })
}
