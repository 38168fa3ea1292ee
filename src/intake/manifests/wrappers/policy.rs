//! The policies of Advanced Cluster Management.

use regex::regex;
use serde_json::Value;

use super::{Part, Wrapping, list_or_nothing};
use crate::intake::manifests::manifest::{Action, Compliance, Delivery, Idle};
use crate::intake::manifests::objects;
use crate::intake::manifests::unresolved::Unresolved;
use common::json::Json;
use mco::api::Resource;

pub const GROUP: &str = "policy.open-cluster-management.io";
const NO_TEMPLATES: &str = "policy.open-cluster-management.io/disable-templates";
const RAW: &str = "object-templates-raw";

pub fn parts_of_policy(policy: &Value, outer: &Wrapping) -> Option<Vec<Part>> {
    let mut wrapping = outer.by(Delivery::Built);
    wrapping.remediation = policy.text("spec.remediationAction").to_ascii_lowercase();
    if *policy.at("spec.disabled") == true {
        wrapping.idle = Some(Idle::Disabled);
    }
    let part = |template: &Value| {
        let object = template
            .get("objectDefinition")
            .filter(|it| it.is_object())?;
        Some(wrapping.around(object.clone(), Action::Apply))
    };
    policy
        .at("spec.policy-templates")
        .as_array()?
        .iter()
        .map(part)
        .collect()
}

/// Of a ConfigurationPolicy.
pub fn parts(policy: &Value, outer: &Wrapping) -> Option<Vec<Part>> {
    let spec = &policy["spec"];
    let own = spec.text("remediationAction").to_ascii_lowercase();
    let remediation = if outer.remediation.is_empty() {
        &own
    } else {
        &outer.remediation
    };
    let mut wrapping = outer.by(Delivery::Policy {
        informs: matches!(remediation.as_str(), "" | "inform"),
        prunes: spec.text("pruneObjectBehavior").starts_with("Delete"),
    });
    wrapping.remediation.clear();
    if own == "informonly" {
        wrapping.idle.get_or_insert(Idle::InformOnly);
    }
    let has_templates = policy.annotations()[NO_TEMPLATES] != "true";
    if has_templates {
        wrapping
            .placeholders
            .push(("{{".to_owned(), Unresolved::PolicyTemplate));
    }
    let templates = match spec[RAW].as_str().filter(|raw| !raw.is_empty()) {
        Some(raw) if has_templates && has_own_structure(raw) => return None,
        Some(raw) => {
            objects::documents(raw.as_bytes())
                .ok()?
                .into_iter()
                .next()
                .unwrap_or_default()
                .0
        }
        None => spec.get("object-templates")?.clone(),
    };
    list_or_nothing(&templates)?
        .iter()
        .map(|template| part(template, &wrapping))
        .collect()
}

/// Whether templates decide which objects and fields there are, and not only their values.
fn has_own_structure(raw: &str) -> bool {
    regex!(r"(?m)^[\s#-]*\{\{|\{\{(hub)?-?\s*(range|if|with|define)\b").is_match(raw)
}

fn part(template: &Value, wrapping: &Wrapping) -> Option<Part> {
    let object = template
        .get("objectDefinition")
        .filter(|it| it.is_object())?;
    let compliance = |key: &str| match template.text(key).to_ascii_lowercase().as_str() {
        "musthave" => Some(Compliance::MustHave),
        "mustonlyhave" => Some(Compliance::MustOnlyHave),
        _ => None,
    };
    let action = match compliance("complianceType") {
        Some(body) => Action::Enforce {
            body,
            metadata: compliance("metadataComplianceType").unwrap_or(body),
        },
        None if template
            .text("complianceType")
            .eq_ignore_ascii_case("mustnothave") =>
        {
            Action::Delete
        }
        None => {
            return Some(
                wrapping
                    .around(object.clone(), Action::Apply)
                    .unresolved(Unresolved::Malformed),
            );
        }
    };
    let mut keys = object.members("").map(|(key, _)| key.as_str());
    let has_only_status = keys
        .all(|key| ["apiVersion", "kind", "metadata", "status"].contains(&key))
        && !object["status"].is_null()
        && object.labels().is_null()
        && object.annotations().is_null();
    let is_nameless = object.name().is_empty();
    let only_checks = is_nameless || has_only_status && action != Action::Delete;
    let mut part = wrapping.around(object.clone(), action);
    if is_nameless && !template["objectSelector"].is_null() {
        return Some(part.unresolved(Unresolved::ObjectSelector));
    }
    if only_checks {
        part.wrapping.idle.get_or_insert(Idle::OnlyChecks);
    }
    Some(part)
}

/// For an object that stays as it is.
pub fn unresolved(object: &Value) -> Option<Unresolved> {
    let group = object.api_version().split('/').next()?;
    match (group, object.kind_name()) {
        (GROUP, "PolicyGenerator") | ("ran.openshift.io", "PolicyGenTemplate") => {
            Some(Unresolved::Generator)
        }
        (GROUP, "ConfigurationPolicy") if object["spec"].to_string().contains("{{") => {
            Some(Unresolved::PolicyTemplate)
        }
        _ => None,
    }
}
