//! Which of YAML's four ways to write a string go-yaml picks.

use regex::regex;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

pub fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Unlike libyaml, go-yaml counts nothing above U+FFFF as printable.
pub fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

pub fn of_key(text: &str) -> Style {
    Some(of_value(text))
        .filter(|style| *style != Style::Literal)
        .unwrap_or(Style::Double)
}

pub fn of_value(text: &str) -> Style {
    // A fold, not `all`: without an early exit the compiler vectorises it, and most of a config passes here.
    let ordinary = text.bytes().fold(true, |ok, b| {
        ok & ((b == b'\n') | (b' '..=b'~').contains(&b))
    });
    let spaced = memchr::memchr(b' ', text.as_bytes()).is_some();
    let unprintable = !ordinary && !text.chars().all(is_printable);
    let space_then_break = spaced
        && [" \n", " \u{2028}", " \u{2029}"]
            .iter()
            .any(|pair| text.contains(pair));
    if unprintable || space_then_break {
        return Style::Double;
    }
    if memchr::memchr(b'\n', text.as_bytes()).is_some() {
        return if text.ends_with(' ') {
            Style::Double
        } else {
            Style::Literal
        };
    }
    if reads_as_another_type(text) {
        return Style::Double;
    }
    let opens_syntax = text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["---", "...", "- ", "? "]
            .iter()
            .any(|start| text.starts_with(start))
        || matches!(text, "-" | "?");
    let holds_syntax =
        text.ends_with([' ', ':']) || (spaced && (text.contains(": ") || text.contains(" #")));
    if opens_syntax || holds_syntax {
        Style::Single
    } else {
        Style::Plain
    }
}

#[rustfmt::skip]
const KEYWORDS: [&str; 27] = [
    "", "~", "null", "Null", "NULL",
    "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON",
    "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF",
];

/// YAML 1.1's booleans, nulls, numbers, times of day and dates.
fn reads_as_another_type(text: &str) -> bool {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return KEYWORDS.contains(&text);
    }
    // Every config has a version such as 3.2.0, and few have anything that is worth compiling the patterns for.
    let may_be_part = |c: char| c.is_ascii_hexdigit() || "+-._: xXoOtTZiInN".contains(c);
    if !text.chars().all(may_be_part) || text.matches('.').count() > 1 {
        return false;
    }
    let digits = text.replace('_', "");
    let decimal =
        regex!(r"\A[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?\z").is_match(&digits);
    let other = regex!(
        r"(?x)\A(
            [-+]?0([xX][0-9a-fA-F]{1,16}|[oO][0-7]+|[bB][01]+)
            | [-+]?\.(inf|Inf|INF) | \.(nan|NaN|NAN)
            | [-+]?[0-9]+(:[0-5]?[0-9])+(\.[0-9]*)?
            | [0-9]{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])
              ([Tt][0-9]+:[0-9]+:[0-9]+(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2}) | \x20[0-9]+:[0-9]+:[0-9]+(\.[0-9]+)?)?
        )\z"
    );
    (decimal && digits.parse::<f64>().is_ok_and(f64::is_finite)) || other.is_match(&digits)
}
