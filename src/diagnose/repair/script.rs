//! The commands that fetch what bootstrap had.

use serde_json::Value;

use super::StuckPool;
use crate::evidence::{STANDARD_INPUT, Side};
use common::words::shell_word;
use mco::kind::ObjectRef;

pub use crate::diagnose::safeguards::{Script, file_of, json_word, named};

impl Script {
    pub(super) fn new(stuck: &StuckPool) -> Self {
        Self::for_config(&stuck.wanted.name)
    }

    /// Fetches bootstrap's copy of an object, so that no command has to contain its secrets.
    pub(super) fn fetch_from_bootstrap(
        &mut self,
        stuck: &StuckPool,
        object: &ObjectRef,
        file: &str,
    ) -> Option<()> {
        let (kind, name) = (object.kind, &object.name);
        let copy = stuck.evidence.named(Side::Bootstrap, kind, name)?;
        let target = shell_word(&format!("{}/{name}", kind.resource()));
        self.restore(stuck, &format!("--object {target}"), &copy.value, file)
    }

    /// Runs `bootdrift restore` to write a manifest, which the report knows as `shown`. None if the inputs cannot be
    /// read again, or if a redaction marker would remain.
    pub(super) fn restore(
        &mut self,
        stuck: &StuckPool,
        what: &str,
        shown: &Value,
        file: &str,
    ) -> Option<()> {
        inputs_again(stuck)?;
        let redacted = stuck.wanted.redacted.then_some(shown);
        self.restore_from_inputs(stuck.evidence, what, redacted, file)
    }
}

/// None if bootstrap's side came on standard input, which cannot be read again.
pub fn inputs_again(stuck: &StuckPool) -> Option<()> {
    let objects = stuck.evidence.objects.iter();
    let at_bootstrap = objects.filter(|((_, side), _)| *side == Side::Bootstrap);
    let files = at_bootstrap.flat_map(|(_, objects)| objects.values().map(|object| &object.file));
    let mut files = files.chain([&stuck.wanted.file]);
    (!files.any(|file| file.starts_with(STANDARD_INPUT))).then_some(())
}
