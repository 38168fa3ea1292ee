//! Rendered configs whose spec does not hash to their name.

use itertools::Itertools;

use super::{CheckResult, PoolFacts, needs};
use crate::diagnosis::{Checksum, Finding, Severity};
use crate::evidence::{Config, Evidence};
use common::words::some_of;
use mco::entries::Entries;
use mco::masks;
use mco::release::fact;

pub const ID: &str = "checksum";

pub fn check(evidence: &Evidence, _: &[PoolFacts]) -> CheckResult {
    let configs = || evidence.configs.iter();
    needs(
        configs().any(|config| config.checksum != Checksum::Unknown)
            || !evidence.layered.is_empty(),
        "the input has no rendered config with a checksum to test",
    )?;
    let (masked, edited): (Vec<_>, Vec<_>) = configs()
        .filter(|config| config.checksum == Checksum::Mismatch)
        .partition(|config| was_masked(config));
    let by_a_tool = "Another tool redacted or obfuscated it";
    let by_hand = "It was edited or damaged";
    let findings = [
        report(&masked, "masked", Severity::Note, by_a_tool),
        report(&edited, "edited", Severity::Warning, by_hand),
        layered(evidence),
    ];
    Ok(findings.into_iter().flatten().collect())
}

fn layered(evidence: &Evidence) -> Option<Finding> {
    let names = evidence
        .layered
        .iter()
        .filter(|name| !evidence.has_as_rendered(name));
    let names: Vec<_> = names.collect();
    let summary = format!(
        "The node's copy has a layered OS image. In releases {} the config server writes that image into the copy \
         that it serves. So this copy's checksum cannot be tested, its OS image is not compared, and it cannot be \
         restored as it is.",
        fact::SERVES_LAYERED_IMAGE
    );
    let remedy = "Add an input that has the config's original OS image, such as \
                  `oc get machineconfigs,controllerconfigs -o json` or the node's /etc/machine-config-daemon/currentconfig.";
    let finding = Finding::new(Severity::Note, ID, some_of(&names, 3), summary, remedy);
    (!names.is_empty()).then_some(finding.with_class("layered"))
}

/// Whether another tool redacted it.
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
        "The spec in {} does not hash to its name. {why}, so it cannot prove a cause.",
        configs.first()?.file
    );
    let remedy = "Get an unchanged copy with `bootdrift gather`.";
    let finding = Finding::new(severity, ID, some_of(&names, 3), summary, remedy);
    Some(
        finding
            .with_class(class)
            .with_pools(configs.iter().map(|it| it.pool()).unique()),
    )
}
