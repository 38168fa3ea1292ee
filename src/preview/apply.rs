//! The cluster's objects after `oc delete` and `oc apply`.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::needs::Gap;
use super::patch::{SERVERS_OWN, patch};
use super::{Deletion, Edit, Manifest, Outcome, Request, proxy, unread, warnings};
use crate::diagnosis::Finding;
use crate::evidence::{Evidence, Side};
use common::json::{self, Json};
use mco::api::Resource;
use mco::kind::{Kind, ObjectRef};
use mco::reach::{self, NotJudged, Reach, Why};
use mco::release::Release;
use mco::render::{Doubt, Objects, pools};
use mco::target::Target;
use mco::{PREFIX, name, selector, validate};

pub struct Applied<'a> {
    evidence: &'a Evidence,
    release: Release,
    pub before: Objects,
    pub after: Objects,
    pub edits: Vec<Edit>,
    /// The objects of the request that are judged, whether or not they change.
    pub judged: Vec<ObjectRef>,
    pub not_judged: Vec<Gap>,
    /// The objects that the request changes, each with its file.
    pub changed: Vec<(ObjectRef, Option<String>)>,
    /// What cannot be followed to the render. They hold for every pool.
    pub doubts: Vec<Doubt>,
    pub findings: Vec<Finding>,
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

    fn delete(&mut self, target: &Target) -> Result<()> {
        let existing = target.kinds.iter().find_map(|kind| {
            let object = self.before.named(*kind, &target.name)?;
            Some((ObjectRef::to(*kind, object), object))
        });
        let asked = ObjectRef::new(target.kinds[0], &target.name);
        let (reference, outcome) = match existing {
            None if is_rendered(&asked) && self.evidence.config(&asked.name).is_some() => {
                let finding = warnings::deleting_rendered(&asked, &self.before);
                self.findings.extend(finding);
                (asked, Outcome::Deleted)
            }
            None if let Some(unread) = target
                .kinds
                .iter()
                .find_map(|kind| unread::of(self.evidence, *kind)) =>
            {
                let found =
                    NotJudged::anywhere(Why::Unlisted, format!("was not found, and {unread}"));
                self.leave_out(asked.to_string(), None, found);
                return Ok(());
            }
            None => bail!("cannot delete {asked}: the inputs do not include it"),
            Some((reference, object)) if is_owned(&reference, object) => {
                self.findings.push(warnings::owned(&reference, object));
                (reference, Outcome::Reverted)
            }
            Some((reference, _)) => {
                self.after.remove(&reference);
                self.changed.push((reference.clone(), None));
                (reference, Outcome::Deleted)
            }
        };
        self.record(reference.to_string(), None, outcome);
        self.judged.push(reference);
        Ok(())
    }

    fn delete_other(&mut self, resource: &str, name: &str) {
        let title = format!("{resource}/{name}");
        if reach::is_harmless_resource(resource) {
            self.record(title, None, Outcome::Unrelated);
        } else {
            let reason = "is of a kind whose deletion may reach the nodes";
            self.leave_out(title, None, NotJudged::anywhere(Why::Unlisted, reason));
        }
    }

    fn apply(&mut self, manifest: &Manifest) {
        let Manifest { object, file } = manifest;
        let title = format!("{}/{}", object.kind_name(), object.name());
        let first_finding = self.findings.len();
        match self.reach(object) {
            _ if let Some(finding) = warnings::misspelt(&title, object) => {
                self.findings.push(finding);
                self.record(title, file.clone(), Outcome::Rejected);
            }
            Reach::Judged(kind) => {
                let outcome = self.store(kind, manifest);
                self.record(title, file.clone(), outcome);
            }
            Reach::Unrelated => {
                self.findings.extend(warnings::misnamed(&title, object));
                self.record(title, file.clone(), Outcome::Unrelated);
            }
            Reach::NotJudged(found) => self.leave_out(title, file.clone(), found),
        }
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
                "is a rendered config that the cluster does not have in this form, and nodes may take it"
            }
            Reach::Judged(Kind::NODE) if self.sets_daemons_annotation(object) => {
                "sets an annotation that the node's daemon acts on"
            }
            Reach::Judged(Kind::NETWORK) if self.changes_networks(object) => {
                "changes the cluster's networks, which the network operator passes on to the nodes"
            }
            other => return other,
        };
        Reach::NotJudged(NotJudged::anywhere(Why::ActsOnNodes, reason))
    }

    fn changes_networks(&self, network: &Value) -> bool {
        let old = self.before.only(Kind::NETWORK).unwrap_or(&Value::Null);
        let differs = |path: &str| !network.at(path).is_null() && network.at(path) != old.at(path);
        differs("spec.clusterNetwork") || differs("spec.serviceNetwork")
    }

    fn sets_daemons_annotation(&self, node: &Value) -> bool {
        let old = self.before.named(Kind::NODE, node.name());
        let old = old.unwrap_or(&Value::Null).annotations();
        let mut annotations = node.members("metadata.annotations");
        annotations.any(|(key, value)| key.starts_with(PREFIX) && old[key] != *value)
    }

    fn record(&mut self, object: String, file: Option<String>, outcome: Outcome) {
        self.edits.push(Edit {
            object,
            outcome,
            file,
            judgement: outcome.judgement(),
            reason: None,
        });
    }

    fn leave_out(&mut self, object: String, file: Option<String>, found: NotJudged) {
        let outcome = match found.why {
            Why::MakesInputs => Outcome::Indirect,
            _ => Outcome::NotJudged,
        };
        self.findings.push(warnings::not_judged(&object, &found));
        self.not_judged.push(Gap::not_judged(&object, &found));
        self.edits.push(Edit {
            object,
            outcome,
            file,
            judgement: outcome.judgement(),
            reason: Some(found.reason),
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
            let wanted = object.at("spec.machineConfigPoolSelector");
            let is_picked = |pool: &Value| selector::matches(wanted, pool.labels());
            if self.after.only(Kind::POOL).is_some() && !self.after.all(Kind::POOL).any(is_picked) {
                let failure =
                    json!({"type": "Failure", "status": "False", "message": "it selects no pool"});
                object["status"] = json!({"conditions": [failure]});
                self.after.put(reference.kind, object);
            }
        }
    }

    fn store(&mut self, kind: Kind, manifest: &Manifest) -> Outcome {
        let sent = self.as_sent(kind, &manifest.object);
        let reference = ObjectRef::to(kind, &sent);
        self.judged.push(reference.clone());
        let existing = self.after.get(&reference).cloned();
        let mut merged = existing.clone().unwrap_or_default();
        let last_applied = self.last_applied(&reference);
        let kept = patch(&mut merged, &sent, last_applied, "");
        let problems = validate::admission(&merged, self.release);
        if !problems.is_empty() {
            let rejected = |problem| warnings::rejected(&reference, problem);
            self.findings.extend(problems.iter().map(rejected));
            return Outcome::Rejected;
        }
        let mut stored = validate::stored(&merged, self.release);
        self.findings
            .extend(warnings::pruned(&reference, &merged, &stored));
        if existing.as_ref() == Some(&stored) {
            return Outcome::Unchanged;
        }
        if let Some(owned) = existing.as_ref().filter(|it| is_owned(&reference, it))
            && kind != Kind::POOL
        {
            self.findings.push(warnings::owned(&reference, owned));
            return Outcome::Reverted;
        }
        self.findings
            .extend(warnings::of_stored(&reference, &sent, &kept));
        if let Some(old) = self.before.get(&reference) {
            carry_over(kind, old, &mut stored);
        }
        self.after.put(kind, stored);
        self.changed.push((reference, manifest.file.clone()));
        match existing {
            Some(_) => Outcome::Configured,
            None => Outcome::Created,
        }
    }

    /// A manifest without what the API server does not take from it.
    fn as_sent(&self, kind: Kind, manifest: &Value) -> Value {
        let mut object = manifest.clone();
        json::set(&mut object, &["status"], None);
        for field in SERVERS_OWN {
            json::set(&mut object, &["metadata", field], None);
        }
        if ![Kind::SECRET, Kind::CONFIG_MAP, Kind::IMAGE_POLICY].contains(&kind) {
            json::set(&mut object, &["metadata", "namespace"], None);
        } else if object.namespace().is_empty()
            && let Some(namesake) = self.after.named(kind, object.name())
        {
            object["metadata"]["namespace"] = namesake.at("metadata.namespace").clone();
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

/// The status outlasts a replacement. Of an input with a source of its own, it no longer speaks for a new spec.
fn carry_over(kind: Kind, old: &Value, new: &mut Value) {
    let is_stale = pools::OWNERS.contains(&kind) && old["spec"] != new["spec"];
    let status = old.get("status").filter(|_| !is_stale);
    json::set(new, &["status"], status.cloned());
}

fn is_rendered(reference: &ObjectRef) -> bool {
    reference.kind == Kind::MACHINE_CONFIG && name::split(&reference.name).is_some()
}

/// Whether the operator makes the object, and makes it again.
fn is_owned(reference: &ObjectRef, object: &Value) -> bool {
    match reference.kind {
        Kind::MACHINE_CONFIG => pools::is_generated(object),
        Kind::POOL => pools::template_role(&reference.name) == reference.name,
        kind => kind == Kind::CONTROLLER_CONFIG,
    }
}
