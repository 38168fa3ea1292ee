//! What the answer for a change rests on, and the evidence lacks.

use itertools::Itertools;
use serde_json::Value;

use super::apply::Applied;
use super::unread::{self, Unread};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, LIVE_CLUSTER, Side};
use common::json::Json;
use mco::kind::{Kind, ObjectRef};
use mco::reach::{NotJudged, Scope};
use mco::release::{Release, fact};
use mco::render::{INPUTS, Input, pools};

/// Something that leaves the effect on some pools unknown.
#[derive(Clone)]
pub struct Gap {
    /// A clause without a capital or a full stop.
    pub reason: String,
    pub scope: Scope,
}

impl Gap {
    pub fn not_judged(name: &str, found: &NotJudged) -> Self {
        Self {
            reason: format!("{name} is not judged: it {}", found.reason),
            scope: found.scope.clone(),
        }
    }
}

/// Why the cluster's node disruption policies are not known.
pub enum PolicyGap {
    Unread(Unread),
    /// Nothing was damaged or refused, but the inputs do not include them.
    NotGiven,
}

pub struct Needs<'a> {
    pub evidence: &'a Evidence,
    pub applied: &'a Applied<'a>,
    pub release: Release,
}

impl Needs<'_> {
    /// The gaps that hold whatever the pools render to.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for unread in self.unread() {
            let needing = self.applied.judged.iter();
            let needing = needing.filter(|object| self.rests_on(object, unread.kind));
            gaps.extend(needing.map(|object| Gap {
                reason: unread.to_string(),
                scope: self.scope(object, unread.kind),
            }));
        }
        gaps.extend(self.of_failures());
        gaps.extend(self.of_nodes());
        gaps.extend(self.of_trust_bundle());
        gaps
    }

    pub fn policy(&self) -> Option<PolicyGap> {
        let kind = Kind::MACHINE_CONFIGURATION;
        let gates = self.applied.before.only(Kind::FEATURE_GATE);
        let has_previews = gates.is_some_and(|it| !it.text("spec.featureSet").is_empty());
        let policies = if has_previews {
            fact::DISRUPTION_POLICIES_AS_PREVIEW
        } else {
            fact::DISRUPTION_POLICIES
        };
        if !self.release.has(policies) {
            return None;
        }
        if let Some(unread) = unread::of(self.evidence, kind) {
            return Some(PolicyGap::Unread(unread));
        }
        if let Some(object) = self.evidence.named(Side::Cluster, kind, "cluster") {
            // YAML that is cut between two lines still parses. The API server takes no such object.
            return object.value["spec"].is_null().then(|| {
                let (place, why) = (object.file.clone(), "it ends before its spec".to_owned());
                PolicyGap::Unread(Unread { kind, place, why })
            });
        }
        let was_asked_for = self
            .evidence
            .inputs
            .iter()
            .any(|it| it.path == LIVE_CLUSTER);
        let has_none = was_asked_for || self.evidence.is_whole(Side::Cluster, kind);
        let is_applied = self.applied.after.only(kind).is_some();
        (!has_none && !is_applied).then_some(PolicyGap::NotGiven)
    }

    /// A warning for each file or request that failed, and that may have held something that a preview reads.
    pub fn findings(&self) -> Vec<Finding> {
        let all = self
            .unread()
            .chain(unread::of(self.evidence, Kind::MACHINE_CONFIGURATION));
        let warning = |unread: Unread| {
            let summary = format!(
                "It could not be read, so the preview goes without it: {}",
                unread.why
            );
            let remedy = "Get a whole copy of it, or read the cluster as a user who may list it.";
            Finding::new(Severity::Warning, "unread", unread.place, summary, remedy)
        };
        all.unique_by(|it| it.place.clone()).map(warning).collect()
    }

    fn unread(&self) -> impl Iterator<Item = Unread> {
        let inputs = INPUTS.iter().map(|input| input.kind);
        let kinds = [Kind::MACHINE_CONFIG, Kind::POOL, Kind::NODE]
            .into_iter()
            .chain(inputs);
        kinds.filter_map(|kind| unread::of(self.evidence, kind))
    }

    /// Whether the effect of applying or deleting `object` depends on the cluster's objects of a kind.
    fn rests_on(&self, object: &ObjectRef, kind: Kind) -> bool {
        if object.kind == Kind::MACHINE_CONFIGURATION {
            return false;
        }
        match (Input::find(object.kind), Input::find(kind)) {
            _ if kind == Kind::NODE => self.moves_nodes(object),
            _ if [Kind::MACHINE_CONFIG, Kind::POOL, object.kind].contains(&kind) => true,
            (Some(changed), Some(other)) => {
                let fills_templates = |input: &Input| {
                    input.supplies.is_some()
                        || input.refill.is_some()
                        || input.kind == Kind::CONTROLLER_CONFIG
                };
                changed.generators.iter().any(|it| other.is_read_by(it))
                    || fills_templates(changed) && fills_templates(other)
            }
            // A pool's labels decide which of these it takes.
            _ if object.kind == Kind::POOL => {
                pools::OWNERS.contains(&kind) && self.changes(object, "metadata.labels")
            }
            // Before 4.20 a layered pool reboots for every new config.
            _ => {
                kind == Kind::MACHINE_OS_CONFIG
                    && self.release.has(fact::MACHINE_OS_CONFIG)
                    && self.release.has(fact::LAYERED_POOLS_ALWAYS_REBUILD)
            }
        }
    }

    fn scope(&self, object: &ObjectRef, unread: Kind) -> Scope {
        let Applied { before, after, .. } = self.applied;
        // The cluster's copy of it may select other pools, or the pools may select other things.
        if unread == Kind::POOL || unread == object.kind && before.get(object).is_none() {
            return Scope::All;
        }
        let copies = before.get(object).into_iter().chain(after.get(object));
        let scopes = copies.map(|copy| Scope::of(copy, self.release));
        scopes.reduce(Scope::and).unwrap_or(Scope::All)
    }

    fn moves_nodes(&self, object: &ObjectRef) -> bool {
        object.kind == Kind::NODE
            || object.kind == Kind::POOL && self.changes(object, "spec.nodeSelector")
    }

    fn changes(&self, object: &ObjectRef, field: &str) -> bool {
        let Applied { before, after, .. } = self.applied;
        before.get(object).map(|it| it.at(field)) != after.get(object).map(|it| it.at(field))
    }

    /// A KubeletConfig or ContainerRuntimeConfig that was not read may have failed, and may hold its pools back.
    fn of_failures(&self) -> Vec<Gap> {
        let kinds = pools::OWNERS
            .into_iter()
            .filter(|_| self.release.has(fact::FAILED_CONFIG_STOPS_RENDER));
        let mut kinds = kinds.filter(|kind| unread::is_named(self.evidence, *kind));
        let Some(unread) = kinds.find_map(|kind| unread::of(self.evidence, kind)) else {
            return Vec::new();
        };
        let changed = self.applied.changed.iter().map(|(object, _)| object);
        let rendered = changed
            .filter(|object| ![Kind::NODE, Kind::MACHINE_CONFIGURATION].contains(&object.kind));
        let gap = |object| Gap {
            reason: format!(
                "a failed {} would hold the change back, and {unread}",
                unread.kind
            ),
            scope: self.scope(object, unread.kind),
        };
        rendered.map(gap).collect()
    }

    /// The Proxy comes to name a ConfigMap that the inputs do not include.
    fn of_trust_bundle(&self) -> Option<Gap> {
        const FIELD: &str = "spec.trustedCA.name";
        let after = &self.applied.after;
        let proxy = after.only(Kind::PROXY)?;
        let name = proxy.text(FIELD);
        let is_new = !name.is_empty() && self.changes(&ObjectRef::to(Kind::PROXY, proxy), FIELD);
        (is_new && after.named(Kind::CONFIG_MAP, name).is_none()).then(|| Gap {
            reason: format!("the Proxy's trustedCA is the ConfigMap {name}, which neither the inputs nor the change include"),
            scope: Scope::All,
        })
    }

    /// Nodes that are not among the inputs may move to another pool unseen.
    fn of_nodes(&self) -> Option<Gap> {
        let Applied { before, after, .. } = self.applied;
        let counts = before
            .all(Kind::POOL)
            .map(|pool| pool.at("status.machineCount"));
        let counted: u64 = counts.filter_map(Value::as_u64).sum();
        let given = before.all(Kind::NODE).count() as u64;
        let may_move_unseen = |object: &ObjectRef| match (before.get(object), after.get(object)) {
            (None, _) if object.kind == Kind::NODE => true,
            // With no Nodes at all, a new pool's effect counts however many it gets.
            (None, _) => given > 0 && self.moves_nodes(object),
            (Some(_), Some(_)) => object.kind == Kind::POOL && self.moves_nodes(object),
            (Some(_), None) => false,
        };
        let are_missing = given == 0 || given < counted;
        (are_missing && self.applied.judged.iter().any(may_move_unseen)).then(|| Gap {
            reason:
                "the change may move nodes to another pool, and the inputs do not include all Nodes"
                    .to_owned(),
            scope: Scope::All,
        })
    }
}
