//! Where go-yaml v2, a port of an older libyaml, scans differently from the libyaml that we link.
//!
//! A character that only go-yaml takes as plain text is swapped for an unused one before the scan, and swapped back in
//! each scalar. What only libyaml takes is refused after the scan.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use libyaml_safer::ScalarStyle;
use regex::{Captures, regex};

use super::ParseErrorKind;

const BOM: char = '\u{feff}';

/// A text that libyaml scans as go-yaml scans the original.
pub struct Adapted<'a> {
    pub text: Cow<'a, str>,
    /// For the backslash of `\'`, an escape that libyaml does not have.
    backslash: char,
    /// For the colon of `[data:,a]`, which libyaml refuses.
    colon: char,
    /// For the `!` of `[!a,b]`, at which libyaml panics.
    bang: char,
    /// For a byte-order mark inside the text, which libyaml skips at the start of a line.
    bom: char,
    /// libyaml panics if the text ends inside a block or an escape, so a final line break is added.
    has_added_break: bool,
}

impl<'a> Adapted<'a> {
    /// None if the text leaves no private-use characters free.
    pub fn of(original: &'a str) -> Option<Self> {
        let original = original.strip_prefix(BOM).unwrap_or(original);
        let [backslash, colon, bang, bom] = unused_characters(original)?;
        let mut text = Cow::Borrowed(original);
        let mut swap = |pattern: &regex::Regex, with: &dyn Fn(&str) -> String| {
            let swapped = pattern.replace_all(&text, |found: &Captures| with(&found[0]));
            if let Cow::Owned(swapped) = swapped {
                text = Cow::Owned(swapped);
            }
        };
        swap(regex!(r"\\[\\']"), &|found| {
            found.replace(r"\'", &format!("{backslash}'"))
        });
        swap(
            regex!(r"!(<[^\s>]*>,|[-0-9A-Za-z_;/?:@&=+$.%!~*'()]*[,\[\]])"),
            &|found| found.replace('!', &bang.to_string()),
        );
        // After a quote, a bracket or an alias, a colon ends a key.
        swap(
            regex!(r#"\B[*&!][-\w]*:|[^\s"'\[\]{},?:]\s*:+[,?\[\]{}]"#),
            &|found| match found.ends_with(':') {
                true => found.to_owned(),
                false => found.replace(':', &colon.to_string()),
            },
        );
        swap(regex!("\u{feff}"), &|_| bom.to_string());
        let has_added_break = !text.ends_with(['\n', '\r']);
        if has_added_break {
            text.to_mut().push('\n');
        }
        Some(Self {
            has_added_break,
            text,
            backslash,
            colon,
            bang,
            bom,
        })
    }

    /// The scalar as go-yaml reads it. `span` is its part of `self.text`.
    pub fn restore(
        &self,
        mut value: String,
        style: ScalarStyle,
        span: Range<usize>,
        is_in_brackets: bool,
    ) -> Result<String, (ParseErrorKind, &'static str)> {
        let is_last = span.end == self.text.len();
        let source = self.text.get(span).unwrap_or_default();
        let mut escapes = regex!(r"\\.").find_iter(source);
        match style {
            ScalarStyle::DoubleQuoted if escapes.any(|escape| escape.as_str() == r"\/") => {
                return Err((
                    ParseErrorKind::Yaml,
                    r"`\/` is not a valid escape here: write `/`",
                ));
            }
            ScalarStyle::Plain if value.starts_with(self.bang) => {
                return Err((
                    ParseErrorKind::OurLimit,
                    "a tag is followed directly by a comma or a bracket",
                ));
            }
            ScalarStyle::Plain if is_in_brackets && value.contains('?') => {
                return Err((
                    ParseErrorKind::Yaml,
                    "inside brackets, a value with `?` needs quotes",
                ));
            }
            ScalarStyle::Literal | ScalarStyle::Folded if self.has_added_break && is_last => {
                let ends_blank = |text: &str| text.lines().last().unwrap_or("").trim().is_empty();
                if value.ends_with('\n') && (ends_blank(&value) || !ends_blank(source)) {
                    value.pop();
                }
            }
            _ if matches!(self.text, Cow::Borrowed(_)) => return Ok(value),
            _ => {}
        }
        let original = |c: char| match c {
            _ if c == self.backslash => (style != ScalarStyle::DoubleQuoted).then_some('\\'),
            _ if c == self.colon => Some(':'),
            _ if c == self.bang => Some('!'),
            _ if c == self.bom => Some(BOM),
            _ => Some(c),
        };
        Ok(value.chars().filter_map(original).collect())
    }
}

/// Four private-use characters that `text` does not contain, directly or as an escape.
fn unused_characters(text: &str) -> Option<[char; 4]> {
    let private = '\u{100000}'..='\u{10fffd}';
    let escaped = regex!(r"\\U0010[0-9A-Fa-f]{4}")
        .find_iter(text)
        .filter_map(|escape| char::from_u32(u32::from_str_radix(&escape.as_str()[2..], 16).ok()?));
    let written = regex!("[\u{100000}-\u{10fffd}]")
        .find_iter(text)
        .flat_map(|found| found.as_str().chars());
    let used: BTreeSet<char> = written.chain(escaped).collect();
    itertools::Itertools::next_array(&mut private.filter(|c| !used.contains(c)))
}
