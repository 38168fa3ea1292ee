//! Results in, reports out. Each result type has a file that builds its `Outline`. Each format has a file that prints it.

mod diagnosis;
mod formats;
mod history;
mod outline;
mod parts;
mod phrase;
mod preflight;
mod preview;
mod receipt;
mod render;
#[cfg(test)]
mod tests;
mod triage;

use anyhow::Result;

pub use formats::text::listing as table;
pub use formats::visible_lines;
pub use outline::Report;
pub use receipt::receipt;

use crate::ci_log::{Escape, without_commands};
use crate::diagnosis::Diagnosis;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    Text,
    /// For scripts
    Json,
    /// To paste into a bug or a reply
    Markdown,
    /// One self-contained page
    Html,
    /// Test cases for CI
    Junit,
    /// Workflow commands that annotate files in GitHub Actions
    Github,
    /// A code quality report for GitLab CI
    Gitlab,
}

// How a report is printed: the flags of every subcommand that reports.
#[derive(Clone, Copy, clap::Args)]
pub struct View {
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Also show the details, such as what was read and which checks were skipped
    #[arg(short, long)]
    pub verbose: bool,
}

impl From<Format> for View {
    fn from(format: Format) -> Self {
        let verbose = false;
        Self { format, verbose }
    }
}

/// The text report always has colour codes; the stream that it is written to strips them where they do not belong.
pub fn render(result: &impl Report, view: impl Into<View>) -> Result<String> {
    let View { format, verbose } = view.into();
    let outline = || result.outline().shown(verbose);
    let report = match format {
        Format::Text => formats::text::render(&outline()),
        Format::Json => formats::json::render(result)?,
        Format::Markdown => formats::markdown::render(&outline()),
        Format::Html => formats::html::render(&outline())?,
        Format::Junit => formats::junit::render(&outline())?,
        Format::Github => formats::github::render(&outline()),
        Format::Gitlab => formats::gitlab::render(&outline())?,
    };
    let escape = match format {
        // Each line is one of our own commands, and all other text is escaped inside it.
        Format::Github => return Ok(report),
        Format::Text | Format::Markdown => Escape::Backslash,
        Format::Json | Format::Gitlab => Escape::Json,
        Format::Html | Format::Junit => Escape::Markup,
    };
    Ok(without_commands(&report, escape).into_owned())
}

/// The start of the text report: the cluster, the verdict, the causes and the best repair.
pub fn headline(result: &impl Report) -> String {
    let headline = formats::text::headline(&result.outline().shown(false));
    without_commands(&headline, Escape::Backslash).into_owned()
}

pub fn schema() -> Result<String> {
    let generator = schemars::generate::SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    Ok(serde_json::to_string_pretty(&generator.into_root_schema_for::<Diagnosis>())? + "\n")
}
