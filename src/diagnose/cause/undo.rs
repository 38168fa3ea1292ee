//! A change to the inputs that might turn one side's render into the other's.

use serde_json::Value;

use crate::diagnosis::CauseKind;
use mco::kind::{Kind, ObjectRef};
use mco::render::Objects;
use mco::render::values::Field;

#[derive(Clone, Debug)]
pub enum InputEdit {
    Put(Kind, Value),
    Remove(ObjectRef),
    /// One template value, in an existing object.
    Set(ObjectRef, Field, String),
    /// Leaves a generated source out of the merge. No input can do that.
    DropSource(String),
    /// Cancels a `DropSource`.
    KeepSource(String),
    RenameSource {
        from: String,
        to: String,
    },
}

/// Why a change is worth trying, the strongest reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// The other side's objects, or the creation times, show it.
    Evidence,
    Guess,
    /// The value was read from the bytes that it should explain, so it proves nothing.
    Circular,
}

/// The object and field that a cause names.
#[derive(Clone, Debug, PartialEq)]
pub struct Blame {
    pub object: ObjectRef,
    pub field: Option<String>,
    pub standing: CauseKind,
    /// The value on each side, shortened.
    pub values: [Option<String>; 2],
}

#[derive(Clone, Debug)]
pub struct Undo {
    pub edits: Vec<InputEdit>,
    pub blame: Blame,
    pub basis: Basis,
}

impl InputEdit {
    /// The object that it edits, if any.
    pub fn object(&self) -> Option<ObjectRef> {
        match self {
            Self::Put(kind, object) => Some(ObjectRef::to(*kind, object)),
            Self::Remove(reference) | Self::Set(reference, ..) => Some(reference.clone()),
            InputEdit::DropSource(_)
            | InputEdit::KeepSource(_)
            | InputEdit::RenameSource { .. } => None,
        }
    }

    /// Does nothing for an edit of generated sources.
    pub fn apply(&self, objects: &mut Objects) {
        match self {
            Self::Put(kind, object) => objects.put(*kind, object.clone()),
            Self::Remove(reference) => objects.remove(reference),
            Self::Set(reference, field, value) => {
                if let Some(mut object) = objects.get(reference).cloned() {
                    field.set(&mut object, value);
                    objects.put(reference.kind, object);
                }
            }
            InputEdit::DropSource(_)
            | InputEdit::KeepSource(_)
            | InputEdit::RenameSource { .. } => {}
        }
    }
}

impl Blame {
    pub fn object(object: ObjectRef, standing: CauseKind) -> Self {
        let values = match standing {
            CauseKind::OnlyFirst | CauseKind::LeftOut => [Some("present"), Some("absent")],
            CauseKind::OnlySecond => [Some("absent"), Some("present")],
            _ => [None, None],
        };
        Self {
            object,
            field: None,
            standing,
            values: values.map(|value| value.map(str::to_owned)),
        }
    }

    pub fn source(name: &str, standing: CauseKind) -> Self {
        Self::object(ObjectRef::new(Kind::MACHINE_CONFIG, name), standing)
    }
}

impl Undo {
    pub fn new(edit: InputEdit, blame: Blame, basis: Basis) -> Self {
        Self {
            edits: vec![edit],
            blame,
            basis,
        }
    }

    pub fn has_evidence(&self) -> bool {
        self.basis == Basis::Evidence
    }

    /// Such a change is less useful as a cause than the input behind that source.
    pub fn drops_generated_source(&self) -> bool {
        self.blame.object.kind == Kind::MACHINE_CONFIG
            && matches!(self.edits[..], [InputEdit::DropSource(_)])
    }

    /// For example, "dropping 99-master-chrony".
    pub fn describe(&self) -> String {
        let Blame { object, field, .. } = &self.blame;
        let name = match object.kind {
            Kind::MACHINE_CONFIG => object.name.clone(),
            _ => object.to_string(),
        };
        let field = field.as_ref().map_or(String::new(), |it| format!(" {it}"));
        match (self.edits.first(), self.blame.standing, self.basis) {
            (Some(InputEdit::RenameSource { from, to }), ..) => format!("renaming {from} to {to}"),
            (Some(InputEdit::Remove(_) | InputEdit::DropSource(_)), ..) => {
                format!("dropping {name}")
            }
            (_, CauseKind::OnlyFirst | CauseKind::LeftOut, _) => format!("adding {name}"),
            (_, CauseKind::Differs, Basis::Evidence) => {
                format!("restoring bootstrap's {name}{field}")
            }
            _ => format!("changing {name}{field}"),
        }
    }
}
