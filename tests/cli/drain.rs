//! A drain that does not finish.
