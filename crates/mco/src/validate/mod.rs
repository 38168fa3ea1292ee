//! What a release refuses, and at which of three gates.
//!
//! | gate | who | function |
//! |---|---|---|
//! | Reading an object into its Go type | the bootstrap render | [`decoding`] |
//! | Creating it | the API server | [`admission`] |
//! | Merging a MachineConfig that a pool selects | both renders | [`source`], [`merged`] |
//!
//! What the generators refuse of their inputs is theirs to say. No problem quotes a file's or a unit's contents.

mod admission;
mod ignition;
mod machine_config;
mod read_only;
mod schemas;
mod shape;
mod stored;
mod unit;
mod url;

use std::fmt;

use serde_json::Value;

pub use admission::{admission, is_subdomain, selector};
pub use machine_config::{at_boot, merged, source};
pub use read_only::read_only_files;
pub use stored::{decoded, stored};

use crate::kind::Kind;
use common::json::Json;
use shape::Fault;

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The path inside the object: `spec.config.storage.files[0].mode`.
    pub field: String,
    /// What is wrong with the field, as a clause that follows its name: "is not an absolute path".
    pub why: String,
    /// A whole sentence.
    pub remedy: String,
}

impl Problem {
    fn new(field: &str, why: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            field: field.to_owned(),
            why: why.into(),
            remedy: remedy.into(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.field, self.why)
    }
}

/// The values of `object` that do not fit the Go type of its kind.
pub fn decoding(object: &Value) -> Vec<Problem> {
    let mismatches = schemas::mismatches(object).into_iter();
    mismatches
        .filter(|mismatch| matches!(mismatch.fault, Fault::Type(_)))
        .map(shape::Mismatch::problem)
        .collect()
}

/// The fields of `object` that say something and that nothing reads, such as misspelt ones.
pub fn ignored(object: &Value) -> Vec<Problem> {
    let mismatches = schemas::mismatches(object).into_iter();
    let mut problems: Vec<Problem> = mismatches
        .filter(|mismatch| mismatch.fault == Fault::Unknown)
        .map(shape::Mismatch::problem)
        .collect();
    if Kind::of(object) == Some(Kind::MACHINE_CONFIG) {
        problems.extend(ignition::ignored(object.at("spec.config")));
    }
    problems
}

#[cfg(test)]
mod tests;
