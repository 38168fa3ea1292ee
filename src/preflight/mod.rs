//! How an install will end, told from its directory.
