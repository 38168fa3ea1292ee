//! Telling from a name or a text whether it is about a kind that bootdrift reads.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::mco::kind::Kind;

pub fn is_plural(group: Option<&str>, plural: &str) -> bool {
    Kind::all().any(|kind| kind.plural == plural && group.is_none_or(|group| kind.group == group))
}

pub fn is_group(group: &str) -> bool {
    Kind::all().any(|kind| kind.group == group)
}

/// Whether a text is worth parsing.
pub fn mentioned_in(text: &str) -> bool {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = Kind::all().join("|");
        let pattern = format!(
            r#"(?m-u)kind["']? *: *["']?({kinds})(List)?\b|"ignition" *:|^ *ignition:|"{}"|"searches":"#,
            crate::bundle::FORMAT
        );
        Regex::new(&pattern).expect("a built-in pattern")
    });
    MARK.is_match(text)
}
