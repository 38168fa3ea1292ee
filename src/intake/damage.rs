//! Where one input could not be read, so that each fault weakens only what lay there.

use super::layouts::{self, Role};
use crate::evidence::{Damage, Held, Provenance, Side};

/// A file, a folder or an archive that could not be read to its end.
pub struct Wound {
    /// As members' paths are.
    pub path: String,
    pub shown: String,
}

#[derive(Default)]
pub struct Wounds(Vec<Wound>);

impl Wounds {
    pub fn add(&mut self, path: &str, shown: &str) {
        self.0.push(Wound {
            path: path.trim_end_matches('/').to_owned(),
            shown: shown.to_owned(),
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = &Wound> {
        self.0.iter()
    }

    pub fn is_at(&self, path: &str) -> bool {
        self.iter().any(|wound| wound.path == path)
    }

    /// Whether a folder may lack files: a wound is inside it, or it is inside a wounded archive.
    pub fn touch(&self, folder: &str) -> bool {
        !self.below(folder).is_empty()
    }

    /// The wounded paths inside a folder, from that folder on. "" if the folder itself may be cut short.
    pub fn below(&self, folder: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for wound in self.iter() {
            if inside(folder, &wound.path).is_some() {
                paths.push(String::new());
            } else if let Some(path) = inside(&wound.path, folder) {
                paths.push(path.to_owned());
            }
        }
        paths
    }

    pub fn cost(&self, held: Held) -> bool {
        self.iter().any(|wound| wound.held() == held)
    }
}

/// The rest of `path` after `folder`.
fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

impl Wound {
    pub fn damage(&self) -> Damage {
        Damage {
            file: self.shown.clone(),
            held: self.held(),
        }
    }

    fn held(&self) -> Held {
        match layouts::claim(&self.path, false).role {
            Role::Objects {
                side: Side::Bootstrap,
                provenance: Provenance::Read | Provenance::Manifest,
                ..
            } => Held::BootstrapManifests,
            Role::Objects {
                side: Side::Bootstrap,
                ..
            }
            | Role::Host { .. } => Held::HostFile,
            _ => layouts::kind_named_by(&self.path).map_or(Held::Unknown, Held::ClusterObjects),
        }
    }
}
