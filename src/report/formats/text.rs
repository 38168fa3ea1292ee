//! The report for a terminal: 80 columns wide. Commands are not wrapped, so that they can be pasted.

use anstyle::{AnsiColor, Style};
use comfy_table::{Table, presets};

use super::text_layout::{self as layout, DIM, GREEN, RED};
use super::{capitalised, script};
use crate::report::outline::{Block, Outline, Section, Tone};
use crate::report::phrase::Phrase;
use common::words::visible;

pub fn render(outline: &Outline) -> String {
    let mut page = Page(headline(outline));
    page.sections(&outline.body, "");
    page.finish()
}

/// The cluster and the answer.
pub fn opening(outline: &Outline) -> String {
    let mut page = Page::default();
    if let Some(cluster) = outline.cluster_line() {
        page.0 += &layout::fill("", "  ", &Phrase::words(cluster));
    }
    let label = format!("{}:", outline.title.to_uppercase());
    let rest = Phrase::words(" ").then(outline.summary.clone());
    page.heading("", outline.tone, &label, rest);
    page.finish()
}

/// The opening and the lead.
pub fn headline(outline: &Outline) -> String {
    let mut page = Page(opening(outline));
    page.sections(&outline.lead, "");
    page.finish()
}

pub fn sections(sections: &[Section]) -> String {
    let mut page = Page::default();
    page.sections(sections, "");
    page.finish()
}

/// Without colour codes.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// A table with each row on one line, however long, for `grep` and `awk`.
pub fn listing(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    for row in rows {
        table.add_row(row.iter().map(|cell| visible(cell).into_owned()));
    }
    table
        .lines()
        .map(|line| format!(" {}\n", line.trim_end()))
        .collect()
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn finish(mut self) -> String {
        if self.0.ends_with("\n\n") {
            self.0.pop();
        }
        self.0
    }

    fn blank_line(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    fn heading(&mut self, indent: &str, tone: Tone, label: &str, rest: Phrase) {
        let style = match tone {
            Tone::Good => GREEN,
            Tone::Doubtful => AnsiColor::Yellow.on_default(),
            Tone::Bad => RED,
            Tone::Plain => Style::new(),
        }
        .bold();
        let heading = Phrase::words(label).then(rest);
        let lines = layout::fill(indent, &format!("{indent}  "), &heading);
        let label = visible(label);
        self.0 += &lines.replacen(label.as_ref(), &format!("{style}{label}{style:#}"), 1);
    }

    fn sections(&mut self, sections: &[Section], indent: &str) {
        for section in sections {
            self.section(section, indent);
        }
    }

    fn section(&mut self, section: &Section, indent: &str) {
        self.blank_line();
        let (label, mut rest) = match (section.label.as_str(), section.subject.as_str()) {
            (only, "") | ("", only) => (only.to_owned(), String::new()),
            (label, subject) => (format!("{label}:"), format!(" {subject}")),
        };
        if !section.aside.is_empty() {
            rest += &format!(" ({})", section.aside);
        }
        self.heading(indent, section.tone, &label, Phrase::words(rest));
        for block in &section.blocks {
            self.block(block, indent);
        }
    }

    /// `outer` is the indent of the block's heading.
    fn block(&mut self, block: &Block, outer: &str) {
        let indent = &format!("{outer}  ");
        match block {
            Block::Paragraph(text) => self.0 += &layout::hang(indent, text),
            Block::List(items) => {
                for item in items {
                    self.0 += &layout::hang(&format!("{indent}- "), item);
                }
            }
            Block::Facts(facts) => self.facts(facts, indent),
            Block::Table { header, rows } => {
                self.blank_line();
                self.0 += &layout::table(indent, header, rows);
                self.blank_line();
            }
            Block::Diff { sides, lines } => {
                let [left, right] = sides;
                self.0 += &format!("{indent}{DIM}--- {left}\n{indent}+++ {right}{DIM:#}\n");
                for line in lines {
                    self.0 += &layout::diff_line(indent, line);
                }
            }
            Block::Commands(commands) => {
                self.blank_line();
                self.0 += &script(commands);
                self.0 += "\n\n";
            }
            Block::Items(items) => self.sections(items, outer),
            Block::Timeline(events) => self.sections(events, indent),
            Block::Chain(_) => {}
        }
    }

    fn facts(&mut self, facts: &[(String, Phrase)], indent: &str) {
        const WIDEST_LABEL: usize = 20;
        let width = layout::widest(facts.iter().map(|(label, _)| label)) + 1;
        for (label, value) in facts {
            let label = capitalised(label);
            if width > WIDEST_LABEL {
                let both = Phrase::words(format!("{label}: ")).then(value.clone());
                self.0 += &layout::fill(indent, &format!("{indent}  "), &both);
            } else {
                let label = layout::padded(&format!("{label}:"), width + 1);
                self.0 += &layout::hang(&format!("{indent}{label}"), value);
            }
        }
    }
}
