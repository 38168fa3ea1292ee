//! What the table states for every release.

use std::fmt;

use super::Release;

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub release: Release,
    /// The Ignition spec of its rendered configs.
    pub renders: Spec,
    /// The newest spec that a MachineConfig may have.
    pub accepts: Spec,
    /// The newest spec that its boot images read. They read no other major version.
    pub boots: Spec,
    pub checked: Checked,
    /// Whether to assume this release for a rendered config of its Ignition spec, if the input names none.
    pub(super) is_assumed: bool,
}

/// How bootdrift's render was checked against a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checked {
    /// The tests have recorded answers from its real bootstrap render.
    Recorded,
    /// Some generators were compared with the sources of real clusters.
    Clusters,
    /// Its source was read.
    Source,
}

pub(super) const fn row(
    major: u32,
    minor: u32,
    renders: Spec,
    accepts: Spec,
    boots: Spec,
    checked: Checked,
) -> Row {
    Row {
        release: Release { major, minor },
        renders,
        accepts,
        boots,
        checked,
        is_assumed: false,
    }
}

impl Row {
    pub(super) const fn assumed(self) -> Self {
        Self {
            is_assumed: true,
            ..self
        }
    }

    pub fn can_boot(&self, spec: Spec) -> bool {
        spec.0 == self.boots.0 && spec <= self.boots
    }
}

/// The major and minor version of an Ignition spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spec(pub u32, pub u32);

impl Spec {
    /// From `3.4.0` or `3.6.0-experimental`.
    pub fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.split('.');
        let major = numbers.next()?.parse().ok()?;
        Some(Self(major, numbers.next()?.parse().ok()?))
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.0", self.0, self.1)
    }
}
