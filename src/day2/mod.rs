//! Clusters after their install: what a change would do, what past changes did, and what many have in common. No I/O.

pub mod fleet;
pub mod history;
pub mod preview;
mod step;
