//! A forecast becomes a preview. Its specs are redacted before anything compares them.

use itertools::Itertools;
use serde_json::Value;

use super::forecast::Forecast;
use super::judge::Judge;
use super::pool::PoolForecast;
use super::{Edit, FileOutcome, Judgement, PoolPreview, Preview, stuck};
use crate::diagnose::{self, cluster::daemon_of};
use crate::diagnosis::{Diagnosis, Finding, Severity};
use crate::redact::Redacted;
use common::json;
use common::words::{count, some_of};
use mco::effect::{Daemon, Effect};
use mco::kind::{Kind, ObjectRef};
use mco::release::fact;
use mco::render::Objects;

/// With `limit`, an effect of that much or more on any node is an error.
pub fn conclude(evidence: &Redacted, mut forecast: Forecast, limit: Option<Effect>) -> Preview {
    let redactor = evidence.redactor();
    for pool in &mut forecast.pools {
        redactor.value(&mut pool.before);
        redactor.value(&mut pool.after);
    }
    let today = daemon_of(evidence);
    let configuration = configuration_after(today, &forecast.objects);
    let judge = Judge {
        evidence,
        daemon: Daemon {
            configuration: configuration.as_ref(),
            ..today
        },
        membership: &forecast.membership,
        objects: &forecast.objects,
        policy_gap: forecast.policy_gap.as_ref(),
    };
    let mut findings = std::mem::take(&mut forecast.findings);
    let mut pools = Vec::new();
    for pool in &forecast.pools {
        let preview = judge.pool(pool);
        findings.extend(judge.backlog(pool, &preview));
        findings.extend(stuck::findings(evidence, pool));
        findings.extend(error(pool, &preview, limit));
        pools.push(preview);
    }
    findings.extend(judge.caveats(&pools));
    for finding in &mut findings {
        finding.summary = redactor.text(&finding.summary);
        finding.remedy = redactor.text(&finding.remedy);
    }
    findings.sort_by_key(|finding| finding.severity);
    let findings = findings
        .into_iter()
        .unique_by(|it| (it.subject.clone(), it.summary.clone()));
    Preview {
        schema: Diagnosis::SCHEMA,
        cluster: diagnose::cluster::describe(evidence),
        effect: pools
            .iter()
            .map(PoolPreview::felt)
            .fold(Effect::None, Effect::max),
        summary: summary(&forecast.pools, &pools)
            + &not_judged(&forecast.edits, &forecast.other_files),
        objects: forecast.edits,
        other_files: forecast.other_files,
        avoiding_policy: judge.avoiding_policy(&forecast.pools, &pools),
        pools,
        findings: findings.collect(),
        inputs: evidence.inputs.clone(),
    }
}

/// MachineConfiguration after the change. Its status lists the old policies until the operator has merged the new.
fn configuration_after(today: Daemon, objects: &Objects) -> Option<Value> {
    let mut configuration = objects.only(Kind::MACHINE_CONFIGURATION)?.clone();
    let has_defaults = today
        .release
        .is_none_or(|it| it.has(fact::DISRUPTION_POLICIES));
    if today.configuration != Some(&configuration) && has_defaults {
        json::set(&mut configuration, &["status"], None);
    }
    Some(configuration)
}

/// A refusal, or an effect past the limit, as a finding on the file that brings it about.
fn error(pool: &PoolForecast, preview: &PoolPreview, limit: Option<Effect>) -> Option<Finding> {
    // What is not judged does not take back a reboot that is sure.
    let impact = preview.judged_part.as_ref().unwrap_or(&preview.impact);
    let (check, remedy) = match preview.on_real_nodes(impact.effect) {
        Effect::Refused if pool.is_held_back => (
            "refused",
            format!("Fix or delete {}.", pool.held_by[0].object),
        ),
        Effect::Refused => ("refused", "Leave that part out of the change.".to_owned()),
        Effect::Unknown => return None,
        effect => {
            let limit = limit.filter(|limit| effect >= *limit)?;
            ("fail-on", format!("Keep the effect below {limit}."))
        }
    };
    let forced_by = impact.forced_by.as_ref();
    let supplies = |(_, ids): &&(String, Vec<String>)| forced_by.is_some_and(|id| ids.contains(id));
    let is_input = |(_, ids): &&(String, Vec<String>)| ids.is_empty();
    let file = (pool.files.iter().rfind(supplies))
        .or(pool.files.iter().find(is_input))
        .or(pool.files.first());
    let summary = format!("In this pool {}.", impact.reason);
    let subject = ObjectRef::new(Kind::POOL, &pool.name);
    Some(Finding {
        file: file.map(|(file, _)| file.clone()),
        ..Finding::new(Severity::Error, check, subject, summary, remedy)
    })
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
        pool.felt() != Effect::None || pool.from != pool.to
    };
    let sentence = |(forecast, pool): (&PoolForecast, &PoolPreview)| {
        let name = &pool.name;
        let nodes = match pool.nodes {
            Some(nodes) => format!("{} of the {name} pool", count(nodes, "node")),
            None => format!("The nodes of the {name} pool"),
        };
        let when = if pool.paused {
            " once it is unpaused"
        } else {
            ""
        };
        match pool.impact.effect {
            Effect::Refused if forecast.is_held_back => format!(
                "The {name} pool would not get the change: {} has failed.",
                forecast.held_by[0].object
            ),
            Effect::Refused if forecast.node_failure.is_some() => {
                format!("The nodes of the {name} pool would fail on the change.")
            }
            Effect::Refused => format!("The {name} pool would refuse the change."),
            _ if pool.nodes == Some(0) => format!("The {name} pool has no nodes to update."),
            Effect::Unknown => format!("The effect on the {name} pool is not known."),
            Effect::None => format!("{nodes} would update without disruption{when}."),
            Effect::Reload => format!("{nodes} would reload or restart a service{when}."),
            Effect::Drain => format!("{nodes} would be drained{when}, without a reboot."),
            Effect::Reboot => format!("{nodes} would reboot{when}."),
        }
    };
    let affected = forecasts.iter().zip(pools).filter(is_affected);
    let mut sentences = affected.sorted_by_key(|(_, pool)| std::cmp::Reverse(pool.felt()));
    match sentences.by_ref().map(sentence).join(" ") {
        nothing if nothing.is_empty() => "No pool's config changes.".to_owned(),
        sentences => sentences,
    }
}
