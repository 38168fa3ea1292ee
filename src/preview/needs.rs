//! What the answer depends on, and the input does not include.

use itertools::Itertools;

use super::apply::{Applied, UnknownEffect};
use super::forecast::MissingPolicies;
use super::unread::{self, UnreadKind};
use crate::evidence::{Evidence, LIVE_CLUSTER, Side};
use crate::finding::Severity;
use crate::redact::DraftFinding;
use common::json::Json;
use mco::api::Pool;
use mco::draft::{self, Draft, ToDraft, draft, quote};
use mco::kind::{Kind, ObjectRef};
use mco::reach::Scope;
use mco::release::{Release, fact};
use mco::render::{INPUTS, Input, pools};

pub struct Needs<'a> {
    pub evidence: &'a Evidence,
    pub applied: &'a Applied<'a>,
    pub release: Release,
}

impl Needs<'_> {
    /// What is missing, whatever the pools render to.
    pub fn unknowns(&self) -> Vec<UnknownEffect> {
        let mut unknowns = Vec::new();
        for unread in self.unread() {
            let needing = self.applied.judged.iter();
            let needing = needing.filter(|object| self.depends_on(object, unread.kind));
            unknowns.extend(needing.map(|object| UnknownEffect {
                reason: unread.to_draft(),
                scope: self.scope(object, unread.kind),
            }));
        }
        unknowns.extend(self.of_failures());
        unknowns.extend(self.of_nodes());
        unknowns.extend(self.of_trust_bundle());
        unknowns
    }

    /// An upgrade renders every input again.
    pub fn of_upgrade(&self) -> Option<UnknownEffect> {
        let unread = self.unread().find(|it| it.kind != Kind::NODE)?;
        Some(UnknownEffect {
            reason: unread.to_draft(),
            scope: Scope::All,
        })
    }

    pub fn policy(&self) -> Option<MissingPolicies<Draft>> {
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
            return Some(MissingPolicies::Unread(unread.to_draft()));
        }
        if let Some(object) = self.evidence.named(Side::Cluster, kind, "cluster") {
            // YAML that is cut between two lines still parses. The API server accepts no such object.
            return object.value["spec"].is_null().then(|| {
                let (source_path, why) = (object.file.clone(), "it ends before its spec".into());
                MissingPolicies::Unread(
                    UnreadKind {
                        kind,
                        source_path,
                        why,
                    }
                    .to_draft(),
                )
            });
        }
        let was_asked_for = self
            .evidence
            .inputs
            .iter()
            .any(|it| it.path == LIVE_CLUSTER);
        let has_none = was_asked_for || self.evidence.has_complete_list(Side::Cluster, kind);
        let is_applied = self.applied.after.only(kind).is_some();
        (!has_none && !is_applied).then_some(MissingPolicies::NotGiven)
    }

    /// A warning for each file or request that failed, and that may have contained something that a preview reads.
    pub fn findings(&self) -> Vec<DraftFinding> {
        let all = self
            .unread()
            .chain(unread::of(self.evidence, Kind::MACHINE_CONFIGURATION));
        let warning = |unread: UnreadKind| {
            let summary = draft!(
                "It could not be read, so the preview does not include it: {}",
                unread.why
            );
            let remedy =
                "Get a complete copy of it, or read the cluster as a user who may list it.";
            DraftFinding::new(
                Severity::Warning,
                "unread",
                draft::path(unread.source_path),
                summary,
                remedy,
            )
        };
        all.unique_by(|it| it.source_path.clone())
            .map(warning)
            .collect()
    }

    fn unread(&self) -> impl Iterator<Item = UnreadKind> {
        let inputs = INPUTS.iter().map(|input| input.kind);
        let kinds = [Kind::MACHINE_CONFIG, Kind::POOL, Kind::NODE]
            .into_iter()
            .chain(inputs);
        kinds.filter_map(|kind| unread::of(self.evidence, kind))
    }

    /// Whether the effect of applying or deleting `object` depends on the cluster's objects of a kind.
    fn depends_on(&self, object: &ObjectRef, kind: Kind) -> bool {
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
    fn of_failures(&self) -> Vec<UnknownEffect> {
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
        let unknown = |object| UnknownEffect {
            reason: draft!(
                "a failed {} would block the change, and {}",
                unread.kind,
                unread
            ),
            scope: self.scope(object, unread.kind),
        };
        rendered.map(unknown).collect()
    }

    /// The change makes the Proxy name a ConfigMap that the input does not include.
    fn of_trust_bundle(&self) -> Option<UnknownEffect> {
        const FIELD: &str = "spec.trustedCA.name";
        let after = &self.applied.after;
        let proxy = after.only(Kind::PROXY)?;
        let name = proxy.text(FIELD);
        let is_new = !name.is_empty() && self.changes(&ObjectRef::to(Kind::PROXY, proxy), FIELD);
        (is_new && after.named(Kind::CONFIG_MAP, name).is_none()).then(|| UnknownEffect {
            reason: draft!("the `trustedCA` of the Proxy is the ConfigMap {}, which is not in the input or in the change", quote(name)),
            scope: Scope::All,
        })
    }

    /// Nodes that are not in the input may move to another pool.
    fn of_nodes(&self) -> Option<UnknownEffect> {
        let Applied { before, after, .. } = self.applied;
        let counts = before
            .all(Kind::POOL)
            .filter_map(|pool| Pool(pool).machine_count());
        let counted: u64 = counts.sum();
        let given = before.all(Kind::NODE).count() as u64;
        let may_move_unseen = |object: &ObjectRef| match (before.get(object), after.get(object)) {
            (None, _) if object.kind == Kind::NODE => true,
            // With no Nodes at all, a new pool's effect counts however many it gets.
            (None, _) => given > 0 && self.moves_nodes(object),
            (Some(_), Some(_)) => object.kind == Kind::POOL && self.moves_nodes(object),
            (Some(_), None) => false,
        };
        let are_missing = given == 0 || given < counted;
        (are_missing && self.applied.judged.iter().any(may_move_unseen)).then(|| UnknownEffect {
            reason:
                "the change may move nodes to another pool, and the input does not include all Nodes".into(),
            scope: Scope::All,
        })
    }
}
