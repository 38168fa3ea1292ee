//! Text in, YAML or JSON documents out, read as Go reads them and within the limits.

mod counted;

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow};
use regex::regex;
use serde_json::Value;

use crate::limits;

/// UTF-8, or whatever a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn is_json(text: &str) -> bool {
    regex!(r#"\A\s*(\[\s*)?\{\s*["}]"#).is_match(text)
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
    parse(without_terminal_noise(text))
}

/// The document of a saved file that should hold one.
pub fn first(text: &str) -> Result<Value> {
    parse_saved(text)?
        .into_iter()
        .next()
        .context("the file is empty")
}

/// `text` without the shell prompts, `oc` warnings and code fences that a copy from a terminal or a bug puts around it.
fn without_terminal_noise(text: &str) -> &str {
    let start = regex!(r#"(?mR)^(---|- |[ \t]*\{|\[\s*\{|[a-z][A-Za-z0-9_.-]*:([ \t]|$))"#);
    let body = start
        .find(text)
        .map_or(text, |found| &text[found.start()..]);
    let body = body
        .split_once("\n```")
        .map_or(body, |(above, _)| &body[..=above.len()]);
    let prompt = regex!(
        r"\A([$%>]( |\z)|PS .*>|[A-Z]:\\.*>|\[?[\w.-]+@[\w.-]+[^$#]*[$#]( |\z)|(ba)?sh-[0-9.]+[$#])"
    );
    match body.trim_end().rsplit_once('\n') {
        Some((above, last)) if prompt.is_match(last) => &body[..=above.len()],
        _ => body,
    }
}

fn json(text: &str) -> Result<Vec<Value>> {
    let documents = counted::within_limits(|| {
        serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect()
    });
    documents.map_err(|error: serde_json::Error| match error.is_eof() {
        true => anyhow!("the JSON is cut short at line {}", error.line()),
        false if error.to_string().contains("limit") => anyhow!("{error}"),
        false => anyhow!("not valid JSON: {error}"),
    })
}

fn yaml(text: &str) -> Result<Vec<Value>> {
    let mut options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        with_snippet: false,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        budget: serde_saphyr::budget! {
            max_depth: limits::DOCUMENT_DEPTH,
            max_nodes: 2 * limits::DOCUMENT_VALUES,
            max_events: 4 * limits::DOCUMENT_VALUES,
            max_documents: limits::DOCUMENT_VALUES,
            max_total_scalar_bytes: limits::FILE_BYTES,
        },
    };
    options.alias_limits.max_total_replayed_events = limits::ALIAS_EVENTS;
    counted::within_limits(|| serde_saphyr::from_str_multiple_with_options(text, options)).map_err(
        |error| {
            let message = error.to_string();
            let line = message.lines().next().unwrap_or_default();
            let unquoted = regex!(r#"`[^`]{3,}`|"[^"]{3,}""#).replace_all(line, "…");
            match regex!("(?i)budget|limit").is_match(line) {
                true => anyhow!("past a limit on YAML nesting, aliases or size: {unquoted}"),
                false => anyhow!("not valid YAML: {unquoted}"),
            }
        },
    )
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
            assert_eq!(without_terminal_noise(&text), "kind: A\n");
        }
    }

    #[test]
    fn a_blank_file_has_no_first_document() {
        for text in ["", " \t\r\n", "---\n", "# nothing\n"] {
            assert_eq!(first(text).unwrap_err().to_string(), "the file is empty");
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
