//! The report for GitHub Actions: a workflow command for the answer, and one for each finding, on its file.

use super::{script, text};
use crate::diagnosis::{Finding, Severity};
use crate::report::outline::{Outline, Tone};
use common::words::visible;

pub fn render(outline: &Outline) -> String {
    let level = match outline.tone {
        Tone::Bad => "error",
        Tone::Doubtful => "warning",
        Tone::Good | Tone::Plain => "notice",
    };
    let title = format!("bootdrift: {}", outline.title);
    let answer = command(level, None, &title, &text::plain(&text::headline(outline)));
    let findings = outline.annotations.iter().map(finding);
    findings.chain([answer]).collect()
}

fn finding(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let message = format!(
        "{}\n{}\n{}",
        visible(&finding.summary),
        visible(&finding.remedy),
        script(
            &finding
                .commands
                .iter()
                .map(|it| it.text.clone())
                .collect::<Vec<_>>()
        )
    );
    let title = format!("{} ({})", finding.subject, finding.check);
    let line = finding.line.unwrap_or(1);
    let place = finding.file.as_deref().map(|file| (file, line));
    command(level, place, &title, &message)
}

/// One line, so that nothing in the message can start a command of its own.
fn command(level: &str, place: Option<(&str, usize)>, title: &str, message: &str) -> String {
    let place = place.map_or(String::new(), |(file, line)| {
        format!(
            "file={},line={line},",
            property(file.trim_start_matches("./"))
        )
    });
    format!(
        "::{level} {place}title={}::{}\n",
        property(title),
        data(message.trim_end())
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&visible(text)).replace(':', "%3A").replace(',', "%2C")
}
