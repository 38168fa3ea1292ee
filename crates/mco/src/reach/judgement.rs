//! How a file or an object ends in a report.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Judgement {
    Judged,
    /// It is known not to reach a node.
    Unrelated,
    #[strum(to_string = "not judged")]
    NotJudged,
}
