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

use crate::words::visible;

/// Commands as one script. Only its line ends and tabs are left to act on a terminal.
fn script(commands: &[String]) -> String {
    commands
        .iter()
        .flat_map(|command| command.trim_end_matches('\n').split('\n'))
        .map(|line| line.split('\t').map(visible).join("\t"))
        .join("\n")
}

fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    let first = chars.next().map(|c| c.to_ascii_uppercase());
    first.into_iter().chain(chars).collect()
}
