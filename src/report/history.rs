//! The outline of `history`: a timeline for each pool, and each step's diffs below.

use super::outline::{Block, Outline, Report, Section, Tone};
use super::parts;
use super::phrase::Phrase;
use super::preview::{diffs, title, tone, uncompared};
use crate::diagnosis::{Cause, Mode};
use crate::history::{History, Step};
use common::words::count;

impl Report for History {
    fn outline(&self) -> Outline {
        let sides = Mode::Change.labels();
        let mut outline = Outline::new(Tone::Plain, "history", Phrase::words(&self.summary));
        outline.cluster = self.cluster.clone();
        for pool in &self.pools {
            let timeline = Block::Timeline(pool.steps.iter().flat_map(events).collect());
            let section = Section::new("Pool").subject(&pool.name).with(timeline);
            outline.lead.push(section);
        }
        outline.lead.extend(parts::findings(&self.findings, sides));
        // An upgrade's diffs would hide all others. `compare` shows them.
        let steps = self.pools.iter().flat_map(|pool| &pool.steps);
        for step in steps.filter(|step| step.upgrade.is_none()) {
            let section = Section::new("Changes")
                .subject(&step.to)
                .aside(step.time.as_deref().unwrap_or_default())
                .folded()
                .with(diffs(&step.changes, sides))
                .with(uncompared(&step.uncompared));
            outline.body.extend(section.unless_empty());
        }
        outline.body.extend(parts::inputs(&self.inputs));
        outline
    }
}

/// The step, after the gap before it, if there is one.
fn events(step: &Step) -> impl Iterator<Item = Section> {
    let gap = Section::new("Gap")
        .tone(Tone::Doubtful)
        .aside("configs seem to have been pruned")
        .with(Block::list(step.holes.iter().map(Phrase::words)));
    gap.unless_empty().into_iter().chain([event(step)])
}

fn event(step: &Step) -> Section {
    let section = Section::new(step.time.as_deref().unwrap_or("Time unknown")).subject(&step.to);
    let runs = match step.nodes_now {
        0 => Phrase::default(),
        nodes => Phrase::words(format!("on {}", count(nodes, "node"))),
    };
    if step.from.is_none() {
        return section.aside("oldest").with(Block::facts([("now", runs)]));
    }
    let upgrade = step.upgrade.as_ref().map(|upgrade| {
        let [from, to] = [&upgrade.from, &upgrade.to].map(Option::as_deref);
        let from = from.unwrap_or("an earlier release");
        Phrase::words(format!("from {from} to {}", to.unwrap_or("a later one")))
    });
    let note = match &step.builds_on {
        _ if step.returned => "The pool went back to this earlier config.".into(),
        Some(earlier) => Phrase::from("It is based on ")
            .then(Phrase::name(earlier))
            .then(". The pool may have gone back to that config first."),
        None => Phrase::default(),
    };
    let changes: Vec<_> = step.changes.iter().map(|it| it.id.to_string()).collect();
    let mut facts = vec![("upgrade", upgrade.unwrap_or_default())];
    facts.extend(step.causes.iter().map(|it| ("cause", cause(it))));
    facts.extend([
        ("changes", Phrase::names(&changes, 5)),
        ("no cause", unexplained(step)),
        ("effect", Phrase::words(&step.impact.reason)),
        ("note", note),
        ("now", runs),
    ]);
    section
        .tone(tone(step.impact.effect))
        .aside(title(step.impact.effect))
        .with(Block::facts(facts))
}

fn cause(cause: &Cause) -> Phrase {
    Phrase::name(cause.title())
        .then(format!(" ({}). ", cause.confidence))
        .then(&cause.summary)
}

fn unexplained(step: &Step) -> Phrase {
    if step.unexplained.is_empty() {
        return Phrase::default();
    }
    Phrase::names(&step.unexplained, 3).then(". The object that caused it may have been deleted.")
}
