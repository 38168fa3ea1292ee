//! The steps between the command line and the pure code: read, recover, redact, diagnose, and what writes files.

pub mod extract;
pub mod live;
pub mod new_file;
pub mod preview;
pub mod read;
pub mod restore;
pub mod scrub;
pub mod seal;
pub mod search;
pub mod select;
pub mod triage;
pub mod watch;
