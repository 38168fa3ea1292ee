//! A config's files, written into a folder.
