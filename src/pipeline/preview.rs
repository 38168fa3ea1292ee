//! Reads the manifests of a change, and previews it.
