//! One file per format, each a pure function of `Diagnosis`.

mod html;
mod junit;
mod markdown;
mod phrases;
mod receipt;
mod text;

use anyhow::Result;
use regex::regex;

pub use receipt::receipt;
pub use text::{headline, table};

use crate::diagnosis::Diagnosis;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    Text,
    /// For scripts; `bootdrift schema` prints its JSON Schema
    Json,
    /// To paste into a bug
    Markdown,
    /// One self-contained page
    Html,
    /// A test case per pool and per check
    Junit,
}

/// The text report always has colour codes; the stream that it is written to strips them where they do not belong.
pub fn render(diagnosis: &Diagnosis, format: Format) -> Result<String> {
    Ok(match format {
        Format::Text => text::render(diagnosis),
        Format::Json => json(diagnosis)?,
        Format::Markdown => markdown::render(diagnosis),
        Format::Html => html::render(diagnosis)?,
        Format::Junit => junit::render(diagnosis)?,
    })
}

fn json(diagnosis: &Diagnosis) -> Result<String> {
    // JSON allows these raw, but it is often read on a terminal, where they are commands.
    let text = serde_json::to_string_pretty(diagnosis)? + "\n";
    let escape = |found: &regex::Captures| {
        found[0]
            .chars()
            .map(|c| format!("\\u{:04x}", u32::from(c)))
            .collect::<String>()
    };
    Ok(regex!(r"[\x7f-\x9f\u{202a}-\u{202e}\u{2066}-\u{2069}]")
        .replace_all(&text, escape)
        .into_owned())
}

pub fn schema() -> Result<String> {
    let generator = schemars::generate::SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    Ok(serde_json::to_string_pretty(&generator.into_root_schema_for::<Diagnosis>())? + "\n")
}
