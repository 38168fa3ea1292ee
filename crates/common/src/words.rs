//! Small pieces of English, and text made safe to show.

use std::borrow::Cow;

/// "1 line", "2 lines".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// "a, b and 3 more".
pub fn some_of<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown = items
        .iter()
        .take(most)
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// At most `most` characters of `text`.
pub fn brief(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

/// One line in which control, direction and zero-width characters are spelled out, so that text from a host can
/// neither drive a terminal nor break XML, and a difference in one of them can be seen.
pub fn visible(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(hidden) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if hidden(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// `text` as one word of a command that the user will paste.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(&visible(text))
        .map(Cow::into_owned)
        .unwrap_or_default()
}
