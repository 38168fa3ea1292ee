//! What the daemon and the controller say when a pool is stuck.
