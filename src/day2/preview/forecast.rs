//! The cluster after a change, with every pool rendered. Everything here may hold secrets.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::apply::Applied;
use super::nodes::Membership;
use super::pool::{Pool, PoolForecast};
use super::{Edit, Request, warnings};
use crate::day2::step;
use crate::diagnosis::Finding;
use crate::evidence::{Config, Evidence, Side};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::mco::merge;
use crate::mco::render::Objects;

pub(super) const HOW_TO_READ: &str = "give `--kubeconfig`, a must-gather or a bundle";

pub struct Forecast {
    pub(super) pools: Vec<PoolForecast>,
    pub(super) membership: Membership,
    /// The cluster's objects after the change.
    pub(super) objects: Objects,
    pub(super) edits: Vec<Edit>,
    pub(super) findings: Vec<Finding>,
}

pub fn forecast(evidence: &Evidence, request: &Request) -> Result<Forecast> {
    let mut names: BTreeSet<String> = step::pool_names(evidence).into_iter().collect();
    let any_config = names.iter().find_map(|pool| current(evidence, pool));
    let any_config = any_config.with_context(|| {
        format!("the inputs hold no rendered config of a cluster; {HOW_TO_READ}")
    })?;
    let release = evidence
        .release()
        .unwrap_or_else(|| merge::likely_release(any_config.spec()));
    let applied = Applied::of(evidence, request, release)?;
    for (pool, _) in applied.changed.iter().filter(|it| it.0.kind == Kind::POOL) {
        match applied.after.get(pool) {
            Some(_) => names.insert(pool.name.clone()),
            None => names.remove(&pool.name),
        };
    }

    let mut findings = applied.findings.clone();
    let pools: Vec<_> = names
        .iter()
        .map(|name| {
            let pool = Pool {
                evidence,
                applied: &applied,
                name,
                release,
            };
            pool.forecast(&mut findings)
        })
        .collect();
    let definitions = pools.iter().map(|it| it.definition.clone()).collect_vec();
    for (object, file) in &applied.changed {
        let unreached = warnings::no_pool(object, &applied.after, &definitions);
        findings.extend(unreached.map(|it| with_file(it, file.clone())));
    }
    Ok(Forecast {
        pools,
        membership: Membership::of(&applied.before, &applied.after),
        objects: applied.after,
        edits: applied.edits,
        findings,
    })
}

/// The config that the cluster last rendered for a pool.
pub(super) fn current<'a>(evidence: &'a Evidence, pool: &str) -> Option<&'a Config> {
    let object = evidence.named(Side::Cluster, Kind::POOL, pool);
    match object.map_or("", |it| it.value.text("spec.configuration.name")) {
        "" => step::rendered(evidence, pool).pop(),
        name => evidence.config(name),
    }
}

pub(super) fn with_file(finding: Finding, file: Option<String>) -> Finding {
    Finding { file, ..finding }
}
