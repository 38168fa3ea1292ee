//! Rendered configs whose spec does not hash to their name.

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnosis::{Checksum, Finding, Severity};
use crate::evidence::{Config, Evidence};
use crate::mco::entries::Entries;
use crate::mco::masks;
use crate::words::some_of;

pub fn check(evidence: &Evidence, _: &[PoolFacts]) -> Outcome {
    let configs = || evidence.configs.iter();
    needs(
        configs().any(|config| config.checksum != Checksum::Unknown),
        "no rendered config with a checksum to test is at hand",
    )?;
    let (masked, edited): (Vec<_>, Vec<_>) = configs()
        .filter(|config| config.checksum == Checksum::Mismatch)
        .partition(|config| was_masked(config));
    let by_a_tool = "Another tool redacted or obfuscated it";
    let by_hand = "It was edited, or damaged on the way";
    let findings = [
        report(&masked, "masked", Severity::Note, by_a_tool),
        report(&edited, "edited", Severity::Warning, by_hand),
    ];
    Ok(findings.into_iter().flatten().collect())
}

/// Whether it bears the marks of another tool's redaction.
pub fn was_masked(config: &Config) -> bool {
    let text = config.spec().to_string();
    text.contains(masks::SANITIZED)
        || text.contains("unreadable=")
        || masks::has_foreign_mask(&text)
        || !Entries::of(config.spec()).withheld.is_empty()
}

pub fn was_edited(config: &Config) -> bool {
    config.checksum == Checksum::Mismatch && !was_masked(config)
}

fn report(
    configs: &[&Config],
    class: &'static str,
    severity: Severity,
    why: &str,
) -> Option<Finding> {
    let names: Vec<_> = configs.iter().map(|config| config.name.as_str()).collect();
    let summary = format!(
        "The spec in {} does not hash to its name. {why}, so nothing is proven from it.",
        configs.first()?.file
    );
    let remedy = "Fetch an untouched copy with `bootdrift gather`.";
    Some(Finding {
        class,
        ..finding(severity, some_of(&names, 3), summary, remedy)
    })
}
