//! Decides what becomes of each manifest: it is stored, deleted, set aside for its operator, or not judged.

use serde_json::Value;

use super::merge::{Merged, merge, removes_unnamed_fields};
use super::{Applied, OperatorEdit, Verdict, notes};
use crate::evidence::Side;
use crate::intake::manifests::{Action, InBase, Manifest, Unresolved, is_of_harmless_kind};
use crate::preview::edit::EditOutcome;
use common::json::Json;
use mco::api::Resource;
use mco::kind::{Kind, ObjectRef};
use mco::reach::{self, Influence, NotJudged, Reach, Scope};
use mco::{PREFIX, lint, name};

impl Applied<'_> {
    pub(super) fn apply(&mut self, manifest: &Manifest) {
        let (title, file) = (lint::title(&manifest.object), manifest.origin.file.as_ref());
        let is_same = manifest.in_base == InBase::Same;
        let first_finding = self.findings.len();
        let verdict = self.verdict(manifest);
        let is_unrelated = matches!(verdict, Verdict::Done(EditOutcome::Unrelated));
        match verdict {
            Verdict::Done(EditOutcome::Unchanged | EditOutcome::Unrelated) if is_same => {
                return self.findings.truncate(first_finding);
            }
            Verdict::Unseen(_) if is_same => {
                self.assumed_applied += 1;
                return;
            }
            Verdict::Done(outcome) => {
                self.findings.extend(notes::not_synced(manifest, outcome));
                self.record(title, file, outcome, None);
            }
            Verdict::Unseen(found) | Verdict::Differs(found) => {
                self.leave_out(title, file, found);
                if let Some(unresolved) = &manifest.unresolved {
                    self.advise(unresolved.remedy());
                }
            }
            Verdict::ForOperator => {}
        }
        if !is_unrelated {
            self.findings.extend(notes::of_delivery(manifest));
        }
        for finding in &mut self.findings[first_finding..] {
            finding.file = file.cloned();
        }
    }

    fn verdict(&mut self, manifest: &Manifest) -> Verdict {
        let object = &manifest.object;
        let compared = Kind::of(object).filter(|kind| reach::COMPARED_KINDS.contains(kind));
        let reach = compared.map_or_else(|| reach::object(object, self.release), Reach::Judged);
        if let Action::Nothing(_) = manifest.action {
            return Verdict::Done(match reach {
                Reach::Unrelated => EditOutcome::Unrelated,
                _ => EditOutcome::Unchanged,
            });
        }
        if let Some(unresolved) = &manifest.unresolved {
            return self.unresolved(object, reach, unresolved);
        }
        if let Some(kind) = compared {
            return self.set_aside(kind, manifest);
        }
        if manifest.action == Action::Delete {
            return self.delete_manifest(manifest, reach);
        }
        match reach {
            _ if let Some(lint) = lint::wrong_kind(object) => {
                self.report(lint::title(object), [lint]);
                Verdict::Done(EditOutcome::Rejected)
            }
            Reach::Judged(Kind::MACHINE_CONFIG) if self.is_known_rendered(object) => {
                Verdict::Done(EditOutcome::Unrelated)
            }
            Reach::Judged(kind) => match self.goes_around_the_render(kind, object) {
                Some(reason) => {
                    Verdict::Differs(NotJudged::anywhere(Influence::ActsOnNodes, reason))
                }
                None => self.store(kind, manifest),
            },
            Reach::Unrelated => {
                let id = Kind::of(object).map(|kind| ObjectRef::to(kind, object));
                self.report(lint::title(object), id.as_ref().and_then(lint::unread_name));
                Verdict::Done(EditOutcome::Unrelated)
            }
            Reach::NotJudged(found) => Verdict::Unseen(found),
        }
    }

    /// An object that is known only in part is still unrelated if its kind and name show that.
    fn unresolved(&self, object: &Value, reach: Reach, unresolved: &Unresolved) -> Verdict {
        let is_open = |text: &str| text.is_empty() || text.contains("{{") || text.contains("${");
        let (name, namespace) = (object.name(), object.namespace());
        let may_be_in_config = is_open(namespace) || namespace == "openshift-config";
        let scope = match (reach, Kind::of(object)) {
            (Reach::NotJudged(found), _) => Some(found.scope),
            (_, Some(Kind::SECRET)) => {
                let may_be_read = is_open(name) || reach::only_name(Kind::SECRET) == Some(name);
                (may_be_in_config && may_be_read).then_some(Scope::All)
            }
            (_, Some(Kind::CONFIG_MAP)) => {
                (may_be_in_config && (is_open(name) || self.refers_to(name))).then_some(Scope::All)
            }
            (Reach::Judged(kind), _) => {
                let copies = self.before.named(kind, name).into_iter().chain([object]);
                copies
                    .map(|copy| Scope::of(copy, self.release))
                    .reduce(Scope::and)
            }
            (Reach::Unrelated, kind) => {
                (is_open(name) && kind.is_some_and(reach::is_judged)).then_some(Scope::All)
            }
        };
        scope.map_or(Verdict::Done(EditOutcome::Unrelated), |scope| {
            Verdict::Unseen(NotJudged {
                influence: Influence::Contains,
                reason: unresolved.reason(),
                scope,
            })
        })
    }

    /// Whether a ConfigMap of this name may be one whose contents reach the nodes.
    fn refers_to(&self, name: &str) -> bool {
        let references = [
            (Kind::PROXY, "spec.trustedCA.name"),
            (Kind::IMAGE, "spec.additionalTrustedCA.name"),
            (Kind::INFRASTRUCTURE, "spec.cloudConfig.name"),
        ];
        let is_named = |(kind, field): &(Kind, &str)| {
            let object = self.after.named(*kind, "cluster");
            object.is_some_and(|it| it.text(field) == name)
        };
        name == "user-ca-bundle" || references.iter().any(is_named)
    }

    /// Merges the object into the cluster's copy, and leaves it to `operators` to judge the difference.
    fn set_aside(&mut self, kind: Kind, manifest: &Manifest) -> Verdict {
        let mut sent = self.as_sent(kind, &manifest.object);
        let mut copies = self.evidence.all(Side::Cluster, kind);
        let copy = copies.find(|copy| {
            let namespaces = [copy.namespace(), manifest.object.namespace()];
            copy.name() == sent.name()
                && (namespaces[0] == namespaces[1] || namespaces.contains(&""))
        });
        let namespace = copy.map_or(manifest.object.namespace(), Resource::namespace);
        if !namespace.is_empty() {
            sent["metadata"]["namespace"] = namespace.into();
        }
        let reference = ObjectRef::to(kind, &sent);
        let before = copy.map(|copy| copy.value.clone());
        let unseen = |reason: &'static str| NotJudged::anywhere(Influence::MakesInputs, reason);
        if copy.is_none() && !self.evidence.has_complete_list(Side::Cluster, kind) {
            let is_complete = [Kind::PERFORMANCE_PROFILE, Kind::TUNED].contains(&kind);
            if manifest.in_base == InBase::Same || !is_complete && removes_unnamed_fields(manifest)
            {
                return Verdict::Unseen(unseen(
                    "may remove fields, and the input does not include the cluster's copy",
                ));
            }
        } else if copy.is_none() && manifest.action == Action::Delete {
            return Verdict::Done(EditOutcome::Unchanged);
        }
        let earlier = self
            .for_operators
            .iter()
            .position(|it| it.reference == reference);
        let current = earlier.map_or(before.as_ref(), |at| self.for_operators[at].after.as_ref());
        let last_applied = copy.map_or(&Value::Null, |copy| &copy.applied_keys);
        let after = match merge(current, &sent, manifest, last_applied) {
            _ if manifest.action == Action::Delete => None,
            Merged::Object { object, .. } => Some(object),
            Merged::NothingToPatch => Some(sent),
            Merged::Refused(why) => return self.refuse_patch(&reference, why),
        };
        if current.is_some() && current == after.as_ref() {
            return Verdict::Done(EditOutcome::Unchanged);
        }
        if let Some(at) = earlier {
            self.for_operators.remove(at);
        }
        self.for_operators.push(OperatorEdit {
            reference,
            before,
            base: match &manifest.in_base {
                InBase::Differs(old) => Some(old.clone()),
                InBase::Removed => Some(manifest.object.clone()),
                InBase::Same | InBase::Absent => None,
            },
            after,
            file: manifest.origin.file.clone(),
        });
        Verdict::ForOperator
    }

    fn delete_manifest(&mut self, manifest: &Manifest, reach: Reach) -> Verdict {
        let object = &manifest.object;
        let is_platforms = ["openshift", "kube-"]
            .iter()
            .any(|start| object.name().starts_with(start));
        let is_own_namespace =
            ["Namespace", "Project"].contains(&object.kind_name()) && !is_platforms;
        match reach {
            Reach::Judged(kind) => {
                let reference = ObjectRef::to(kind, &self.as_sent(kind, object));
                self.remove(reference, manifest.origin.file.as_ref())
            }
            Reach::NotJudged(found) => Verdict::Unseen(found),
            Reach::Unrelated
                if is_own_namespace
                    || is_of_harmless_kind(object)
                    || Kind::of(object).is_some() =>
            {
                Verdict::Done(EditOutcome::Unrelated)
            }
            Reach::Unrelated => Verdict::Unseen(notes::risky_deletion()),
        }
    }

    fn is_known_rendered(&self, config: &Value) -> bool {
        let known = name::split(config.name()).and_then(|_| self.evidence.config(config.name()));
        known.is_some_and(|it| *it.spec() == config["spec"])
    }

    /// Some objects of kinds that are judged reach the nodes in a way that the render does not show.
    fn goes_around_the_render(&self, kind: Kind, object: &Value) -> Option<&'static str> {
        match kind {
            Kind::MACHINE_CONFIG if name::split(object.name()).is_some() => Some(
                "is a rendered config that the cluster does not have in this form, and nodes may use it",
            ),
            Kind::NODE if self.sets_daemons_annotation(object) => {
                Some("sets an annotation that the node's daemon acts on")
            }
            Kind::NETWORK if self.changes_networks(object) => Some(
                "changes the cluster's networks, which the network operator passes on to the nodes",
            ),
            _ => None,
        }
    }

    fn changes_networks(&self, network: &Value) -> bool {
        let old = self.before.only(Kind::NETWORK).unwrap_or(&Value::Null);
        let differs = |path: &str| !network.at(path).is_null() && network.at(path) != old.at(path);
        differs("spec.clusterNetwork") || differs("spec.serviceNetwork")
    }

    fn sets_daemons_annotation(&self, node: &Value) -> bool {
        let old = self.before.named(Kind::NODE, node.name());
        let old = old.unwrap_or(&Value::Null).annotations();
        let mut annotations = node.annotations().members("");
        annotations.any(|(key, value)| key.starts_with(PREFIX) && old[key] != *value)
    }
}
