//! What a report says about one pool.

use std::collections::{BTreeMap, HashMap};

use crate::diagnosis::{
    Cause, Checksum, Missing, Mode, Origin, Pool, Rendered, Suppliers, Verdict,
};
use crate::report::outline::{Block, Case, Section, Tone};
use crate::report::parts;
use crate::report::phrase::Phrase;
use common::words::some_of;
use mco::entries::Id;
use mco::kind::Kind;

pub fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Clean => Tone::Good,
        Verdict::Inconclusive => Tone::Doubtful,
        Verdict::Drift => Tone::Bad,
    }
}

/// A pool without drift may still be degraded, so it is not called clean.
pub fn label(pool: &Pool) -> String {
    match (pool.verdict, pool.mode) {
        (Verdict::Clean, Mode::Install) => "no drift".to_owned(),
        (verdict, _) => verdict.to_string(),
    }
}

/// The causes, what they leave unexplained, and the best repair.
pub fn lead(pool: &Pool) -> Vec<Section> {
    if pool.verdict != Verdict::Drift {
        return Vec::new();
    }
    let mut sections: Vec<_> = pool.causes.iter().map(|one| cause(pool, one)).collect();
    // Between any two configs, a change without a cause is normal.
    if pool.mode != Mode::Compare || !pool.causes.is_empty() {
        let unexplained = Section::new("Unexplained")
            .tone(Tone::Doubtful)
            .with(Block::paragraph(Phrase::names(&pool.unexplained, 8)));
        sections.extend(unexplained.unless_empty());
    }
    sections.extend(
        pool.repairs
            .first()
            .map(|best| parts::repair("Repair", best)),
    );
    sections
}

fn cause(pool: &Pool, cause: &Cause) -> Section {
    let remedy = &cause.remedy;
    let advice = if pool.mode == Mode::Install {
        Block::facts([
            ("Next install", &remedy.next_install),
            ("This cluster", &remedy.this_cluster),
        ])
    } else {
        Block::paragraph(&remedy.next_install)
    };
    parts::cause(cause, pool.sides)
        .with(advice)
        .with(chain(pool, cause))
}

fn chain(pool: &Pool, cause: &Cause) -> Block {
    let input = if cause.object.kind == Kind::MACHINE_CONFIG {
        String::new()
    } else {
        cause.title()
    };
    let mut links = vec![
        ("Input", input),
        ("Source config", some_of(&cause.through, 4)),
        ("Changed", some_of(&cause.explains, 3)),
        (stuck_label(pool), some_of(&pool.stuck_nodes(), 6)),
    ];
    links.retain(|(_, text)| !text.is_empty());
    Block::Chain(links)
}

fn stuck_label(pool: &Pool) -> &'static str {
    if pool.mode == Mode::Hosted {
        "nodes not updated"
    } else {
        "stuck nodes"
    }
}

/// The repairs that the lead leaves out.
pub fn other_repairs(pool: &Pool) -> impl Iterator<Item = Section> {
    let in_the_lead = usize::from(pool.verdict == Verdict::Drift);
    let others = pool.repairs.iter().skip(in_the_lead);
    others.map(|other| parts::repair("Another repair", other))
}

/// The two configs and a table of their changes. `printed` is a summary that the report already has.
pub fn overview(pool: &Pool, printed: &str) -> Section {
    let summary = if pool.summary == printed {
        ""
    } else {
        &pool.summary
    };
    let search = pool.search.as_ref().map_or("", |search| &search.account);
    let facts = [
        (pool.sides[0], config(&pool.bootstrap, pool.mode)),
        (pool.sides[1], config(&pool.cluster, pool.mode)),
        (stuck_label(pool), Phrase::names(&pool.stuck_nodes(), 12)),
        ("other configs", Phrase::names(&pool.other_configs, 2)),
        ("search", search.into()),
        ("cannot compare", uncompared(pool)),
    ];
    Section::new("Pool")
        .subject(&pool.name)
        .aside(label(pool))
        .with(Block::paragraph(summary))
        .with(Block::facts(facts))
        .with(parts::change_table(&pool.changes, pool.sides))
}

fn config(rendered: &Rendered, mode: Mode) -> Phrase {
    let name = rendered
        .name
        .as_ref()
        .map_or("unknown".into(), Phrase::name);
    let origin = match rendered.origin {
        Origin::BootstrapHost => "from bootstrap",
        Origin::Node => "from a node",
        Origin::Cluster => "from the cluster",
        Origin::Recovered => "recovered",
        Origin::Absent => "not in the input",
    };
    let checksum = match rendered.checksum {
        Checksum::Ok => ", checksum ok",
        Checksum::Mismatch => ", checksum MISMATCH",
        Checksum::Unknown => "",
    };
    // `compare` takes any two configs, even from no install. So it names their files.
    let origin = match rendered.file.as_deref() {
        Some(file) if mode == Mode::Compare && !file.is_empty() => Phrase::name(file),
        _ => origin.into(),
    };
    name.then(" (").then(origin).then(checksum).then(")")
}

fn uncompared(pool: &Pool) -> Phrase {
    let Some(first) = pool.uncompared.first() else {
        return Phrase::default();
    };
    let ids: Vec<_> = pool.uncompared.iter().map(|entry| &entry.id).collect();
    let which = if ids.len() == 1 { "" } else { "the first: " };
    Phrase::names(&ids, 8).then(Phrase::words(format!(" ({which}{})", first.reason)))
}

/// Each change, with its diff and the sources that supply it.
pub fn changes(pool: &Pool) -> Option<Section> {
    let suppliers: HashMap<_, _> = pool.suppliers.iter().map(|row| (&row.id, row)).collect();
    let items = pool.changes.iter().map(|change| {
        let row = suppliers.get(&change.id.to_string());
        let from = row.and_then(|row| supplied_by(&change.id, row, pool));
        parts::change(change, pool.sides, from)
    });
    Section::new("Changes")
        .subject(&pool.name)
        .folded()
        .with(Block::Items(items.collect()))
        .unless_empty()
}

/// Which source supplies a change on each side, and which it overrides.
fn supplied_by(id: &Id, row: &Suppliers, pool: &Pool) -> Option<String> {
    let adds_up = match id {
        Id::Field(name) => name == "kernelArguments" || name == "extensions",
        other => matches!(other, Id::User(_)),
    };
    let verb = if adds_up { "with" } else { "over" };
    let chain = |names: &[String]| match names.split_last()? {
        (last, []) => Some(format!("from {last}")),
        (last, below) => Some(format!("from {last}, {verb} {}", some_of(below, 3))),
    };
    if row.bootstrap == row.cluster {
        return chain(&row.cluster);
    }
    let sides = pool.sides.into_iter().zip([&row.bootstrap, &row.cluster]);
    let both: Vec<_> = sides
        .filter_map(|(side, names)| Some(format!("{side}: {}", chain(names)?)))
        .collect();
    Some(both.join("; "))
}

/// The nodes, grouped by their configs and state, unless they are all healthy.
pub fn nodes(pool: &Pool) -> Option<Section> {
    if pool.verdict == Verdict::Clean && pool.stuck_nodes().is_empty() {
        return None;
    }
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for node in &pool.nodes {
        let facts = [
            ("first boot", &node.born),
            ("current", &node.current),
            ("desired", &node.desired),
            ("on disk", &node.on_disk),
            ("state", &node.state),
        ];
        groups.entry(facts).or_default().push(&node.name);
    }
    let mut items = Vec::new();
    for (facts, names) in groups {
        let known = facts
            .into_iter()
            .filter_map(|(label, value)| Some((label, Phrase::name(value.as_ref()?))));
        let item = Section::default().subject(some_of(&names, 50));
        items.push(item.with(Block::facts(known)));
    }
    Section::new("Nodes")
        .subject(&pool.name)
        .folded()
        .with(Block::Items(items))
        .unless_empty()
}

pub fn case(pool: &Pool, missing: &[Missing]) -> Case {
    let mut details = lead(pool);
    if pool.decisive {
        details.extend(parts::missing(missing));
    }
    details.push(overview(pool, &pool.summary));
    details.extend(changes(pool));
    let tone = match pool.verdict {
        Verdict::Drift if !pool.decisive => Tone::Plain,
        verdict => tone(verdict),
    };
    Case {
        name: format!("pool {}", pool.name),
        tone,
        message: pool.summary.clone(),
        details,
    }
}
