//! What is at hand of one node's disk.

use std::collections::BTreeMap;

use gather::bundle::Survey;
use mco::CURRENT_CONFIG;

#[derive(Clone, Debug, Default)]
pub struct Disk {
    /// The name of the folder that held it: usually the node's name or address.
    pub name: String,
    /// What the running host called itself.
    pub hostname: Option<String>,
    /// The rendered name that the node was served at first boot.
    pub born: Option<String>,
    /// The name in the daemon's `currentconfig`, and whether that holds the whole config rather than a stub.
    pub current: Option<(String, bool)>,
    /// The daemon's folder was copied, so a `currentconfig` that is not here does not exist.
    pub has_daemon_folder: bool,
    pub forced: bool,
    /// `/proc/cmdline`.
    pub cmdline: Option<String>,
    /// The image of the booted deployment, from `rpm-ostree status`.
    pub os_image: Option<String>,
    /// The files that the node's configs name, by absolute path.
    pub files: BTreeMap<String, DiskFile>,
    pub survey: Option<Survey>,
    /// Its collector picks files and edits them, as sosreport does.
    pub selective: bool,
    /// The paths that could not be read, of files or of folders. "" is the whole disk.
    pub unread: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum DiskFile {
    File {
        bytes: Vec<u8>,
        mode: Option<u32>,
    },
    Link(String),
    /// It exists, but was not read.
    Unread,
}

impl Disk {
    /// The config that the disk should match.
    pub fn config(&self) -> Option<&str> {
        self.current
            .as_ref()
            .map(|(name, _)| name)
            .or(self.born.as_ref())
            .map(String::as_str)
    }

    /// Whether the copy would have this file if the node did, as far as damage goes.
    pub fn reaches(&self, path: &str) -> bool {
        !self.unread.iter().any(|unread| path.starts_with(unread))
    }

    /// The config that the disk itself says it runs. One that was never updated runs what it was born with.
    pub fn stated(&self) -> Option<&str> {
        let never_updated =
            self.has_daemon_folder && CURRENT_CONFIG.iter().all(|path| self.reaches(path));
        self.config()
            .filter(|_| self.current.is_some() || never_updated)
    }

    /// The config that is whole on the disk. Only a daemon that found a config in the cluster writes all of it.
    pub fn applied(&self) -> Option<&str> {
        let (name, whole) = self.current.as_ref()?;
        whole.then_some(name)
    }
}
