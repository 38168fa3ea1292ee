//! The outline of `diff`, `compare`, `gather` and `watch`: the verdict, the cause and the best repair, then the rest.

mod pool;

use super::outline::{Block, Case, Outline, Report, Section, Tone};
use super::parts;
use super::phrase::Phrase;
use crate::diagnosis::{CheckRun, Diagnosis, Labels, Pool, Severity, Verdict};
use crate::words::count;

/// The sides of a finding's diff.
const ON_DISK: Labels = ["config", "disk"];

impl Report for Diagnosis {
    fn outline(&self) -> Outline {
        // A verdict about drift alone must not read as "all is well" above an error.
        let mut outline = match self.verdict {
            Verdict::Clean if self.has_error() => {
                Outline::new(Tone::Bad, "no drift, but errors", &self.summary)
            }
            verdict if self.has_error() => Outline::new(Tone::Bad, verdict, &self.summary),
            verdict => Outline::new(pool::tone(verdict), verdict, &self.summary),
        };
        outline.cluster = self.cluster.clone();
        outline.cases = cases(self);
        outline.annotations = self.findings.clone();

        let (decisive, others): (Vec<_>, Vec<_>) =
            self.pools.iter().partition(|pool| pool.decisive);
        for pool in &decisive {
            outline.lead.extend(pool::lead(pool));
        }
        // Where there is no drift, the errors are the answer.
        let (answers, findings): (Vec<_>, Vec<_>) = self.findings.iter().partition(|finding| {
            finding.severity == Severity::Error && self.verdict != Verdict::Drift
        });
        let errors = answers.iter().map(|error| parts::finding(error, ON_DISK));
        let errors = Section::new("Errors").with(Block::Items(errors.collect()));
        outline.lead.extend(errors.unless_empty());

        let body = &mut outline.body;
        body.extend(parts::missing(&self.missing));
        for pool in &decisive {
            body.push(pool::overview(pool, &self.summary));
        }
        body.extend(parts::findings(findings, ON_DISK));
        for pool in &decisive {
            body.extend(pool::changes(pool));
            body.extend(pool::other_repairs(pool));
        }
        body.extend(other_pools(&others));
        body.extend(decisive.iter().filter_map(|pool| pool::nodes(pool)));
        body.extend(parts::inputs(&self.inputs));
        body.extend(skipped_checks(&self.checks));
        outline
    }
}

fn other_pools(pools: &[&Pool]) -> Option<Section> {
    let line = |pool: &&Pool| {
        let line = Phrase::name(&pool.name)
            .then(format!(" ({}): ", pool.verdict))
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
        .with(Block::list(skipped))
        .unless_empty()
}

/// A case for each pool and each check. Every failure's message starts with the signature, for CI's search.
fn cases(diagnosis: &Diagnosis) -> Vec<Case> {
    let mut cases: Vec<_> = diagnosis
        .pools
        .iter()
        .map(|pool| pool::case(pool, &diagnosis.missing))
        .collect();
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
