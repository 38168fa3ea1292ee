//! Rendered configs whose spec does not hash to their name.

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnosis::{Checksum, Severity};
use crate::evidence::{Config, Evidence};
use crate::mco::entries::Entries;
use crate::mco::masks;
use crate::words::some_of;

pub fn check(evidence: &Evidence, _: &[PoolFacts]) -> Outcome {
    needs(
        evidence
            .configs
            .iter()
            .any(|config| config.checksum != Checksum::Unknown),
        "no rendered config with a checksum to test is at hand",
    )?;
    let by_a_tool = |config: &&Config| {
        let text = config.spec().to_string();
        text.contains(masks::SANITIZED)
            || text.contains("unreadable=")
            || masks::has_foreign_mask(&text)
            || !Entries::of(config.spec()).withheld.is_empty()
    };
    let (redacted, edited): (Vec<_>, Vec<_>) = evidence
        .configs
        .iter()
        .filter(|config| config.checksum == Checksum::Mismatch)
        .partition(by_a_tool);
    let groups = [
        (
            redacted,
            Severity::Note,
            "Another tool redacted or obfuscated it",
        ),
        (
            edited,
            Severity::Warning,
            "It was edited, or damaged on the way",
        ),
    ];
    let report = |(configs, severity, why): (Vec<&Config>, _, _)| {
        let names: Vec<_> = configs.iter().map(|config| config.name.as_str()).collect();
        let summary = format!(
            "The spec in {} does not hash to its name. {why}, so nothing is proven from it.",
            configs.first()?.file
        );
        Some(finding(
            severity,
            some_of(&names, 3),
            summary,
            "Fetch an untouched copy with `bootdrift gather`.",
        ))
    };
    Ok(groups.into_iter().filter_map(report).collect())
}
