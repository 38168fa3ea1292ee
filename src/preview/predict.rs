//! Applies a request to the cluster, and renders every pool. Nothing here is redacted yet.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::Value;

use super::apply::{Applied, UnknownEffect};
use super::forecast::Forecast;
use super::needs::Needs;
use super::nodes::Membership;
use super::pool::PoolRender;
use super::request::Request;
use super::sources::current;
use super::upgrade::Upgrade;
use super::{operators, unread, waiting, warnings};
use crate::evidence::Evidence;
use crate::redact::DraftFinding;
use crate::rollout;
use mco::api::Resource;
use mco::draft::{Draft, draft, quote};
use mco::kind::Kind;
use mco::reach::Scope;
use mco::release::Release;
use mco::render::{Objects, pools};
use mco::{lint, merge};

pub fn predict(
    evidence: &Evidence,
    request: &Request,
) -> Result<(Forecast<Draft>, Vec<DraftFinding>)> {
    let mut names: BTreeSet<String> = rollout::pool_names(evidence).into_iter().collect();
    let release = release(evidence, &names)?;
    let mut applied = Applied::of(evidence, request, release)?;
    let reboots = operators::judge(evidence, &mut applied, release);
    let upgrade = match &request.payload {
        Some(payload) => Upgrade::of(evidence, &applied, payload, release)?,
        None => None,
    };
    for (pool, _) in applied.changed.iter().filter(|it| it.0.kind == Kind::POOL) {
        match applied.after.get(pool) {
            Some(_) => names.insert(pool.name.clone()),
            None => names.remove(&pool.name),
        };
    }
    let definitions = names
        .iter()
        .map(|name| pools::definition(&applied.after, name))
        .collect_vec();
    let needs = Needs {
        evidence,
        applied: &applied,
        release,
    };
    let mut unknowns = needs.unknowns();
    let mut findings = applied.findings.clone();
    findings.extend(needs.findings());
    if let Some(upgrade) = &upgrade {
        let scope = Scope::All;
        unknowns.extend(
            upgrade
                .failure()
                .map(|reason| UnknownEffect { reason, scope }),
        );
        unknowns.extend(needs.of_upgrade());
        findings.extend(upgrade.refusals(&applied));
    }
    let is_a_pool_missing = names
        .iter()
        .any(|name| applied.after.named(Kind::POOL, name).is_none());
    let all_pools = definitions.iter().collect_vec();
    for (id, file) in &applied.changed {
        let object = applied.after.get(id);
        match object.and_then(|object| lint::no_pool(id, object, &all_pools)) {
            Some(_) if is_a_pool_missing => unknowns.push(UnknownEffect {
                reason: draft!(
                    "{} may reach a pool by labels that the input does not include",
                    id
                ),
                scope: Scope::All,
            }),
            Some(lint) => findings.push(warnings::of_lint(id, lint).with_file(file.clone())),
            None => {}
        }
    }

    let membership = Membership::of(&applied.before, &applied.after);
    let mut pools = Vec::new();
    for name in &names {
        let pool = PoolRender {
            evidence,
            applied: &applied,
            membership: &membership,
            name,
            release,
            upgrade: upgrade.as_ref(),
        };
        let mut forecast = pool.forecast(&mut findings);
        if request.is_empty() && upgrade.is_none() {
            waiting::include(evidence, &applied.before, name, &mut forecast);
        }
        pools.push(forecast);
    }
    operators::mark_pools(&mut pools, &definitions, &reboots, &applied);
    // The first one is the most basic one, so it must end up as the pool's reason.
    for (at, reason) in reached(&unknowns, &definitions, &applied.after)
        .into_iter()
        .rev()
    {
        pools[at].depends_on_missing(reason);
    }
    for (at, reason) in reached(&applied.not_judged, &definitions, &applied.after) {
        pools[at].not_judged.push(reason.clone());
    }
    let forecast = Forecast {
        pools,
        contested: membership.contested.iter().map(quote).collect(),
        configuration: applied.after.only(Kind::MACHINE_CONFIGURATION).cloned(),
        missing_policies: needs.policy(),
        upgrade: upgrade.map(|it| it.version.map_or("the payload".into(), quote)),
        edits: applied.edits,
        other_files: applied.other_files,
    };
    Ok((forecast, findings))
}

#[derive(Debug)]
pub struct NoRenderedConfig;

impl std::fmt::Display for NoRenderedConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the input has no rendered config of a cluster")
    }
}

/// Without a rendered config there is nothing to preview, unless the pools are known and their configs were refused.
fn release(evidence: &Evidence, pools: &BTreeSet<String>) -> Result<Release> {
    let any_config = pools.iter().find_map(|pool| current(evidence, pool));
    let is_unread = !pools.is_empty() && unread::of(evidence, Kind::MACHINE_CONFIG).is_some();
    match (evidence.release(), any_config) {
        (Some(release), config) if config.is_some() || is_unread => Ok(release),
        (_, Some(config)) => Ok(merge::likely_release(config.spec())),
        (_, None) => bail!(NoRenderedConfig),
    }
}

/// Each reason, with the index of each pool that it reaches.
fn reached<'a>(
    unknowns: &'a [UnknownEffect],
    definitions: &[Value],
    objects: &Objects,
) -> Vec<(usize, &'a Draft)> {
    let mut reached = Vec::new();
    for unknown in unknowns {
        let names = unknown.scope.pools(definitions, objects);
        let places = definitions
            .iter()
            .positions(|pool| names.contains(&pool.name()));
        reached.extend(places.map(|at| (at, &unknown.reason)));
    }
    reached.into_iter().unique().collect()
}
