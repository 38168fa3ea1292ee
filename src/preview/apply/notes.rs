//! Findings about how an object gets to the cluster.

use serde_json::Value;

use crate::finding::Severity::{Error, Note, Warning};
use crate::intake::manifests::{Action, Compliance, Delivery, Idle, InBase, Manifest};
use crate::preview::edit::EditOutcome;
use crate::redact::DraftFinding;
use common::json::Json;
use mco::draft::{Draft, draft};
use mco::kind::{Kind, ObjectRef};
use mco::lint::title;
use mco::reach::{Influence, NotJudged};

pub fn of_delivery(manifest: &Manifest) -> Option<DraftFinding> {
    let is_removed = manifest.in_base == InBase::Removed;
    let (severity, check, summary, remedy) = match (&manifest.action, manifest.delivery) {
        (Action::Nothing(Idle::Disabled), _) => (
            Note,
            "disabled",
            "Its policy is disabled, so it changes nothing.",
            "",
        ),
        (Action::Nothing(Idle::InformOnly), _) => (
            Note,
            "informs",
            "Its policy only informs, and `InformOnly` cannot be overridden. So it changes nothing.",
            "",
        ),
        (Action::Nothing(Idle::OnlyChecks), _) => (
            Note,
            "informs",
            "The policy only informs about it, because it gives no name or only a status. So it changes nothing.",
            "",
        ),
        (_, Delivery::Policy { prunes: false, .. }) if is_removed => (
            Warning,
            "not-pruned",
            "The preview deletes it, but the cluster keeps an object that is only taken out of a policy.",
            "To delete it, keep it in the policy with `complianceType: mustnothave`.",
        ),
        (_, Delivery::SyncSet { prunes: false }) if is_removed => (
            Warning,
            "not-pruned",
            "The preview deletes it, but Hive keeps an object that is only taken out of a sync set.",
            "Delete it yourself, or first set `resourceApplyMode: Sync`.",
        ),
        (_, Delivery::Policy { informs: true, .. }) => (
            Note,
            "informs",
            "Its policy only informs, so nothing changes yet. The preview shows what happens when the policy is enforced, for example by a ClusterGroupUpgrade.",
            "",
        ),
        _ => return None,
    };
    Some(DraftFinding::new(
        severity,
        check,
        title(&manifest.object),
        summary,
        remedy,
    ))
}

/// A sync applies all of the new side, also what the pull request does not touch.
pub fn not_synced(manifest: &Manifest, outcome: EditOutcome) -> Option<DraftFinding> {
    let differs = matches!(
        outcome,
        EditOutcome::Created | EditOutcome::Configured | EditOutcome::Deleted
    );
    (differs && manifest.in_base == InBase::Same).then(|| {
        let summary = "`--base` has the same manifest, but the cluster does not match it. The preview includes this difference.";
        DraftFinding::new(Note, "not-synced", title(&manifest.object), summary, "")
    })
}

pub fn assumed_applied(objects: usize) -> Option<DraftFinding> {
    let summary = draft!(
        "Objects that are the same on both sides, and that could not be compared with the cluster: {}. The preview assumes that they are already applied.",
        objects
    );
    (objects > 0).then(|| DraftFinding::new(Note, "base", "`--base`", summary, ""))
}

/// `musthave` adds to a list. People expect it to replace the list, as `oc apply` does.
pub fn merged_lists(manifest: &Manifest, sent: &Value, merged: &Value) -> Option<DraftFinding> {
    let adds = matches!(
        manifest.action,
        Action::Enforce {
            body: Compliance::MustHave,
            ..
        }
    );
    let is_longer =
        |path: &&str| sent.at(path).is_array() && merged.list(path).len() > sent.list(path).len();
    let lists = [
        "spec.config.storage.files",
        "spec.config.systemd.units",
        "spec.kernelArguments",
        "spec.extensions",
    ];
    let path = lists
        .into_iter()
        .find(is_longer)
        .filter(|_| adds && Kind::of(sent) == Some(Kind::MACHINE_CONFIG))?;
    let summary = draft!(
        "`musthave` adds to `{}`, and keeps the cluster's old entries there.",
        path
    );
    let remedy = "To replace the list, use `complianceType: mustonlyhave`.";
    Some(DraftFinding::new(
        Warning,
        "merged",
        title(sent),
        summary,
        remedy,
    ))
}

pub fn refused_patch(object: &ObjectRef, why: &'static str) -> DraftFinding {
    let summary: Draft = draft!("The API server refuses the patch: {}.", why);
    let remedy = "Write it as a patch with `patchType: merge`.";
    DraftFinding::new(Error, "invalid", object, summary, remedy)
}

pub fn risky_deletion() -> NotJudged {
    NotJudged::anywhere(
        Influence::Unlisted,
        "is of a kind whose deletion may affect the nodes",
    )
}
