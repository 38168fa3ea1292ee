//! Findings about single objects of a request.

use serde_json::Value;

use crate::finding::Severity::{Error, Note, Warning};
use crate::redact::DraftFinding;
use mco::api::{Node, Pool, Resource};
use mco::draft::{Draft, ToDraft, draft, field, list, quotes};
use mco::kind::{Kind, ObjectRef};
use mco::lint::{Lint, Mistake};
use mco::reach::{Influence, NotJudged};
use mco::render::Objects;

/// The lint under the check id and severity of `preview`.
pub fn of_lint(subject: impl ToDraft, lint: Lint) -> DraftFinding {
    let (severity, check) = match lint.mistake {
        Mistake::RefusedByApi | Mistake::WrongKind | Mistake::FailsOnNode => (Error, "invalid"),
        Mistake::NoPool | Mistake::UnreadName | Mistake::EmptySelector => (Warning, "no-pool"),
        Mistake::IgnoredField | Mistake::DroppedField => (Warning, "ignored"),
        Mistake::MissingUnit => (Warning, "missing-unit"),
        Mistake::Overridden => (Warning, "overridden"),
        Mistake::Overrides => (Note, "overridden"),
        Mistake::InvalidProxy => (Error, "proxy"),
        Mistake::RedactionMarker => (Error, "redacted"),
        Mistake::Generated => (Warning, "generated"),
    };
    DraftFinding::new(severity, check, subject, lint.summary, lint.remedy)
}

pub fn not_judged(subject: &Draft, found: &NotJudged) -> DraftFinding {
    let remedy = match found.influence {
        Influence::Contains | Influence::Points => {
            "Give `--apply` the plain manifests that come from it instead."
        }
        Influence::MakesInputs | Influence::ActsOnNodes => {
            "Check what it does to nodes, and plan for a reboot. To judge the rest, leave it out of the preview. `--base` leaves out what you did not change."
        }
        Influence::Unlisted => {
            "If you know that it does not affect nodes, leave it out of the preview. `--base` leaves out what you did not change."
        }
    };
    let summary = draft!("It is not judged: it {}.", found.reason);
    DraftFinding::new(Warning, "not-judged", subject, summary, remedy)
}

/// Deleting a rendered config degrades the nodes that run it.
pub fn deleting_rendered(config: &ObjectRef, objects: &Objects) -> Option<DraftFinding> {
    let name = config.name.as_str();
    let pool_uses =
        |it: &&Value| [Pool(it).target_config(), Pool(it).completed_config()].contains(&name);
    let node_uses =
        |it: &&Value| [Node(it).current_config(), Node(it).desired_config()].contains(&name);
    let users = objects.all(Kind::POOL).filter(pool_uses);
    let users = users.chain(objects.all(Kind::NODE).filter(node_uses));
    let users = quotes(users.map(Resource::name), 4);
    let summary = draft!(
        "It is in use by {}. A node is degraded while its config is missing.",
        users
    );
    let remedy = "Delete only rendered configs that no pool and no node uses.";
    (!users.is_empty()).then(|| DraftFinding::new(Error, "in-use", config, summary, remedy))
}

/// `kept` are the paths that the manifest does not mention, and that `oc apply` does not remove.
pub fn kept_fields(object: &ObjectRef, kept: &[String]) -> Option<DraftFinding> {
    let kept = list(
        kept.iter().filter(|it| it.starts_with("spec.")).map(field),
        4,
    );
    (object.kind == Kind::MACHINE_CONFIG && !kept.is_empty()).then(|| {
        let summary = draft!("`oc apply` keeps {}. The file does not have it, and no earlier `oc apply` set it.", kept);
        let remedy = "To remove a field, set it to null. To preview `oc replace`, also give the object to `--delete`.";
        DraftFinding::new(Note, "merged", object, summary, remedy)
    })
}
