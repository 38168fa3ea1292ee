//! One file per format. All but JSON are pure functions of an `Outline`.

pub mod github;
pub mod gitlab;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
mod markdown_inline;
pub mod text;
mod text_layout;

use itertools::Itertools;

use common::words::visible;

/// Makes control characters visible, except for line ends and tabs.
pub fn visible_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(visible).join("\t");
    text.split('\n').map(line).join("\n")
}

/// Commands as one script.
fn script(commands: &[String]) -> String {
    let commands = commands
        .iter()
        .map(|command| command.trim_end_matches('\n'));
    commands.map(visible_lines).join("\n")
}

fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    let first = chars.next().map(|c| c.to_ascii_uppercase());
    first.into_iter().chain(chars).collect()
}
