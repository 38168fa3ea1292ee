//! What the daemon, the controller, the operator, the config server and the bootstrap host say, from 4.3 on.
//!
//! A text is cut into `records`, and searched for `phrases` and `names` in a `squeezed` copy that has neither spaces
//! nor quotes, so that no wrapping or escaping hides them. `history` keeps what is found, and notes what is outdated.

pub mod bootkube;
pub mod details;
mod fault;
mod fields;
mod find;
mod history;
mod names;
mod passage;
mod phrases;
mod prefilter;
mod quotes;
pub mod records;
mod squeezed;
#[cfg(test)]
mod tests;
pub mod unwrap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use fault::Fault;
pub use fields::{failed_rollout, in_object};
pub use find::{Finder, in_text};
pub use prefilter::may_matter;

/// The longest text of a failure, in bytes. The daemon cuts its reason at 2,000 characters, and the cause comes last.
const LONGEST_TEXT: usize = 2100;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    /// A daemon, the controller or the config server asked for this rendered config, and the cluster did not have it.
    NotFound(String),
    /// Bootstrap rendered this config: a daemon that has never finished its first sync names it.
    #[serde(rename = "born")]
    BootstrapRendered(String),
    /// The cluster has rendered this config.
    Rendered(String),
    /// A daemon found this config in the cluster, and went on to check or apply it.
    Found(String),
    /// Every node of the pool has run this config.
    Completed(String),
    /// The pool's `status.configuration` is empty: it has never completed a config.
    NeverCompleted,
    /// Anything else that went wrong. `text` is free text, and can contain a secret.
    Failed { fault: Fault, text: String },
}

/// A message, with its context.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FoundMessage {
    pub message: Message,
    pub node: Option<String>,
    pub pool: Option<String>,
    /// A log's own timestamps have no year, so this is known only from conditions and from logs with full times.
    pub time: Option<Timestamp>,
    /// Further down, the same text shows that the daemon or the pool recovered.
    pub outdated: bool,
    /// Its log reported another failure first, which may have caused this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_a_failure: bool,
}

impl Message {
    /// Whether it reports a problem. Only such a message can become outdated.
    pub fn is_problem(&self) -> bool {
        matches!(
            self,
            Self::NotFound(_) | Self::NeverCompleted | Self::Failed { .. }
        )
    }

    /// The rendered config that it is about.
    pub fn config(&self) -> Option<&str> {
        match self {
            Self::NotFound(name)
            | Self::BootstrapRendered(name)
            | Self::Rendered(name)
            | Self::Found(name)
            | Self::Completed(name) => Some(name),
            Self::NeverCompleted | Self::Failed { .. } => None,
        }
    }
}

impl FoundMessage {
    /// The kind of failure and its words, if it reports one.
    pub fn failure(&self) -> Option<(Fault, &str)> {
        match &self.message {
            Message::Failed { fault, text } => Some((*fault, text)),
            _ => None,
        }
    }

    pub fn new(message: Message) -> Self {
        let pool = message.config().and_then(mco::name::pool_of);
        Self {
            pool: pool.map(str::to_owned),
            message,
            node: None,
            time: None,
            outdated: false,
            follows_a_failure: false,
        }
    }

    /// Its free text, for the redactor.
    pub fn text_mut(&mut self) -> Option<&mut String> {
        match &mut self.message {
            Message::Failed { text, .. } => Some(text),
            _ => None,
        }
    }
}
