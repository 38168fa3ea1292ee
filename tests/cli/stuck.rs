//! Pools that are stuck for another reason than drift.
