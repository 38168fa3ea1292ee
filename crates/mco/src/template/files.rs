//! The files of a `templates` folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use common::limits::{MIB, TEMPLATE_FILES, TEMPLATES_BYTES};

/// The contents of `/etc/mcc/templates`, by relative path. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Templates(Arc<BTreeMap<String, Vec<u8>>>);

impl Templates {
    /// Where the operator's image has them.
    pub const FOLDER: &str = "/etc/mcc/templates";

    /// The error says why these are not a release's templates.
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Result<Self, String> {
        if files.len() > TEMPLATE_FILES {
            return Err(format!("there are more than {TEMPLATE_FILES} templates"));
        }
        if files.values().map(Vec::len).sum::<usize>() > TEMPLATES_BYTES {
            let limit = TEMPLATES_BYTES / MIB;
            return Err(format!("the templates are larger than {limit} MiB"));
        }
        let templates = Self(Arc::new(files));
        match ["master", "worker"]
            .into_iter()
            .find(|role| templates.under(role).next().is_none())
        {
            Some(role) => Err(format!("there are no templates in a folder `{role}`")),
            None => Ok(templates),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(path, text)| (&**path, &**text))
    }

    /// The files at any depth of a folder.
    pub(super) fn under(&self, folder: &str) -> impl Iterator<Item = (&str, &[u8])> + use<'_> {
        // '0' is the character after '/'.
        let files = self.0.range(format!("{folder}/")..format!("{folder}0"));
        files.map(|(path, text)| (&**path, &**text))
    }
}
