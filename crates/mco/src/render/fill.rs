//! Puts other values into what the templates gave, without the templates.

use serde_json::Value;

use super::inputs::{controller_config, proxy};
use super::values::Changed;
use super::{Doubt, Why};
use crate::data_url::DataUrl;
use crate::ignition;

/// Shorter values stand in files for too many other reasons to be replaced.
pub(super) const SHORTEST: usize = 6;

pub fn fill(mut specs: Vec<&mut Value>, values: &[Changed]) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    let mut words = Vec::new();
    let (proxy_values, others): (Vec<_>, Vec<_>) = values
        .iter()
        .partition(|value| value.path.starts_with("proxy."));
    if let Err(reason) = proxy::fill(&mut specs, &proxy_values) {
        doubts.push(doubt(Why::Unknown, proxy_values[0], reason));
    }
    for value in others {
        let old = value.old.as_deref().unwrap_or_default();
        if let Some(path) = controller_config::file_of(&value.path) {
            doubts.extend(whole_file(&mut specs, path, value));
        } else if old.len() >= SHORTEST && value.new.len() >= SHORTEST {
            words.push((old, value.new.as_str()));
            doubts.push(doubt(
                Why::Substituted,
                value,
                format!("the templates may also branch on {}", value.path),
            ));
        } else {
            doubts.push(doubt(
                Why::Unknown,
                value,
                format!("what the templates make of {} is not known", value.path),
            ));
        }
    }
    if !words.is_empty() {
        specs
            .iter_mut()
            .for_each(|spec| rewrite(spec, &mut |text| replace_words(text, &words)));
    }
    doubts
}

fn doubt(why: Why, value: &Changed, reason: String) -> Doubt {
    Doubt {
        why,
        inputs: vec![value.kind],
        reason,
    }
}

/// A file whose template is the value and nothing else. The cluster's file has to show that it is.
fn whole_file(specs: &mut [&mut Value], path: &str, value: &Changed) -> Option<Doubt> {
    let mut fits = true;
    let files = specs
        .iter_mut()
        .flat_map(|spec| ignition::items_mut(spec, "/config/storage/files"));
    for contents in files
        .filter(|file| file.get("path").is_some_and(|own| own == path))
        .filter_map(|file| file.get_mut("contents")?.get_mut("source"))
    {
        rewrite(contents, &mut |text| {
            fits &= value
                .old
                .as_ref()
                .is_none_or(|old| old.trim_end() == text.trim_end());
            // The templates hold it in a YAML block, which ends in one newline or, for the cloud config, in none.
            match value.new.trim_end_matches('\n') {
                body if body.is_empty() || value.path == "cloudProviderConfig" => body.to_owned(),
                body => format!("{body}\n"),
            }
        });
    }
    let switched = value.path == "cloudProviderConfig"
        && (value.new.is_empty() || value.old.as_deref() == Some(""));
    if !fits {
        Some(doubt(
            Why::NotReproduced,
            value,
            format!("the cluster's {path} is not its own {}", value.path),
        ))
    } else if switched {
        Some(doubt(
            Why::Substituted,
            value,
            "the kubelet's flags depend on whether there is a cloud config".into(),
        ))
    } else {
        None
    }
}

/// Passes every string of a spec, and the text of every data URL, through `edit`.
pub(super) fn rewrite(value: &mut Value, edit: &mut dyn FnMut(&str) -> String) {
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

/// Where `value` stands in `text` as a whole, not as part of a longer word or number.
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
pub(super) fn replace_words(text: &str, words: &[(&str, &str)]) -> String {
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
