//! The outline of `preview`.

mod overview;

use serde_json::{Value, json};

use super::outline::{Block, Case, Outline, Report, Section, Tone};
use super::parts;
use super::phrase::Phrase;
use crate::diagnosis::{Change, Effect, Labels, Mode, Severity, Uncompared};
use crate::preview::{PoolPreview, Preview};
use common::words::{count, shell_word};
use mco::effect::Impact;
use mco::reach::Judgement;

/// A change of the operator's templates touches dozens of entries.
const MOST_ACTIONS: usize = 12;

impl Report for Preview {
    fn outline(&self) -> Outline {
        let sides = Mode::Change.labels();
        let tone = if self.has_error() {
            Tone::Bad
        } else {
            tone(self.effect)
        };
        let title = match self.effect {
            Effect::None if self.has_error() => "error",
            effect => title(effect),
        };
        let mut outline = Outline::new(tone, title, Phrase::words(&self.summary));
        outline.cluster = self.cluster.clone();
        outline.lead.extend(overview::pools(&self.pools));
        outline
            .lead
            .extend(overview::findings(&self.findings, sides));
        let details = Block::Items(self.pools.iter().map(pool).collect());
        let details = Section::new("Details").folded().with(details);
        outline.lead.extend(details.unless_empty());
        outline
            .lead
            .extend(self.avoiding_policy.as_ref().map(policy));
        outline.body.extend(accounts(self));
        for pool in &self.pools {
            let section = Section::new("Changes")
                .subject(&pool.name)
                .folded()
                .with(diffs(&pool.changes, sides))
                .with(uncompared(&pool.uncompared));
            outline.body.extend(section.unless_empty());
        }
        // A finding names each unread input that the answer depends on.
        let inputs = parts::inputs(&self.inputs).map(Section::verbose);
        outline.body.extend(inputs);
        outline.cases = self.pools.iter().map(case).collect();
        let findings = parts::findings_case("findings", &self.findings, sides);
        outline.cases.push(findings);
        let annotations = self
            .findings
            .iter()
            .filter(|it| it.severity != Severity::Note);
        outline.annotations = annotations.cloned().collect();
        outline
    }
}

pub(super) fn tone(effect: Effect) -> Tone {
    match effect {
        Effect::None | Effect::Reload => Tone::Good,
        Effect::Drain | Effect::Reboot | Effect::Unknown => Tone::Doubtful,
        Effect::Refused => Tone::Bad,
    }
}

pub(super) fn title(effect: Effect) -> &'static str {
    match effect {
        Effect::None => "no disruption",
        Effect::Reload => "reload",
        Effect::Drain => "drain",
        Effect::Reboot => "reboot",
        Effect::Unknown => "effect unknown",
        Effect::Refused => "refused",
    }
}

/// What the daemon does for each entry, where that is more than `reason` says.
pub(super) fn actions(impact: &Impact) -> Block {
    let is_said = impact.actions.len() == 1 && impact.forced_by.is_some();
    let all = if is_said { &[][..] } else { &impact.actions };
    let mut items: Vec<Phrase> = all
        .iter()
        .take(MOST_ACTIONS)
        .map(|entry| {
            let doubt = if entry.certain { "" } else { ", if it changes" };
            let what = format!(": {}{doubt} ({})", entry.action, entry.rule);
            Phrase::name(&entry.id).then(Phrase::words(what))
        })
        .collect();
    if all.len() > MOST_ACTIONS {
        items.push(format!("and {} more", all.len() - MOST_ACTIONS).into());
    }
    Block::List(items)
}

pub(super) fn diffs(changes: &[Change], sides: Labels) -> Block {
    let items = changes.iter().map(|it| parts::change(it, sides, None));
    Block::Items(items.collect())
}

pub(super) fn uncompared(entries: &[Uncompared]) -> Block {
    Block::list(entries.iter().map(|entry| {
        Phrase::name(&entry.id).then(Phrase::words(format!(" is not compared: {}", entry.reason)))
    }))
}

/// What became of each object and file. Those that are unrelated are listed only with `--verbose`.
fn accounts(preview: &Preview) -> impl Iterator<Item = Section> {
    let objects = preview.objects.iter().map(|edit| {
        let outcome = match edit.judgement {
            Judgement::Judged => format!("judged: {}", edit.outcome),
            other => other.to_string(),
        };
        let file = Phrase::name(edit.file.as_deref().unwrap_or_default());
        (
            edit.judgement,
            vec![Phrase::name(&edit.object), outcome.into(), file],
        )
    });
    let files = preview.other_files.iter().map(|it| {
        let outcome = it.judgement.to_string();
        (
            it.judgement,
            vec![Phrase::default(), outcome.into(), Phrase::name(&it.file)],
        )
    });
    let (unrelated, others): (Vec<_>, Vec<_>) = objects
        .chain(files)
        .partition(|it| it.0 == Judgement::Unrelated);
    let table = |rows: Vec<(Judgement, Vec<Phrase>)>| {
        Block::table(
            &["object", "outcome", "file"],
            rows.into_iter().map(|it| it.1),
        )
    };
    let left_out = match unrelated.len() {
        0 => String::new(),
        more => format!("Unrelated to the nodes: {more}. `--verbose` lists them."),
    };
    let objects = Section::new("Objects").with(table(others));
    [
        objects.with(Block::paragraph(left_out)).folded(),
        Section::new("Unrelated")
            .with(table(unrelated))
            .folded()
            .verbose(),
    ]
    .into_iter()
    .filter_map(Section::unless_empty)
}

fn is_untouched(pool: &PoolPreview) -> bool {
    pool.from == pool.to && pool.impact.effect == Effect::None && pool.arrivals.is_empty()
}

fn pool(pool: &PoolPreview) -> Section {
    let effect = pool.impact.effect;
    let section = Section::new(if pool.new { "New pool" } else { "Pool" })
        .tone(tone(effect))
        .subject(&pool.name);
    let from = Phrase::name(pool.from.as_deref().unwrap_or_default());
    if is_untouched(pool) {
        return section
            .aside("unchanged")
            .with(Block::facts([("stays", from)]));
    }
    let to = match &pool.to {
        Some(name) => Phrase::name(name),
        None if effect == Effect::Refused => Phrase::default(),
        None if pool.doubts.is_empty() => Phrase::words("not known"),
        None => Phrase::words(format!("not known: {}", pool.doubts.join("; "))),
    };
    let is_repeated = effect == Effect::Unknown && pool.doubts.contains(&pool.impact.reason);
    let reason = if is_repeated { "" } else { &pool.impact.reason };
    let rest = pool
        .judged_part
        .as_ref()
        .filter(|_| !pool.changes.is_empty());
    let facts = [
        ("from", from),
        ("to", to),
        ("effect", Phrase::words(reason)),
        ("the rest", Phrase::words(rest.map_or("", |it| &it.reason))),
        ("nodes", Phrase::words(nodes(pool))),
        ("through", Phrase::names(&pool.sources, 6)),
    ];
    section
        .aside(title(effect))
        .with(Block::facts(facts))
        .with(actions(&pool.impact))
}

/// "3, 1 at a time; 2 come from worker (reboot); paused".
fn nodes(pool: &PoolPreview) -> String {
    let mut parts = Vec::new();
    match pool.nodes {
        Some(nodes) if nodes > 1 && pool.impact.effect != Effect::Refused => {
            parts.push(format!("{nodes}, {} at a time", pool.max_unavailable));
        }
        nodes => parts.extend(nodes.map(|nodes| nodes.to_string())),
    }
    for arrival in &pool.arrivals {
        parts.push(format!(
            "{} from the {} pool ({})",
            count(arrival.nodes, "node"),
            arrival.from_pool,
            title(arrival.effect)
        ));
    }
    if pool.paused {
        parts.push("nothing happens until the pool is unpaused".to_owned());
    }
    parts.join("; ")
}

fn policy(policy: &Value) -> Section {
    let patch = json!({"spec": {"nodeDisruptionPolicy": policy}});
    let command = format!(
        "oc patch machineconfigurations.operator.openshift.io cluster --type merge -p {}",
        shell_word(&patch.to_string())
    );
    let advice = "Set this node disruption policy before the change, to avoid the reboot. It keeps the existing \
                  policies. Nothing checks that the change takes effect without a reboot, so add a `Restart` \
                  action for each service that reads a changed file.";
    Section::new("To avoid the reboot")
        .folded()
        .with(Block::paragraph(advice))
        .with(Block::Commands(vec![command]))
}

fn case(preview: &PoolPreview) -> Case {
    Case {
        name: format!("pool {}", preview.name),
        tone: match preview.real_effect() {
            Effect::Refused => Tone::Bad,
            Effect::Unknown => Tone::Doubtful,
            _ => Tone::Good,
        },
        message: preview.impact.reason.clone(),
        details: vec![pool(preview)],
    }
}
