//! day2
