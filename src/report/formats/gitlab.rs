//! The report for GitLab CI: a code quality report, with an entry for each finding, on its file.

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::diagnosis::{Finding, Severity};
use crate::report::outline::{Outline, Tone};

pub fn render(outline: &Outline) -> Result<String> {
    let mut entries: Vec<_> = outline.annotations.iter().map(finding).collect();
    let is_error = |finding: &Finding| finding.severity == Severity::Error;
    // An empty report would read as "all is well".
    let verdict_severity = match outline.tone {
        Tone::Bad if !outline.annotations.iter().any(is_error) => Some("blocker"),
        Tone::Doubtful if entries.is_empty() => Some("minor"),
        _ => None,
    };
    if let Some(severity) = verdict_severity {
        let description = format!("{}: {}", outline.title, outline.summary);
        entries.push(entry("verdict", severity, ".", 1, &description));
    }
    super::json::render(&entries)
}

fn finding(finding: &Finding) -> Value {
    let severity = match finding.severity {
        Severity::Error => "blocker",
        Severity::Warning => "minor",
        Severity::Note => "info",
    };
    let description = format!(
        "{}: {} {}",
        finding.subject, finding.summary, finding.remedy
    );
    let path = finding.file.as_deref().unwrap_or(".");
    let line = finding.line.unwrap_or(1);
    entry(finding.check, severity, path, line, description.trim_end())
}

fn entry(check: &str, severity: &str, path: &str, line: usize, description: &str) -> Value {
    let path = path.trim_start_matches("./");
    // GitLab uses it to recognise a finding from an earlier run.
    let fingerprint = Sha256::digest(format!("{check}\0{path}\0{description}"));
    json!({
        "description": description,
        "check_name": format!("bootdrift/{check}"),
        "fingerprint": hex::encode(fingerprint),
        "severity": severity,
        "location": {"path": path, "lines": {"begin": line}},
    })
}
