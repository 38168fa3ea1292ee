//! The pull secret. Templates read it directly, compacted.

use serde_json::Value;

use crate::kind::Kind;
use crate::render::supplied::Supplied;
use crate::render::{Input, Objects};
use common::json::Json;

pub static INPUT: Input = Input {
    about: "the pull secret, in the namespace openshift-config",
    upstream: "pkg/controller/template/template_controller.go",
    only_named: Some("pull-secret"),
    fields: &["data", "stringData"],
    feeds: &["/var/lib/kubelet/config.json"],
    supplies: Some(supplies),
    variants,
    remedy: "Put every registry into the install-config's pullSecret. Do not let anything change the pull secret until the install is done.",
    ..Input::of(Kind::SECRET)
};

pub const PULL_SECRET: &str = "pullSecret";
pub const KEY: &str = ".dockerconfigjson";

fn supplies(objects: &Objects) -> Vec<Supplied> {
    Vec::from_iter(objects.named(Kind::SECRET, "pull-secret").and_then(read))
}

fn read(secret: &Value) -> Option<Supplied> {
    let mut supplied = Supplied::data(Kind::SECRET, secret, KEY, PULL_SECRET)?;
    supplied.value = compact(&supplied.value);
    Some(supplied).filter(|supplied| !supplied.value.is_empty())
}

/// JSON without the space between its tokens, and otherwise byte for byte.
fn compact(json: &str) -> String {
    let string_or_space = regex::regex!(r#"("(?:[^"\\]|\\.)*")|\s+"#);
    string_or_space.replace_all(json, "$1").into_owned()
}

/// The pull secret without each of its registries.
fn variants(secret: &Value) -> Vec<Value> {
    let Some(supplied) = read(secret) else {
        return Vec::new();
    };
    let parsed: Value = serde_json::from_str(&supplied.value).unwrap_or_default();
    let without = |registry: &String| {
        // The order of the other registries is part of the name, so the text is cut and not serialized again.
        let start = supplied
            .value
            .find(&format!("{}:{{", Value::from(registry.as_str())))?;
        let end = start + supplied.value[start..].find('}')? + 1;
        let (before, after) = (&supplied.value[..start], &supplied.value[end..]);
        let text = match after.strip_prefix(',') {
            Some(after) => format!("{before}{after}"),
            None => format!("{}{after}", before.trim_end_matches(',')),
        };
        let mut object = secret.clone();
        supplied.field.set(&mut object, &text);
        Some(object)
    };
    parsed
        .members("auths")
        .filter_map(|(registry, _)| without(registry))
        .collect()
}
