//! NO_PROXY as the network operator computes it.
