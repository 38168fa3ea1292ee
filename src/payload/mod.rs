//! Gets a release's templates and `image-references` from a folder or a release image.
