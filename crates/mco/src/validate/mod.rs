//! What a release refuses, and at which step.
//!
//! | step | who | function |
//! |---|---|---|
//! | Reading an object into its Go type | the bootstrap render | [`decoding`] |
//! | Creating it | the API server | [`admission`] |
//! | Merging a MachineConfig that a pool selects | both renders | [`source`], [`merged`] |
//!
//! The generators check their own inputs. No problem quotes the contents of a file or a unit.

mod admission;
mod ignition;
mod machine_config;
mod problem;
mod read_only;
mod schemas;
pub mod served;
mod shape;
mod stored;
mod unit;
mod url;

use serde_json::Value;

pub use admission::{admission, selector};
pub use machine_config::{at_boot, kernel_conflict, merged, source, too_large};
pub use problem::Problem;
pub use stored::{decoded, stored};

use crate::kind::Kind;
use common::json::Json;
use shape::Defect;

/// The values of `object` that do not fit the Go type of its kind.
pub fn decoding(object: &Value) -> Vec<Problem> {
    let mismatches = schemas::mismatches(object).into_iter();
    mismatches
        .filter(|mismatch| matches!(mismatch.defect, Defect::Type(_)))
        .map(shape::Mismatch::problem)
        .collect()
}

/// The fields of `object` that are set and that nothing reads, such as misspelled ones.
pub fn ignored(object: &Value) -> Vec<Problem> {
    let mismatches = schemas::mismatches(object).into_iter();
    let mut problems: Vec<Problem> = mismatches
        .filter(|mismatch| mismatch.defect == Defect::Unknown)
        .map(shape::Mismatch::problem)
        .collect();
    if Kind::of(object) == Some(Kind::MACHINE_CONFIG) {
        problems.extend(ignition::ignored(object.at("spec.config")));
    }
    problems
}

#[cfg(test)]
mod tests;
