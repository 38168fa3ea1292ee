//! The steps between the command line and the pure code: read, recover, redact, diagnose, and what writes files.

pub mod extract;
pub mod live;
pub mod new_file;
pub mod preview;
pub mod restore;
pub mod scrub;
pub mod seal;
pub mod select;
pub mod triage;
pub mod watch;

use std::path::PathBuf;

use anyhow::Result;

use crate::bundle::Bundle;
use crate::evidence::Evidence;
use crate::redact::{self, Redacted, Secrecy};
use crate::{diagnose, intake};

/// The inputs' evidence with its secrets still in it, and with the lost configs that could be recovered.
pub fn read_clear(inputs: &[PathBuf]) -> Result<Evidence> {
    let mut evidence = intake::read(inputs)?;
    diagnose::recover(&mut evidence, &|| false);
    Ok(evidence)
}

/// The inputs' evidence as a diagnosis needs it.
pub fn read(inputs: &[PathBuf], secrecy: Secrecy) -> Result<Redacted> {
    let [evidence] = redact::hide([read_clear(inputs)?], secrecy)?;
    Ok(evidence)
}

/// The same, together with what was read from a live cluster.
pub fn read_with(inputs: &[PathBuf], live: Option<&Bundle>, secrecy: Secrecy) -> Result<Redacted> {
    let (mut evidence, _) = intake::read_with(inputs, live, false)?;
    diagnose::recover(&mut evidence, &|| false);
    let [evidence] = redact::hide([evidence], secrecy)?;
    Ok(evidence)
}
