//! One thing that a command found wrong, and what to do about it. Every command reports this one type.

use schemars::JsonSchema;
use serde::Serialize;

use crate::diff::Line;
use mco::effect::Effect;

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
    /// What is wrong and where, in one sentence that can open a report. If it is "", the subject and summary do.
    pub headline: String,
    pub summary: String,
    pub remedy: String,
    /// The pools that it is about. With no pools and no nodes, it is about the whole cluster.
    pub pools: Vec<String>,
    /// The nodes that it is about.
    pub nodes: Vec<String>,
    /// What blocks those nodes, or else those pools, in a few words; or "".
    pub blocker: String,
    /// What to run next. Each is complete, and changes nothing unless the remedy says so.
    #[schemars(with = "Vec<String>")]
    pub commands: Vec<Command>,
    /// Best first.
    pub repairs: Vec<Repair>,
    /// The user's file that it is about, if there is one.
    pub file: Option<String>,
    /// The line in that file, counted from 1, if it is known.
    pub line: Option<usize>,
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
            headline: String::new(),
            summary: summary.into(),
            remedy: remedy.into(),
            pools: Vec::new(),
            nodes: Vec::new(),
            blocker: String::new(),
            commands: Vec::new(),
            repairs: Vec::new(),
            file: None,
            line: None,
            lines: Vec::new(),
        }
    }

    pub fn with_class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    pub fn with_headline(self, headline: impl Into<String>) -> Self {
        let headline = headline.into();
        Self { headline, ..self }
    }

    pub fn with_pools(self, pools: impl IntoIterator<Item = impl ToString>) -> Self {
        let pools = pools.into_iter().map(|name| name.to_string()).collect();
        Self { pools, ..self }
    }

    pub fn with_nodes(self, nodes: impl IntoIterator<Item = impl ToString>) -> Self {
        let nodes = nodes.into_iter().map(|name| name.to_string()).collect();
        Self { nodes, ..self }
    }

    pub fn with_blocker(self, blocker: impl Into<String>) -> Self {
        let blocker = blocker.into();
        Self { blocker, ..self }
    }

    pub fn with_commands(self, commands: Vec<impl Into<Command>>) -> Self {
        let commands = commands.into_iter().map(Into::into).collect();
        Self { commands, ..self }
    }

    pub fn with_file(self, file: Option<String>) -> Self {
        Self { file, ..self }
    }

    pub fn with_line(self, line: Option<usize>) -> Self {
        Self { line, ..self }
    }

    pub fn with_diff(self, lines: Vec<Line>) -> Self {
        Self { lines, ..self }
    }
}

/// A complete shell command. In JSON it is only its text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Command {
    /// What it shows or does, such as "Read the daemon's log"; or "" if it goes with the command before it.
    #[serde(skip)]
    pub caption: String,
    /// It may span several lines.
    pub text: String,
}

impl Command {
    pub fn new(caption: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            caption: caption.into(),
            text: text.into(),
        }
    }
}

impl From<String> for Command {
    fn from(text: String) -> Self {
        Self::new("", text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Way {
    /// Changes the cluster's inputs until it renders bootstrap's name, and then applies the change again.
    Converge,
    /// Creates the missing rendered config.
    Restore,
    /// Changes the install directory.
    Reinstall,
    /// Sets a node's `desiredConfig` to its pool's target.
    Retarget,
    /// Writes the config's own file, mode or unit back to a node.
    Rewrite,
    /// Saves and deletes the object that breaks the nodes or the render.
    Remove,
    /// Undoes the part of an edit that breaks the nodes or the render.
    Revert,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct Repair {
    pub way: Way,
    /// bootdrift checked it, by rendering or by checksum.
    pub verified: bool,
    pub effect: Effect,
    pub summary: String,
    /// To paste in order into a POSIX shell, in the folder where bootdrift ran. One may span several lines.
    pub commands: Vec<String>,
}
