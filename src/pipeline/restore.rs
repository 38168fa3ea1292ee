//! The manifest of a config that the cluster lacks.
