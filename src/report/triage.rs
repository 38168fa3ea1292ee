//! The outline of `triage`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::outline::{Block, Case, Outline, Report, Section, Tone};
use super::phrase::Phrase;
use crate::diagnosis::Verdict;
use crate::triage::groups::{Group, Triage};
use common::words::{count, shell_word};
use mco::release::Release;

/// The JSON report lists all inputs.
const MOST_INPUTS: usize = 10;

impl Report for Triage {
    fn outline(&self) -> Outline {
        let mut outline = if self.is_clean() {
            Outline::new(Tone::Good, "clean", &self.summary)
        } else {
            Outline::new(Tone::Bad, "not all clean", &self.summary)
        };
        outline.lead.extend(self.groups.iter().map(group));
        outline.cases.extend(self.groups.iter().map(|it| Case {
            name: it.signature.clone(),
            tone: tone(it),
            message: it.signature.clone(),
            details: vec![group(it)],
        }));
        let unreadable = self
            .unreadable
            .iter()
            .map(|it| Phrase::name(&it.input).then(Phrase::words(format!(": {}", it.why))));
        let unreadable = Section::new("Could not be read").with(Block::list(unreadable));
        if let Some(section) = unreadable.unless_empty() {
            outline.cases.push(Case {
                name: "unreadable".to_owned(),
                tone: Tone::Bad,
                message: format!(
                    "{} could not be read",
                    count(self.unreadable.len(), "input")
                ),
                details: vec![section.clone()],
            });
            outline.lead.push(section);
        }
        outline
    }
}

fn tone(group: &Group) -> Tone {
    match group.verdict {
        _ if group.clean => Tone::Good,
        Verdict::Inconclusive if group.example.errors.is_empty() => Tone::Doubtful,
        _ => Tone::Bad,
    }
}

fn group(group: &Group) -> Section {
    let example = &group.example;
    let mut facts = vec![
        ("signature", Phrase::words(&group.signature)),
        ("releases", with_counts(&group.releases)),
        ("platforms", with_counts(&group.platforms)),
        ("inputs", Phrase::names(&group.inputs, MOST_INPUTS)),
    ];
    let mut commands = Vec::new();
    if !group.clean {
        let summary = Phrase::name(&example.input).then(": ").then(&group.summary);
        facts.push(("example", summary));
        facts.push(("its cause", Phrase::names(&example.causes, 4)));
        facts.extend(
            example
                .errors
                .iter()
                .take(2)
                .map(|it| ("its error", it.into())),
        );
        commands.push(format!("bootdrift diff -- {}", shell_word(&example.input)));
    }
    Section::new(count(group.inputs.len(), "input"))
        .tone(tone(group))
        .aside(group.verdict)
        .with(Block::facts(facts))
        .with(Block::Commands(commands))
}

/// "4.9 (1), 4.20 (3)".
fn with_counts(counts: &BTreeMap<String, usize>) -> Phrase {
    let sorted = counts
        .iter()
        .sorted_by_key(|(name, _)| Release::parse(name));
    Phrase::words(sorted.map(|(name, n)| format!("{name} ({n})")).join(", "))
}
