//! The report for scripts: the serialized result.

use anyhow::Result;
use regex::{Captures, regex};
use serde::Serialize;

pub fn render(result: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(result)? + "\n";
    let escape = |found: &Captures| {
        found[0]
            .chars()
            .map(|c| format!("\\u{:04x}", u32::from(c)))
            .collect::<String>()
    };
    // JSON allows these raw, but it is often read on a terminal, where they are commands.
    Ok(regex!(r"[\x7f-\x9f\u{202a}-\u{202e}\u{2066}-\u{2069}]")
        .replace_all(&text, escape)
        .into_owned())
}
