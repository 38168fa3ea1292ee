//! Putting the first side's value of an input where the second side's stands.

use serde_json::Value;

use crate::mco::data_url::DataUrl;

#[derive(Clone, Debug, PartialEq)]
pub struct Swap {
    /// The object and field, for the user.
    pub title: String,
    pub first: String,
    pub second: String,
    /// A value as plain as a number is replaced only on a line that names this setting.
    pub key: Option<String>,
}

/// Letters and digits only, in lower case: `pidsLimit` and `pids_limit` are one setting.
pub fn bare(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric() || *c == '\n')
        .flat_map(char::to_lowercase)
        .collect()
}

/// Where `value` stands in `text` as a whole, not as part of a longer word or number.
pub fn places<'a>(text: &'a str, value: &'a str) -> impl Iterator<Item = usize> + 'a {
    let whole = move |at: &usize| {
        let joined = |inner: Option<char>, outer: Option<char>| {
            inner
                .zip(outer)
                .is_some_and(|(a, b)| a.is_alphanumeric() && b.is_alphanumeric())
        };
        !joined(value.chars().next(), text[..*at].chars().next_back())
            && !joined(
                value.chars().next_back(),
                text[at + value.len()..].chars().next(),
            )
    };
    text.match_indices(value)
        .map(|(at, _)| at)
        .filter(move |at| !value.is_empty() && whole(at))
}

impl Swap {
    /// `text` with all the swaps made at once. Where two values overlap, the longer wins.
    pub fn apply(swaps: &[&Swap], text: &str) -> String {
        let on_its_line = |swap: &Swap, at: usize| {
            swap.key.as_ref().is_none_or(|key| {
                bare(text[..at].rsplit('\n').next().unwrap_or_default()).ends_with(key)
            })
        };
        let found = swaps
            .iter()
            .flat_map(|swap| places(text, &swap.second).map(move |at| (at, *swap)));
        let mut found: Vec<_> = found.filter(|(at, swap)| on_its_line(swap, *at)).collect();
        found.sort_by_key(|(at, swap)| (*at, std::cmp::Reverse(swap.second.len())));
        let (mut result, mut done) = (String::new(), 0);
        for (at, swap) in found {
            if at >= done {
                result.extend([&text[done..at], &swap.first]);
                done = at + swap.second.len();
            }
        }
        result + &text[done..]
    }

    /// Makes the swaps in every string and data URL of a spec.
    pub fn rewrite(swaps: &[&Swap], value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| Self::rewrite(swaps, item)),
            Value::Object(map) => map
                .values_mut()
                .for_each(|inner| Self::rewrite(swaps, inner)),
            Value::String(text) => {
                let Some(url) = DataUrl::parse(text) else {
                    return *text = Self::apply(swaps, text);
                };
                let Some(old) = url
                    .bytes()
                    .ok()
                    .and_then(|bytes| String::from_utf8(bytes).ok())
                else {
                    return;
                };
                let new = Self::apply(swaps, &old);
                if new != old {
                    *text = url.with(new.as_bytes());
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn swap(second: &str, first: &str, key: Option<&str>) -> Swap {
        Swap {
            title: String::new(),
            first: first.into(),
            second: second.into(),
            key: key.map(bare),
        }
    }

    #[test]
    fn swaps_whole_values_at_once() {
        let (a, b) = (
            swap("10.0.0.1", "10.0.0.2", None),
            swap("10.0.0.2", "10.0.0.1", None),
        );
        assert_eq!(
            Swap::apply(&[&a, &b], "10.0.0.1 10.0.0.10 10.0.0.2"),
            "10.0.0.2 10.0.0.10 10.0.0.1"
        );
    }

    #[test]
    fn a_plain_value_needs_its_key() {
        let limit = swap("50", "9", Some("pidsLimit"));
        assert_eq!(
            Swap::apply(&[&limit], "pids_limit = 50\nburst = 50\n"),
            "pids_limit = 9\nburst = 50\n"
        );
    }
}
