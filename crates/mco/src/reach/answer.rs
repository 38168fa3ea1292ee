//! Whether something can reach a node, and how a report lists it.

use serde::Serialize;

use super::scope::Scope;
use crate::draft::Draft;
use crate::kind::Kind;

#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    /// The render reads it, or it decides which nodes get a config and how.
    Judged(Kind),
    /// It is known not to reach a node.
    Unrelated,
    NotJudged(NotJudged),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NotJudged {
    pub influence: Influence,
    /// A clause that follows the object's or the file's name: "contains a Butane config".
    pub reason: Draft,
    pub scope: Scope,
}

/// How something that is not judged could reach a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Influence {
    /// It contains, as data or as text, something that can reach a node.
    Contains,
    /// It points at manifests that are somewhere else.
    Points,
    /// An operator makes inputs of the render from it.
    MakesInputs,
    /// An operator may drain, reboot or replace nodes for it, without a new rendered config.
    ActsOnNodes,
    /// Nothing is known about it.
    Unlisted,
}

impl NotJudged {
    /// One that could reach every pool.
    pub fn anywhere(influence: Influence, reason: impl Into<Draft>) -> Self {
        Self {
            influence,
            reason: reason.into(),
            scope: Scope::All,
        }
    }

    /// The first one's reason, with the pools of both.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            scope: self.scope.and(other.scope),
            ..self
        }
    }
}

impl From<Option<NotJudged>> for Reach {
    fn from(found: Option<NotJudged>) -> Self {
        found.map_or(Self::Unrelated, Self::NotJudged)
    }
}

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
