//! Where evidence comes from: files, a live cluster, or both.
