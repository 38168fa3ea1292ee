//! The flags that say where a release's templates come from.
