//! One entry of `status.conditions`.

use common::json::Json;
use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub struct Condition<'a>(pub &'a Value);

impl<'a> Condition<'a> {
    /// Its `type`, such as `Degraded`.
    pub fn kind(self) -> &'a str {
        self.0.text("type")
    }

    /// `True`, `False` or `Unknown`.
    pub fn status(self) -> &'a str {
        self.0.text("status")
    }

    pub fn is_true(self) -> bool {
        self.status() == "True"
    }

    pub fn is_false(self) -> bool {
        self.status() == "False"
    }

    pub fn reason(self) -> &'a str {
        self.0.text("reason")
    }

    pub fn message(self) -> &'a str {
        self.0.text("message")
    }

    /// When its status last changed, in RFC 3339.
    pub fn since(self) -> &'a str {
        self.0.text("lastTransitionTime")
    }
}
