//! Writes an object of a kind that is judged, as the API server does.

use serde_json::Value;

use super::merge::{Merged, merge};
use super::{Applied, Verdict, notes};
use crate::intake::manifests::{Action, InBase, Manifest};
use crate::preview::edit::EditOutcome;
use crate::preview::patch::SERVERS_OWN;
use crate::preview::warnings;
use common::json::{self, Json};
use mco::api::Resource;
use mco::kind::{Kind, ObjectRef};
use mco::reach::{Influence, NotJudged};
use mco::render::pools;
use mco::{lint, validate};

impl Applied<'_> {
    pub(super) fn store(&mut self, kind: Kind, manifest: &Manifest) -> Verdict {
        let sent = self.as_sent(kind, &manifest.object);
        let reference = ObjectRef::to(kind, &sent);
        let existing = self.after.get(&reference).cloned();
        let copy = self.copies.get(&reference);
        let last_applied = copy.map_or(&Value::Null, |copy| &copy.applied_keys);
        let (merged, kept) = match merge(existing.as_ref(), &sent, manifest, last_applied) {
            Merged::Object { object, kept } => (object, kept),
            Merged::Refused(why) => return self.refuse_patch(&reference, why),
            Merged::NothingToPatch => {
                let reason = "is a patch for an object that the input does not include";
                return Verdict::Unseen(NotJudged::anywhere(Influence::Unlisted, reason));
            }
        };
        let mut stored = validate::stored(&merged, self.release);
        let is_unchanged = existing.as_ref() == Some(&stored);
        if !(is_unchanged && manifest.in_base == InBase::Same) {
            self.judged.push(reference.clone());
        }
        let refusals = lint::refused_by_api(&merged, self.release);
        if !refusals.is_empty() {
            self.report(&reference, refusals);
            return Verdict::Done(EditOutcome::Rejected);
        }
        let dropped = lint::dropped_fields(&reference, &validate::decoded(&merged), &stored);
        self.report(&reference, dropped);
        if is_unchanged {
            return Verdict::Done(EditOutcome::Unchanged);
        }
        if let Some(lint) = existing
            .as_ref()
            .and_then(|it| lint::generated(&reference, it))
            && kind != Kind::POOL
        {
            self.report(&reference, [lint]);
            return Verdict::Done(EditOutcome::Reverted);
        }
        if !matches!(manifest.action, Action::JsonPatch(_)) {
            self.report(&reference, lint::ignored_fields(&reference, &sent));
        }
        self.report(&reference, lint::redaction_marker(&reference, &sent));
        self.findings
            .extend(warnings::kept_fields(&reference, &kept));
        self.findings
            .extend(notes::merged_lists(manifest, &sent, &merged));
        if let Some(old) = self.before.get(&reference) {
            carry_over(kind, old, &mut stored);
        }
        self.after.put(kind, stored);
        self.mark_changed(reference, manifest.origin.file.clone());
        Verdict::Done(match existing {
            Some(_) => EditOutcome::Configured,
            None => EditOutcome::Created,
        })
    }

    pub(super) fn refuse_patch(&mut self, object: &ObjectRef, why: &'static str) -> Verdict {
        self.findings.push(notes::refused_patch(object, why));
        Verdict::Done(EditOutcome::Rejected)
    }

    /// A manifest without what the API server ignores in it.
    pub(super) fn as_sent(&self, kind: Kind, manifest: &Value) -> Value {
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
}

/// An update keeps the status. But the old status of a KubeletConfig or ContainerRuntimeConfig says nothing about a
/// new spec.
fn carry_over(kind: Kind, old: &Value, new: &mut Value) {
    let is_stale = pools::OWNERS.contains(&kind) && old["spec"] != new["spec"];
    let status = old.get("status").filter(|_| !is_stale);
    json::set(new, &["status"], status.cloned());
}
