//! One entry of `metadata.managedFields`: who owns which fields, and when they last changed the object.

use common::json::Json;
use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub struct Write<'a>(pub &'a Value);

impl<'a> Write<'a> {
    pub fn manager(self) -> &'a str {
        self.0.text("manager")
    }

    /// When the manager last changed any of its fields, in RFC 3339.
    pub fn time(self) -> &'a str {
        self.0.text("time")
    }

    /// Whether it owns the field at a dotted path, a part of that field, or a list or map that contains it as a whole.
    pub fn owns(self, path: &str) -> bool {
        owns(&self.0["fieldsV1"], path)
    }

    /// Whether it is known to own nothing but labels, annotations and the like.
    pub fn owns_only_metadata(self) -> bool {
        let fields = self.0["fieldsV1"].as_object();
        fields.is_some_and(|fields| fields.keys().all(|key| key == "f:metadata"))
    }

    /// Whether it owns more than metadata and status.
    pub fn owns_contents(self) -> bool {
        let mut fields = self.0.members("fieldsV1");
        fields.any(|(key, _)| key.starts_with("f:") && key != "f:metadata" && key != "f:status")
    }
}

fn owns(fields: &Value, path: &str) -> bool {
    // A key may contain dots, as a file's name in a ConfigMap does.
    fields.members("").any(|(key, inner)| {
        let rest = key
            .strip_prefix("f:")
            .and_then(|name| path.strip_prefix(name));
        match rest.map(|rest| (rest, rest.strip_prefix('.'))) {
            Some((_, Some(below))) => inner.members("").next().is_none() || owns(inner, below),
            Some((rest, None)) => rest.is_empty() || rest.starts_with('['),
            None => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Write;

    #[test]
    fn a_manager_owns_its_fields_and_what_is_above_and_inside_them() {
        let entry = json!({"fieldsV1": {
            "f:spec": {".": {}, "f:mirrors": {}, "f:limits": {"f:pods": {}}},
            "f:data": {"f:ca.crt": {}},
        }});
        for path in [
            "spec",
            "spec.mirrors[0].source",
            "spec.limits.pods",
            "data.ca.crt",
        ] {
            assert!(Write(&entry).owns(path), "{path}");
        }
        for path in ["spec.mirrorsToo", "spec.limits.cpu", "data.ca", "status"] {
            assert!(!Write(&entry).owns(path), "{path}");
        }
    }
}
