//! A change to the inputs that might turn one side's render into the other's. Proof, recovery and repair all
//! come down to this: make such changes, render, compare.

use serde_json::Value;

use crate::diagnosis::Standing;
use mco::kind::{Kind, ObjectRef};
use mco::render::Objects;
use mco::render::values::Field;

#[derive(Clone, Debug)]
pub enum Edit {
    Put(Kind, Value),
    Remove(ObjectRef),
    /// One template value, in an object that is there.
    Set(ObjectRef, Field, String),
    /// Leaves a generated source out of the merge. No input can do that.
    DropSource(String),
    /// Takes back a `DropSource`.
    KeepSource(String),
    RenameSource {
        from: String,
        to: String,
    },
}

/// Why a change is worth trying, the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grounds {
    /// The other side's objects, or the creation times, call for it.
    Evidence,
    Guess,
    /// The value was read from the very bytes that it is to explain, so it can prove nothing.
    Circular,
}

/// What a cause points at.
#[derive(Clone, Debug, PartialEq)]
pub struct Blame {
    pub object: ObjectRef,
    pub field: Option<String>,
    pub standing: Standing,
    /// What each side has there.
    pub values: [Option<String>; 2],
}

#[derive(Clone, Debug)]
pub struct Undo {
    pub edits: Vec<Edit>,
    pub blame: Blame,
    pub grounds: Grounds,
}

impl Edit {
    /// The object that it edits, if it is an edit of objects.
    pub fn object(&self) -> Option<ObjectRef> {
        match self {
            Edit::Put(kind, object) => Some(ObjectRef::to(*kind, object)),
            Edit::Remove(reference) | Edit::Set(reference, ..) => Some(reference.clone()),
            Edit::DropSource(_) | Edit::KeepSource(_) | Edit::RenameSource { .. } => None,
        }
    }

    /// Makes the edit, if it is one of objects.
    pub fn apply(&self, objects: &mut Objects) {
        match self {
            Edit::Put(kind, object) => objects.put(*kind, object.clone()),
            Edit::Remove(reference) => objects.remove(reference),
            Edit::Set(reference, field, value) => {
                if let Some(mut object) = objects.get(reference).cloned() {
                    field.set(&mut object, value);
                    objects.put(reference.kind, object);
                }
            }
            Edit::DropSource(_) | Edit::KeepSource(_) | Edit::RenameSource { .. } => {}
        }
    }
}

impl Blame {
    pub fn whole(object: ObjectRef, standing: Standing) -> Self {
        let present = |there: bool| Some(if there { "present" } else { "absent" }.to_owned());
        let values = match standing {
            Standing::OnlyFirst | Standing::LeftOut => [present(true), present(false)],
            Standing::OnlySecond => [present(false), present(true)],
            _ => [None, None],
        };
        Self {
            object,
            field: None,
            standing,
            values,
        }
    }

    pub fn source(name: &str, standing: Standing) -> Self {
        Self::whole(ObjectRef::new(Kind::MACHINE_CONFIG, name), standing)
    }
}

impl Undo {
    pub fn new(edit: Edit, blame: Blame, grounds: Grounds) -> Self {
        Self {
            edits: vec![edit],
            blame,
            grounds,
        }
    }

    /// Whether it only takes away a generated source, which says less than the input behind that source.
    pub fn is_downstream(&self) -> bool {
        self.blame.object.kind == Kind::MACHINE_CONFIG
            && matches!(self.edits[..], [Edit::DropSource(_)])
    }

    /// "dropping 99-master-chrony".
    pub fn doing(&self) -> String {
        let Blame { object, field, .. } = &self.blame;
        let name = match object.kind {
            Kind::MACHINE_CONFIG => object.name.clone(),
            _ => object.to_string(),
        };
        let field = field
            .as_ref()
            .map(|field| format!(" {field}"))
            .unwrap_or_default();
        match (self.edits.first(), self.blame.standing, self.grounds) {
            (Some(Edit::RenameSource { from, to }), ..) => format!("renaming {from} to {to}"),
            (Some(Edit::Remove(_) | Edit::DropSource(_)), ..) => format!("dropping {name}"),
            (_, Standing::OnlyFirst | Standing::LeftOut, _) => format!("adding {name}"),
            (_, Standing::Differs, Grounds::Evidence) => {
                format!("putting back bootstrap's {name}{field}")
            }
            _ => format!("changing {name}{field}"),
        }
    }
}
