//! The outline of `history`: the reboots, a timeline for each pool, and each step's diffs below. All are newest first.

use super::outline::{Block, Outline, Report, Section, Tone};
use super::parts;
use super::phrase::Phrase;
use super::preview::{diffs, title, tone, uncompared};
use crate::diagnosis::{Cause, Mode};
use crate::history::{History, Reboot, Step};
use common::words::count;
use mco::effect::Effect;

/// The most reboots in the table. The JSON has all.
const MOST_REBOOTS: usize = 20;

impl Report for History {
    fn outline(&self) -> Outline {
        let sides = Mode::Change.labels();
        let mut outline = Outline::new(Tone::Plain, "history", Phrase::words(&self.summary));
        outline.cluster = self.cluster.clone();
        outline.lead.push(reboots(self));
        for pool in &self.pools {
            let timeline = Block::Timeline(pool.steps.iter().rev().flat_map(events).collect());
            let section = Section::new("Pool").subject(&pool.name).with(timeline);
            outline.lead.extend(section.unless_empty());
        }
        outline.lead.extend(parts::findings(&self.findings, sides));
        // An upgrade's diffs would hide all others. `compare` shows them.
        let steps = self.pools.iter().flat_map(|pool| pool.steps.iter().rev());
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

fn reboots(history: &History) -> Section {
    let rows = history.reboots.iter().rev().take(MOST_REBOOTS).map(row);
    let older = match history.reboots.len().saturating_sub(MOST_REBOOTS) {
        0 => String::new(),
        more => format!(
            "Not shown: {}. Use `--node`, or `--format json`.",
            count(more, "older reboot")
        ),
    };
    let sources = history.reboot_sources.iter();
    Section::new("Reboots")
        .with(Block::table(&["time", "node", "into"], rows))
        .with(Block::paragraph(older))
        .with(Block::facts(
            sources.map(|it| (it.source, Phrase::words(&it.summary))),
        ))
}

fn row(reboot: &Reboot) -> Vec<Phrase> {
    let time = match reboot.after {
        Some(_) => format!("before {}", reboot.time),
        None => reboot.time.to_string(),
    };
    let config = reboot.config.as_ref();
    vec![
        Phrase::words(time),
        Phrase::name(&reboot.node),
        config.map_or("no config is on record".into(), Phrase::name),
    ]
}

/// The step, and then the gap before it, if there is one.
fn events(step: &Step) -> impl Iterator<Item = Section> {
    let gap = Section::new("Gap")
        .tone(Tone::Doubtful)
        .aside("configs seem to have been pruned")
        .with(Block::list(step.holes.iter().map(Phrase::words)));
    [event(step)].into_iter().chain(gap.unless_empty())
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
        _ if step.time_is_latest => {
            "The pool went back to this earlier config, at this time or before.".into()
        }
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
        ("rebooted", rebooted(step)),
        ("note", note),
        ("now", runs),
    ]);
    section
        .tone(tone(step.impact.effect))
        .aside(need(step.impact.effect))
        .with(Block::facts(facts))
}

/// A render is not yet an update of any node.
fn need(effect: Effect) -> String {
    match effect {
        Effect::Reload | Effect::Drain | Effect::Reboot => format!("needs a {}", title(effect)),
        _ => title(effect).into(),
    }
}

fn rebooted(step: &Step) -> Phrase {
    if step.rebooted.is_empty() && step.impact.effect == Effect::Reboot {
        return "No reboot into this config is on record.".into();
    }
    Phrase::names(&step.rebooted, 5)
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
