//! The controllers that turn inputs into sources, one file or folder each.
