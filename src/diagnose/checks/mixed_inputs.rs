//! Inputs that belong to different clusters, or to different attempts at one.

use std::collections::BTreeMap;

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::Evidence;
use common::words::some_of;

/// Each thing that should have one value and has several, with the file behind each.
fn conflicts(evidence: &Evidence) -> Vec<(String, Vec<String>)> {
    let conflicting = evidence
        .identities
        .iter()
        .filter(|(_, values)| values.len() > 1);
    let described = |(what, values): (&String, &BTreeMap<String, String>)| {
        let places = values
            .iter()
            .map(|(value, file)| format!("{value} in {file}"));
        (what.clone(), places.collect())
    };
    conflicting.map(described).collect()
}

pub fn mixes_clusters(evidence: &Evidence) -> bool {
    !conflicts(evidence).is_empty()
}

pub fn check(evidence: &Evidence, _: &[PoolFacts]) -> Outcome {
    let conflicts = conflicts(evidence);
    needs(
        !evidence.identities.is_empty(),
        "nothing at hand names its cluster",
    )?;
    let remedy = "Give `diff` the files of one install. `bootdrift triage` diagnoses each input by itself and groups \
                  them by cause; `bootdrift compare` sets two installs side by side.";
    let mut commands = Vec::from_iter(triage_command(evidence));
    let report = |(what, values): (String, Vec<String>)| {
        let summary = format!(
            "The inputs seem to come from different clusters, or one was edited: {}.",
            some_of(&values, 4)
        );
        Finding {
            commands: std::mem::take(&mut commands),
            ..finding(Severity::Warning, what, summary, remedy)
        }
    };
    Ok(conflicts.into_iter().map(report).collect())
}

/// `triage` takes one install an argument, so a single folder has to be opened up.
fn triage_command(evidence: &Evidence) -> Option<String> {
    let arguments = evidence.arguments()?;
    match evidence.inputs.as_slice() {
        [only] if only.is_folder => {
            let folder = arguments.trim_end_matches('/');
            Some(format!("bootdrift triage {folder}/*"))
        }
        [_] => None,
        _ => Some(format!("bootdrift triage {arguments}")),
    }
}
