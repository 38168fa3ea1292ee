//! `Evidence` in, `Diagnosis` out. Everything here is a pure function.

mod cause;
mod checks;
pub mod cluster;
mod drift;
mod hosted;
mod missing;
mod pools;
mod repair;
pub mod signature;
mod verdict;

use anyhow::{Result, ensure};

pub use cause::{Chosen, compare, recover, step, suppliers_of};
pub use pools::lacking;

use crate::diagnosis::{Diagnosis, Pool, Verdict};
use crate::redact::Redacted;

pub fn diagnose(evidence: &Redacted, only_pool: Option<&str>) -> Result<Diagnosis> {
    let facts = pools::all(evidence);
    let wanted = |name: &str| only_pool.is_none_or(|only| only == name);
    let mut pools: Vec<Pool> = facts
        .iter()
        .filter(|pool| wanted(&pool.name))
        .map(|pool| drift::judge(evidence, pool))
        .collect();
    let mut missing = missing::for_pools(evidence, &pools);
    let hosted = hosted::judge(evidence, &mut missing);
    let mut names: Vec<_> = facts.iter().map(|pool| pool.name.clone()).collect();
    names.extend(hosted.iter().map(|pool| pool.name.clone()));
    pools.extend(hosted.into_iter().filter(|pool| wanted(&pool.name)));
    if let Some(only) = only_pool {
        ensure!(
            !pools.is_empty(),
            "no pool is named {only}; the inputs have: {}",
            crate::words::some_of(&names, 20)
        );
        pools.iter_mut().for_each(|pool| pool.decisive = true);
    }
    pools.sort_by_key(|pool| {
        (
            std::cmp::Reverse((pool.decisive, pool.verdict)),
            pool.name.clone(),
        )
    });

    let (findings, checks) = checks::run(evidence, &facts);
    let (verdict, summary) = match pools.first().filter(|pool| pool.decisive) {
        Some(pool) if pool.verdict == Verdict::Clean && checks::mixes_clusters(evidence) => (
            Verdict::Inconclusive,
            "The inputs come from different clusters.".into(),
        ),
        Some(pool) => (pool.verdict, pool.summary.clone()),
        None => (
            Verdict::Inconclusive,
            "Nothing at hand shows the state of the control plane's pool.".into(),
        ),
    };
    Ok(signature::signed(Diagnosis {
        schema: Diagnosis::SCHEMA,
        signature: String::new(),
        cluster: cluster::describe(evidence),
        verdict,
        summary,
        pools,
        findings,
        missing,
        checks,
        inputs: evidence.inputs.clone(),
    }))
}
