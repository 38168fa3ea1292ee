//! Diagnoses many inputs, each by itself.
