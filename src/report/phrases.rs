//! Wording that the formats share. Nothing here is escaped for any of them.

use std::collections::BTreeMap;

use regex::regex;

use crate::diagnosis::{
    Cause, Change, Checksum, Confidence, Diagnosis, Input, Line, Origin, Pool, Rendered, Severity,
    State, Verdict,
};
use crate::words::{some_of, visible};

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Clean => "clean",
        Verdict::Inconclusive => "inconclusive",
        Verdict::Drift => "drift",
    }
}

pub fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

pub fn confidence(cause: &Cause) -> &'static str {
    if cause.confidence == Confidence::Proven {
        "proven"
    } else {
        "likely"
    }
}

/// The verdict, which must not read as "all is well" above an error.
pub fn title(diagnosis: &Diagnosis) -> &'static str {
    match diagnosis.verdict {
        Verdict::Clean if diagnosis.has_error() => "no drift, but errors",
        other => verdict(other),
    }
}

pub fn culprit(cause: &Cause) -> String {
    cause.field.as_ref().map_or_else(
        || cause.object.to_string(),
        |field| format!("{} {field}", cause.object),
    )
}

pub fn name(rendered: &Rendered) -> &str {
    rendered.name.as_deref().unwrap_or("unknown")
}

pub fn provenance(rendered: &Rendered) -> String {
    let origin = match rendered.origin {
        Origin::BootstrapHost => "from the bootstrap side",
        Origin::Node => "from a node",
        Origin::Cluster => "from the cluster",
        Origin::Recovered => "recovered",
        Origin::Absent => "not at hand",
    };
    match rendered.checksum {
        Checksum::Ok => format!("{origin}, checksum ok"),
        Checksum::Mismatch => format!("{origin}, checksum MISMATCH"),
        Checksum::Unknown => origin.to_owned(),
    }
}

pub fn state(change: &Change, pool: &Pool) -> String {
    let state = match change.state {
        State::OnlyBootstrap => format!("only {}", pool.sides[0]),
        State::OnlyCluster => format!("only {}", pool.sides[1]),
        State::Differs => "differs".into(),
    };
    if change.cosmetic {
        format!("{state}, cosmetic")
    } else {
        state
    }
}

/// Which source supplies a change on each side, and which it overrides.
pub fn suppliers(change: &Change, pool: &Pool) -> Option<String> {
    let row = pool
        .suppliers
        .iter()
        .find(|row| row.id == change.id.to_string())?;
    let verb = if regex!(r"\A(field:(kernelArguments|extensions)|user:)").is_match(&row.id) {
        "with"
    } else {
        "over"
    };
    let chain = |names: &[String]| match names.split_last()? {
        (last, []) => Some(last.clone()),
        (last, below) => Some(format!("{last}, {verb} {}", some_of(below, 3))),
    };
    if row.bootstrap == row.cluster {
        return Some(format!("from {}", chain(&row.cluster)?));
    }
    let sides = [&row.bootstrap, &row.cluster].into_iter().zip(pool.sides);
    Some(
        sides
            .filter_map(|(names, side)| Some(format!("{side}: from {}", chain(names)?)))
            .collect::<Vec<_>>()
            .join("; "),
    )
}

/// The pools worth more than a line.
pub fn detailed(diagnosis: &Diagnosis) -> impl Iterator<Item = &Pool> {
    diagnosis
        .pools
        .iter()
        .filter(|pool| pool.verdict == Verdict::Drift)
}

pub fn recognised(input: &Input) -> String {
    let mut found: Vec<_> = input.found.iter().collect();
    found.sort_by_key(|(what, _)| {
        !(what.starts_with("rendered")
            || what.starts_with("node")
            || what.starts_with("MachineConfig")
            || what.starts_with("Node ("))
    });
    let found: Vec<_> = found
        .into_iter()
        .map(|(what, n)| format!("{n} {what}"))
        .collect();
    let found = if found.is_empty() {
        "nothing recognised".into()
    } else {
        some_of(&found, 5)
    };
    if input.layouts.is_empty() {
        found
    } else {
        format!("{}: {found}", input.layouts.join(", "))
    }
}

/// What is known of a node, each fact with its label.
type NodeFacts<'a> = Vec<(&'static str, &'a str)>;

/// The names of the nodes that share their configs and state.
pub fn node_groups(pool: &Pool) -> BTreeMap<NodeFacts<'_>, Vec<&str>> {
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for node in &pool.nodes {
        let facts = [
            ("born with", &node.born),
            ("current", &node.current),
            ("desired", &node.desired),
            ("on disk", &node.on_disk),
            ("state", &node.state),
        ];
        let known = facts
            .into_iter()
            .filter_map(|(label, value)| Some((label, value.as_deref()?)));
        groups.entry(known.collect()).or_default().push(&node.name);
    }
    groups
}

/// A line of `^` under the changed words of a diff line, for where there is no colour.
pub fn carets(line: &Line) -> Option<String> {
    let marks = line.pieces.iter().map(|(marked, piece)| {
        (if *marked { "^" } else { " " }).repeat(visible(piece).chars().count())
    });
    Some(format!("?{}", marks.collect::<String>().trim_end())).filter(|guide| guide.contains('^'))
}

/// A diff as plain text, with carets.
pub fn plain_diff(lines: &[Line]) -> Vec<String> {
    lines
        .iter()
        .flat_map(|line| std::iter::once(visible(&line.unified()).into_owned()).chain(carets(line)))
        .collect()
}

/// Our own sentences put commands in backticks. Every second piece is one, unless a name brought a backtick of its own.
pub fn spans(sentence: &str) -> Vec<(bool, String)> {
    let sentence = visible(sentence);
    if sentence.matches('`').count() % 2 == 1 || sentence.contains("``") {
        return vec![(false, sentence.into_owned())];
    }
    sentence
        .split('`')
        .enumerate()
        .map(|(at, piece)| (at % 2 == 1, piece.to_owned()))
        .collect()
}
