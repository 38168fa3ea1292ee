//! The files of a `templates` folder.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use common::limits::{MIB, TEMPLATE_FILES, TEMPLATES_BYTES};

/// Every other folder at the top gets the worker's templates again.
const MOST_ROLES: usize = 8;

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
        if templates.folders_in("").len() > MOST_ROLES {
            return Err(format!(
                "there are templates for more than {MOST_ROLES} roles"
            ));
        }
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

    /// Empty if there is no such file.
    pub(super) fn file(&self, path: &str) -> &[u8] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    /// The paths of the files at any depth of a folder.
    pub(super) fn under(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        // '0' is the character after '/'.
        let files = self.0.range(format!("{folder}/")..format!("{folder}0"));
        files.map(|(path, _)| path.as_str())
    }

    /// The sorted names of the folders in a folder. The top one is "".
    pub(super) fn folders_in(&self, folder: &str) -> BTreeSet<&str> {
        let start = match folder {
            "" => String::new(),
            _ => format!("{folder}/"),
        };
        let inside = self.0.keys().filter_map(|path| path.strip_prefix(&start));
        inside
            .filter_map(|rest| Some(rest.split_once('/')?.0))
            .collect()
    }
}
