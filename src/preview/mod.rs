//! What a change would do to each pool.
//!
//! `predict` applies a request to the cluster's objects and renders every pool. It needs the clear objects, because a
//! name is their checksum, so all its texts are drafts. `run` redacts that forecast. `conclude` takes only a redacted
//! one, and compares and judges the renders.

mod apply;
mod checks;
mod conclude;
mod edit;
mod files;
mod forecast;
mod infrastructure;
mod judge;
mod lines;
mod needs;
mod nodes;
mod operators;
mod patch;
mod pool;
mod predict;
mod proxy;
mod request;
mod result;
mod run;
mod sources;
mod stale;
mod stuck;
mod unread;
mod upgrade;
mod waiting;
mod warnings;

pub use files::read_files;
pub use request::{Deletion, Request};
pub use result::{PoolPreview, Preview};
pub use run::run;
