//! The cluster's objects after `oc delete` and `oc apply`.

use anyhow::{Result, bail};
use serde_json::Value;

use super::patch::{SERVERS_OWN, patch};
use super::{Edit, Manifest, Outcome, Request, proxy, warnings};
use crate::diagnosis::Finding;
use crate::evidence::{Evidence, Side};
use crate::json::{self, Json};
use crate::mco::kind::{Kind, MCO_GROUP, ObjectRef};
use crate::mco::release::Release;
use crate::mco::render::{Doubt, Input, Objects, Why, pools};
use crate::mco::target::Target;
use crate::mco::{name, validate};

/// Kinds of which another operator makes MachineConfigs or KubeletConfigs, and a word of their API group.
const INDIRECT: [(&str, &str); 9] = [
    ("PerformanceProfile", "performance"),
    ("Tuned", "tuned"),
    ("SriovNetworkPoolConfig", "sriovnetwork"),
    ("ComplianceRemediation", "compliance"),
    ("KataConfig", "kataconfiguration"),
    ("NUMAResourcesOperator", "nodetopology"),
    ("Network", "operator.openshift.io"),
    ("Config", "imageregistry"),
    ("ClusterVersion", "config.openshift.io"),
];

/// The operator's own kinds that reach no config. Any other that is not known here may.
const NOT_RENDERED: [&str; 3] = ["MachineConfigNode", "MachineOSBuild", "PinnedImageSet"];

pub struct Applied<'a> {
    evidence: &'a Evidence,
    release: Release,
    pub before: Objects,
    pub after: Objects,
    pub edits: Vec<Edit>,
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
            changed: Vec::new(),
            doubts: Vec::new(),
            findings: Vec::new(),
        };
        for target in &request.delete {
            applied.delete(target)?;
        }
        for manifest in &request.apply {
            applied.apply(manifest);
        }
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
            None => bail!("cannot delete {asked}: the cluster's objects at hand have none such"),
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
        self.edits.push(Edit {
            object: reference.to_string(),
            outcome,
            file: None,
        });
        Ok(())
    }

    fn apply(&mut self, manifest: &Manifest) {
        let object = &manifest.object;
        let title = format!("{}/{}", object.text("kind"), object.text("metadata.name"));
        let first_finding = self.findings.len();
        let outcome = match Kind::of(object).filter(|kind| is_read(*kind, object)) {
            Some(kind) => self.store(kind, manifest),
            None if let Some(finding) = warnings::misspelt(&title, object) => {
                self.findings.push(finding);
                Outcome::Rejected
            }
            None if is_indirect(object) => {
                self.doubts.push(Doubt {
                    why: Why::Unknown,
                    inputs: Vec::new(),
                    reason: format!("{title} may turn into MachineConfigs in a way that bootdrift does not follow"),
                });
                Outcome::Indirect
            }
            None => {
                self.findings.extend(warnings::misnamed(&title, object));
                Outcome::Unrelated
            }
        };
        for finding in &mut self.findings[first_finding..] {
            finding.file.clone_from(&manifest.file);
        }
        self.edits.push(Edit {
            object: title,
            outcome,
            file: manifest.file.clone(),
        });
    }

    fn store(&mut self, kind: Kind, manifest: &Manifest) -> Outcome {
        let sent = self.as_sent(kind, &manifest.object);
        let reference = ObjectRef::to(kind, &sent);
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
        if is_rendered(&reference) {
            return Outcome::Unrelated;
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
        } else if object.text("metadata.namespace").is_empty()
            && let Some(namesake) = self.after.named(kind, object.text("metadata.name"))
        {
            object["metadata"]["namespace"] = namesake.at("metadata.namespace").clone();
        }
        if kind == Kind::SECRET {
            json::set(&mut object, &["stringData"], None);
            for (key, text) in manifest.members("stringData") {
                let encoded = crate::mco::data_url::to_base64(text.text("").as_bytes());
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

fn is_read(kind: Kind, object: &Value) -> bool {
    let is_named = |name: &str| object.text("metadata.name") == name;
    let namespace = object.text("metadata.namespace");
    match kind {
        Kind::MACHINE_CONFIG | Kind::POOL | Kind::NODE => true,
        Kind::MACHINE_CONFIGURATION => is_named("cluster"),
        Kind::SECRET | Kind::CONFIG_MAP if !matches!(namespace, "openshift-config" | "") => false,
        _ => Input::find(kind).is_some_and(|input| input.only_named.is_none_or(is_named)),
    }
}

fn is_indirect(object: &Value) -> bool {
    let (version, name) = (object.text("apiVersion"), object.text("kind"));
    if version.starts_with(MCO_GROUP) {
        return !NOT_RENDERED.contains(&name);
    }
    let mut kinds = INDIRECT.iter();
    kinds.any(|(kind, group)| name == *kind && version.contains(group))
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
