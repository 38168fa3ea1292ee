//! What was found, and how the install ends because of it. Nothing here is redacted yet.

use std::collections::BTreeSet;

use serde::Serialize;

use super::location::Location;
use super::view::View;
use crate::finding::Severity;
use crate::redact::DraftFinding;
use mco::draft::{Draft, draft, quote};
use mco::lint::{Lint, Mistake};
use mco::reach::Judgement;
use mco::validate::Problem;

/// A later variant happens earlier in an install, so it overrides those above it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum InstallOutcome {
    #[default]
    Installs,
    Unknown,
    Drifts,
    #[serde(rename = "creation fails")]
    #[strum(to_string = "creation fails")]
    CreationFails,
    #[serde(rename = "render fails")]
    #[strum(to_string = "render fails")]
    RenderFails,
}

/// One thing that is wrong, before its severity is known.
pub struct Issue {
    pub check: &'static str,
    pub location: Location,
    pub summary: Draft,
    pub remedy: Draft,
}

impl Issue {
    pub fn new(
        check: &'static str,
        location: &Location,
        summary: impl Into<Draft>,
        remedy: impl Into<Draft>,
    ) -> Self {
        Self {
            check,
            location: location.clone(),
            summary: summary.into(),
            remedy: remedy.into(),
        }
    }

    /// `lead` is the start of a sentence: "The bootstrap render refuses MachineConfig/a".
    pub fn of_problem(
        check: &'static str,
        location: &Location,
        lead: &Draft,
        problem: Problem,
    ) -> Self {
        let summary = draft!("{}: {}.", lead, problem.clause());
        Self::new(check, location, summary, problem.remedy)
    }

    /// The lint under the check id of `preflight`, and how the install ends because of it. None if `preflight` does
    /// not report such a mistake.
    pub fn of_lint(location: &Location, lint: Lint) -> Option<(InstallOutcome, Self)> {
        let (check, outcome) = match lint.mistake {
            Mistake::RefusedByApi => ("refused-object", InstallOutcome::CreationFails),
            Mistake::WrongKind => ("unknown-kind", InstallOutcome::CreationFails),
            Mistake::EmptySelector => ("empty-selector", InstallOutcome::Drifts),
            Mistake::InvalidProxy => ("proxy", InstallOutcome::Unknown),
            Mistake::FailsOnNode => ("fails-on-node", InstallOutcome::Unknown),
            Mistake::NoPool | Mistake::UnreadName => ("reaches-no-node", InstallOutcome::Installs),
            Mistake::IgnoredField => ("ignored-field", InstallOutcome::Installs),
            Mistake::DroppedField => ("altered-object", InstallOutcome::Installs),
            Mistake::MissingUnit
            | Mistake::Overridden
            | Mistake::Overrides
            | Mistake::RedactionMarker
            | Mistake::Generated => return None,
        };
        Some((
            outcome,
            Self::new(check, location, lint.summary, lint.remedy),
        ))
    }

    pub fn with_sentence(self, sentence: Draft) -> Self {
        Self {
            summary: draft!("{} {}", self.summary, sentence),
            ..self
        }
    }
}

/// A file, or one object in it.
#[derive(Serialize)]
pub struct FileEntry<T = String> {
    pub file: T,
    /// `Kind/name`, or null for the file itself.
    pub object: Option<T>,
    pub judgement: Judgement,
    /// A sentence, if the kind of object does not explain the judgement.
    pub reason: Option<T>,
}

impl FileEntry<Draft> {
    pub fn file(path: &str, judgement: Judgement, reason: impl Into<Draft>) -> Self {
        Self {
            file: quote(path),
            object: None,
            judgement,
            reason: Some(reason.into()).filter(|reason| !reason.is_empty()),
        }
    }
}

#[derive(Default)]
pub struct Findings {
    pub outcome: InstallOutcome,
    /// Each `file` is a path inside the install directory.
    pub list: Vec<DraftFinding>,
    /// The paths of the files that fail the install.
    failed: BTreeSet<String>,
    doubted: BTreeSet<Location>,
    /// The judgement of each file and object.
    pub entries: Vec<FileEntry<Draft>>,
}

impl Findings {
    /// An error, a doubt or a warning, depending on the outcome.
    pub fn add(&mut self, outcome: InstallOutcome, issue: Issue) {
        match outcome {
            InstallOutcome::Installs => self.warn(issue),
            InstallOutcome::Unknown => self.doubt(issue),
            _ => self.fail(outcome, issue),
        }
    }

    pub fn fail(&mut self, outcome: InstallOutcome, issue: Issue) {
        self.outcome = self.outcome.max(outcome);
        if !issue.location.is_built_in() {
            self.failed.insert(issue.location.path.clone());
        }
        self.push(Severity::Error, issue);
    }

    pub fn fail_render(&mut self, issue: Issue) {
        self.fail(InstallOutcome::RenderFails, issue);
    }

    /// Something that may fail the install, or may not.
    pub fn doubt(&mut self, issue: Issue) {
        self.outcome = self.outcome.max(InstallOutcome::Unknown);
        self.doubted.insert(issue.location.clone());
        self.push(Severity::Warning, issue);
    }

    /// Something that could reach a node and was not judged. One warning about it is enough.
    pub fn not_judged(&mut self, issue: Issue) {
        if !self.is_doubted(&issue.location) {
            self.doubt(issue);
        }
    }

    pub fn account(&mut self, entry: FileEntry<Draft>) {
        self.entries.push(entry);
    }

    /// Something that was written and has no effect, or not the one that was meant.
    pub fn warn(&mut self, issue: Issue) {
        self.push(Severity::Warning, issue);
    }

    pub fn note(&mut self, issue: Issue) {
        self.push(Severity::Note, issue);
    }

    pub fn has_doubts(&self) -> bool {
        !self.doubted.is_empty()
    }

    pub fn is_doubted(&self, location: &Location) -> bool {
        self.doubted.contains(location)
    }

    pub fn has_failed(&self, location: &Location) -> bool {
        self.failed.contains(&location.path)
    }

    /// Removes the files that fail the install, so that the rest is judged as it will be after they are fixed.
    pub fn leave_out_failed(&self, view: &mut View) {
        view.retain(|seen| !self.has_failed(&seen.location));
    }

    fn push(&mut self, severity: Severity, issue: Issue) {
        let Issue {
            check,
            location,
            summary,
            remedy,
        } = issue;
        let (subject, file) = match location.is_built_in() {
            true => ("the install directory".into(), None),
            false => (location.label(), Some(location.path)),
        };
        self.list
            .push(DraftFinding::new(severity, check, subject, summary, remedy).with_file(file));
    }
}
