//! The parts of one node's disk that are in the input.

use std::collections::BTreeMap;

use gather::bundle::Survey;
use mco::CURRENT_CONFIG;

#[derive(Clone, Debug, Default)]
pub struct Disk {
    /// The name of its folder: usually the node's name or address.
    pub name: String,
    /// The hostname of the running host.
    pub hostname: Option<String>,
    /// The rendered name that the node was served at first boot.
    pub first_config: Option<String>,
    /// The name in the daemon's `currentconfig`, and whether that file has the complete config and not a stub.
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
    /// The files and folders that could not be read. "" is the entire disk.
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
            .or(self.first_config.as_ref())
            .map(String::as_str)
    }

    /// False if this file may be missing from the copy because of damage.
    pub fn reaches(&self, path: &str) -> bool {
        !self.unread.iter().any(|unread| path.starts_with(unread))
    }

    /// The config that the node runs, according to its disk. A node that was never updated runs its first config.
    pub fn stated(&self) -> Option<&str> {
        let never_updated =
            self.has_daemon_folder && CURRENT_CONFIG.iter().all(|path| self.reaches(path));
        self.config()
            .filter(|_| self.current.is_some() || never_updated)
    }

    /// The config that is stored completely on the disk. A daemon writes it only after it found the config in the
    /// cluster.
    pub fn applied(&self) -> Option<&str> {
        let (name, is_complete) = self.current.as_ref()?;
        is_complete.then_some(name)
    }
}
