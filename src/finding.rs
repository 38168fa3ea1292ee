//! One thing that a command found wrong, and what to do about it. Every command reports this one type.

use schemars::JsonSchema;
use serde::Serialize;

use crate::diff::Line;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    pub check: &'static str,
    /// Which of its check's faults it is, such as `content-mismatch`; "" where the check has one.
    pub class: &'static str,
    pub severity: Severity,
    pub subject: String,
    pub summary: String,
    pub remedy: String,
    /// What to run next. Each is complete, and changes nothing unless the remedy says so.
    pub commands: Vec<String>,
    /// The user's file that it is about, if there is one.
    pub file: Option<String>,
    /// A unified diff, or "".
    #[serde(rename = "diff", serialize_with = "crate::diff::as_unified")]
    #[schemars(with = "String")]
    pub lines: Vec<Line>,
}

impl Finding {
    /// `check` is the id that scripts look for, so a released one never changes.
    pub fn new(
        severity: Severity,
        check: &'static str,
        subject: impl ToString,
        summary: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            check,
            class: "",
            severity,
            subject: subject.to_string(),
            summary: summary.into(),
            remedy: remedy.into(),
            commands: Vec::new(),
            file: None,
            lines: Vec::new(),
        }
    }

    pub fn with_class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    pub fn with_commands(self, commands: Vec<String>) -> Self {
        Self { commands, ..self }
    }

    pub fn with_file(self, file: Option<String>) -> Self {
        Self { file, ..self }
    }

    pub fn with_diff(self, lines: Vec<Line>) -> Self {
        Self { lines, ..self }
    }
}
