//! Builds the preview from a redacted forecast.

use itertools::Itertools;
use serde_json::Value;

use super::forecast::{Forecast, PoolForecast};
use super::judge::Judge;
use super::result::{Edit, FileOutcome, PoolPreview, Preview};
use super::stuck;
use crate::diagnose::{self, cluster::daemon_of};
use crate::diagnosis::Diagnosis;
use crate::finding::{Finding, Severity};
use crate::redact::Redacted;
use common::json;
use common::words::{count, some_of};
use mco::effect::{Daemon, Effect, Impact};
use mco::kind::{Kind, ObjectRef};
use mco::reach::Judgement;
use mco::release::fact;

/// With `limit`, an effect of that much or more on any node is an error.
pub fn conclude(
    evidence: &Redacted,
    forecast: Forecast,
    mut findings: Vec<Finding>,
    limit: Option<Effect>,
) -> Preview {
    let today = daemon_of(evidence);
    let configuration = forecast
        .configuration
        .map(|it| without_old_status(today, it));
    let judge = Judge {
        evidence,
        daemon: Daemon {
            configuration: configuration.as_ref(),
            ..today
        },
        missing_policies: forecast.missing_policies.as_ref(),
    };
    let mut pools = Vec::new();
    for pool in &forecast.pools {
        let mut preview = judge.pool(pool);
        preview.files = causing_files(pool, &preview);
        findings.extend(judge.backlog(pool, &preview));
        findings.extend(stuck::findings(evidence, pool));
        findings.extend(pool.overrides.findings());
        findings.extend(error(pool, &preview, limit));
        pools.push(preview);
    }
    findings.extend(judge.caveats(&pools, &forecast.contested));
    findings.sort_by_key(|finding| finding.severity);
    let findings = findings
        .into_iter()
        .unique_by(|it| (it.subject.clone(), it.summary.clone()));
    let upgrade = forecast
        .upgrade
        .as_ref()
        .map(|to| format!("Upgrade to {to}. "));
    Preview {
        schema: Diagnosis::SCHEMA,
        cluster: diagnose::cluster::describe(evidence),
        effect: pools
            .iter()
            .map(PoolPreview::real_effect)
            .fold(Effect::None, Effect::max),
        summary: upgrade.unwrap_or_default()
            + &summary(&forecast.pools, &pools)
            + &not_judged(&forecast.edits, &forecast.other_files),
        upgrade: forecast.upgrade,
        objects: forecast.edits,
        other_files: forecast.other_files,
        avoiding_policy: judge.avoiding_policy(&forecast.pools, &pools),
        pools,
        findings: findings.collect(),
        inputs: evidence.inputs.clone(),
    }
}

/// The status of a changed MachineConfiguration lists the old policies until the operator has merged the new.
fn without_old_status(today: Daemon, mut configuration: Value) -> Value {
    let has_defaults = today
        .release
        .is_none_or(|it| it.has(fact::DISRUPTION_POLICIES));
    if today.configuration != Some(&configuration) && has_defaults {
        json::set(&mut configuration, &["status"], None);
    }
    configuration
}

/// A refusal, or an effect past the limit, as a finding on the file that causes it.
fn error(pool: &PoolForecast, preview: &PoolPreview, limit: Option<Effect>) -> Option<Finding> {
    // A certain reboot counts even if another part of the change is not judged.
    let impact = preview.judged_part.as_ref().unwrap_or(&preview.impact);
    let (check, remedy) = match preview.on_real_nodes(impact.effect) {
        Effect::Refused if pool.is_held_back => (
            "refused",
            format!("Fix or delete {}.", pool.held_by[0].object),
        ),
        Effect::Refused if let Some(fault) = &pool.own_fault => (
            "refused",
            format!(
                "The pool was stuck before this change. Fix or delete {} first.",
                fault.object
            ),
        ),
        Effect::Refused => ("refused", "Leave that part out of the change.".to_owned()),
        Effect::Unknown => return None,
        effect => {
            let limit = limit.filter(|limit| effect >= *limit)?;
            ("fail-on", format!("Keep the effect below {limit}."))
        }
    };
    let summary = format!("In this pool {}.", impact.reason);
    let subject = ObjectRef::new(Kind::POOL, &pool.name);
    let finding = Finding::new(Severity::Error, check, subject, summary, remedy);
    let file = match preview.judged_part {
        Some(_) if impact.forced_by.is_some() => rendered_files(pool, impact).next(),
        _ => preview.files.first(),
    };
    Some(finding.with_file(file.cloned()))
}

/// The request's files that cause a pool's effect, the most likely first.
fn causing_files(pool: &PoolForecast, preview: &PoolPreview) -> Vec<String> {
    let is_untouched = preview.from == preview.to
        && preview.impact.effect == Effect::None
        && preview.arrivals.is_empty();
    if is_untouched || (pool.own_fault.is_some() && preview.impact.effect == Effect::Refused) {
        return Vec::new();
    }
    let impact = preview.judged_part.as_ref().unwrap_or(&preview.impact);
    let is_in_render = pool.before != pool.after || pool.other_files.is_empty();
    let rendered = rendered_files(pool, impact).filter(|_| is_in_render);
    let (rendered, others) = (
        rendered.collect_vec(),
        pool.other_files.iter().collect_vec(),
    );
    let is_forced_by_render =
        preview.impact.forced_by.is_some() || preview.impact.effect == Effect::Refused;
    let files = match is_forced_by_render {
        true => [rendered, others],
        false => [others, rendered],
    };
    files.concat().into_iter().unique().cloned().collect()
}

/// The files that reach the pool's render: first the one with the entry that forces the impact, then render inputs.
fn rendered_files<'a>(pool: &'a PoolForecast, impact: &Impact) -> impl Iterator<Item = &'a String> {
    let forced_by = impact.forced_by.as_ref();
    let supplies = |(_, ids): &&(String, Vec<String>)| forced_by.is_some_and(|id| ids.contains(id));
    let forcing = pool.files.iter().rfind(supplies);
    let inputs = pool.files.iter().filter(|(_, ids)| ids.is_empty());
    let all = forcing.into_iter().chain(inputs).chain(&pool.files);
    all.map(|(file, _)| file)
}

/// A sentence to go after the summary, or nothing.
fn not_judged(edits: &[Edit], files: &[FileOutcome]) -> String {
    let objects = edits.iter().map(|it| (&it.object, it.judgement));
    let all = objects.chain(files.iter().map(|it| (&it.file, it.judgement)));
    let names = all.filter(|it| it.1 == Judgement::NotJudged).map(|it| it.0);
    match names.collect_vec().as_slice() {
        [] => String::new(),
        names => format!(" Not judged: {}.", some_of(names, 3)),
    }
}

fn summary(forecasts: &[PoolForecast], pools: &[PoolPreview]) -> String {
    let is_affected = |(_, pool): &(&PoolForecast, &PoolPreview)| {
        pool.real_effect() != Effect::None || pool.from != pool.to
    };
    let sentence = |(forecast, pool): (&PoolForecast, &PoolPreview)| {
        let name = &pool.name;
        let nodes = match pool.nodes {
            Some(nodes) if pool.waiting => format!(
                "An update is waiting: {} of the {name} pool",
                count(nodes, "node")
            ),
            None if pool.waiting => format!("An update is waiting: the nodes of the {name} pool"),
            Some(nodes) => format!("{} of the {name} pool", count(nodes, "node")),
            None => format!("The nodes of the {name} pool"),
        };
        let when = if pool.paused {
            " when it is unpaused"
        } else {
            ""
        };
        match pool.impact.effect {
            Effect::Refused if forecast.is_held_back => format!(
                "The {name} pool would not get the change: {} has failed.",
                forecast.held_by[0].object
            ),
            Effect::Refused if let Some(fault) = &forecast.own_fault => format!(
                "The {name} pool would not get the change: it is already stuck on {}.",
                fault.object
            ),
            Effect::Refused if forecast.node_failure.is_some() => {
                format!("The nodes of the {name} pool would fail to apply the change.")
            }
            Effect::Refused => format!("The {name} pool would refuse the change."),
            _ if pool.nodes == Some(0) => format!("The {name} pool has no nodes to update."),
            Effect::Unknown if pool.waiting => {
                format!("An update of the {name} pool is waiting, and its effect is not known.")
            }
            Effect::Unknown => format!("The effect on the {name} pool is not known."),
            Effect::None => format!("{nodes} would update without disruption{when}."),
            Effect::Reload => format!("{nodes} would reload or restart a service{when}."),
            Effect::Drain => format!("{nodes} would be drained{when}, without a reboot."),
            Effect::Reboot => format!("{nodes} would reboot{when}."),
        }
    };
    let affected = forecasts.iter().zip(pools).filter(is_affected);
    let mut sentences = affected.sorted_by_key(|(_, pool)| std::cmp::Reverse(pool.real_effect()));
    let changes = match sentences.by_ref().map(sentence).join(" ") {
        nothing if nothing.is_empty() => "No pool's config changes.".to_owned(),
        sentences => sentences,
    };
    let blocked = forecasts.iter().zip(pools).filter_map(|(forecast, pool)| {
        let fault = forecast.own_fault.as_ref().or(forecast.held_by.first())?;
        (pool.impact.effect != Effect::Refused).then(|| {
            format!(
                " The {} pool is already stuck on {}.",
                pool.name, fault.object
            )
        })
    });
    changes + &blocked.collect::<String>()
}
