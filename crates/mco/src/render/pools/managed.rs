//! Which objects a controller would restore after a deletion or an edit.

use serde_json::Value;

use super::is_generated;
use crate::api::Resource;
use crate::kind::Kind;
use common::json::Json;

/// The name of what manages an object, for a message.
pub fn managed_by(object: &Value) -> Option<String> {
    let name = object.name();
    let has_key =
        |map: &Value, prefix: &str| map.members("").any(|(key, _)| key.starts_with(prefix));
    let annotated = |prefix| has_key(object.annotations(), prefix);
    let labelled = |prefix| has_key(object.labels(), prefix);
    let is_source = object.kind_name() == Kind::MACHINE_CONFIG.name;
    // Other sources with `-generated-` in their name, such as `00-override-*`, are made once and never updated.
    let is_the_operators = is_generated(object)
        || name.starts_with("10-prebuiltimage-osimageurl-")
        || name.ends_with("-auto-sizing-disabled");
    // The version operator creates some objects once, and leaves them to the user.
    let is_the_payloads = annotated("include.release.openshift.io/")
        && !annotated("release.openshift.io/create-only");
    let owner = object
        .owners()
        .first()
        .filter(|owner| owner["kind"] != Kind::CLUSTER_VERSION.name);
    if let Some(owner) = owner {
        Some(format!("{}/{}", owner.kind_name(), owner.text("name")))
    } else if is_source && is_the_operators {
        Some("the machine config operator".into())
    } else if is_the_payloads {
        Some("the release payload".into())
    } else if annotated("argocd.argoproj.io/tracking-id") || labelled("argocd.argoproj.io/instance")
    {
        Some("Argo CD".into())
    } else {
        labelled("hive.openshift.io/managed").then(|| "Hive".into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::Annotation;

    #[test]
    fn the_operator_keeps_only_the_sources_that_it_writes_again() {
        let is_kept = |name: &str, annotations: Value| {
            let metadata = json!({"name": name, "annotations": annotations});
            managed_by(&json!({"kind": "MachineConfig", "metadata": metadata})).is_some()
        };
        let marked = json!({Annotation::ControllerVersion.key(): "abc"});
        assert!(is_kept("99-master-generated-registries", marked));
        for (name, expected) in [
            ("10-prebuiltimage-osimageurl-master", true),
            ("50-master-auto-sizing-disabled", true),
            ("00-override-master-generated-crio-default-ulimits", false),
            ("99-master-generated-by-our-script", false),
        ] {
            assert_eq!(is_kept(name, json!({})), expected, "{name}");
        }
    }
}
