//! A CI runner obeys commands that it finds in a job's log. No text from a host or a file may become one.

use std::borrow::Cow;

use regex::{Captures, Regex};

/// Up to the last character that makes a command: GitHub's `::name::` at the start of a line, also after colour
/// codes, and `##[name]`, `##vso[name]` or `##teamcity[name]` anywhere.
fn command() -> &'static Regex {
    regex::regex!(
        r"(?m)(?<before>^(?:[\s&&[^\n]]|\x1b\[[0-9;]*m)*:):(?<after>[A-Za-z][A-Za-z-]*(?: [^\n]*)?::)|(?<hashes>##(?:vso|teamcity)?)\["
    )
}

/// How a format writes one character so that a runner does not see it.
#[derive(Clone, Copy)]
pub enum Escape {
    Backslash,
    Json,
    Markup,
}

pub fn has_command(text: &str) -> bool {
    command().is_match(text)
}

pub fn without_commands(text: &str, escape: Escape) -> Cow<'_, str> {
    let escaped = |c: char| match escape {
        Escape::Backslash => format!("\\{c}"),
        Escape::Json => format!("\\u{:04x}", u32::from(c)),
        Escape::Markup => format!("&#{};", u32::from(c)),
    };
    command().replace_all(text, |found: &Captures| match found.name("hashes") {
        Some(hashes) => format!("{}{}", hashes.as_str(), escaped('[')),
        None => {
            let rest = without_commands(&found["after"], escape);
            format!("{}{}{rest}", &found["before"], escaped(':'))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_broken_and_addresses_are_not() {
        for (text, expected) in [
            ("a\n  ::error::b", "a\n  :\\:error::b"),
            (
                "\x1b[2m ::add-mask x=##[a]::b",
                "\x1b[2m :\\:add-mask x=##\\[a]::b",
            ),
            ("a ##[error]b ##vso[c]", "a ##\\[error]b ##vso\\[c]"),
            (
                "::1 localhost fe80::1\n::ffff:1",
                "::1 localhost fe80::1\n::ffff:1",
            ),
            ("+::error::a\n## [b]", "+::error::a\n## [b]"),
        ] {
            assert_eq!(without_commands(text, Escape::Backslash), expected);
            assert_eq!(has_command(text), text != expected);
        }
    }

    #[test]
    fn json_keeps_its_meaning() {
        let json = without_commands(r###""##[error]""###, Escape::Json);
        assert!(!has_command(&json));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "##[error]");
    }
}
