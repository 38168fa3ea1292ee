//! The report as a reply in a bug or a support case: GitHub's Markdown, within the size of one comment.

use itertools::Itertools;

use super::markdown_inline::{cell, fenced, inline};
use super::{capitalised, script};
use crate::diagnosis::{Labels, Line};
use crate::report::outline::{Block, Outline, Section};
use crate::report::phrase::Phrase;
use common::words::visible;

/// GitHub takes 65,536 characters. This limit is in bytes, and leaves space for the user's own text.
const BUDGET: usize = 60_000;

/// The most that is shown of each thing.
#[derive(Clone, Copy)]
struct Size {
    diff_lines: usize,
    items: usize,
}

/// Shortens diffs and lists until the report fits.
pub fn render(outline: &Outline) -> String {
    let mut report = String::new();
    for (diff_lines, items) in [
        (400, 200),
        (60, 100),
        (20, 50),
        (8, 25),
        (4, 10),
        (2, 3),
        (0, 1),
    ] {
        report = Size { diff_lines, items }.report(outline);
        if report.len() <= BUDGET {
            break;
        }
    }
    report
}

impl Size {
    fn report(self, outline: &Outline) -> String {
        let mut out = String::new();
        if let Some(cluster) = outline.cluster_line() {
            out += &format!("{}\n\n", inline(&Phrase::words(cluster)));
        }
        out += &format!(
            "## {}\n\n{}\n\n",
            inline(&Phrase::words(capitalised(&outline.title))),
            inline(&outline.summary)
        );
        for sections in [&outline.lead, &outline.body] {
            let most = self.items.max(12);
            out += &some(sections, most, |section| self.section(section, 3));
        }
        out.trim_end().to_owned() + "\n"
    }

    fn section(self, section: &Section, level: usize) -> String {
        let blocks: String = section
            .blocks
            .iter()
            .map(|block| self.block(block, level))
            .collect();
        let heading = heading(section);
        if section.folded {
            // Markdown is not read inside <summary>, so the heading is escaped as HTML.
            let title = visible(&heading.to_string()).into_owned();
            let title = html_escape::encode_text(&title);
            return format!("<details><summary>{title}</summary>\n\n{blocks}</details>\n\n");
        }
        let hashes = "#".repeat(level.min(6));
        format!("{hashes} {}\n\n{blocks}", inline(&heading))
    }

    fn block(self, block: &Block, level: usize) -> String {
        match block {
            Block::Paragraph(text) => format!("{}\n\n", inline(text)),
            Block::List(items) => some(items, self.items.max(5), |item| {
                format!("- {}\n", inline(item))
            }),
            Block::Facts(facts) => some(facts, self.items.max(8), |(label, value)| {
                let label = inline(&Phrase::words(capitalised(label)));
                format!("- **{label}:** {}\n", inline(value))
            }),
            Block::Table { header, rows } => {
                let titles = header.iter().map(|title| capitalised(title)).join(" | ");
                let rule = "|---".repeat(header.len());
                let rows = some(rows, self.items, |row| {
                    format!("| {} |\n", row.iter().map(cell).join(" | "))
                });
                format!("| {titles} |\n{rule}|\n{rows}")
            }
            Block::Diff { sides, lines } => self.diff(*sides, lines),
            Block::Commands(commands) => {
                let script = script(commands);
                // Part of a script is worse than none.
                if script.len() > BUDGET / 3 {
                    return "The commands are too long for a comment; see the text or HTML report.\n\n"
                        .into();
                }
                fenced("sh", &script)
            }
            Block::Items(sections) | Block::Timeline(sections) => {
                some(sections, self.items, |item| self.section(item, level + 1))
            }
            Block::Chain(_) => String::new(),
        }
    }

    fn diff(self, [left, right]: Labels, lines: &[Line]) -> String {
        let mut shown = vec![format!("--- {left}"), format!("+++ {right}")];
        for line in lines.iter().take(self.diff_lines) {
            shown.push(visible(&line.unified()).into_owned());
            shown.extend(carets(line));
        }
        if lines.len() > self.diff_lines {
            shown.push(format!("… {} more lines", lines.len() - self.diff_lines));
        }
        fenced("diff", &shown.join("\n"))
    }
}

/// At most `most` of `all`, a line that counts the rest, and a blank line.
fn some<T>(all: &[T], most: usize, draw: impl Fn(&T) -> String) -> String {
    let mut out: String = all.iter().take(most).map(draw).collect();
    if !out.is_empty() && !out.ends_with("\n\n") {
        out.push('\n');
    }
    if all.len() > most {
        let more = all.len() - most;
        out += &format!("… and {more} more; see the HTML or JSON report.\n\n");
    }
    out
}

fn heading(section: &Section) -> Phrase {
    let mut heading = Phrase::words(capitalised(&section.label));
    if !section.label.is_empty() && !section.subject.is_empty() {
        heading = heading.then(": ");
    }
    heading = heading.then(Phrase::name(&section.subject));
    if !section.aside.is_empty() {
        heading = heading.then(Phrase::words(format!(" ({})", section.aside)));
    }
    heading
}

/// A line of `^` under the changed words of a diff's line.
fn carets(line: &Line) -> Option<String> {
    let mut marks = String::new();
    for (marked, piece) in &line.pieces {
        let mark = if *marked { "^" } else { " " };
        marks += &mark.repeat(visible(piece).chars().count());
    }
    marks
        .contains('^')
        .then(|| format!("?{}", marks.trim_end()))
}
