//! What a cause points at, and an input that may be one.

use super::swap::Swap;
use crate::diagnosis::Labels;
use crate::evidence::Object;
use crate::json::Json;

/// How an object stands between the two sides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum How {
    Differs,
    OnlyFirst,
    OnlySecond,
    /// Both sides have it, and the first did not render it.
    Ignored,
    /// One side's copy is not at hand.
    Uncompared,
    /// It takes another place in the order of merging.
    Reordered,
    /// The operator's templates differ, as no input does.
    Templates,
    /// The second side has it, and rendered without it.
    LeftOut,
}

impl How {
    /// Whether the object is known to be different, rather than suspected.
    pub fn is_known(self) -> bool {
        matches!(self, How::Differs | How::OnlyFirst | How::OnlySecond)
    }

    pub fn words(self, labels: Labels) -> String {
        let [first, second] = labels;
        match self {
            How::Differs => "differs between the two sides".into(),
            How::OnlyFirst => format!("is part of the {first} render only"),
            How::OnlySecond => format!("is part of the {second} render only"),
            How::Ignored => format!("is the same on both sides, but the {first} render ignored it"),
            How::Uncompared => {
                "feeds the changed lines; its copy on one side is not at hand".into()
            }
            How::Reordered => {
                "has another name on each side, and so another place in the merge".into()
            }
            How::Templates => {
                "differs although no input does, so the operator's templates differ".into()
            }
            How::LeftOut => format!("was left out of the {second} render"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Blame {
    /// `Kind/name`.
    pub object: String,
    pub field: Option<String>,
    pub how: How,
    pub summary: String,
    /// The source config through which it acts, where that is certain.
    pub source: Option<String>,
}

impl Blame {
    /// `written` is the second side's copy, whose metadata may name who wrote it and when.
    pub fn new(
        object: String,
        field: Option<String>,
        how: How,
        labels: Labels,
        written: Option<&Object>,
    ) -> Self {
        let mut summary = format!(
            "{} {}.",
            if field.is_some() { "The field" } else { "It" },
            how.words(labels)
        );
        let writes = written
            .filter(|_| how.is_known())
            .map_or(&[][..], |object| {
                object.value.list("metadata.managedFields")
            });
        if let Some(write) = writes.iter().max_by_key(|write| write.text("time")) {
            summary += &format!(
                " It was last written by {} at {}.",
                write.text("manager"),
                write.text("time")
            );
        }
        Self {
            object,
            field,
            how,
            summary,
            source: None,
        }
    }

    pub fn kind(&self) -> &str {
        self.object.split('/').next().unwrap_or_default()
    }
}

/// An input that differs, or may. It is a cause only if it reaches a changed line.
#[derive(Clone, Debug)]
pub struct Difference {
    pub blame: Blame,
    /// Its row in the table of rules: a kind, or a path in ControllerConfig's spec.
    pub input: String,
    /// Values that each side has and the other lacks, as a rendered file would show them.
    pub values: [Vec<String>; 2],
    /// The names of the settings that differ.
    pub keys: Vec<String>,
    /// The replacements that would undo it.
    pub swaps: Vec<Swap>,
}
