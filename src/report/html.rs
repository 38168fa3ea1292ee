//! The report as one page that makes no request and reads without JavaScript. The template escapes all data.

use anyhow::Result;
use askama::Template;

use super::phrases;
use crate::diagnosis::{Diagnosis, Line, LineKind};
use crate::words::{some_of, visible};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    diagnosis: &'a Diagnosis,
}

pub fn render(diagnosis: &Diagnosis) -> Result<String> {
    Ok(Page { diagnosis }.render()?)
}

/// A row of a side-by-side diff: a remark across both sides, or a line on one or both.
struct Row<'a> {
    remark: Option<&'a Line>,
    sides: [Option<&'a Line>; 2],
}

fn side_by_side(lines: &[Line]) -> Vec<Row<'_>> {
    let mut rows: Vec<Row> = Vec::new();
    // The first row of the current run that still lacks its right side.
    let mut open = 0;
    for line in lines {
        match line.kind {
            LineKind::Removed => rows.push(Row {
                remark: None,
                sides: [Some(line), None],
            }),
            LineKind::Added if open < rows.len() => {
                rows[open].sides[1] = Some(line);
                open += 1;
            }
            kind => {
                let sides = [(kind == LineKind::Same).then_some(line), Some(line)];
                rows.push(Row {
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
