//! Gives each finding the line of the object that it is about.

use itertools::Itertools;

use super::edit::{Edit, EditOutcome};
use super::result::Preview;

pub fn add_to(mut preview: Preview) -> Preview {
    let edits = preview
        .objects
        .iter()
        .filter_map(|edit| Some((edit.file.as_deref()?, edit)));
    let by_file = edits.into_group_map();
    for finding in preview.findings.iter_mut().filter(|it| it.line.is_none()) {
        let Some(edits) = finding.file.as_deref().and_then(|file| by_file.get(file)) else {
            continue;
        };
        // A finding about a pool points at an object that changes the pool.
        let pool = finding.subject.strip_prefix("MachineConfigPool/");
        let pool = preview
            .pools
            .iter()
            .find(|it| Some(it.name.as_str()) == pool);
        let is_source = |edit: &&&Edit| {
            let name = edit.object.strip_prefix("MachineConfig/");
            pool.is_some_and(|pool| pool.sources.iter().any(|it| Some(it.as_str()) == name))
        };
        let has_effect = |edit: &&&Edit| {
            !matches!(
                edit.outcome,
                EditOutcome::Unchanged | EditOutcome::Unrelated
            )
        };
        let edit = (edits.iter().find(|edit| edit.object == finding.subject))
            .or_else(|| edits.iter().find(is_source))
            .or_else(|| edits.iter().find(has_effect));
        finding.line = edit.and_then(|edit| edit.line);
    }
    preview
}
