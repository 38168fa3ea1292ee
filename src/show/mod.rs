//! Picks a config from the input, and writes its files to a folder.

pub mod extract;
pub mod select;
