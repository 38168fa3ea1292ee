//! The report for a bug tracker: GitHub's Markdown, within the size of one comment.

use super::phrases;
use crate::diagnosis::{Diagnosis, Line, Pool};
use crate::words::{brief, some_of, visible};

/// GitHub takes 65,536 characters. Bytes are never fewer, and the rest leaves room for the user's own words.
const BUDGET: usize = 60_000;

/// Text that stays text: no markup, link, mention or issue reference comes of it.
fn text(raw: &str) -> String {
    let escaped = |c: char| match c {
        // An entity alone would still be read as a mention or a link. The word joiner breaks the pattern.
        '@' | '#' => format!("\\{c}&#8288;"),
        c if "\\`*_{}[]<>!|~&$:=+".contains(c) => format!("\\{c}"),
        c => c.to_string(),
    };
    visible(&brief(raw, 1000))
        .chars()
        .map(escaped)
        .collect::<String>()
        .replace("www.", "www\\.")
}

/// More backticks than any run in `raw`.
fn ticks(raw: &str, least: usize) -> String {
    "`".repeat(
        raw.split(|c| c != '`')
            .map(str::len)
            .max()
            .map_or(least, |longest| least.max(longest + 1)),
    )
}

fn code(raw: &str) -> String {
    let raw = visible(&brief(raw, 300)).into_owned();
    let (ticks, pad) = (
        ticks(&raw, 1),
        if raw.contains('`') || raw.is_empty() {
            " "
        } else {
            ""
        },
    );
    format!("{ticks}{pad}{raw}{pad}{ticks}")
}

/// One of our own sentences, with its commands as code.
fn prose(sentence: &str) -> String {
    phrases::spans(sentence)
        .iter()
        .map(|(is_code, piece)| if *is_code { code(piece) } else { text(piece) })
        .collect()
}

/// A pipe ends a table's cell even inside a code span, so a name with one is written as text.
fn cell(raw: &str) -> String {
    if raw.contains('|') {
        text(raw)
    } else {
        code(raw)
    }
}

fn fold(title: &str, body: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{body}\n</details>\n\n")
}

fn diff(lines: &[Line], most: usize) -> String {
    let mut plain = phrases::plain_diff(lines);
    if plain.len() > most {
        let cut = plain.split_off(most).len();
        plain.push(format!("… {cut} more lines"));
    }
    let body = plain.join("\n");
    if lines.is_empty() {
        String::new()
    } else {
        format!("{0}diff\n{body}\n{0}\n", ticks(&body, 3))
    }
}

/// Ever shorter diffs and lists, until the report fits.
pub fn render(diagnosis: &Diagnosis) -> String {
    let sizes = [(400, 200), (60, 100), (20, 50), (8, 25), (4, 10), (2, 3)];
    let fitting = sizes
        .into_iter()
        .map(|(lines, items)| within(diagnosis, lines, items))
        .find(|report| report.len() <= BUDGET);
    fitting.unwrap_or_else(|| within(diagnosis, 0, 1))
}

/// At most `items` of each list, and a line that counts the rest.
fn some(all: impl Iterator<Item = String>, items: usize) -> String {
    let all: Vec<_> = all.collect();
    let more = all
        .len()
        .checked_sub(items)
        .filter(|more| *more > 0)
        .map(|more| format!("\n… and {more} more; see the HTML or JSON report.\n"));
    all.into_iter().take(items).chain(more).collect::<String>() + "\n"
}

fn within(diagnosis: &Diagnosis, lines: usize, items: usize) -> String {
    let mut out = format!(
        "## bootdrift: {}\n\n{}\n\n",
        phrases::title(diagnosis),
        text(&diagnosis.summary)
    );
    out += &some(
        diagnosis
            .pools
            .iter()
            .map(|pool| self::pool(pool, lines, items)),
        items,
    );
    let findings = diagnosis.findings.iter().map(|finding| {
        let head = format!(
            "**{}** ({}) {}: {}",
            phrases::severity(finding.severity),
            finding.check,
            code(&finding.subject),
            text(&finding.summary)
        );
        let folded = if finding.lines.is_empty() {
            String::new()
        } else {
            fold("Diff", &diff(&finding.lines, lines))
        };
        format!("{head} *Remedy:* {}\n\n{folded}", prose(&finding.remedy))
    });
    if !diagnosis.findings.is_empty() {
        out += &format!("### Findings\n\n{}", some(findings, items));
    }
    let missing = diagnosis.missing.iter().map(|missing| {
        format!(
            "- Missing: {}. {}\n",
            text(&missing.what),
            prose(&missing.how)
        )
    });
    let skipped = diagnosis.checks.iter().filter_map(|run| {
        Some(format!(
            "- Skipped {}: {}\n",
            run.check,
            text(run.skipped.as_ref()?)
        ))
    });
    let inputs = diagnosis.inputs.iter().map(|input| {
        format!(
            "- Read {}: {}\n",
            code(&input.path),
            text(&phrases::recognised(input))
        )
    });
    let unread = diagnosis
        .inputs
        .iter()
        .flat_map(|input| &input.warnings)
        .map(|warning| format!("- Could not read {}\n", text(warning)));
    out + &fold(
        "Evidence",
        &some(
            missing.chain(unread).chain(inputs).chain(skipped),
            items.max(3),
        ),
    )
}

fn pool(pool: &Pool, lines: usize, items: usize) -> String {
    let mut out = format!(
        "### Pool {}: {}\n\n",
        code(&pool.name),
        phrases::verdict(pool.verdict)
    );
    if !pool.decisive {
        out += &format!("{}\n\n", text(&pool.summary));
    }
    let causes = pool.causes.iter().map(|cause| {
        format!(
            "**Cause ({}):** {}. {}\n\n- **Next install:** {}\n- **This cluster:** {}\n\n",
            phrases::confidence(cause),
            code(&phrases::culprit(cause)),
            text(&cause.summary),
            prose(&cause.remedy.next_install),
            prose(&cause.remedy.this_cluster)
        )
    });
    out += &some(causes, items);
    out += "| | |\n|---|---|\n";
    for (side, rendered) in pool.sides.iter().zip([&pool.bootstrap, &pool.cluster]) {
        out += &format!(
            "| {side} | {} ({}) |\n",
            cell(phrases::name(rendered)),
            phrases::provenance(rendered)
        );
    }
    let uncompared: Vec<_> = pool
        .uncompared
        .iter()
        .map(|entry| entry.id.as_str())
        .collect();
    let search = pool
        .search
        .as_ref()
        .map(|search| search.account.clone())
        .unwrap_or_default();
    let rows = [
        ("stuck nodes", some_of(&pool.stuck_nodes(), 12)),
        ("search", search),
        ("unexplained", some_of(&pool.unexplained, 8)),
        ("cannot compare", some_of(&uncompared, 8)),
    ];
    out.extend(
        rows.iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(label, value)| format!("| {label} | {} |\n", text(value))),
    );
    if pool.changes.is_empty() {
        return out + "\n";
    }
    let rows = pool.changes.iter().map(|change| {
        format!(
            "| {} | {} | {} |\n",
            cell(&change.id.to_string()),
            phrases::state(change, pool),
            text(&brief(&change.notes.join("; "), 200))
        )
    });
    out += &format!(
        "\n| change | state | what |\n|---|---|---|\n{}",
        some(rows, items)
    );
    let diffs = pool.changes.iter().map(|change| {
        let from = phrases::suppliers(change, pool)
            .map(|from| format!(" ({})", text(&from)))
            .unwrap_or_default();
        format!(
            "{}{from}\n\n{}\n",
            code(&change.id.to_string()),
            diff(&change.lines, lines)
        )
    });
    out + &fold(
        &format!("Diffs (- {}, + {})", pool.sides[0], pool.sides[1]),
        &some(diffs, items),
    )
}
