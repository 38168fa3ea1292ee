//! The cluster's objects after a request's deletions and manifests.

mod delete;
mod files;
mod merge;
mod notes;
mod policy;
mod route;
mod store;

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::edit::{Edit, EditOutcome, FileOutcome};
use super::request::Request;
use super::{infrastructure, proxy, warnings};
use crate::evidence::{Evidence, Object, Side};
use crate::redact::DraftFinding;
use mco::draft::{self, Draft, ToDraft, draft};
use mco::kind::{Kind, ObjectRef};
use mco::lint::{self, Lint};
use mco::reach::{self, Influence, NotJudged, Scope};
use mco::release::Release;
use mco::render::{Doubt, Objects, pools};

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

/// What is left to do with a manifest.
enum Verdict {
    Done(EditOutcome),
    /// Nothing shows whether the cluster has it in this form.
    Unseen(NotJudged),
    /// It differs from the cluster's copy, in a way that is not judged.
    Differs(NotJudged),
    ForOperator,
}

pub struct Applied<'a> {
    evidence: &'a Evidence,
    release: Release,
    /// The cluster's objects of the kinds that are judged or compared.
    copies: HashMap<ObjectRef, &'a Object>,
    /// The line of each manifest, by its file and its title.
    lines: HashMap<(String, Draft), usize>,
    /// The last file in `changed` of each object.
    files: HashMap<ObjectRef, Option<String>>,
    /// How many objects that could reach a node were left out only because both sides agree.
    assumed_applied: usize,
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
        if let Some(payload) = &request.payload {
            before = before.with_templates(Some(payload.templates.clone()));
        }
        for kind in [Kind::NODE, Kind::MACHINE_CONFIGURATION] {
            for object in evidence.all(Side::Cluster, kind) {
                before.push(kind, object.value.clone());
            }
        }
        let kinds =
            Kind::all().filter(|it| reach::is_judged(*it) || reach::COMPARED_KINDS.contains(it));
        let copies = kinds.flat_map(|kind| evidence.all(Side::Cluster, kind));
        let lines = request.apply.iter().filter_map(|manifest| {
            let place = (manifest.origin.file.clone()?, lint::title(&manifest.object));
            Some((place, manifest.origin.line?))
        });
        let mut applied = Self {
            evidence,
            release,
            copies: copies.map(|object| (object.reference(), object)).collect(),
            lines: lines.collect(),
            files: HashMap::new(),
            assumed_applied: 0,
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
            applied.delete(deletion)?;
        }
        for manifest in &request.apply {
            applied.apply(manifest);
        }
        for file in &request.other_files {
            applied.account_for(file);
        }
        applied
            .findings
            .extend(notes::assumed_applied(applied.assumed_applied));
        applied.fail_what_selects_no_pool();
        let followed = proxy::follow(&applied.before, &mut applied.after, release);
        applied.doubts.extend(followed.doubt);
        applied.findings.extend(followed.finding);
        let file = applied.file_of(&ObjectRef::new(Kind::INFRASTRUCTURE, "cluster"));
        let refused = infrastructure::follow(&applied.before, &mut applied.after, release);
        applied
            .findings
            .extend(refused.map(|it| it.with_file(file)));
        Ok(applied)
    }

    pub fn file_of(&self, object: &ObjectRef) -> Option<String> {
        self.files.get(object)?.clone()
    }

    fn mark_changed(&mut self, object: ObjectRef, file: Option<String>) {
        self.files.insert(object.clone(), file.clone());
        self.changed.push((object, file));
    }

    pub(super) fn record(
        &mut self,
        object: Draft,
        file: Option<&String>,
        outcome: EditOutcome,
        reason: Option<Draft>,
    ) {
        let line = file.and_then(|file| self.lines.get(&(file.clone(), object.clone())));
        self.edits.push(Edit {
            object,
            outcome,
            file: file.map(draft::path),
            line: line.copied(),
            judgement: outcome.judgement(),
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

    /// Replaces the usual remedy of what was just reported as not judged.
    fn advise(&mut self, remedy: impl Into<Draft>) {
        if let Some(finding) = self.findings.last_mut() {
            finding.remedy = remedy.into();
        }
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
}
