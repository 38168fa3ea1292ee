//! Mistakes that one object shows by itself.

use std::collections::BTreeSet;

use serde_json::Value;

use super::mistake::{Lint, Mistake};
use crate::api::Resource;
use crate::draft::{Draft, draft, field, list, quote};
use crate::kind::{Kind, ObjectRef};
use crate::no_proxy::InvalidSpec;
use crate::release::Release;
use crate::render::pools;
use crate::{masks, validate};
use common::json::leaves;

/// "MachineConfig/99-master-chrony", for an object of any kind.
pub fn title(object: &Value) -> Draft {
    match (object.kind_name(), object.name()) {
        (kind, "") => draft!("this {}", quote(kind)),
        ("", name) => quote(name),
        (kind, name) => draft!("{}/{}", quote(kind), quote(name)),
    }
}

/// Whether it is a Butane config, which must be translated into a MachineConfig first.
pub fn is_butane(object: &Value) -> bool {
    object["variant"].is_string() && object["kind"].is_null()
}

pub fn refused_by_api(object: &Value, release: Release) -> Vec<Lint> {
    let lead = draft!("The API server refuses {}", title(object));
    Lint::each(
        Mistake::RefusedByApi,
        lead,
        validate::admission(object, release),
    )
}

/// A kind that differs from one that the operator reads only in its letter case or its API group.
pub fn wrong_kind(object: &Value) -> Option<Lint> {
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
    let summary = draft!(
        "The API server has no {} in {}.",
        quote(name),
        quote(version)
    );
    let remedy = draft!(
        "Write `apiVersion: {}` and `kind: {}`.",
        quote(meant.api_version()),
        meant
    );
    Some(Lint::new(Mistake::WrongKind, summary, remedy))
}

pub fn ignored_fields(id: &ObjectRef, object: &Value) -> Vec<Lint> {
    let lead = draft!("Part of {} has no effect", id);
    Lint::each(Mistake::IgnoredField, lead, validate::ignored(object))
}

/// The fields that are in the `decoded` manifest, and that the API server has not `stored`.
pub fn dropped_fields(id: &ObjectRef, decoded: &Value, stored: &Value) -> Option<Lint> {
    let [sent, stored] = [decoded, stored].map(|object| {
        let paths = leaves("spec", &object["spec"]).into_iter();
        BTreeSet::from_iter(paths.map(|(path, _)| path))
    });
    let dropped = list(sent.difference(&stored).map(field), 3);
    let remedy = match id.kind {
        _ if dropped.is_empty() => return None,
        Kind::MACHINE_CONFIG => "Remove it. In this release a MachineConfig has no such field.",
        _ => "Write the empty value of the label as \"\".",
    };
    let summary = draft!("The API server drops {} from {}.", dropped, id);
    Some(Lint::new(Mistake::DroppedField, summary, remedy))
}

pub fn fails_on_node(id: &ObjectRef, config: &Value, release: Release) -> Vec<Lint> {
    let lead = draft!("The nodes cannot apply {}", id);
    Lint::each(
        Mistake::FailsOnNode,
        lead,
        validate::at_boot(config, release),
    )
}

pub fn invalid_proxy(invalid: InvalidSpec) -> Lint {
    let why = match invalid.entry {
        Some(entry) => draft!(
            "the noProxy entry \"{}\" {}",
            Draft::from(entry),
            invalid.reason
        ),
        None => invalid.reason.into(),
    };
    let summary = draft!(
        "The network operator refuses the Proxy, and becomes degraded: {}.",
        why
    );
    let remedy = "Fix that setting. For a domain and its subdomains, write .example.com.";
    Lint::new(Mistake::InvalidProxy, summary, remedy)
}

pub fn redaction_marker(id: &ObjectRef, object: &Value) -> Option<Lint> {
    masks::has_marker(&object.to_string()).then(|| {
        let summary = draft!(
            "{} contains a redaction marker. The nodes would get the marker instead of the secret.",
            id
        );
        let remedy = "Start from the object in the cluster, not from a redacted bundle or report.";
        Lint::new(Mistake::RedactionMarker, summary, remedy)
    })
}

/// An edit or a deletion of `existing`, if the operator creates that object.
pub fn generated(id: &ObjectRef, existing: &Value) -> Option<Lint> {
    let is_generated = match id.kind {
        Kind::MACHINE_CONFIG => pools::is_generated(existing),
        Kind::POOL => pools::is_built_in(&id.name),
        kind => kind == Kind::CONTROLLER_CONFIG,
    };
    let remedy = match pools::owner(existing) {
        _ if !is_generated => return None,
        Some(owner) => draft!("Change or delete {}, which it is generated from.", owner),
        None if id.kind == Kind::POOL => "Do not delete the built-in pools.".into(),
        None => "Change the object that it is generated from, or override its entries in your own MachineConfig.".into(),
    };
    let summary = draft!(
        "The operator manages {}, and reverts the change. Until it does, nodes may be updated and rebooted.",
        id
    );
    Some(Lint::new(Mistake::Generated, summary, remedy))
}
