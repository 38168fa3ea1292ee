//! Exit codes. Scripts rely on them.

use crate::diagnosis::{Diagnosis, Verdict};

pub enum Exit {
    /// Clean. For the subcommands that write something: it was written, even a partial bundle.
    Success = 0,
    /// Drift, or a finding of severity error.
    Found = 1,
    /// Bad usage, unreadable input, or nothing gathered. clap uses this code too.
    CouldNotRun = 2,
    /// The input is not enough for an answer.
    Inconclusive = 3,
}

impl Exit {
    pub fn of(diagnosis: &Diagnosis) -> Self {
        match diagnosis.verdict {
            _ if diagnosis.has_error() => Self::Found,
            Verdict::Drift => Self::Found,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Clean => Self::Success,
        }
    }
}
