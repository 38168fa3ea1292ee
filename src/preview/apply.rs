//! The cluster's objects after `oc delete` and `oc apply`.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::patch::{SERVERS_OWN, patch};
use super::request::{Contents, Deletion, Manifest, OtherFile, Request};
use super::result::{Edit, EditOutcome, FileOutcome};
use super::{proxy, unread, warnings};
use crate::evidence::{Evidence, Side};
use crate::redact::DraftFinding;
use common::json::{self, Json};
use mco::api::Resource;
use mco::draft::{self, Draft, ToDraft, draft, quote};
use mco::kind::{Kind, ObjectRef};
use mco::lint::{self, Lint};
use mco::reach::{self, Influence, NotJudged, Reach, Scope};
use mco::release::Release;
use mco::render::{Doubt, Objects, pools};
use mco::target::ObjectArgument;
use mco::{PREFIX, name, validate};

/// Something that leaves the effect on some pools unknown.
pub struct UnknownEffect {
    /// A clause without a capital or a full stop.
    pub reason: Draft,
    pub scope: Scope,
}

/// A change to an object that another operator acts on.
pub struct OperatorEdit {
    pub reference: ObjectRef,
    /// The cluster's copy, if the input has it.
    pub before: Option<Value>,
    /// The copy of `--base`, if it has one.
    pub base: Option<Value>,
    /// None if it is deleted.
    pub after: Option<Value>,
    pub file: Option<String>,
}

pub struct Applied<'a> {
    evidence: &'a Evidence,
    release: Release,
    pub before: Objects,
    pub after: Objects,
    pub edits: Vec<Edit<Draft>>,
    /// The objects of the request that are judged, whether or not they change.
    pub judged: Vec<ObjectRef>,
    pub not_judged: Vec<UnknownEffect>,
    /// The objects that the request changes, each with its file.
    pub changed: Vec<(ObjectRef, Option<String>)>,
    /// What cannot be predicted exactly. These apply to every pool.
    pub doubts: Vec<Doubt>,
    pub findings: Vec<DraftFinding>,
    /// These have no `Edit` yet.
    pub for_operators: Vec<OperatorEdit>,
    /// The files of what is not judged, each with the pools that it could reach.
    pub causes: Vec<(String, Scope)>,
    pub other_files: Vec<FileOutcome<Draft>>,
}

impl<'a> Applied<'a> {
    /// Deletes, and then applies: an object that is named in both is replaced.
    pub fn of(evidence: &'a Evidence, request: &Request, release: Release) -> Result<Self> {
        let mut before = evidence.render_objects(Side::Cluster);
        for kind in [Kind::NODE, Kind::MACHINE_CONFIGURATION] {
            for object in evidence.all(Side::Cluster, kind) {
                before.push(kind, object.value.clone());
            }
        }
        let mut applied = Self {
            evidence,
            release,
            after: before.clone(),
            before,
            edits: Vec::new(),
            judged: Vec::new(),
            not_judged: Vec::new(),
            changed: Vec::new(),
            doubts: Vec::new(),
            findings: Vec::new(),
            for_operators: Vec::new(),
            causes: Vec::new(),
            other_files: Vec::new(),
        };
        for deletion in &request.delete {
            match deletion {
                Deletion::Judged(target) => applied.delete(target)?,
                Deletion::Other { resource, name } => applied.delete_other(resource, name),
            }
        }
        for manifest in &request.apply {
            applied.apply(manifest);
        }
        for file in &request.other_files {
            applied.account_for(file);
        }
        applied.fail_what_selects_no_pool();
        let followed = proxy::follow(&applied.before, &mut applied.after, release);
        applied.doubts.extend(followed.doubt);
        applied.findings.extend(followed.finding);
        Ok(applied)
    }

    pub fn file_of(&self, object: &ObjectRef) -> Option<String> {
        let (_, file) = self.changed.iter().rfind(|(it, _)| it == object)?;
        file.clone()
    }

    fn delete(&mut self, target: &ObjectArgument) -> Result<()> {
        let existing = target.kinds.iter().find_map(|kind| {
            let object = self.before.named(*kind, &target.name)?;
            Some((ObjectRef::to(*kind, object), object))
        });
        let asked = ObjectRef::new(target.kinds[0], &target.name);
        let (reference, outcome) = match existing {
            None if is_rendered(&asked) && self.evidence.config(&asked.name).is_some() => {
                let finding = warnings::deleting_rendered(&asked, &self.before);
                self.findings.extend(finding);
                (asked, EditOutcome::Deleted)
            }
            None if let Some(unread) = target
                .kinds
                .iter()
                .find_map(|kind| unread::of(self.evidence, *kind)) =>
            {
                let found = NotJudged::anywhere(
                    Influence::Unlisted,
                    draft!("was not found, and {}", unread),
                );
                self.leave_out(asked.to_draft(), None, found);
                return Ok(());
            }
            None => bail!("cannot delete {asked}: the input does not include it"),
            Some((reference, object)) if let Some(lint) = lint::generated(&reference, object) => {
                self.report(&reference, [lint]);
                (reference, EditOutcome::Reverted)
            }
            Some((reference, _)) => {
                self.after.remove(&reference);
                self.changed.push((reference.clone(), None));
                (reference, EditOutcome::Deleted)
            }
        };
        self.record(reference.to_draft(), None, outcome, None);
        self.judged.push(reference);
        Ok(())
    }

    fn delete_other(&mut self, resource: &str, name: &str) {
        let title = draft!("{}/{}", quote(resource), quote(name));
        if reach::is_harmless_resource(resource) {
            self.record(title, None, EditOutcome::Unrelated, None);
        } else {
            let reason = "is of a kind whose deletion may affect the nodes";
            self.leave_out(
                title,
                None,
                NotJudged::anywhere(Influence::Unlisted, reason),
            );
        }
    }

    fn account_for(&mut self, file: &OtherFile) {
        let name = file.path.display().to_string();
        let reach = match &file.contents {
            Contents::Read(bytes) => reach::file(&file.path, bytes, self.release),
            Contents::Unrelated => Reach::Unrelated,
            Contents::Unread(reason) => {
                Reach::NotJudged(NotJudged::anywhere(Influence::Unlisted, reason.clone()))
            }
        };
        let (judgement, reason) = match reach {
            Reach::NotJudged(found) => {
                self.report_not_judged(&draft::path(&name), Some(&name), &found);
                (reach::Judgement::NotJudged, Some(found.reason))
            }
            Reach::Unrelated | Reach::Judged(_) => (reach::Judgement::Unrelated, None),
        };
        self.other_files.push(FileOutcome {
            file: draft::path(name),
            judgement,
            reason,
        });
    }

    fn apply(&mut self, manifest: &Manifest) {
        let Manifest { object, file } = manifest;
        let title = lint::title(object);
        if let Some(kind) = Kind::of(object).filter(|it| reach::COMPARED_KINDS.contains(it)) {
            let before = self.evidence.named(Side::Cluster, kind, object.name());
            let before = before.map(|it| it.value.clone());
            let mut after = before.clone().unwrap_or_default();
            patch(&mut after, &self.as_sent(kind, object), &Value::Null, "");
            if before.as_ref() == Some(&after) {
                return self.record(title, file.as_ref(), EditOutcome::Unchanged, None);
            }
            return self.for_operators.push(OperatorEdit {
                reference: ObjectRef::to(kind, object),
                before,
                base: None,
                after: Some(after),
                file: file.clone(),
            });
        }
        let first_finding = self.findings.len();
        let outcome = match self.reach(object) {
            _ if let Some(lint) = lint::wrong_kind(object) => {
                self.report(&title, [lint]);
                EditOutcome::Rejected
            }
            Reach::Judged(kind) => self.store(kind, manifest),
            Reach::Unrelated => {
                let id = Kind::of(object).map(|kind| ObjectRef::to(kind, object));
                self.report(&title, id.as_ref().and_then(lint::unread_name));
                EditOutcome::Unrelated
            }
            Reach::NotJudged(found) => return self.leave_out(title, file.as_ref(), found),
        };
        self.record(title, file.as_ref(), outcome, None);
        for finding in &mut self.findings[first_finding..] {
            finding.file.clone_from(file);
        }
    }

    /// Some objects of kinds that are judged reach the nodes in a way that the render does not show.
    fn reach(&self, object: &Value) -> Reach {
        let name = object.name();
        let reason = match reach::object(object, self.release) {
            Reach::Judged(Kind::MACHINE_CONFIG) if name::split(name).is_some() => {
                let known = self.evidence.config(name);
                if known.is_some_and(|config| *config.spec() == object["spec"]) {
                    return Reach::Unrelated;
                }
                "is a rendered config that the cluster does not have in this form, and nodes may use it"
            }
            Reach::Judged(Kind::NODE) if self.sets_daemons_annotation(object) => {
                "sets an annotation that the node's daemon acts on"
            }
            Reach::Judged(Kind::NETWORK) if self.changes_networks(object) => {
                "changes the cluster's networks, which the network operator passes on to the nodes"
            }
            other => return other,
        };
        Reach::NotJudged(NotJudged::anywhere(Influence::ActsOnNodes, reason))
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

    pub(super) fn record(
        &mut self,
        object: Draft,
        file: Option<&String>,
        outcome: EditOutcome,
        reason: Option<Draft>,
    ) {
        let (file, judgement) = (file.map(draft::path), outcome.judgement());
        self.edits.push(Edit {
            object,
            outcome,
            file,
            judgement,
            reason,
        });
    }

    fn report(&mut self, subject: impl ToDraft, lints: impl IntoIterator<Item = Lint>) {
        let finding = |lint| warnings::of_lint(&subject, lint);
        self.findings.extend(lints.into_iter().map(finding));
    }

    pub(super) fn leave_out(&mut self, object: Draft, file: Option<&String>, found: NotJudged) {
        let outcome = match found.influence {
            Influence::MakesInputs => EditOutcome::Indirect,
            _ => EditOutcome::NotJudged,
        };
        self.report_not_judged(&object, file, &found);
        self.record(object, file, outcome, Some(found.reason));
    }

    pub fn report_not_judged(&mut self, subject: &Draft, file: Option<&String>, found: &NotJudged) {
        self.findings
            .push(warnings::not_judged(subject, found).with_file(file.cloned()));
        self.causes
            .extend(file.map(|file| (file.clone(), found.scope.clone())));
        self.not_judged.push(UnknownEffect {
            reason: draft!("{} is not judged: it {}", subject, found.reason),
            scope: found.scope.clone(),
        });
    }

    /// The controller marks such a KubeletConfig or ContainerRuntimeConfig as failed, which may hold pools back.
    fn fail_what_selects_no_pool(&mut self) {
        for (reference, _) in self
            .changed
            .iter()
            .filter(|it| pools::OWNERS.contains(&it.0.kind))
        {
            let Some(mut object) = self.after.get(reference).cloned() else {
                continue;
            };
            let all_pools = Vec::from_iter(self.after.all(Kind::POOL));
            if !all_pools.is_empty() && !lint::selects_a_pool(&object, &all_pools) {
                let failure =
                    json!({"type": "Failure", "status": "False", "message": "it selects no pool"});
                object["status"] = json!({"conditions": [failure]});
                self.after.put(reference.kind, object);
            }
        }
    }

    fn store(&mut self, kind: Kind, manifest: &Manifest) -> EditOutcome {
        let sent = self.as_sent(kind, &manifest.object);
        let reference = ObjectRef::to(kind, &sent);
        self.judged.push(reference.clone());
        let existing = self.after.get(&reference).cloned();
        let mut merged = existing.clone().unwrap_or_default();
        let last_applied = self.last_applied(&reference);
        let kept = patch(&mut merged, &sent, last_applied, "");
        let refusals = lint::refused_by_api(&merged, self.release);
        if !refusals.is_empty() {
            self.report(&reference, refusals);
            return EditOutcome::Rejected;
        }
        let mut stored = validate::stored(&merged, self.release);
        let dropped = lint::dropped_fields(&reference, &validate::decoded(&merged), &stored);
        self.report(&reference, dropped);
        if existing.as_ref() == Some(&stored) {
            return EditOutcome::Unchanged;
        }
        if let Some(lint) = existing
            .as_ref()
            .and_then(|it| lint::generated(&reference, it))
            && kind != Kind::POOL
        {
            self.report(&reference, [lint]);
            return EditOutcome::Reverted;
        }
        self.report(&reference, lint::ignored_fields(&reference, &sent));
        self.report(&reference, lint::redaction_marker(&reference, &sent));
        self.findings
            .extend(warnings::kept_fields(&reference, &kept));
        if let Some(old) = self.before.get(&reference) {
            carry_over(kind, old, &mut stored);
        }
        self.after.put(kind, stored);
        self.changed.push((reference, manifest.file.clone()));
        match existing {
            Some(_) => EditOutcome::Configured,
            None => EditOutcome::Created,
        }
    }

    /// A manifest without what the API server ignores in it.
    fn as_sent(&self, kind: Kind, manifest: &Value) -> Value {
        let mut object = manifest.clone();
        json::set(&mut object, &["status"], None);
        for field in SERVERS_OWN {
            json::set(&mut object, &["metadata", field], None);
        }
        if ![Kind::SECRET, Kind::CONFIG_MAP, Kind::IMAGE_POLICY].contains(&kind) {
            json::set(&mut object, &["metadata", "namespace"], None);
        } else if object.namespace().is_empty()
            && let Some(existing) = self.after.named(kind, object.name())
        {
            object["metadata"]["namespace"] = existing.namespace().into();
        }
        if kind == Kind::SECRET {
            json::set(&mut object, &["stringData"], None);
            for (key, text) in manifest.members("stringData") {
                let encoded = mco::data_url::to_base64(text.text("").as_bytes());
                json::set(&mut object, &["data", key], Some(encoded.into()));
            }
        }
        object
    }

    fn last_applied(&self, reference: &ObjectRef) -> &'a Value {
        let mut all = self.evidence.all(Side::Cluster, reference.kind);
        all.find(|object| object.reference() == *reference)
            .map_or(&Value::Null, |object| &object.applied_keys)
    }
}

/// An update keeps the status. But the old status of a KubeletConfig or ContainerRuntimeConfig says nothing about a
/// new spec.
fn carry_over(kind: Kind, old: &Value, new: &mut Value) {
    let is_stale = pools::OWNERS.contains(&kind) && old["spec"] != new["spec"];
    let status = old.get("status").filter(|_| !is_stale);
    json::set(new, &["status"], status.cloned());
}

fn is_rendered(reference: &ObjectRef) -> bool {
    reference.kind == Kind::MACHINE_CONFIG && name::split(&reference.name).is_some()
}
