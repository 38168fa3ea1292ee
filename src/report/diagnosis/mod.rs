//! The outline of `diff`, `compare`, `gather` and `watch`: what is wrong and what to do, then the rest.

mod opening;
mod pool;
mod status;

use std::collections::HashSet;
use std::iter;

use super::outline::{Block, Case, Outline, Report, Section, Tone};
use super::parts;
use super::phrase::Phrase;
use crate::diagnosis::{CheckRun, Diagnosis, Finding, Labels, Pool, Severity, Verdict};
use common::words::count;

/// The sides of a finding's diff.
const ON_DISK: Labels = ["config", "disk"];

const MOST_ERRORS_IN_LEAD: usize = 3;

impl Report for Diagnosis {
    fn outline(&self) -> Outline {
        let first = opening::finding(self);
        let mut outline = match first {
            Some(first) => from_a_finding(self, first),
            None => from_the_verdict(self),
        };
        outline.cluster = self.cluster.clone();
        outline.cases = cases(self, first.is_some());
        outline.annotations = self.findings.clone();
        outline.body.extend(status::complete_tables(&self.status));
        outline.body.extend(parts::inputs(&self.inputs));
        outline.body.extend(skipped_checks(&self.checks));
        outline
    }
}

fn from_the_verdict(diagnosis: &Diagnosis) -> Outline {
    let tone = if diagnosis.has_error() {
        Tone::Bad
    } else {
        pool::tone(diagnosis.verdict)
    };
    let mut outline = Outline::new(tone, diagnosis.verdict, &diagnosis.summary);
    let (decisive, others): (Vec<_>, Vec<_>) =
        diagnosis.pools.iter().partition(|pool| pool.decisive);
    // With drift, the cause and the repair come first.
    let tables = status::tables(&diagnosis.status);
    match diagnosis.verdict {
        Verdict::Drift => outline.body.extend(tables),
        _ => outline.lead.extend(tables),
    }
    for pool in &decisive {
        outline.lead.extend(pool::lead(pool));
    }
    // If there is drift, it causes the errors, so they come later.
    let all = with_each_repair_once(&diagnosis.findings);
    let (errors, findings): (Vec<_>, Vec<_>) = all.iter().partition(|finding| {
        finding.severity == Severity::Error && diagnosis.verdict != Verdict::Drift
    });
    outline.lead.extend(listed("Errors", errors));

    let body = &mut outline.body;
    body.extend(parts::missing(&diagnosis.missing));
    for pool in &decisive {
        body.push(pool::overview(pool, &diagnosis.summary));
    }
    body.extend(parts::findings(findings, ON_DISK));
    for pool in &decisive {
        body.extend(pool::changes(pool));
        body.extend(pool::other_repairs(pool));
    }
    body.extend(other_pools(&others));
    body.extend(decisive.iter().filter_map(|pool| pool::nodes(pool)));
    outline
}

/// Drift gets one line further down, and a pool is shown only if it has a problem.
fn from_a_finding(diagnosis: &Diagnosis, first: &Finding) -> Outline {
    let summary = match first.headline.as_str() {
        "" => Phrase::words(format!("{}: ", first.subject)).then(&first.summary),
        headline => headline.into(),
    };
    let mut outline = Outline::new(
        parts::severity_tone(first.severity),
        first.severity,
        summary,
    );
    let rest = diagnosis.findings.iter();
    let rest = rest.filter(|finding| !std::ptr::eq(*finding, first));
    let all = with_each_repair_once(iter::once(first).chain(rest));
    let (errors, findings): (Vec<_>, Vec<_>) = all[1..]
        .iter()
        .partition(|finding| finding.severity == Severity::Error);
    outline.lead.extend(status::tables(&diagnosis.status));
    outline.lead.extend(what_to_do(first));
    outline
        .lead
        .extend(first.repairs.iter().map(|it| parts::repair("Repair", it)));
    // `gather` prints only the lead, which must not hide an error and must stay short.
    let (first_errors, more_errors) = errors.split_at(errors.len().min(MOST_ERRORS_IN_LEAD));
    let more = match more_errors.len() {
        0 => String::new(),
        more => format!("{more} more in the complete report"),
    };
    let others = listed("Other errors", first_errors.to_vec());
    outline
        .lead
        .extend(others.map(|section| section.aside(more)));

    let body = &mut outline.body;
    body.extend(listed("More errors", more_errors.to_vec()));
    body.extend(parts::findings(findings, ON_DISK));
    let answer = match diagnosis.verdict {
        Verdict::Clean => "No drift",
        _ => "Drift is still possible",
    };
    body.push(Section::new(answer).with(Block::paragraph(&diagnosis.summary)));
    body.extend(parts::missing(&diagnosis.missing));
    for pool in diagnosis.pools.iter().filter(|pool| pool.decisive) {
        if opening::is_in_question(pool)
            || (!pool.stuck_nodes().is_empty() && diagnosis.status.nodes.is_empty())
        {
            body.push(pool::overview(pool, &diagnosis.summary));
            body.extend(pool::nodes(pool));
        }
        body.extend(pool::changes(pool));
        body.extend(pool::other_repairs(pool));
    }
    let drifted = diagnosis.pools.iter();
    let drifted: Vec<_> = drifted
        .filter(|pool| pool.verdict == Verdict::Drift)
        .collect();
    body.extend(other_pools(&drifted));
    outline
}

/// One repair can heal several findings. Only the first of them shows its commands.
fn with_each_repair_once<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Finding> {
    let mut shown = HashSet::new();
    let shorten = |finding: &'a Finding| {
        let mut short = finding.clone();
        for (repair, whole) in short.repairs.iter_mut().zip(&finding.repairs) {
            if !whole.commands.is_empty() && !shown.insert(&whole.commands) {
                repair.summary = "It is the same repair as above. Paste it only once.".into();
                repair.commands.clear();
            }
        }
        short
    };
    findings.into_iter().map(shorten).collect()
}

/// The rest of the finding that opens the report.
fn what_to_do(first: &Finding) -> Option<Section> {
    let mut rest = first.clone();
    if rest.headline.is_empty() {
        rest.summary.clear();
    }
    rest.headline.clear();
    rest.repairs.clear();
    let section = Section {
        blocks: parts::finding(&rest, ON_DISK).blocks,
        ..Section::new("What to do").aside(first.check)
    };
    section.unless_empty()
}

fn listed(label: &str, findings: Vec<&Finding>) -> Option<Section> {
    let items = findings.iter().map(|one| parts::finding(one, ON_DISK));
    Section::new(label)
        .with(Block::Items(items.collect()))
        .unless_empty()
}

fn other_pools(pools: &[&Pool]) -> Option<Section> {
    let line = |pool: &&Pool| {
        let line = Phrase::name(&pool.name)
            .then(format!(" ({}): ", pool::label(pool)))
            .then(&pool.summary);
        if pool.changes.is_empty() {
            return line;
        }
        let changes = count(pool.changes.len(), "change");
        line.then(format!(" See its {changes} with `--pool {}`.", pool.name))
    };
    Section::new("Other pools")
        .with(Block::list(pools.iter().map(line)))
        .unless_empty()
}

fn skipped_checks(checks: &[CheckRun]) -> Option<Section> {
    let skipped = checks
        .iter()
        .filter_map(|run| Some(format!("{}: {}", run.check, run.skipped.as_ref()?)));
    Section::new("Checks skipped")
        .folded()
        .verbose()
        .with(Block::list(skipped))
        .unless_empty()
}

/// A case for each pool and each check. Every failure's message starts with the signature, for CI's search.
fn cases(diagnosis: &Diagnosis, a_finding_leads: bool) -> Vec<Case> {
    let of_pool = |pool: &Pool| {
        let mut case = pool::case(pool, &diagnosis.missing);
        if a_finding_leads && case.tone == Tone::Doubtful && !opening::is_in_question(pool) {
            case.details.clear();
        }
        case
    };
    let mut cases: Vec<_> = diagnosis.pools.iter().map(of_pool).collect();
    let is_in_doubt = |pool: &Pool| pool.decisive && pool.verdict == Verdict::Inconclusive;
    if diagnosis.verdict == Verdict::Inconclusive && !diagnosis.pools.iter().any(is_in_doubt) {
        cases.push(skipped("verdict".into(), &diagnosis.summary));
    }
    for run in &diagnosis.checks {
        let name = format!("check {}", run.check);
        let findings = diagnosis.findings.iter();
        let findings: Vec<_> = findings.filter(|one| one.check == run.check).collect();
        cases.push(match &run.skipped {
            Some(reason) if findings.is_empty() => skipped(name, reason),
            _ => parts::findings_case(name, findings, ON_DISK),
        });
    }
    let has_a_case = |check| diagnosis.checks.iter().any(|run| run.check == check);
    let findings = diagnosis.findings.iter();
    let others: Vec<_> = findings.filter(|one| !has_a_case(one.check)).collect();
    if !others.is_empty() {
        cases.push(parts::findings_case("other findings", others, ON_DISK));
    }
    for case in cases.iter_mut().filter(|case| case.tone == Tone::Bad) {
        case.message = format!("{} | {}", diagnosis.signature, case.message);
    }
    if a_finding_leads {
        cases.sort_by_key(|case| case.tone != Tone::Bad);
    }
    cases
}

fn skipped(name: String, reason: &str) -> Case {
    Case {
        name,
        tone: Tone::Doubtful,
        message: reason.to_owned(),
        details: Vec::new(),
    }
}
