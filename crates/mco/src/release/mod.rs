//! OpenShift releases, by major and minor version.

pub mod fact;
mod row;
mod span;

use std::fmt;
use std::str::FromStr;

pub use row::{Checked, Row, Spec};
pub use span::Fact;

use fact::RELEASES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
}

impl Release {
    /// Release 4.`minor`, for tests. Product code asks `has`.
    pub const fn v4(minor: u32) -> Self {
        Self { major: 4, minor }
    }

    pub const fn v5(minor: u32) -> Self {
        Self { major: 5, minor }
    }

    /// From `4.16`, `v4.16.3`, `5.0.0-ec.1` and the like. Builds from CI call themselves 0.0.1, which is no release.
    pub fn parse(version: &str) -> Option<Self> {
        let mut numbers = version
            .trim()
            .trim_start_matches('v')
            .split(['.', '-', '+']);
        let release = Self {
            major: numbers.next()?.parse().ok()?,
            minor: numbers.next()?.parse().ok()?,
        };
        (release.major >= 4).then_some(release)
    }

    pub fn has(self, fact: Fact) -> bool {
        fact.holds_in(self)
    }

    /// The releases of the table, oldest first.
    pub fn known() -> impl DoubleEndedIterator<Item = Self> + Clone {
        RELEASES.iter().map(|row| row.release)
    }

    /// The last release of the table. A later one may have rules that are unknown here.
    pub const NEWEST: Self = RELEASES[RELEASES.len() - 1].release;

    /// Its row, or the nearest earlier one.
    pub fn row(self) -> &'static Row {
        let reached = RELEASES.iter().rfind(|row| row.release <= self);
        reached.unwrap_or(&RELEASES[0])
    }

    pub fn checked(self) -> Checked {
        match self.row() {
            row if row.release == self => row.checked,
            _ => Checked::Source,
        }
    }

    /// Whether some fact begins or ends with it.
    pub fn changes_a_fact(self) -> bool {
        fact::ALL.iter().any(|fact| fact.changes_in(self))
    }

    /// The releases that may have rendered a config of this Ignition spec, oldest first.
    pub fn rendering(spec: Option<Spec>) -> Vec<Self> {
        let spec = spec.map(|spec| spec.min(Self::NEWEST.row().renders));
        let renders_it = |release: &Self| Some(release.row().renders) == spec;
        match Self::known().any(|release| renders_it(&release)) {
            true => Self::known().filter(renders_it).collect(),
            false => Self::known().collect(),
        }
    }

    /// The release to assume for a rendered config of this Ignition spec, if the input names none.
    pub fn assumed(spec: Option<Spec>, has_extensions_image: bool) -> Self {
        let assumed = || RELEASES.iter().filter(|row| row.is_assumed);
        let nearest = assumed().find(|row| spec.is_some_and(|spec| row.renders >= spec));
        let nearest = nearest.or(assumed().next_back()).unwrap_or(&RELEASES[0]);
        let fits = |row: &&Row| {
            row.renders == nearest.renders
                && row.release.has(fact::OS_IMAGES_IN_SOURCES) == has_extensions_image
        };
        assumed().find(fits).unwrap_or(nearest).release
    }

    /// Sorts `choices` by how likely this release follows their rules: itself, then the earlier ones, and then the
    /// later ones, whose changes may have been backported.
    pub fn likeliest(self, choices: &[Release]) -> Vec<Release> {
        let (mut earlier, mut later): (Vec<Release>, Vec<Release>) =
            choices.iter().partition(|first| **first <= self);
        earlier.sort_by_key(|first| std::cmp::Reverse(*first));
        later.sort();
        earlier.extend(later);
        earlier
    }
}

impl FromStr for Release {
    type Err = &'static str;

    fn from_str(version: &str) -> Result<Self, Self::Err> {
        Self::parse(version).ok_or("expected a release in the form X.Y")
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling_of_a_version() {
        for (version, release) in [
            ("4.16", Some(Release::v4(16))),
            ("v4.9.0-202110", Some(Release::v4(9))),
            ("5.0.0-ec.1", Some(Release::v5(0))),
            ("0.0.1-snapshot", None),
            ("4.x", None),
        ] {
            assert_eq!(Release::parse(version), release, "{version}");
        }
        assert!(Release::v5(0) > Release::v4(22));
    }
}
