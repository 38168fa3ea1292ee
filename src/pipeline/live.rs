//! From hosts and the API to a bundle, or to evidence.
