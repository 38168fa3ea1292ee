//! Replacing text in a MachineConfig's spec, also inside its data URLs.

use serde_json::Value;

use crate::data_url::DataUrl;

/// A shorter value is not replaced, because the same text may be in a file for another reason.
pub const SHORTEST: usize = 6;

/// Passes every string of a spec, and the text of every data URL, through `edit`.
pub fn rewrite(value: &mut Value, edit: &mut dyn FnMut(&str) -> String) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, edit)),
        Value::Object(map) => map.values_mut().for_each(|inner| rewrite(inner, edit)),
        Value::String(text) => {
            let Some(url) = DataUrl::parse(text) else {
                return *text = edit(text);
            };
            let Some(old) = url
                .bytes()
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok())
            else {
                return;
            };
            let new = edit(&old);
            if new != old {
                *text = url.with(new.as_bytes());
            }
        }
        _ => {}
    }
}

/// The offsets of `value` in `text`, except where it is part of a longer word or number.
pub fn places<'a>(text: &'a str, value: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joined = |a: Option<char>, b: Option<char>| {
        a.zip(b)
            .is_some_and(|(a, b)| a.is_alphanumeric() && b.is_alphanumeric())
    };
    let is_whole = move |at: &usize| {
        !joined(text[..*at].chars().next_back(), value.chars().next())
            && !joined(
                value.chars().next_back(),
                text[at + value.len()..].chars().next(),
            )
    };
    text.match_indices(value)
        .map(|(at, _)| at)
        .filter(move |at| !value.is_empty() && is_whole(at))
}

/// `text` with each old word replaced by its new one, all at once. Where two overlap, the longer wins.
pub fn replace_words(text: &str, words: &[(&str, &str)]) -> String {
    let mut found: Vec<_> = words
        .iter()
        .flat_map(|(old, new)| places(text, old).map(move |at| (at, *old, *new)))
        .collect();
    found.sort_by_key(|(at, old, _)| (*at, std::cmp::Reverse(old.len())));
    let (mut result, mut done) = (String::new(), 0);
    for (at, old, new) in found {
        if at >= done {
            result.extend([&text[done..at], new]);
            done = at + old.len();
        }
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaces_whole_values_at_once() {
        let words = [("10.0.0.1", "10.0.0.2"), ("10.0.0.2", "10.0.0.1")];
        assert_eq!(
            replace_words("10.0.0.1 10.0.0.10 10.0.0.2", &words),
            "10.0.0.2 10.0.0.10 10.0.0.1"
        );
    }
}
