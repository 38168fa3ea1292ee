//! The cluster after a change, with every pool rendered. Everything here may hold secrets.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::Value;

use super::apply::Applied;
use super::needs::{Gap, Needs, PolicyGap};
use super::nodes::Membership;
use super::pool::{Pool, PoolForecast};
use super::{Contents, Edit, FileOutcome, Judgement, OtherFile, Request, unread, warnings};
use crate::diagnosis::Finding;
use crate::evidence::{Config, Evidence, LIVE_CLUSTER, Side};
use crate::rollout;
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::merge;
use mco::reach::{self, NotJudged, Reach, Scope, Why};
use mco::release::Release;
use mco::render::{Objects, pools};

pub struct Forecast {
    pub(super) pools: Vec<PoolForecast>,
    pub(super) membership: Membership,
    /// The cluster's objects after the change.
    pub(super) objects: Objects,
    pub(super) edits: Vec<Edit>,
    pub(super) other_files: Vec<FileOutcome>,
    pub(super) policy_gap: Option<PolicyGap>,
    pub(super) findings: Vec<Finding>,
}

pub fn forecast(evidence: &Evidence, request: &Request) -> Result<Forecast> {
    let mut names: BTreeSet<String> = rollout::pool_names(evidence).into_iter().collect();
    let release = release(evidence, &names)?;
    let mut applied = Applied::of(evidence, request, release)?;
    let other_files = request.other_files.iter();
    let other_files = other_files
        .map(|file| other_file(file, release, &mut applied))
        .collect();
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
    let mut gaps = needs.gaps();
    let mut findings = applied.findings.clone();
    findings.extend(needs.findings());
    let lacks_a_pool = names
        .iter()
        .any(|name| applied.after.named(Kind::POOL, name).is_none());
    for (object, file) in &applied.changed {
        match warnings::no_pool(object, &applied.after, &definitions) {
            Some(_) if lacks_a_pool => gaps.push(Gap {
                reason: format!(
                    "{object} may reach a pool by labels that the inputs do not include"
                ),
                scope: Scope::All,
            }),
            unreached => findings.extend(unreached.map(|it| with_file(it, file.clone()))),
        }
    }

    let mut pools = Vec::new();
    for name in &names {
        let pool = Pool {
            evidence,
            applied: &applied,
            name,
            release,
        };
        pools.push(pool.forecast(&mut findings));
    }
    // The first gap is the most basic one, and is to be the pool's reason.
    for (at, reason) in reached(&gaps, &definitions, &applied.after)
        .into_iter()
        .rev()
    {
        pools[at].lacks(reason);
    }
    for (at, reason) in reached(&applied.not_judged, &definitions, &applied.after) {
        pools[at].not_judged.push(reason.to_owned());
    }
    Ok(Forecast {
        pools,
        membership: Membership::of(&applied.before, &applied.after),
        policy_gap: needs.policy(),
        objects: applied.after,
        edits: applied.edits,
        other_files,
        findings,
    })
}

/// Without a rendered config there is nothing to preview, unless the pools are known and their configs were refused.
fn release(evidence: &Evidence, pools: &BTreeSet<String>) -> Result<Release> {
    let any_config = pools.iter().find_map(|pool| current(evidence, pool));
    let is_unread = !pools.is_empty() && unread::of(evidence, Kind::MACHINE_CONFIG).is_some();
    match (evidence.release(), any_config) {
        (Some(release), config) if config.is_some() || is_unread => Ok(release),
        (_, Some(config)) => Ok(merge::likely_release(config.spec())),
        (_, None) => bail!(
            "the inputs hold no rendered config of a cluster; {}",
            why_configs_lack(evidence)
        ),
    }
}

/// A clause on why MachineConfigs are missing, or on how to get them.
pub(super) fn why_configs_lack(evidence: &Evidence) -> String {
    match unread::of(evidence, Kind::MACHINE_CONFIG) {
        Some(unread) => unread.to_string(),
        None if evidence.inputs.iter().any(|it| it.path == LIVE_CLUSTER) => {
            "the cluster does not list them".to_owned()
        }
        None => "give `--kubeconfig`, a must-gather or a bundle".to_owned(),
    }
}

fn other_file(file: &OtherFile, release: Release, applied: &mut Applied) -> FileOutcome {
    let name = file.path.display().to_string();
    let reach = match &file.contents {
        Contents::Read(bytes) => reach::file(&file.path, bytes, release),
        Contents::Unrelated => Reach::Unrelated,
        Contents::Unread(reason) => Reach::NotJudged(NotJudged::anywhere(Why::Unlisted, reason)),
    };
    let (judgement, reason) = match reach {
        Reach::NotJudged(found) => {
            let finding = warnings::not_judged(&name, &found);
            applied
                .findings
                .push(with_file(finding, Some(name.clone())));
            applied.not_judged.push(Gap::not_judged(&name, &found));
            (Judgement::NotJudged, Some(found.reason))
        }
        Reach::Unrelated | Reach::Judged(_) => (Judgement::Unrelated, None),
    };
    FileOutcome {
        file: name,
        judgement,
        reason,
    }
}

/// Each gap's reason, with the index of each pool that it reaches.
fn reached<'a>(gaps: &'a [Gap], definitions: &[Value], objects: &Objects) -> Vec<(usize, &'a str)> {
    let mut reached = Vec::new();
    for gap in gaps {
        let names = gap.scope.pools(definitions, objects);
        let places = definitions
            .iter()
            .positions(|pool| names.contains(&pool.name()));
        reached.extend(places.map(|at| (at, gap.reason.as_str())));
    }
    reached.into_iter().unique().collect()
}

/// The config that the cluster last rendered for a pool.
pub(super) fn current<'a>(evidence: &'a Evidence, pool: &str) -> Option<&'a Config> {
    let object = evidence.named(Side::Cluster, Kind::POOL, pool);
    match object.map_or("", |it| it.value.text("spec.configuration.name")) {
        "" => rollout::rendered(evidence, pool).pop(),
        name => evidence.config(name),
    }
}

pub(super) fn with_file(finding: Finding, file: Option<String>) -> Finding {
    Finding { file, ..finding }
}
