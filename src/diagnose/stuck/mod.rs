//! Why a running pool is stuck, and the repairs for it.
