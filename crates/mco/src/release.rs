//! OpenShift releases, by major and minor version.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
}

impl Release {
    /// Release 4.`minor`.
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

    /// `choices`, of which each is the first release with some behaviour, likeliest first for this release: its own,
    /// the earlier ones, and then the later ones, whose changes may have been backported.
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
        Self::parse(version).ok_or("expected a release such as 4.20")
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
