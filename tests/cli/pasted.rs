//! pasted
