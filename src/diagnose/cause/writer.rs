//! Who wrote a cause: the manager of the changed fields, and not whoever last added a label.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::search::{Attribution, CauseSearch};
use crate::diagnosis::{CauseKind, Mode};
use mco::api::{Resource, Write};
use mco::kind::Kind;

/// It writes defaults into the specs of the objects that it adds a finalizer to.
const CONTROLLER: &str = "machine-config-controller";
/// A write just before a render may be only in the next one.
const RENDER_DELAY: SignedDuration = SignedDuration::from_secs(15);

/// A sentence on who wrote the cause of a group of changes, if the object shows that.
pub fn sentence(search: &CauseSearch, group: &[&Attribution]) -> Option<String> {
    let blame = &group.first()?.blame;
    let is_change = search.mode == Mode::Change;
    match blame.standing {
        CauseKind::Differs | CauseKind::OnlySecond => {}
        CauseKind::Uncompared if is_change => {}
        _ => return None,
    }
    let object = search.replay.today.get(&blame.object)?;
    let fields = match &blame.field {
        Some(field) => vec![field.clone()],
        None if blame.object.kind == Kind::MACHINE_CONFIG => {
            let ids = group.iter().map(|it| it.id.to_string());
            ids.map(|id| field_of_entry(&id)).collect()
        }
        None => Vec::new(),
    };
    let writes = writes_of(object, &fields);
    if !is_change {
        let last = writes.last()?;
        let (manager, time) = (last.manager(), last.time());
        return Some(format!("It was last written by {manager} at {time}."));
    }
    let [from, to] = search
        .sides
        .map(|side| side.created.parse::<Timestamp>().ok());
    // In a rollback the second config is the older one, so its time says nothing.
    of_step(&writes, from, to.filter(|to| Some(*to) >= from))
}

/// The part of a MachineConfig that has the entry with this id.
fn field_of_entry(id: &str) -> String {
    match id.split_once(':') {
        Some(("field", name)) => format!("spec.{name}"),
        Some(("file", _)) => "spec.config.storage.files".into(),
        Some(("unit" | "dropin", _)) => "spec.config.systemd".into(),
        Some(("user", _)) => "spec.config.passwd".into(),
        _ => "spec.config".into(),
    }
}

/// The managers of `fields`, or without fields those of the object's contents. Oldest first.
fn writes_of<'a>(object: &'a Value, fields: &[String]) -> Vec<Write<'a>> {
    let is_writer = |write: &Write| match fields {
        [] => write.owns_contents(),
        _ => fields.iter().any(|field| write.owns(field)),
    };
    let mut writes: Vec<_> = object.writes().filter(is_writer).collect();
    if writes.iter().any(|write| write.manager() != CONTROLLER) {
        writes.retain(|write| write.manager() != CONTROLLER);
    }
    writes.sort_by_key(|write| write.time());
    writes
}

/// An object keeps only each manager's last write. That made the step only if it came between the two renders.
fn of_step(writes: &[Write], from: Option<Timestamp>, to: Option<Timestamp>) -> Option<String> {
    let timed = writes.iter();
    let timed = timed.filter_map(|write| Some((write.manager(), write.time().parse().ok()?)));
    let is_recent =
        |time: Timestamp| from.is_none_or(|from| from.duration_since(time) <= RENDER_DELAY);
    let (within, later): (Vec<_>, Vec<_>) = timed
        .filter(|(_, time)| is_recent(*time))
        .partition(|(_, time)| to.is_none_or(|to| *time <= to));
    if let Some((manager, time)) = within.last() {
        return Some(format!("It was written by {manager} at {time}."));
    }
    let (manager, time) = later.last()?;
    Some(format!(
        "It is now managed by {manager}, which wrote to the object at {time}, after this change."
    ))
}
