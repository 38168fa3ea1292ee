//! The report for a terminal. Its first screen has the verdict, the cause, the remedy and a table of changes.

use anstyle::{AnsiColor, Style};
use comfy_table::{Table, presets};

use super::phrases;
use crate::diagnosis::{Diagnosis, Finding, Line, LineKind, Pool, Severity, Verdict};
use crate::words::{brief, count, some_of, visible};

const WIDTH: usize = 100;
pub(super) const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Lines in the making. Whatever is added passes through `visible`.
#[derive(Default)]
pub(super) struct Page(pub String);

impl Page {
    pub fn heading(&mut self, style: Style, label: &str, rest: &str) {
        let gap = if self.0.is_empty() { "" } else { "\n" };
        self.0 += format!("{gap}{style}{}{style:#} {}", visible(label), visible(rest)).trim_end();
        self.0 += "\n";
    }

    /// `text` wrapped, with `label` in front of its first line.
    pub fn item(&mut self, label: &str, text: &str) {
        let first = format!("  {}", visible(label));
        let rest = " ".repeat(first.chars().count().min(24));
        let options = textwrap::Options::new(WIDTH)
            .initial_indent(&first)
            .subsequent_indent(&rest)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .word_separator(textwrap::WordSeparator::AsciiSpace);
        self.0 += &(textwrap::fill(&visible(text), options) + "\n");
    }

    fn diff(&mut self, lines: &[Line]) {
        for line in lines {
            let style = match line.kind {
                LineKind::Position => DIM,
                LineKind::Same => Style::new(),
                LineKind::Removed => RED,
                LineKind::Added => GREEN,
            };
            self.0 += &format!("  {style}{}{style:#}", line.sign());
            for (marked, piece) in &line.pieces {
                let style = if *marked { style.invert() } else { style };
                self.0 += &format!("{style}{}{style:#}", visible(piece));
            }
            self.0 += &phrases::carets(line)
                .map_or("\n".into(), |guide| format!("\n  {DIM}{guide}{DIM:#}\n"));
        }
    }
}

/// A plain table, indented.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| {
        row.iter()
            .map(|cell| visible(cell).into_owned())
            .collect::<Vec<_>>()
    }));
    table
        .lines()
        .map(|line| format!(" {}\n", line.trim_end()))
        .collect()
}

/// The verdict, the causes and their remedies.
pub fn headline(diagnosis: &Diagnosis) -> String {
    let mut page = Page::default();
    let colour = match diagnosis.verdict {
        Verdict::Clean if !diagnosis.has_error() => GREEN,
        Verdict::Inconclusive => YELLOW,
        _ => RED,
    };
    page.heading(
        colour.bold(),
        &format!("{}:", phrases::title(diagnosis).to_uppercase()),
        &diagnosis.summary,
    );
    for pool in phrases::detailed(diagnosis).filter(|pool| pool.decisive) {
        causes(&mut page, pool);
    }
    page.0
}

pub fn render(diagnosis: &Diagnosis) -> String {
    let mut page = Page(headline(diagnosis));
    for pool in diagnosis.pools.iter().filter(|pool| pool.decisive) {
        overview(&mut page, pool);
    }
    diagnosis
        .findings
        .iter()
        .for_each(|finding| self::finding(&mut page, finding));
    for pool in phrases::detailed(diagnosis).filter(|pool| pool.decisive) {
        for change in pool.changes.iter() {
            page.heading(
                BOLD,
                &change.id.to_string(),
                &format!("(- {}, + {})", pool.sides[0], pool.sides[1]),
            );
            phrases::suppliers(change, pool)
                .iter()
                .chain(&change.notes)
                .for_each(|note| page.item("", note));
            page.diff(&change.lines);
        }
    }
    let others: Vec<_> = diagnosis
        .pools
        .iter()
        .filter(|pool| !pool.decisive)
        .collect();
    if !others.is_empty() {
        page.heading(BOLD, "Other pools", "");
    }
    for pool in others {
        let more = if pool.changes.is_empty() {
            String::new()
        } else {
            format!(
                " See its {} with --pool {}.",
                count(pool.changes.len(), "change"),
                pool.name
            )
        };
        page.item(
            &format!("{}: ", phrases::verdict(pool.verdict)),
            &format!("{}{more}", pool.summary),
        );
    }
    footer(&mut page, diagnosis);
    page.0
}

fn causes(page: &mut Page, pool: &Pool) {
    for cause in &pool.causes {
        page.heading(
            BOLD,
            &format!("Cause ({}):", phrases::confidence(cause)),
            &phrases::culprit(cause),
        );
        page.item(
            "",
            &format!(
                "{} It explains {}.",
                cause.summary,
                some_of(&cause.explains, 3)
            ),
        );
        page.item("Next install: ", &cause.remedy.next_install);
        page.item("This cluster: ", &cause.remedy.this_cluster);
    }
    if !pool.unexplained.is_empty() {
        page.heading(
            YELLOW.bold(),
            "Unexplained:",
            &some_of(&pool.unexplained, 5),
        );
    }
}

fn overview(page: &mut Page, pool: &Pool) {
    page.heading(
        BOLD,
        &format!("Pool {}:", pool.name),
        phrases::verdict(pool.verdict),
    );
    for (side, rendered) in pool.sides.iter().zip([&pool.bootstrap, &pool.cluster]) {
        page.item(
            &format!("{side:<10}"),
            &format!(
                "{} ({})",
                phrases::name(rendered),
                phrases::provenance(rendered)
            ),
        );
    }
    let stuck = if pool.sides[0] == "running" {
        "lagging"
    } else {
        "stuck"
    };
    let others: Vec<_> = pool.other_configs.iter().map(String::as_str).collect();
    for (label, names) in [(stuck, pool.stuck_nodes()), ("others", others)]
        .iter()
        .filter(|(_, names)| !names.is_empty())
    {
        page.item(
            &format!("{label:<10}"),
            &some_of(names, if *label == "others" { 2 } else { 12 }),
        );
    }
    pool.search
        .iter()
        .for_each(|search| page.item("search    ", &search.account));
    if !pool.changes.is_empty() {
        let row = |change: &crate::diagnosis::Change| {
            vec![
                change.id.to_string(),
                phrases::state(change, pool),
                brief(&change.notes.join("; "), 56),
            ]
        };
        page.0 += &format!(
            "\n{}",
            table(&["CHANGE", "STATE", "WHAT"], pool.changes.iter().map(row))
        );
    }
    if let Some(first) = pool.uncompared.first() {
        let ids: Vec<_> = pool
            .uncompared
            .iter()
            .map(|entry| entry.id.as_str())
            .collect();
        page.heading(YELLOW.bold(), "Cannot compare:", &some_of(&ids, 3));
        page.item("", &format!("{}: {}.", first.id, first.reason));
    }
}

fn finding(page: &mut Page, finding: &Finding) {
    let style = match finding.severity {
        Severity::Error => RED.bold(),
        Severity::Warning => YELLOW.bold(),
        Severity::Note => BOLD,
    };
    page.heading(
        style,
        &format!("{}:", phrases::severity(finding.severity)),
        &format!("{} [{}]", finding.subject, finding.check),
    );
    page.item("", &finding.summary);
    if finding.severity != Severity::Note {
        page.item("Remedy: ", &finding.remedy);
    }
    page.diff(&finding.lines);
}

fn footer(page: &mut Page, diagnosis: &Diagnosis) {
    let missing = diagnosis
        .missing
        .iter()
        .map(|missing| format!("{}. {}", missing.what, missing.how));
    let skipped = diagnosis
        .checks
        .iter()
        .filter_map(|run| Some(format!("{}: {}", run.check, run.skipped.as_ref()?)));
    let inputs = diagnosis
        .inputs
        .iter()
        .map(|input| format!("{}: {}", input.path, phrases::recognised(input)));
    let unread = diagnosis
        .inputs
        .iter()
        .flat_map(|input| input.warnings.iter().take(20).cloned());
    let sections: [(_, Vec<_>); 4] = [
        ("Missing", missing.collect()),
        ("Checks skipped", skipped.collect()),
        ("Inputs", inputs.collect()),
        ("Could not be read", unread.collect()),
    ];
    for (title, items) in sections.iter().filter(|(_, items)| !items.is_empty()) {
        page.heading(BOLD, title, "");
        items.iter().for_each(|item| page.item("- ", item));
    }
}
