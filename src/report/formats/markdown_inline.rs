//! Text that stays text in Markdown, with no backslash or entity: a word that could be markup is set as code.
//!
//! The source then reads as well in a mail or a ticket as it does rendered.

use regex::regex;

use crate::report::phrase::Phrase;
use common::words::{brief, visible};

/// Characters shown of one span.
const LONGEST: usize = 1500;

/// One line that creates no markup, link, mention or issue reference.
pub fn inline(phrase: &Phrase) -> String {
    let mut line = Inline::default();
    for span in phrase.spans() {
        let text = brief(&span.text, LONGEST);
        let text = visible(&text);
        if span.is_code() {
            line.code += &text;
        } else {
            text.split_inclusive(' ').for_each(|word| line.word(word));
        }
    }
    line.close_code();
    line.done.trim().to_owned()
}

/// The same for a table, in which a pipe ends the cell even inside code.
pub fn cell(phrase: &Phrase) -> String {
    inline(phrase).replace('|', "\\|")
}

pub fn fenced(language: &str, body: &str) -> String {
    let fence = ticks(body, 3);
    format!("{fence}{language}\n{body}\n{fence}\n\n")
}

#[derive(Default)]
struct Inline {
    done: String,
    /// Code that is still open. Two spans that touched would be read as one with backticks in it.
    code: String,
}

impl Inline {
    fn word(&mut self, word: &str) {
        let starts_the_line = self.code.is_empty() && self.done.trim().is_empty();
        let starts_a_block = starts_the_line && regex!(r"\A([-+=]+|\d+[.)]) ?\z").is_match(word);
        if !starts_a_block && !could_be_markup(word) {
            return self.plain(word);
        }
        // The sentence's own punctuation stays outside.
        let opened = word.trim_start_matches(['(', '"']);
        let core = opened.trim_end_matches([' ', '.', ',', ';', ':', ')', '"']);
        self.plain(&word[..word.len() - opened.len()]);
        self.code += core;
        self.plain(&opened[core.len()..]);
    }

    fn plain(&mut self, text: &str) {
        if !text.is_empty() {
            self.close_code();
            self.done += text;
        }
    }

    fn close_code(&mut self) {
        let code = std::mem::take(&mut self.code);
        if code.is_empty() {
            return;
        }
        let ticks = ticks(&code, 1);
        // A parser takes one space off each end.
        let needs_padding = code.contains('`') || (code.starts_with(' ') && code.ends_with(' '));
        let pad = if needs_padding { " " } else { "" };
        self.done += &format!("{ticks}{pad}{code}{pad}{ticks}");
    }
}

fn could_be_markup(word: &str) -> bool {
    // An underscore inside a word, as in NO_PROXY, is not emphasis.
    let emphasis = regex!(r"(\A|[^[:alnum:]])_|_([^[:alnum:]]|\z)");
    let link_or_emoji = regex!(r"(?i)://|www\.|:[\w+-]+:");
    word.contains(|c| r"\`*[]<>|~&$@#".contains(c))
        || emphasis.is_match(word)
        || link_or_emoji.is_match(word)
}

/// More backticks than any run in `text`, and at least `least`.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
