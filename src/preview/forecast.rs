//! The cluster after a change, with every pool rendered.
//!
//! `T` is the type of its texts. A `Forecast<Draft>` holds secrets. A `Forecast<String>` is redacted.

use serde_json::Value;

use super::result::{Edit, FileOutcome};
use super::stale::Overrides;
use mco::draft::Draft;
use mco::entries::Id;
use mco::kind::Kind;
use mco::render::{Doubt, DoubtKind};

pub struct Forecast<T = String> {
    pub pools: Vec<PoolForecast<T>>,
    /// Nodes that several custom pools select after the change.
    pub contested: Vec<T>,
    /// The MachineConfiguration after the change.
    pub configuration: Option<Value>,
    pub edits: Vec<Edit<T>>,
    pub other_files: Vec<FileOutcome<T>>,
    pub missing_policies: Option<MissingPolicies<T>>,
    /// The version of the payload, if it is not that of the cluster.
    pub upgrade: Option<T>,
}

/// Why the cluster's node disruption policies are not known.
pub enum MissingPolicies<T = String> {
    Unread(T),
    /// Nothing was damaged or refused, but the input does not include them.
    NotGiven,
}

#[derive(Default)]
pub struct PoolForecast<T = String> {
    pub name: T,
    pub is_paused: bool,
    /// Whether the pool was paused before the change. None for a new pool.
    pub was_paused: Option<bool>,
    pub has_layered_image: bool,
    pub max_unavailable: T,
    /// The number of nodes that stay in the pool, if it is known.
    pub staying: Option<usize>,
    /// The pools from which nodes move into this one, each with the number of nodes.
    pub arriving: Vec<(T, usize)>,
    /// The last config that all its nodes ran.
    pub completed: T,
    /// `from` is what the nodes run, and not the pool's target.
    pub is_waiting: bool,
    pub from: Option<T>,
    pub to: Option<T>,
    pub before: Value,
    pub after: Value,
    pub refusal: Option<FailedObject<T>>,
    /// Why the controller cannot render the pool today, and still cannot after the change.
    pub own_fault: Option<FailedObject<T>>,
    /// The user's MachineConfigs that the controller has not rendered, because of that or of `held_by`.
    pub unrendered: Vec<T>,
    /// What the controller renders and a node then cannot apply.
    pub node_failure: Option<FailedObject<T>>,
    /// The failed objects that stop the render of the pool after the change.
    pub held_by: Vec<FailedObject<T>>,
    /// Whether they block a part of this change, or are part of it.
    pub is_held_back: bool,
    /// The objects that stopped the render before the change, if none does after it.
    pub released_from: Vec<T>,
    /// Why each object or file that could reach the pool is not judged.
    pub not_judged: Vec<T>,
    /// Why another operator gives the pool a new config that reboots its nodes.
    pub other_reboots: Vec<T>,
    /// The request's files that reach the pool outside the render.
    pub other_files: Vec<T>,
    pub doubts: Vec<PoolDoubt<T>>,
    /// Why even the changes between `before` and `after` may not be real.
    pub unreliable: Option<T>,
    /// The sources that are added, changed or removed.
    pub sources: Vec<T>,
    /// The request's files that may cause the effect, each with the entries that it is known to supply.
    pub files: Vec<(T, Vec<T>)>,
    /// Empty without an upgrade.
    pub overrides: Overrides<T>,
}

#[derive(Clone, PartialEq)]
pub struct FailedObject<T = String> {
    pub object: T,
    pub reason: T,
}

/// A [`Doubt`] whose reason can be a draft.
pub struct PoolDoubt<T = String> {
    pub why: DoubtKind,
    inputs: Vec<Kind>,
    pub reason: T,
}

impl From<Doubt> for PoolDoubt<Draft> {
    fn from(doubt: Doubt) -> Self {
        Self {
            why: doubt.why,
            inputs: doubt.inputs,
            reason: doubt.reason.into(),
        }
    }
}

impl<T> PoolDoubt<T> {
    pub fn new(why: DoubtKind, reason: T) -> Self {
        Self {
            why,
            inputs: Vec::new(),
            reason,
        }
    }

    pub fn reaches(&self, id: &Id) -> bool {
        let (why, inputs) = (self.why, self.inputs.clone());
        Doubt {
            why,
            inputs,
            reason: String::new(),
        }
        .reaches(id)
    }
}

impl Forecast<Draft> {
    /// Passes every draft through `text`, and every object through `value`.
    pub fn redact(
        mut self,
        text: &dyn Fn(Draft) -> String,
        value: &dyn Fn(&mut Value),
    ) -> Forecast {
        self.configuration.iter_mut().for_each(value);
        let edit = |edit: Edit<Draft>| edit.redact(text);
        let file = |file: FileOutcome<Draft>| FileOutcome {
            file: text(file.file),
            judgement: file.judgement,
            reason: file.reason.map(text),
        };
        Forecast {
            pools: each(self.pools, |pool| pool.redact(text, value)),
            contested: each(self.contested, text),
            configuration: self.configuration,
            upgrade: self.upgrade.map(text),
            edits: each(self.edits, edit),
            other_files: each(self.other_files, file),
            missing_policies: self.missing_policies.map(|missing| match missing {
                MissingPolicies::Unread(why) => MissingPolicies::Unread(text(why)),
                MissingPolicies::NotGiven => MissingPolicies::NotGiven,
            }),
        }
    }
}

impl PoolForecast<Draft> {
    /// Notes that the answer depends on something that the input does not include.
    pub fn depends_on_missing(&mut self, reason: &Draft) {
        self.unreliable = Some(reason.clone());
        self.doubts
            .insert(0, PoolDoubt::new(DoubtKind::Unknown, reason.clone()));
        self.to = None;
    }

    fn redact(
        mut self,
        text: &dyn Fn(Draft) -> String,
        value: &dyn Fn(&mut Value),
    ) -> PoolForecast {
        value(&mut self.before);
        value(&mut self.after);
        self.overrides.operators.iter_mut().for_each(value);
        let failed = |it: FailedObject<Draft>| FailedObject {
            object: text(it.object),
            reason: text(it.reason),
        };
        let doubt = |it: PoolDoubt<Draft>| PoolDoubt {
            why: it.why,
            inputs: it.inputs,
            reason: text(it.reason),
        };
        PoolForecast {
            name: text(self.name),
            is_paused: self.is_paused,
            was_paused: self.was_paused,
            has_layered_image: self.has_layered_image,
            max_unavailable: text(self.max_unavailable),
            staying: self.staying,
            arriving: each(self.arriving, |(pool, nodes)| (text(pool), nodes)),
            completed: text(self.completed),
            is_waiting: self.is_waiting,
            from: self.from.map(text),
            to: self.to.map(text),
            before: self.before,
            after: self.after,
            refusal: self.refusal.map(failed),
            own_fault: self.own_fault.map(failed),
            unrendered: each(self.unrendered, text),
            node_failure: self.node_failure.map(failed),
            held_by: each(self.held_by, failed),
            is_held_back: self.is_held_back,
            released_from: each(self.released_from, text),
            not_judged: each(self.not_judged, text),
            other_reboots: each(self.other_reboots, text),
            other_files: each(self.other_files, text),
            doubts: each(self.doubts, doubt),
            unreliable: self.unreliable.map(text),
            sources: each(self.sources, text),
            overrides: Overrides {
                operators: self.overrides.operators,
                entries: each(self.overrides.entries, |(source, id)| {
                    (text(source), text(id))
                }),
            },
            files: each(self.files, |(file, ids)| (text(file), each(ids, text))),
        }
    }
}

fn each<A, B>(items: Vec<A>, change: impl Fn(A) -> B) -> Vec<B> {
    items.into_iter().map(change).collect()
}
