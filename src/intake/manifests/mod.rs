//! The one reader of manifests as teams keep them.
