//! The paths in one input that could not be read. Each one affects only what was stored there.

use super::layouts::{self, Role};
use crate::evidence::{Damage, LostContents, Provenance, Side};

/// A file, a folder or an archive that could not be read to its end.
pub struct DamagedPath {
    /// In the same form as `Member::path`.
    pub path: String,
    pub shown: String,
}

#[derive(Default)]
pub struct DamagedPaths(Vec<DamagedPath>);

impl DamagedPaths {
    pub fn add(&mut self, path: &str, shown: &str) {
        self.0.push(DamagedPath {
            path: path.trim_end_matches('/').to_owned(),
            shown: shown.to_owned(),
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = &DamagedPath> {
        self.0.iter()
    }

    pub fn is_at(&self, path: &str) -> bool {
        self.iter().any(|it| it.path == path)
    }

    /// Whether a folder may be missing files: it contains a damaged path, or is inside a damaged archive.
    pub fn affect(&self, folder: &str) -> bool {
        !self.below(folder).is_empty()
    }

    /// The damaged paths inside a folder, relative to it. "" if the folder itself may be cut short.
    pub fn below(&self, folder: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for damaged in self.iter() {
            if inside(folder, &damaged.path).is_some() {
                paths.push(String::new());
            } else if let Some(path) = inside(&damaged.path, folder) {
                paths.push(path.to_owned());
            }
        }
        paths
    }

    pub fn include(&self, contents: LostContents) -> bool {
        self.iter().any(|it| it.contents() == contents)
    }
}

/// The rest of `path` after `folder`.
fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

impl DamagedPath {
    pub fn damage(&self) -> Damage {
        Damage {
            file: self.shown.clone(),
            contents: self.contents(),
        }
    }

    fn contents(&self) -> LostContents {
        match layouts::claim(&self.path, false).role {
            Role::Objects {
                side: Side::Bootstrap,
                provenance: Provenance::Read | Provenance::Manifest,
                ..
            } => LostContents::BootstrapManifests,
            Role::Objects {
                side: Side::Bootstrap,
                ..
            }
            | Role::Host { .. }
            | Role::Template => LostContents::HostFile,
            _ => layouts::kind_named_by(&self.path)
                .map_or(LostContents::Unknown, LostContents::ClusterObjects),
        }
    }
}
