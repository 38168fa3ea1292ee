//! The range of releases that have one rule.

use std::fmt;

use super::Release;

/// A rule of OpenShift, as the releases that have it. It is shown as "from 4.14 on", "before 4.13" or "in 4.12".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    start: Release,
    /// The first release that no longer has it.
    end: Option<Release>,
}

const BEGINNING: Release = Release { major: 4, minor: 0 };

pub(super) const fn since(major: u32, minor: u32) -> Fact {
    Fact {
        start: Release { major, minor },
        end: None,
    }
}

pub(super) const fn before(major: u32, minor: u32) -> Fact {
    since(BEGINNING.major, BEGINNING.minor).until(major, minor)
}

impl Fact {
    /// Ends the range. The given release is the first without the rule.
    pub(super) const fn until(self, major: u32, minor: u32) -> Self {
        Self {
            end: Some(Release { major, minor }),
            ..self
        }
    }

    pub(super) fn holds_in(self, release: Release) -> bool {
        self.start <= release && self.end.is_none_or(|end| release < end)
    }

    pub(super) fn changes_in(self, release: Release) -> bool {
        self.start == release || self.end == Some(release)
    }

    /// The first release that has it, if any does.
    pub fn first(self) -> Option<Release> {
        Some(self.start).filter(|start| self.holds_in(*start))
    }

    /// The releases before its first.
    pub fn earlier(self) -> Self {
        match self.first() {
            Some(first) => before(first.major, first.minor),
            None => since(BEGINNING.major, BEGINNING.minor),
        }
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let last = Release::known().rfind(|release| self.holds_in(*release));
        match (self.first(), self.end) {
            (None, _) => f.write_str("in no release"),
            (Some(BEGINNING), None) => f.write_str("in every release"),
            (Some(BEGINNING), Some(end)) => write!(f, "before {end}"),
            (Some(first), None) => write!(f, "from {first} on"),
            (Some(first), Some(_)) => match last.filter(|last| *last > first) {
                Some(last) => write!(f, "from {first} to {last}"),
                None => write!(f, "in {first}"),
            },
        }
    }
}

/// Declares each fact as a constant, and `ALL` as their list.
macro_rules! facts {
    ($($(#[$doc:meta])* $name:ident = $releases:expr;)*) => {
        $($(#[$doc])* pub const $name: Fact = $releases;)*
        pub(super) const ALL: &[Fact] = &[$($name),*];
    };
}
pub(super) use facts;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::release::fact;

    #[test]
    fn a_fact_has_a_start_and_an_end() {
        let across = since(4, 22).until(5, 1);
        let having: Vec<_> = Release::known().filter(|it| it.has(across)).collect();
        assert_eq!(having, [Release::v4(22), Release::v4(23), Release::v5(0)]);
        assert!(Release::known().all(|it| it.has(fact::ALWAYS) && !it.has(fact::NEVER)));
        assert_eq!(fact::NEVER.first(), None);
    }

    #[test]
    fn a_fact_is_shown_as_its_releases() {
        for (fact, shown) in [
            (since(5, 0), "from 5.0 on"),
            (since(4, 14).earlier(), "before 4.14"),
            (since(4, 12).until(4, 13), "in 4.12"),
            (since(4, 22).until(5, 0), "from 4.22 to 4.23"),
            (fact::NEVER, "in no release"),
            (fact::NEVER.earlier(), "in every release"),
        ] {
            assert_eq!(fact.to_string(), shown);
        }
    }

    #[test]
    fn the_rows_are_in_order_and_every_fact_changes_at_one() {
        assert!(Release::known().is_sorted_by(|a, b| a < b));
        for fact in fact::ALL {
            let edges = [Some(fact.start).filter(|it| *it != BEGINNING), fact.end];
            for edge in edges.into_iter().flatten() {
                assert!(Release::known().any(|it| it == edge), "{fact:?}");
            }
        }
    }
}
