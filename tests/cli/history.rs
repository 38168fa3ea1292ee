//! What past changes did to the nodes.
