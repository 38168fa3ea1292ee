//! Parses text into YAML or JSON documents, within the limits. This reader is for evidence. It also accepts text that
//! go-yaml refuses, because a copy may be damaged and its secrets must still be found. `manifest` is for files that a
//! user is about to give to Kubernetes.

mod allowance;
mod counted;
pub mod manifest;

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use regex::regex;
use serde_json::Value;
use serde_json::error::Category;
use serde_saphyr::granit_parser::ErrorKind;
use serde_saphyr::{Error, ExternalMessageSource};

pub use allowance::{Allowance, memory_size};

use common::limits;

/// UTF-8, or whatever a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let object = text.strip_prefix('[').map_or(text, str::trim_start);
    object
        .strip_prefix('{')
        .is_some_and(|inside| inside.trim_start().starts_with(['"', '}']))
}

/// Every document in `text`. Errors give a position and never quote the input, which may be secret.
pub fn parse(text: &str) -> Result<Vec<Value>> {
    if is_json(text) && !text.contains("\n---") {
        json(text)
    } else {
        yaml(text)
    }
}

/// Every document of a file, as a user may have saved it.
pub fn parse_saved(text: &str) -> Result<Vec<Value>> {
    parse(&text[saved_part(text)])
}

/// The document of a saved file that should contain one.
pub fn first(text: &str) -> Result<Value> {
    parse_saved(text)?
        .into_iter()
        .next()
        .context("the file is empty")
}

/// `text` without the shell prompts, `oc` warnings and code fences that a copy from a terminal or a bug report has
/// around it.
pub fn saved_part(text: &str) -> Range<usize> {
    let mut line_starts = std::iter::once(0)
        .chain(memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|end| end + 1));
    let start = line_starts
        .find(|at| starts_document(&text[*at..]))
        .unwrap_or(0);
    let fence = memchr::memmem::find(&text.as_bytes()[start..], b"\n```");
    let end = fence.map_or(text.len(), |at| start + at + 1);
    match text[start..end].trim_end().rsplit_once('\n') {
        Some((above, last)) if is_prompt(last) => start..start + above.len() + 1,
        _ => start..end,
    }
}

fn starts_document(text: &str) -> bool {
    let after_key =
        text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let is_key = text.starts_with(|c: char| c.is_ascii_lowercase())
        && matches!(
            after_key.as_bytes(),
            [b':'] | [b':', b' ' | b'\t' | b'\r' | b'\n', ..]
        );
    let object = text
        .strip_prefix('[')
        .map_or(text.trim_start_matches([' ', '\t']), str::trim_start);
    is_key || text.starts_with("---") || text.starts_with("- ") || object.starts_with('{')
}

fn is_prompt(line: &str) -> bool {
    !line.starts_with([' ', '{'])
        && regex!(r"\A([$%>]( |\z)|PS .*>|[A-Z]:\\.*>|\[?[A-Za-z0-9_.-]+@[A-Za-z0-9_.-]+[^$#]*[$#]( |\z)|(ba)?sh-[0-9.]+[$#])").is_match(line)
}

fn json(text: &str) -> Result<Vec<Value>> {
    let documents = counted::within_limits(|| {
        serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect()
    });
    documents.map_err(|error: serde_json::Error| match error.classify() {
        Category::Eof => anyhow!("the JSON is cut short at line {}", error.line()),
        // Any JSON fits in a `Value`, so this is one of our limits.
        Category::Data => anyhow!("{error}"),
        Category::Syntax | Category::Io => anyhow!("not valid JSON: {error}"),
    })
}

fn yaml(text: &str) -> Result<Vec<Value>> {
    let mut options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        with_snippet: false,
        // The map that is built keeps the last.
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::PassThrough,
        budget: serde_saphyr::budget! {
            max_depth: limits::DOCUMENT_DEPTH,
            max_nodes: limits::YAML_NODES,
            max_events: 2 * limits::YAML_NODES,
            max_documents: limits::YAML_NODES,
            max_total_scalar_bytes: limits::FILE_BYTES,
        },
    };
    options.alias_limits.max_total_replayed_events = limits::ALIAS_EVENTS;
    counted::within_limits(|| serde_saphyr::from_str_multiple_with_options(text, options)).map_err(
        |error| {
            let message = error.to_string();
            let line = message.lines().next().unwrap_or_default();
            let unquoted = regex!(r#"`[^`]{3,}`|"[^"]{3,}""#).replace_all(line, "…");
            match is_past_a_limit(&error) {
                true => anyhow!("past a limit on YAML nesting, aliases or size: {unquoted}"),
                false => anyhow!("not valid YAML: {unquoted}"),
            }
        },
    )
}

fn is_past_a_limit(error: &Error) -> bool {
    match error.original_error() {
        // `Message` is how an error of `Counted` arrives.
        Error::Message { .. }
        | Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => true,
        Error::ExternalMessage { source, .. } => {
            matches!(&**source, ExternalMessageSource::Parser(error) if *error.kind() == ErrorKind::RecursionLimitExceeded)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_yaml_as_go_does() {
        let parsed =
            parse("mode: 0644\non_disk: yes\nmode2: 1\nmode2: 2\n---\nb: '0644'\n").unwrap();
        assert_eq!(
            parsed,
            [
                json!({"mode": 420, "on_disk": true, "mode2": 2}),
                json!({"b": "0644"})
            ]
        );
    }

    #[test]
    fn a_whole_number_is_an_integer_however_it_is_written() {
        for text in [
            "{\"a\": [420.0, 4.2e2, 1000000.0, -0.0, 0.5, 1e300]}",
            "a: [420.0, 4.2e2, 1000000.0, -0.0, 0.5, 1e300]",
        ] {
            assert_eq!(
                parse(text).unwrap(),
                [json!({"a": [420, 420, 1_000_000, 0, 0.5, 1e300]})]
            );
        }
    }

    #[test]
    fn drops_prompts_and_warnings() {
        for above in [
            "$ oc get mc -o yaml\n",
            "[core@host ~]$ oc get\nWarning: deprecated\n",
            "PS C:\\> oc\r\n",
        ] {
            let text = format!("{above}kind: A\n[core@host ~]$ ");
            assert_eq!(&text[saved_part(&text)], "kind: A\n");
        }
    }

    #[test]
    fn a_blank_file_has_no_first_document() {
        for text in ["", " \t\r\n", "---\n", "# nothing\n"] {
            assert_eq!(first(text).unwrap_err().to_string(), "the file is empty");
        }
    }

    #[test]
    fn a_limit_is_told_apart_from_bad_syntax() {
        let aliases = format!("a: &a [{}]\nb: [{}]", "1,".repeat(5000), "*a,".repeat(30));
        let copies = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(999));
        let nested = ["[", "- ", "{\"a\":"].map(|opener| opener.repeat(1000));
        for text in nested.into_iter().chain([aliases, copies]) {
            let error = parse(&text).unwrap_err().to_string();
            assert!(error.starts_with("past "), "{error}");
        }
        for text in [
            "a: [",
            "a: *limit",
            "a: !!int b",
            "[a]: b",
            "<<: 1",
            "{\"a\" 1}",
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.starts_with("not valid"), "{error}");
        }
    }

    #[test]
    fn errors_do_not_quote_the_input() {
        for text in [
            "a: [hunter2-secret\nb: }",
            "a: *hunter2-secret",
            "{\"a\": hunter2-secret}",
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
