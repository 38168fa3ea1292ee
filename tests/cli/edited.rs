//! Files that were changed on a node.
