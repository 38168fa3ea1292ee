//! What keeps a repair safe: the obstacles in the input, and the checks in its commands.
