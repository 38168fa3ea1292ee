//! Changes as teams keep them: overlays, charts and wrappers.
