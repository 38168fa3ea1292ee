//! Commands that are given a release's templates.
