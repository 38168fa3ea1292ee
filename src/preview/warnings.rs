//! Findings about single objects of a request.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::diagnosis::Finding;
use crate::diagnosis::Severity::{Error, Note, Warning};
use common::json::{Json, leaves};
use common::words::some_of;
use mco::api::{Annotation, Resource};
use mco::kind::{Kind, ObjectRef};
use mco::reach::{self, NotJudged, Why};
use mco::render::{Objects, pools};
use mco::validate::{self, Problem};
use mco::{PREFIX, masks, selector};

pub fn rejected(object: &ObjectRef, problem: &Problem) -> Finding {
    let summary = format!("The API server refuses it: {problem}.");
    Finding::new(Error, "invalid", object, summary, &problem.remedy)
}

pub fn not_judged(subject: &str, found: &NotJudged) -> Finding {
    let remedy = match found.why {
        Why::Holds | Why::Points => {
            "Give `--apply` the plain manifests that come from it, in place of it."
        }
        Why::MakesInputs | Why::ActsOnNodes => {
            "Look up what it does to nodes, and plan for a reboot. To judge the rest, leave it out of the preview."
        }
        Why::Unlisted => "If you know that it does not affect nodes, leave it out of the preview.",
    };
    let summary = format!("It is not judged: it {}.", found.reason);
    Finding::new(Warning, "not-judged", subject, summary, remedy)
}

/// An edit or a deletion of something that the operator makes.
pub fn owned(reference: &ObjectRef, object: &Value) -> Finding {
    let remedy = match pools::owner(object) {
        Some(owner) => format!("Change or delete {owner}, which it is generated from."),
        None if reference.kind == Kind::POOL => "Leave the built-in pools in place.".to_owned(),
        None => "Change the input that it is generated from, or override its entries in a MachineConfig of your own."
            .to_owned(),
    };
    let summary = "The operator makes this object and puts it back, so the preview leaves it as it is. \
                   Nodes may be updated, and rebooted, in between.";
    Finding::new(Warning, "generated", reference, summary, remedy)
}

/// Deleting a rendered config harms the nodes that run it.
pub fn deleting_rendered(config: &ObjectRef, objects: &Objects) -> Option<Finding> {
    let names_it = |node: &&Value| {
        node.annotation(Annotation::CurrentConfig) == config.name
            || node.annotation(Annotation::DesiredConfig) == config.name
    };
    let is_pools = |pool: &&Value| {
        let places = ["spec.configuration.name", "status.configuration.name"];
        places.iter().any(|place| pool.text(place) == config.name)
    };
    let users = objects.all(Kind::POOL).filter(is_pools);
    let users = users.chain(objects.all(Kind::NODE).filter(names_it));
    let users: Vec<_> = users.map(|it| it.name()).collect();
    (!users.is_empty()).then(|| {
        Finding::new(
            Error,
            "in-use",
            config,
            format!(
                "It is in use by {}. A node degrades while its config is missing.",
                some_of(&users, 4)
            ),
            "Delete only rendered configs that no pool and no node names.",
        )
    })
}

/// An object of a kind that no API server has, and that is one letter case or one API group away from ours.
pub fn misspelt(title: &str, object: &Value) -> Option<Finding> {
    // No other API group has kinds of these names.
    const UNIQUE: [Kind; 7] = [
        Kind::MACHINE_CONFIG,
        Kind::POOL,
        Kind::KUBELET_CONFIG,
        Kind::CONTAINER_RUNTIME_CONFIG,
        Kind::IMAGE_CONTENT_SOURCE_POLICY,
        Kind::IMAGE_DIGEST_MIRROR_SET,
        Kind::IMAGE_TAG_MIRROR_SET,
    ];
    if Kind::of(object).is_some() {
        return None;
    }
    let (version, name) = (object.api_version(), object.kind_name());
    let meant = Kind::all().find(|kind| {
        kind.name.eq_ignore_ascii_case(name)
            && (UNIQUE.contains(kind) || kind.api_version() == version)
    })?;
    let summary = format!("The API server has no {name} in {version}.");
    let version = meant.api_version();
    let remedy = format!("Write `apiVersion: {version}` and `kind: {meant}`.");
    Some(Finding::new(Error, "invalid", title, summary, remedy))
}

/// An input under a name that the render does not read.
pub fn misnamed(title: &str, object: &Value) -> Option<Finding> {
    let kind = Kind::of(object).filter(|kind| *kind != Kind::SECRET)?;
    let name = reach::only_name(kind)?;
    let summary = format!("The operator reads only the {kind} named {name}.");
    let remedy = format!("Name it `{name}`.");
    Some(Finding::new(Warning, "no-pool", title, summary, remedy))
}

/// Fields that an older release's API server drops without a word.
pub fn pruned(object: &ObjectRef, sent: &Value, stored: &Value) -> Option<Finding> {
    let paths = |object: &Value| -> BTreeSet<String> {
        let all = leaves("spec", &object["spec"]).into_iter();
        all.map(|(path, _)| path).collect()
    };
    let (sent, stored) = (paths(&validate::decoded(sent)), paths(stored));
    let dropped = Vec::from_iter(sent.difference(&stored));
    (!dropped.is_empty()).then(|| {
        let summary = format!("The API server drops {}.", some_of(&dropped, 3));
        let remedy = "This release cannot set that through a MachineConfig.";
        Finding::new(Warning, "ignored", object, summary, remedy)
    })
}

/// What the API server takes, and the user may not have meant. `kept` are the paths that `sent` leaves in place.
pub fn of_stored(object: &ObjectRef, sent: &Value, kept: &[String]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for problem in validate::ignored(sent) {
        let summary = format!("{problem}.");
        findings.push(Finding::new(
            Warning,
            "ignored",
            object,
            summary,
            problem.remedy,
        ));
    }
    if masks::has_marker(&sent.to_string()) {
        findings.push(Finding::new(
            Error,
            "redacted",
            object,
            "It holds a stand-in for a secret, which would reach the nodes as it stands.",
            "Start from the cluster's own copy, not from a redacted bundle or report.",
        ));
    }
    let kept: Vec<_> = kept.iter().filter(|it| it.starts_with("spec.")).collect();
    if object.kind == Kind::MACHINE_CONFIG && !kept.is_empty() {
        findings.push(Finding::new(
            Note,
            "merged",
            object,
            format!(
                "`oc apply` keeps {}, which the file leaves out and no earlier apply set.",
                some_of(&kept, 4)
            ),
            "To remove a field, set it to null. To preview `oc replace`, give the object to `--delete` as well.",
        ));
    }
    findings
}

/// An object that picks its pools, or is picked by them, and reaches none.
pub fn no_pool(reference: &ObjectRef, objects: &Objects, all_pools: &[Value]) -> Option<Finding> {
    let object = objects.get(reference)?;
    let (summary, remedy) = if reference.kind == Kind::MACHINE_CONFIG {
        if all_pools.iter().any(|pool| pools::selects(pool, object)) {
            return None;
        }
        (
            "No pool selects it, so it reaches no node.",
            format!("Set its label `{PREFIX}role` to"),
        )
    } else if pools::OWNERS.contains(&reference.kind) {
        let wanted = object.at("spec.machineConfigPoolSelector");
        let is_picked = |pool: &Value| selector::matches(wanted, pool.labels());
        if all_pools.iter().any(is_picked) {
            return None;
        }
        (
            "Its machineConfigPoolSelector matches no pool, so it reaches no node.",
            "Select a label of".to_owned(),
        )
    } else {
        return None;
    };
    let names: Vec<_> = all_pools.iter().map(|pool| pool.name()).collect();
    let remedy = format!("{remedy} one of the pools: {}.", some_of(&names, 8));
    Some(Finding::new(Warning, "no-pool", reference, summary, remedy))
}
