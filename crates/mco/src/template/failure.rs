//! Why templates give no sources.

/// Each reason is a clause without a capital or a full stop.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The real render fails too.
    Refused(String),
    /// bootdrift does not know the real render's result.
    Unknown(String),
}

impl Failure {
    pub fn reason(&self) -> &str {
        let (Self::Refused(reason) | Self::Unknown(reason)) = self;
        reason
    }

    /// For a reason that starts with a verb.
    pub(super) fn in_template(self, path: &str) -> Self {
        let whole = format!("the template {path} {}", self.reason());
        match self {
            Self::Refused(_) => Self::Refused(whole),
            Self::Unknown(_) => Self::Unknown(whole),
        }
    }
}
