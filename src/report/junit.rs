//! The report for CI: a test case per pool and per check.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::phrases;
use crate::diagnosis::{CheckRun, Diagnosis, Pool, Severity, Verdict};
use crate::words::visible;

pub fn render(diagnosis: &Diagnosis) -> Result<String> {
    let mut suite = TestSuite::new("bootdrift");
    suite.add_test_cases(diagnosis.pools.iter().map(pool));
    if diagnosis.verdict == Verdict::Inconclusive
        && !diagnosis
            .pools
            .iter()
            .any(|pool| pool.decisive && pool.verdict == Verdict::Inconclusive)
    {
        suite.add_test_case(case(
            "verdict",
            TestCaseStatus::skipped(),
            &diagnosis.summary,
            Vec::new(),
        ));
    }
    suite.add_test_cases(diagnosis.checks.iter().map(|run| check(diagnosis, run)));
    let mut report = Report::new("bootdrift");
    report.add_test_suite(suite);
    Ok(report.to_string()?)
}

fn case(name: &str, mut status: TestCaseStatus, message: &str, details: Vec<String>) -> TestCase {
    let details = details
        .iter()
        .map(|line| visible(line))
        .collect::<Vec<_>>()
        .join("\n");
    let passed = matches!(status, TestCaseStatus::Success { .. });
    status
        .set_message(visible(message).into_owned())
        .set_description(details.clone());
    let mut case = TestCase::new(visible(name).into_owned(), status);
    case.set_classname("bootdrift");
    if passed {
        case.set_system_out(format!("{}\n{details}", visible(message)).trim().to_owned());
    }
    case
}

fn pool(pool: &Pool) -> TestCase {
    let status = match pool.verdict {
        Verdict::Drift if pool.decisive => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Inconclusive => TestCaseStatus::skipped(),
        _ => TestCaseStatus::success(),
    };
    let mut details = Vec::new();
    for cause in &pool.causes {
        details.push(format!(
            "Cause ({}): {}. {}",
            phrases::confidence(cause),
            phrases::culprit(cause),
            cause.summary
        ));
        details.extend([
            format!("Next install: {}", cause.remedy.next_install),
            format!("This cluster: {}", cause.remedy.this_cluster),
        ]);
    }
    details.extend(pool.sides.iter().zip([&pool.bootstrap, &pool.cluster]).map(
        |(side, rendered)| {
            format!(
                "{side}: {} ({})",
                phrases::name(rendered),
                phrases::provenance(rendered)
            )
        },
    ));
    for change in &pool.changes {
        details.push(format!(
            "{} ({}): {}",
            change.id,
            phrases::state(change, pool),
            change.notes.join("; ")
        ));
        details.extend(phrases::plain_diff(&change.lines).into_iter().take(60));
    }
    case(
        &format!("pool {}", pool.name),
        status,
        &pool.summary,
        details,
    )
}

fn check(diagnosis: &Diagnosis, run: &CheckRun) -> TestCase {
    let findings: Vec<_> = diagnosis
        .findings
        .iter()
        .filter(|finding| finding.check == run.check)
        .collect();
    let (status, message) = match (
        &run.skipped,
        findings
            .iter()
            .find(|finding| finding.severity == Severity::Error),
    ) {
        (Some(reason), _) => (TestCaseStatus::skipped(), reason.clone()),
        (_, Some(error)) => (
            TestCaseStatus::non_success(NonSuccessKind::Failure),
            format!("{}: {}", error.subject, error.summary),
        ),
        _ => (TestCaseStatus::success(), String::new()),
    };
    let details = findings.iter().flat_map(|finding| {
        let head = format!(
            "{}: {}: {} Remedy: {}",
            phrases::severity(finding.severity),
            finding.subject,
            finding.summary,
            finding.remedy
        );
        std::iter::once(head).chain(phrases::plain_diff(&finding.lines).into_iter().take(60))
    });
    case(
        &format!("check {}", run.check),
        status,
        &message,
        details.collect(),
    )
}
