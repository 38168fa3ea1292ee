//! Picks a config from the input, and writes its files to a folder or into a script.

pub mod edits;
pub mod extract;
pub mod rewrite;
pub mod select;
