//! The parts of an outline that several reports have: causes, changes, findings, what is missing, what was read.

use super::outline::{Block, Case, Section, Tone};
use super::phrase::Phrase;
use crate::diagnosis::{
    Cause, CauseKind, Change, Command, Confidence, Effect, Finding, Input, Labels, Missing, Repair,
    Severity, State, Way,
};
use common::words::{brief, some_of};

/// The object, what is different about it, both values and what it explains. The caller adds the remedy.
pub fn cause(cause: &Cause, sides: Labels) -> Section {
    let values = sides.iter().zip(&cause.values).map(|(side, value)| {
        let value = match value.as_deref() {
            Some("") => "empty".into(),
            Some(value) => Phrase::name(value),
            None if cause.values.iter().all(Option::is_none) => Phrase::default(),
            None if cause.standing == CauseKind::Uncompared => "not in the input".into(),
            None => "not set".into(),
        };
        (*side, value)
    });
    let explains = ("explains", Phrase::names(&cause.explains, 3));
    let tone = match cause.confidence {
        Confidence::Proven => Tone::Plain,
        Confidence::Likely => Tone::Doubtful,
    };
    Section::new(format!("Cause ({})", cause.confidence))
        .tone(tone)
        .subject(cause.title())
        .aside(cause.about)
        .with(Block::paragraph(&cause.summary))
        .with(Block::facts(values.chain([explains])))
}

/// "only cluster", "differs, cosmetic".
pub fn state(change: &Change, sides: Labels) -> String {
    let state = match change.state {
        State::OnlyBootstrap => format!("only {}", sides[0]),
        State::OnlyCluster => format!("only {}", sides[1]),
        State::Differs => "differs".into(),
    };
    if change.cosmetic {
        format!("{state}, cosmetic")
    } else {
        state
    }
}

/// A row for each change.
pub fn change_table<'a>(changes: impl IntoIterator<Item = &'a Change>, sides: Labels) -> Block {
    let row = |change: &Change| {
        vec![
            Phrase::name(&change.id),
            state(change, sides).into(),
            Phrase::words(brief(&change.notes.join("; "), 140)),
        ]
    };
    Block::table(&["change", "state", "what"], changes.into_iter().map(row))
}

/// One change with its diff, for `Block::Items`. `more` comes after its own notes.
pub fn change(change: &Change, sides: Labels, more: Option<String>) -> Section {
    let notes = change.notes.iter().chain(&more).map(Phrase::words);
    Section::default()
        .subject(&change.id)
        .aside(state(change, sides))
        .with(Block::list(notes))
        .with(Block::diff(sides, &change.lines))
}

pub fn severity_tone(severity: Severity) -> Tone {
    match severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Doubtful,
        Severity::Note => Tone::Plain,
    }
}

/// One finding, for `Block::Items`. `sides` names the two sides of its diff, if it has one.
pub fn finding(finding: &Finding, sides: Labels) -> Section {
    let file = finding
        .file
        .as_ref()
        .map(|file| match finding.line {
            Some(line) => format!("{file}:{line}"),
            None => file.clone(),
        })
        .filter(|file| *file != finding.subject);
    let facts = [
        ("file", Phrase::name(file.unwrap_or_default())),
        ("remedy", Phrase::from(&finding.remedy)),
    ];
    let summary = match finding.headline.as_str() {
        "" => finding.summary.clone(),
        headline => format!("{headline} {}", finding.summary),
    };
    let section = Section::new(finding.severity)
        .tone(severity_tone(finding.severity))
        .subject(&finding.subject)
        .aside(finding.check)
        .with(Block::paragraph(summary))
        .with(Block::facts(facts));
    let repairs = finding.repairs.iter().map(|it| repair("Repair", it));
    captioned(&finding.commands)
        .fold(section, Section::with)
        .with(Block::diff(sides, &finding.lines))
        .with(Block::Items(repairs.collect()))
}

/// Each caption, and the commands that go with it.
fn captioned(commands: &[Command]) -> impl Iterator<Item = Block> {
    let groups = commands.chunk_by(|_, next| next.caption.is_empty());
    groups.flat_map(|group| {
        let caption = match group[0].caption.as_str() {
            "" => String::new(),
            caption => format!("{caption}:"),
        };
        let texts = group.iter().map(|command| command.text.clone());
        [
            Block::paragraph(Phrase::words(caption)),
            Block::Commands(texts.collect()),
        ]
    })
}

pub fn repair(label: &str, repair: &Repair) -> Section {
    let (tone, checked) = if repair.verified {
        (Tone::Good, "verified")
    } else {
        (Tone::Doubtful, "not verified")
    };
    let effect = match repair.effect {
        // A new install has new nodes.
        _ if repair.way == Way::Reinstall => "",
        Effect::None => "no drain and no reboot",
        Effect::Reload => "a service reloads; no drain and no reboot",
        Effect::Drain if [Way::Retarget, Way::Remove, Way::Revert].contains(&repair.way) => {
            "at most a drain, and no reboot"
        }
        Effect::Drain => "each one is drained, without a reboot",
        Effect::Reboot => "each one reboots",
        Effect::Unknown => "the input does not show whether they drain or reboot",
        Effect::Refused => "the daemon refuses the update that follows",
    };
    Section::new(format!("{label} ({}, {checked})", repair.way))
        .tone(tone)
        .with(Block::paragraph(&repair.summary))
        .with(Block::facts([("Nodes", effect)]))
        .with(Block::Commands(repair.commands.clone()))
}

/// The section "Findings", unless there are none.
pub fn findings<'a>(all: impl IntoIterator<Item = &'a Finding>, sides: Labels) -> Option<Section> {
    let items = all.into_iter().map(|one| finding(one, sides)).collect();
    Section::new("Findings")
        .with(Block::Items(items))
        .unless_empty()
}

/// A test case that fails if one of the findings is an error.
pub fn findings_case<'a>(
    name: impl ToString,
    all: impl IntoIterator<Item = &'a Finding>,
    sides: Labels,
) -> Case {
    let all: Vec<_> = all.into_iter().collect();
    let (tone, message) = match all.iter().find(|one| one.severity == Severity::Error) {
        Some(error) => (Tone::Bad, format!("{}: {}", error.subject, error.summary)),
        None => (Tone::Good, String::new()),
    };
    Case {
        name: name.to_string(),
        tone,
        message,
        details: all.into_iter().map(|one| finding(one, sides)).collect(),
    }
}

/// The section "Missing", unless nothing is.
pub fn missing(all: &[Missing]) -> Option<Section> {
    let items = all
        .iter()
        .map(|missing| Phrase::from(&missing.what).then(". ").then(&missing.how));
    Section::new("Missing")
        .with(Block::list(items))
        .unless_empty()
}

/// The sections "Could not be read" and "Inputs", unless they are empty.
pub fn inputs(all: &[Input]) -> impl Iterator<Item = Section> + use<> {
    let unread = all
        .iter()
        .flat_map(|input| input.warnings.iter().take(20))
        .map(Phrase::words);
    let read = all
        .iter()
        .map(|input| Phrase::name(&input.path).then(Phrase::words(recognised(input))));
    [
        Section::new("Could not be read").with(Block::list(unread)),
        Section::new("Inputs")
            .folded()
            .verbose()
            .with(Block::list(read)),
    ]
    .into_iter()
    .filter_map(Section::unless_empty)
}

/// ": must-gather: 3 Node, 12 MachineConfig…", to follow an input's path.
fn recognised(input: &Input) -> String {
    const FIRST: [&str; 4] = ["rendered", "node", "MachineConfig", "Node ("];
    let mut found: Vec<_> = input.found.iter().collect();
    found.sort_by_key(|(what, _)| !FIRST.iter().any(|start| what.starts_with(start)));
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
        format!(": {found}")
    } else {
        format!(": {}: {found}", input.layouts.join(", "))
    }
}
