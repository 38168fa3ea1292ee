//! Gathers again and again while an install runs.
