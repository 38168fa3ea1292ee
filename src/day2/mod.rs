//! What a change will do to a running cluster's nodes, and what past changes did.
