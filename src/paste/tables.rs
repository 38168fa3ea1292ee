//! Rows of `oc get mcp`, `oc get co` and `oc get nodes`.

use serde_json::{Value, json};

use super::cells::{self, Word, is_daemon_state, is_name, is_rendered, is_status};
use super::command::OcCommand;
use super::objects::{self, COUNTS, OPERATOR};
use crate::messages::unwrap;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;
use mco::name::pool_of;

/// The longest message in a table, in bytes.
const LONGEST_CELL: usize = 4000;

/// The objects in the rows among these words of `text`, each with its offset.
pub fn find(text: &str, words: &[Word], command: Option<&OcCommand>) -> Vec<(usize, Value)> {
    let mut found = Vec::new();
    let mut header: Vec<&str> = Vec::new();
    let asked = command.and_then(|command| command.kind);
    for (at, word) in words.iter().enumerate() {
        let rest = &words[at..];
        if matches!(word.text, "NAME" | "NODE") && (word.starts_line || header.is_empty()) {
            header = rest
                .iter()
                .take(16)
                .map(|word| word.text)
                .take_while(|word| is_heading(word))
                .collect();
        }
        let mut object = operator(text, rest).or_else(|| pool(rest, &header));
        if word.starts_line && object.is_none() {
            let line = first_line(rest);
            object = node(line).or_else(|| custom_columns(line, &header, asked));
        }
        found.extend(object.map(|object| (word.start, object)));
    }
    found
}

fn is_heading(word: &str) -> bool {
    word.len() > 1
        && word
            .chars()
            .all(|c| c.is_ascii_uppercase() || "-_".contains(c))
}

fn first_line<'a>(words: &'a [Word<'a>]) -> &'a [Word<'a>] {
    let more = words[1..]
        .iter()
        .take_while(|word| !word.starts_line)
        .count();
    &words[..1 + more]
}

fn statuses<'a>(words: &[Word<'a>]) -> Option<[&'a str; 3]> {
    let statuses = words.first_chunk::<3>()?.map(|word| word.text);
    statuses
        .iter()
        .all(|status| is_status(status))
        .then_some(statuses)
}

/// `master [CONFIG] UPDATED UPDATING DEGRADED [four counts] [AGE]`, which may be wrapped.
fn pool(words: &[Word], header: &[&str]) -> Option<Value> {
    let (name, mut rest) = words.split_first()?;
    let name = name.text.rsplit('/').next()?;
    let config = rest
        .first()
        .map(|word| word.text)
        .filter(|word| word.starts_with("rendered-"));
    rest = &rest[usize::from(config.is_some())..];
    let statuses = statuses(rest)?;
    let counts: Vec<u64> = rest[3..]
        .iter()
        .take(4)
        .map_while(|word| word.text.parse().ok())
        .collect();
    let is_own_config =
        config.is_some_and(|config| config.starts_with(&format!("rendered-{name}-")));
    let fits_header = counts.is_empty() != header.contains(&"MACHINECOUNT");
    let has_header =
        header.starts_with(&["NAME", "CONFIG", "UPDATED"]) && words[0].starts_line && fits_header;
    let is_built_in = ["master", "worker"].contains(&name);
    let is_row =
        is_own_config || has_header || is_built_in || (counts.len() == 4 && config.is_none());
    if !is_row
        || !is_name(name)
        || name.starts_with("rendered-")
        || !name.contains(char::is_alphabetic)
    {
        return None;
    }
    let mut pool = objects::new(Kind::POOL, name);
    // Only with the usual columns is an empty CONFIG different from one that was not asked for.
    let shows_config =
        header.contains(&"CONFIG") || (counts.len() == 4 && !header.contains(&"UPDATED"));
    match config {
        Some(config) if is_rendered(config) => {
            pool["status"]["configuration"]["name"] = config.into()
        }
        None if shows_config => pool["status"]["configuration"]["name"] = "".into(),
        _ => {}
    }
    for (kind, status) in ["Updated", "Updating", "Degraded"]
        .into_iter()
        .zip(statuses)
    {
        objects::set_status(&mut pool, kind, status);
    }
    for (field, count) in COUNTS.iter().zip(&counts) {
        pool["status"][field] = (*count).into();
    }
    if let Some(age) = rest
        .get(3 + counts.len())
        .and_then(|word| cells::age(word.text))
    {
        pool["metadata"]["age"] = age.into();
    }
    Some(pool)
}

/// `machine-config [VERSION] AVAILABLE PROGRESSING DEGRADED SINCE [MESSAGE]`.
fn operator(text: &str, words: &[Word]) -> Option<Value> {
    let (name, mut rest) = words.split_first()?;
    if name.text.rsplit('/').next() != Some(OPERATOR) {
        return None;
    }
    let has_version = rest.first()?.text.starts_with(|c: char| c.is_ascii_digit());
    rest = &rest[usize::from(has_version)..];
    let [available, progressing, degraded] = statuses(rest)?;
    let mut operator = objects::new(Kind::CLUSTER_OPERATOR, OPERATOR);
    for (kind, status) in [
        ("Available", available),
        ("Progressing", progressing),
        ("Degraded", degraded),
    ] {
        objects::set_status(&mut operator, kind, status);
    }
    if let Some(message) = rest
        .get(4)
        .filter(|word| degraded == "True" && !word.starts_line)
    {
        let line = &text[message.start..];
        let line = line[..line.floor_char_boundary(LONGEST_CELL + 1)]
            .lines()
            .next()?;
        // The full message is read with the rest of the text. This covers a reason that matches no known phrase.
        let message = unwrap::plain(line, LONGEST_CELL);
        if message.contains("because") || message.contains("Unable to apply") {
            objects::set_condition(
                &mut operator,
                json!({"type": "Degraded", "status": "True", "message": message}),
            );
        }
    }
    Some(operator)
}

/// `NAME STATUS ROLES AGE VERSION`, and whatever `-o wide` adds.
fn node(line: &[Word]) -> Option<Value> {
    let [name, status, roles, age] = line.first_chunk::<4>()?.map(|word| word.text);
    let name = name.trim_start_matches("node/");
    let ready = match status.trim_end_matches(",SchedulingDisabled") {
        "Ready" => "True",
        "NotReady" => "False",
        "Unknown" => "Unknown",
        _ => return None,
    };
    let age = cells::age(age).filter(|_| is_name(name))?;
    let mut node = objects::new(Kind::NODE, name);
    node["metadata"]["age"] = age.into();
    node["spec"]["unschedulable"] = status.ends_with("SchedulingDisabled").into();
    objects::give_roles(&mut node, roles);
    objects::set_status(&mut node, "Ready", ready);
    Some(node)
}

/// A row of custom columns. It is recognised by its rendered config names or its daemon's state.
fn custom_columns(line: &[Word], header: &[&str], asked: Option<Kind>) -> Option<Value> {
    let (name, rest) = line.split_first()?;
    let name = name.text.trim_end_matches(':');
    let is_cell = |word: &&str| {
        is_rendered(word) || is_daemon_state(word) || is_status(word) || *word == "<none>"
    };
    // MachineConfigNodes' rows name the pool second.
    let skipped = usize::from(header.get(1) == Some(&"POOLNAME")).min(rest.len());
    let cells: Vec<&str> = rest[skipped..]
        .iter()
        .map(|word| word.text)
        .take_while(is_cell)
        .collect();
    let configs: Vec<&str> = cells
        .iter()
        .copied()
        .filter(|cell| is_rendered(cell))
        .collect();
    let state = cells.iter().find(|cell| is_daemon_state(cell));
    let headed = |words: &[&str]| {
        let mut columns = header.iter().skip(1 + skipped).zip(&cells);
        columns.find_map(|(column, cell)| {
            words
                .iter()
                .any(|word| column.contains(word))
                .then_some(*cell)
        })
    };
    if !is_name(name) || is_rendered(name) || cells.is_empty() {
        return None;
    }
    let (current, desired) = (
        headed(&["CURRENT", "STATUS"]),
        headed(&["DESIRED", "SPEC", "TARGET"]),
    );
    if state.is_none()
        && (asked == Some(Kind::POOL) || configs.iter().any(|config| pool_of(config) == Some(name)))
    {
        let mut pool = objects::new(Kind::POOL, name);
        for (part, config) in [("status", current), ("spec", desired)] {
            match config {
                Some("<none>") => pool[part]["configuration"]["name"] = "".into(),
                Some(config) if is_rendered(config) => {
                    pool[part]["configuration"]["name"] = config.into()
                }
                _ => {}
            }
        }
        let degraded = headed(&["DEGRADED"]).filter(|status| is_status(status));
        if let Some(status) = degraded {
            objects::set_status(&mut pool, "Degraded", status);
        }
        return current.or(desired).or(degraded).map(|_| pool);
    }
    let has_header = current.or(desired).or(headed(&["STATE"])).is_some();
    if !(has_header || asked == Some(Kind::NODE) || (state.is_some() && !configs.is_empty())) {
        return None;
    }
    let mut node = objects::new(Kind::NODE, name);
    // Without a header, two names can be used only if they are the same.
    let both = configs
        .first()
        .copied()
        .filter(|first| configs.len() == 2 && configs[1] == *first);
    for (key, config) in [
        (Annotation::CurrentConfig, current),
        (Annotation::DesiredConfig, desired),
    ] {
        if let Some(config) = config.filter(|config| is_rendered(config)).or(both) {
            objects::annotate(&mut node, key, config);
        }
    }
    if let Some(state) = state {
        objects::annotate(&mut node, Annotation::State, state);
        let reason: Vec<&str> = rest[skipped + cells.len()..]
            .iter()
            .map(|word| word.text)
            .collect();
        if !reason.is_empty() && header.last() == Some(&"REASON") {
            objects::annotate(
                &mut node,
                Annotation::Reason,
                &unwrap::plain(&reason.join(" "), LONGEST_CELL),
            );
        }
    }
    node.annotations().is_object().then_some(node)
}
