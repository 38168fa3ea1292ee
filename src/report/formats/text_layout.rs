//! Fitting sentences, tables and diffs into a terminal's 80 columns. All that passes through here is made `visible`.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use textwrap::WordSeparator;
use textwrap::core::{Word, display_width};

use crate::diagnosis::{Line, LineKind};
use crate::report::phrase::{Phrase, SpanKind};
use common::words::visible;

pub const WIDTH: usize = 80;
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();

/// A column narrower than this is harder to read than rows that are stacked.
const NARROWEST_COLUMN: usize = 24;
/// A table with no more columns than this is easy to read when its rows are stacked.
const FEW_COLUMNS: usize = 4;
/// Replaces a space at which a line must not break. `visible` leaves none in the text.
const TIED_SPACE: char = '\u{1f}';

/// `text` wrapped, with `first` before its first line and `rest` before the others.
pub fn fill(first: &str, rest: &str, text: &Phrase) -> String {
    let max_width = WIDTH.saturating_sub(display_width(rest));
    let mut tied = String::new();
    for span in text.spans() {
        let shown = visible(&span.text);
        match span.kind {
            // Quoted code stays on one line where it can, because users copy it.
            SpanKind::Quoted if display_width(&shown) + 4 <= max_width => {
                tied.push('`');
                tied.extend(shown.chars().map(|c| if c == ' ' { TIED_SPACE } else { c }));
                tied.push('`');
            }
            SpanKind::Quoted => tied += &format!("`{shown}`"),
            SpanKind::Words | SpanKind::Name => tied += &shown,
        }
    }
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(first)
        .subsequent_indent(rest)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .word_separator(WordSeparator::Custom(words));
    textwrap::wrap(&tied, options)
        .iter()
        .map(|line| line.trim_end().replace(TIED_SPACE, " ") + "\n")
        .collect()
}

/// A line may end after a space, and after a comma of a long list such as `NO_PROXY`.
fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let pieces = line.split_inclusive(' ').flat_map(|word| {
        let is_list = word.len() > WIDTH / 2 && !word.contains('`');
        word.split_inclusive(move |c| is_list && c == ',')
    });
    Box::new(pieces.map(Word::from))
}

/// `text` wrapped under itself, after `label`.
pub fn hang(label: &str, text: &Phrase) -> String {
    fill(label, &" ".repeat(display_width(label)), text)
}

/// `text` with spaces after it, up to `width` columns.
pub fn padded(text: &str, width: usize) -> String {
    let text = visible(text);
    let spaces = width.saturating_sub(display_width(&text));
    format!("{text}{}", " ".repeat(spaces))
}

/// The columns of the widest of `texts`.
pub fn widest(texts: impl Iterator<Item = impl ToString>) -> usize {
    let widths = texts.map(|text| display_width(&visible(&text.to_string())));
    widths.max().unwrap_or(0)
}

/// Columns, the last of which wraps. If the others leave too little space, each row's first cell gets a line of its
/// own. If that is not enough, or the table has few columns, the other cells are listed under it.
pub fn table(indent: &str, header: &[&str], rows: &[Vec<Phrase>]) -> String {
    let titles: Vec<_> = header
        .iter()
        .map(|title| Phrase::words(title.to_uppercase()))
        .collect();
    let all: Vec<&[Phrase]> = [&titles]
        .into_iter()
        .chain(rows)
        .map(Vec::as_slice)
        .collect();
    let in_two_lines = || {
        let rests: Vec<_> = all
            .iter()
            .map(|row| row.get(1..).unwrap_or_default())
            .collect();
        let lines =
            columns(&format!("{indent}  "), &rests).filter(|_| header.len() > FEW_COLUMNS)?;
        let firsts = all.iter().map(|row| hang(indent, &row[0]));
        Some(firsts.interleave(lines).collect())
    };
    let listed = || {
        rows.iter()
            .map(|row| stacked(indent, header, row))
            .collect()
    };
    columns(indent, &all)
        .or_else(in_two_lines)
        .unwrap_or_else(listed)
        .concat()
}

/// The lines of each row. None if they do not fit.
fn columns(indent: &str, rows: &[&[Phrase]]) -> Option<Vec<String>> {
    let widths: Vec<_> = (0..rows[0].len())
        .map(|column| widest(rows.iter().filter_map(|row| row.get(column))))
        .collect();
    let (last_width, fixed) = widths.split_last()?;
    let taken = indent.len() + fixed.iter().map(|width| width + 2).sum::<usize>();
    let last_cells = rows.iter().filter_map(|row| row.get(fixed.len()));
    let names = last_cells
        .flat_map(Phrase::spans)
        .filter(|span| span.kind == SpanKind::Name);
    // Users copy a name or a path, so it should not be cut.
    let unbroken = match widths.len() <= FEW_COLUMNS {
        true => widest(names.map(|span| &span.text)),
        false => 0,
    };
    if taken + NARROWEST_COLUMN.min(*last_width).max(unbroken) > WIDTH {
        return None;
    }
    let line = |row: &&[Phrase]| {
        let cells = row.iter().zip(fixed);
        let start: String = cells
            .map(|(cell, width)| padded(&cell.to_string(), width + 2))
            .collect();
        let last = row.get(fixed.len()).cloned().unwrap_or_default();
        // A path that the last column would cut goes under its row.
        let longest_word = widest(last.to_string().split([' ', ',']));
        if widths.len() > FEW_COLUMNS && taken + longest_word > WIDTH {
            let below = hang(&format!("{indent}  "), &last);
            return format!("{indent}{}\n{below}", start.trim_end());
        }
        hang(&format!("{indent}{start}"), &last)
    };
    Some(rows.iter().map(line).collect())
}

fn stacked(indent: &str, header: &[&str], row: &[Phrase]) -> String {
    let width = widest(header.iter().skip(1)) + 2;
    let mut out = String::new();
    for (column, (title, cell)) in header.iter().zip(row).enumerate() {
        if column == 0 {
            out += &hang(indent, cell);
        } else if !cell.is_empty() {
            out += &hang(&format!("{indent}  {}", padded(title, width)), cell);
        }
    }
    out
}

/// One line of a diff. What does not fit continues after a `>`, and `^` points at changed words where colour cannot.
pub fn diff_line(indent: &str, line: &Line) -> String {
    let style = match line.kind {
        LineKind::Position => DIM,
        LineKind::Same => Style::new(),
        LineKind::Removed => RED,
        LineKind::Added => GREEN,
    };
    let mut out = String::new();
    for (number, row) in rows(line, WIDTH - indent.len() - 1).iter().enumerate() {
        let sign = if number == 0 { line.sign() } else { ">" };
        out += &format!("{indent}{style}{sign}{style:#}");
        let mut carets = String::new();
        for (marked, run) in &row.iter().chunk_by(|(marked, _)| *marked) {
            let text: String = run.map(|(_, c)| c).collect();
            let style = if marked { style.invert() } else { style };
            out += &format!("{style}{text}{style:#}");
            carets += &(if marked { "^" } else { " " }).repeat(display_width(&text));
        }
        out.push('\n');
        if carets.contains('^') {
            out += &format!("{indent}{DIM}?{}{DIM:#}\n", carets.trim_end());
        }
    }
    out
}

/// The line's characters, each with its mark, in rows of at most `max_width` columns.
fn rows(line: &Line, max_width: usize) -> Vec<Vec<(bool, char)>> {
    let mut rows = Vec::new();
    let mut row = Vec::new();
    let mut used = 0;
    for (marked, piece) in &line.pieces {
        for c in visible(piece).chars() {
            let width = display_width(c.encode_utf8(&mut [0; 4]));
            if used + width > max_width {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            row.push((*marked, c));
            used += width;
        }
    }
    rows.push(row);
    rows
}
