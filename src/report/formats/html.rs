//! The report as one page that loads nothing and works without JavaScript. The templates escape all data.

use anyhow::Result;
use askama::Template;

use super::script;
use crate::diagnosis::{Line, LineKind};
use crate::report::outline::{Block, Outline, Section};
use common::words::visible;

/// How many of a list's items start unfolded.
const OPEN_ITEMS: usize = 10;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    outline: &'a Outline,
}

/// A section's heading, without the tag around it.
#[derive(Template)]
#[template(path = "heading.html")]
struct Heading<'a> {
    section: &'a Section,
}

/// The blocks under a heading.
#[derive(Template)]
#[template(path = "blocks.html")]
struct Blocks<'a> {
    section: &'a Section,
}

pub fn render(outline: &Outline) -> Result<String> {
    Ok(Page { outline }.render()?)
}

fn heading(section: &Section) -> askama::Result<String> {
    Heading { section }.render()
}

fn blocks(section: &Section) -> askama::Result<String> {
    Blocks { section }.render()
}

/// A row of a side-by-side diff: a remark across both sides, or a line on one or both.
struct DiffRow<'a> {
    remark: Option<&'a Line>,
    sides: [Option<&'a Line>; 2],
}

fn side_by_side(lines: &[Line]) -> Vec<DiffRow<'_>> {
    let mut rows: Vec<DiffRow> = Vec::new();
    // The first row of the current run that has no right side yet.
    let mut open = 0;
    for line in lines {
        match line.kind {
            LineKind::Removed => rows.push(DiffRow {
                remark: None,
                sides: [Some(line), None],
            }),
            LineKind::Added if open < rows.len() => {
                rows[open].sides[1] = Some(line);
                open += 1;
            }
            kind => {
                let sides = [(kind == LineKind::Same).then_some(line), Some(line)];
                rows.push(DiffRow {
                    remark: (kind == LineKind::Position).then_some(line),
                    sides,
                });
                open = rows.len();
            }
        }
    }
    rows
}

fn class(line: &Line) -> &'static str {
    match line.kind {
        LineKind::Removed => "removed",
        LineKind::Added => "added",
        LineKind::Same | LineKind::Position => "same",
    }
}
