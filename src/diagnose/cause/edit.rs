//! Edits that could turn the second side's sources into the first's.

use regex::regex;

use super::blame::How;
use crate::diagnose::cause::inputs::Inputs;
use crate::diagnose::cause::sources::Render;
use crate::mco::kind::Kind;
use crate::mco::merge::Source;

pub struct Edit {
    /// The name of the source to take out.
    pub remove: Option<String>,
    pub insert: Option<Source>,
    pub how: How,
    /// The first side's manifests call for it. Other edits are guesses.
    pub evidenced: bool,
}

impl Edit {
    pub fn name(&self) -> &str {
        self.remove
            .as_deref()
            .or(self.insert.as_ref().map(|source| source.name.as_str()))
            .unwrap_or_default()
    }

    pub fn undoing(&self) -> String {
        match (&self.remove, &self.insert) {
            (Some(old), Some(new)) if *old != new.name => format!("renaming {old} to {}", new.name),
            (Some(_), Some(_)) => format!("swapping in the installer's {}", self.name()),
            (Some(_), None) => format!("dropping {}", self.name()),
            (None, _) => format!("adding {}", self.name()),
        }
    }

    pub fn apply<'a>(edits: &[&'a Edit], sources: &'a [Source]) -> Vec<&'a Source> {
        let kept = sources.iter().filter(|source| {
            edits
                .iter()
                .all(|edit| edit.remove.as_ref() != Some(&source.name))
        });
        kept.chain(edits.iter().filter_map(|edit| edit.insert.as_ref()))
            .collect()
    }
}

/// Before 4.6 a generated source is named after its pool's UID, which is empty at bootstrap.
pub fn without_uid(name: &str) -> std::borrow::Cow<'_, str> {
    regex!("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").replace(name, "")
}

pub fn edits(first: &Inputs, second: &Inputs, render: &Render) -> Vec<Edit> {
    let theirs = first
        .sources()
        .map(|object| Source::new(&object.value, render.renderer.era));
    let theirs: Vec<_> = theirs.filter(|source| !source.generated).collect();
    let mut edits = Vec::new();
    let mut add = |remove: Option<&Source>, insert: Option<&Source>, how, evidenced| {
        edits.push(Edit {
            remove: remove.map(|source| source.name.clone()),
            insert: insert.cloned(),
            how,
            evidenced,
        });
    };
    for ours in &render.sources {
        let renamed = without_uid(&ours.name);
        let merged =
            first.merged.contains(&&*renamed) || first.merged.contains(&ours.name.as_str());
        // A manifest with this name that the pool does not select has other labels.
        let relabelled = !ours.generated && first.named(Kind::MACHINE_CONFIG, &ours.name).is_some();
        match theirs.iter().find(|theirs| theirs.name == ours.name) {
            Some(theirs) if theirs.spec == ours.spec => {}
            Some(theirs) => add(Some(ours), Some(theirs), How::Differs, true),
            None if relabelled => add(Some(ours), None, How::OnlySecond, true),
            None if merged => add(Some(ours), None, How::Differs, false),
            None => add(
                Some(ours),
                None,
                How::OnlySecond,
                !first.merged.is_empty() || (first.complete && !ours.generated),
            ),
        }
        if ours.generated && renamed != ours.name && renamed.ends_with("-registries") {
            let mut at_bootstrap = ours.clone();
            at_bootstrap.name = renamed.into_owned();
            add(Some(ours), Some(&at_bootstrap), How::Reordered, true);
        }
    }
    for theirs in theirs
        .iter()
        .filter(|theirs| render.sources.iter().all(|ours| ours.name != theirs.name))
    {
        let late = second.sources().any(|source| source.name() == theirs.name);
        add(
            None,
            Some(theirs),
            if late { How::LeftOut } else { How::OnlyFirst },
            true,
        );
    }
    for ours in render
        .left_out
        .iter()
        .filter(|ours| theirs.iter().all(|theirs| theirs.name != ours.name))
    {
        let merged = first.merged.contains(&&*without_uid(&ours.name));
        if merged || first.merged.is_empty() {
            add(None, Some(ours), How::LeftOut, merged || ours.generated);
        }
    }
    edits
}
