//! One field that is wrong.

use crate::draft::{Draft, draft, field};

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The path inside the object, such as `spec.config.storage.files[0].mode`. "" is the object itself.
    pub field: String,
    /// What is wrong with the field, as a clause that follows its name: "is not an absolute path".
    pub why: Draft,
    /// A complete sentence.
    pub remedy: Draft,
}

impl Problem {
    pub(super) fn new(field: &str, why: impl Into<Draft>, remedy: impl Into<Draft>) -> Self {
        Self {
            field: field.to_owned(),
            why: why.into(),
            remedy: remedy.into(),
        }
    }

    /// The field, and what is wrong with it.
    pub fn clause(&self) -> Draft {
        match self.field.as_str() {
            "" => draft!("the object {}", self.why),
            path => draft!("{} {}", field(path), self.why),
        }
    }
}

/// For tests only, because it is not redacted.
#[cfg(test)]
impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.clause().unredacted())
    }
}
