//! An Event about a node's reboot or a pool's target.

use common::json::Json;
use jiff::Timestamp;
use serde_json::Value;

use crate::kind::Kind;
use crate::name;

#[derive(Clone, Copy, Debug)]
pub struct Event<'a>(pub &'a Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// The daemon is about to reboot its node.
    RebootRequested,
    /// The kubelet found that its node has a new boot ID, whatever caused the reboot.
    BootNoticed,
    /// The controller gave the pool's target to some of its nodes.
    NodesTargeted,
}

impl<'a> Event<'a> {
    /// None for any other event.
    pub fn kind(self) -> Option<EventKind> {
        let is_about = |kind: Kind| self.0.text("involvedObject.kind") == kind.name;
        let says = |words: &str| self.message().contains(words);
        match self.0.text("reason") {
            "Reboot" if is_about(Kind::NODE) && says("Node will reboot into ") => {
                Some(EventKind::RebootRequested)
            }
            "Rebooted" if is_about(Kind::NODE) && says("boot id") => Some(EventKind::BootNoticed),
            reason if reason.starts_with("SetDesiredConfig") && is_about(Kind::POOL) => {
                Some(EventKind::NodesTargeted)
            }
            _ => None,
        }
    }

    /// The name of the node or pool.
    pub fn subject(self) -> &'a str {
        self.0.text("involvedObject.name")
    }

    pub fn message(self) -> &'a str {
        self.0.text("message")
    }

    /// The rendered config that its message names.
    pub fn config(self) -> Option<&'a str> {
        rendered_config_in(self.message())
    }

    /// How often it happened. The API keeps the times of only the first and the last.
    pub fn count(self) -> u64 {
        self.0["count"].as_u64().unwrap_or(1).max(1)
    }

    pub fn first_time(self) -> Option<Timestamp> {
        let first = self.0.text("firstTimestamp").parse().ok();
        first.or_else(|| self.0.text("lastTimestamp").parse().ok())
    }

    pub fn last_time(self) -> Option<Timestamp> {
        let last = self.0.text("lastTimestamp").parse().ok();
        last.or_else(|| self.first_time())
    }
}

/// The first word of a message that is the name of a rendered config.
pub fn rendered_config_in(message: &str) -> Option<&str> {
    let words = message.split([' ', '"', '\\', ':', ',', '\r']);
    let mut words = words.map(|word| word.trim_end_matches('.'));
    words.find(|word| name::pool_of(word).is_some())
}
