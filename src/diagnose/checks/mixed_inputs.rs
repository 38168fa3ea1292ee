//! Inputs that belong to different clusters, or to different attempts to install one.

use itertools::Itertools;

use super::{CheckResult, PoolFacts, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::Evidence;
use common::words::some_of;

pub const ID: &str = "mixed-inputs";

/// Whether something that has one value in a cluster, such as its ID, has several in the input.
pub fn mixes_clusters(evidence: &Evidence) -> bool {
    evidence.identities.values().any(|values| values.len() > 1)
}

pub fn check(evidence: &Evidence, _: &[PoolFacts]) -> CheckResult {
    needs(
        !evidence.identities.is_empty(),
        "the input does not name its cluster",
    )?;
    let remedy = "Run `diff` on the files of one install. For many installs, `bootdrift triage` diagnoses each one \
                  and groups them by cause. For two installs, use `bootdrift compare`.";
    let mut command = triage_command(evidence);
    let mut findings = Vec::new();
    for (what, values) in evidence.identities.iter().filter(|(_, it)| it.len() > 1) {
        let values = values
            .iter()
            .map(|(value, file)| format!("{value} in {file}"));
        let summary = format!(
            "The inputs seem to come from different clusters, or one was edited: {}.",
            some_of(&values.collect_vec(), 4)
        );
        let finding = Finding::new(Severity::Warning, ID, what, summary, remedy);
        findings.push(finding.with_commands(Vec::from_iter(command.take())));
    }
    Ok(findings)
}

/// Each argument of `triage` is one install. So for a single folder, the command passes what is in the folder.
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
