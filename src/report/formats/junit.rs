//! The report for CI: test cases, each with its part of the text report.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::text;
use crate::report::outline::{Case, Outline, Tone};
use common::words::visible;

pub fn render(outline: &Outline) -> Result<String> {
    let mut suite = TestSuite::new("bootdrift");
    let cluster = &outline.cluster;
    let properties = [
        ("cluster", &cluster.name),
        ("version", &cluster.version),
        ("platform", &cluster.platform),
    ];
    for (name, value) in properties {
        if let Some(value) = value {
            suite.add_property((name, visible(value).as_ref()));
        }
    }
    if outline.cases.is_empty() {
        suite.add_test_case(test_case(outline, &single_case(outline)));
    }
    suite.add_test_cases(outline.cases.iter().map(|case| test_case(outline, case)));
    let mut report = Report::new("bootdrift");
    report.add_test_suite(suite);
    Ok(report.to_string()?)
}

fn single_case(outline: &Outline) -> Case {
    Case {
        name: "verdict".into(),
        tone: outline.tone,
        message: format!("{}: {}", outline.title, outline.summary),
        details: [outline.lead.as_slice(), &outline.body].concat(),
    }
}

fn test_case(outline: &Outline, case: &Case) -> TestCase {
    let message = visible(&case.message).into_owned();
    let details = text::plain(&text::sections(&case.details));
    let mut status = match case.tone {
        Tone::Bad => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Tone::Doubtful => TestCaseStatus::skipped(),
        Tone::Good | Tone::Plain => TestCaseStatus::success(),
    };
    status.set_message(message.clone());
    if case.tone == Tone::Bad {
        // A CI page shows each failure separately, so each starts with the report's opening.
        let opening = text::plain(&text::opening(outline));
        status.set_description(format!("{opening}\n{details}"));
    } else {
        status.set_description(details.clone());
    }
    let mut test_case = TestCase::new(visible(&case.name).into_owned(), status);
    test_case.set_classname("bootdrift");
    if matches!(case.tone, Tone::Good | Tone::Plain) {
        test_case.set_system_out(format!("{message}\n{details}").trim().to_owned());
    }
    test_case
}
