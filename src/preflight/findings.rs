//! What was found, and how the install ends because of it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::account::Entry;
use super::view::View;
use crate::diagnosis::{Finding, Severity};
use mco::validate::Problem;

/// A later one strikes earlier in an install, and so overrides those above it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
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

/// A document of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Inside the install directory, or "" for what the operator brings itself.
    pub path: String,
    /// From 0.
    pub document: usize,
}

impl Place {
    pub fn file(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            document: 0,
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.path.is_empty()
    }

    /// "openshift/a.yaml", "openshift/a.yaml, document 2".
    pub fn shown(&self) -> String {
        match self.document {
            _ if self.is_built_in() => "the operator's own".to_owned(),
            0 => self.path.clone(),
            later => format!("{}, document {}", self.path, later + 1),
        }
    }
}

/// One thing that is wrong, before it is known how much it matters.
pub struct Fault {
    pub check: &'static str,
    pub place: Place,
    pub summary: String,
    pub remedy: String,
}

impl Fault {
    pub fn new(
        check: &'static str,
        place: &Place,
        summary: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            check,
            place: place.clone(),
            summary: summary.into(),
            remedy: remedy.into(),
        }
    }

    /// `lead` is the start of a sentence: "The API server refuses MachineConfig/a".
    pub fn of_problem(check: &'static str, place: &Place, lead: &str, problem: Problem) -> Self {
        let summary = format!("{lead}: `{}` {}.", problem.field, problem.why);
        Self::new(check, place, summary, problem.remedy)
    }
}

#[derive(Default)]
pub struct Findings {
    pub outcome: Outcome,
    /// Each `file` is a path inside the install directory.
    pub list: Vec<Finding>,
    /// The paths of the files that fail the install.
    failed: BTreeSet<String>,
    doubted: BTreeSet<Place>,
    /// What became of each file and object.
    pub entries: Vec<Entry>,
}

impl Findings {
    pub fn fail(&mut self, outcome: Outcome, fault: Fault) {
        self.outcome = self.outcome.max(outcome);
        if !fault.place.is_built_in() {
            self.failed.insert(fault.place.path.clone());
        }
        self.push(Severity::Error, fault);
    }

    /// Something that may fail the install, or may not.
    pub fn doubt(&mut self, fault: Fault) {
        self.outcome = self.outcome.max(Outcome::Unknown);
        self.doubted.insert(fault.place.clone());
        self.push(Severity::Warning, fault);
    }

    /// Something that could reach a node and was not judged. Where another finding leaves it open already, that is enough.
    pub fn not_judged(&mut self, fault: Fault) {
        if !self.is_doubted(&fault.place) {
            self.doubt(fault);
        }
    }

    pub fn account(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Something that was written and has no effect, or not the one that was meant.
    pub fn warn(&mut self, fault: Fault) {
        self.push(Severity::Warning, fault);
    }

    pub fn note(&mut self, fault: Fault) {
        self.push(Severity::Note, fault);
    }

    pub fn is_doubted(&self, place: &Place) -> bool {
        self.doubted.contains(place)
    }

    pub fn has_failed(&self, place: &Place) -> bool {
        self.failed.contains(&place.path)
    }

    /// Takes out what has failed the install already, so that the rest is judged as it will be once that is fixed.
    pub fn leave_out_failed(&self, view: &mut View) {
        view.retain(|seen| !self.has_failed(&seen.place));
    }

    fn push(&mut self, severity: Severity, fault: Fault) {
        let Fault {
            check,
            place,
            summary,
            remedy,
        } = fault;
        let in_file = !place.is_built_in();
        self.list.push(Finding {
            check,
            severity,
            subject: if in_file {
                place.shown()
            } else {
                "the install directory".to_owned()
            },
            summary,
            remedy,
            file: in_file.then_some(place.path),
            ..Finding::default()
        });
    }
}
