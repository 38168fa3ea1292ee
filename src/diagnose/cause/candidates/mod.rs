//! The changes to the second side's inputs that are worth trying.

mod evidence;
mod guessing;
mod template_values;

pub use evidence::from_evidence;
pub use guessing::by_guessing;
