//! Ignition configs as the operator's Go types see them: what parsing keeps, and spec 2 as spec 3.

use serde_json::{Map, Value, json};

use crate::release::Spec;
use common::json::{Json, is_blank};

/// The fields that spec 3 knows, for the maps where stray ones are common. Parsing drops the rest.
#[rustfmt::skip]
const KNOWN: [(&str, &[&str]); 8] = [
    ("", &["ignition", "kernelArguments", "passwd", "storage", "systemd"]),
    ("files", &["append", "contents", "group", "mode", "overwrite", "path", "user"]),
    ("directories", &["group", "mode", "overwrite", "path", "user"]),
    ("links", &["group", "hard", "overwrite", "path", "target", "user"]),
    ("contents", &["compression", "httpHeaders", "source", "verification"]),
    ("units", &["contents", "dropins", "enabled", "mask", "name"]),
    ("dropins", &["contents", "name"]),
    ("users", &[
        "gecos", "groups", "homeDir", "name", "noCreateHome", "noLogInit", "noUserGroup", "passwordHash",
        "primaryGroup", "shell", "shouldExist", "sshAuthorizedKeys", "system", "uid",
    ]),
];

/// Spec 2 fields that are pointers in Go, so that false and "" differ from absent.
const SPEC2_POINTERS: [&str; 4] = ["enabled", "overwrite", "passwordHash", "hash"];

pub fn is_spec2(config: &Value) -> bool {
    config.text("ignition.version").starts_with('2')
}

/// Whether its spec is older than 3.4, before which a mode has no set-ID or sticky bit.
pub fn predates_special_bits(config: &Value) -> bool {
    Spec::parse(config.text("ignition.version")) < Some(Spec(3, 4))
}

/// What translating an older config to spec 3.4 does to its modes.
pub fn drop_special_bits(config: &mut Value) {
    for list in ["/storage/files", "/storage/directories"] {
        for mode in items_mut(config, list).filter_map(|node| node.get_mut("mode")) {
            if let Some(bits) = mode.as_u64() {
                *mode = (bits & !0o7000).into();
            }
        }
    }
}

/// Whether a spec's Ignition part was emptied, as in the encapsulated config and a drifted node's `currentconfig`.
/// Null lists are another tool's redaction, not emptiness.
pub fn is_stub(spec: &Value) -> bool {
    let config = &spec["config"];
    config["storage"].get("files").is_none()
        && ["storage", "systemd", "passwd"]
            .iter()
            .all(|k| is_blank(&config[k]))
}

/// A served Ignition config without the files that the config server adds to the rendered one.
pub fn without_served_files(mut config: Value) -> Value {
    let added = [
        super::SERVED_CONFIG,
        "/etc/machine-config-daemon/node-annotations.json",
        "/etc/ignition-machine-config-encapsulated.json",
        "/etc/kubernetes/kubeconfig",
    ];
    if let Some(Value::Array(files)) = config.pointer_mut("/storage/files") {
        files.retain(|file| !added.contains(&file.text("path")));
    }
    config
}

/// A source's config after the operator has parsed it into the spec that it renders.
pub fn parsed(config: &Value, into_spec2: bool) -> Value {
    let mut config = if config.is_object() {
        config.clone()
    } else {
        json!({})
    };
    let spec2 = is_spec2(&config);
    if spec2 {
        prune(&mut config, "", &|_, key, value| {
            SPEC2_POINTERS.contains(&key) || !is_blank(value)
        });
    }
    if into_spec2 {
        return config;
    }
    if spec2 {
        translate(&mut config);
    }
    prune(&mut config, "", &|parent, key, _| {
        KNOWN
            .iter()
            .find(|(name, _)| *name == parent)
            .is_none_or(|(_, known)| known.contains(&key))
    });
    config
}

/// Drops nulls, empty maps and lists, and the fields that `keep(parent, key, value)` rejects.
pub fn prune(value: &mut Value, parent: &str, keep: &dyn Fn(&str, &str, &Value) -> bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, parent, keep)),
        Value::Object(map) => map.retain(|key, inner| {
            prune(inner, key, keep);
            let empty = inner.is_null()
                || inner.as_array().is_some_and(Vec::is_empty)
                || inner.as_object().is_some_and(Map::is_empty);
            !empty && keep(parent, key, inner)
        }),
        _ => {}
    }
}

pub fn items_mut<'a>(
    config: &'a mut Value,
    pointer: &str,
) -> impl Iterator<Item = &'a mut Map<String, Value>> + use<'a> {
    config
        .pointer_mut(pointer)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
}

/// Writes the empty maps that Go's standard encoder leaves in a config, as early releases did.
pub fn add_empty_structs(config: &mut Value) {
    fn ensure(map: &mut Map<String, Value>, path: &str) {
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        if let (Value::Object(inner), false) =
            (map.entry(key).or_insert_with(|| json!({})), rest.is_empty())
        {
            ensure(inner, rest);
        }
    }
    items_mut(config, "/storage/files").for_each(|file| ensure(file, "contents.verification"));
    if let Value::Object(map) = config {
        for path in [
            "ignition.config",
            "ignition.security.tls",
            "ignition.timeouts",
            "networkd",
            "passwd",
            "storage",
            "systemd",
        ] {
            ensure(map, path);
        }
    }
}

/// Spec 2 to spec 3. The operator removes duplicates by walking each list backwards, which reverses it.
fn translate(config: &mut Value) {
    keep_last(config, "/storage/files", "path", None);
    keep_last(config, "/systemd/units", "name", Some("dropins"));
    keep_last(config, "/passwd/users", "name", Some("sshAuthorizedKeys"));
    for file in items_mut(config, "/storage/files") {
        let mut contents = file
            .remove("contents")
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        contents["source"] = json!(contents.text("source"));
        if file.remove("append").is_some() {
            file.insert("append".into(), json!([contents]));
            file.insert("overwrite".into(), json!(false));
        } else {
            file.insert("contents".into(), contents);
            file.entry("overwrite").or_insert(json!(true));
        }
    }
    for unit in items_mut(config, "/systemd/units") {
        if unit.remove("enable").is_some() {
            unit.entry("enabled").or_insert(json!(true));
        }
    }
}

/// Keeps the last item of each `key`, in reverse order. It inherits the earlier ones' `pooled` list.
fn keep_last(config: &mut Value, pointer: &str, key: &str, pooled: Option<&str>) {
    let Some(Value::Array(items)) = config.pointer_mut(pointer) else {
        return;
    };
    let identity = |item: &Value| item.get("name").unwrap_or(item).clone();
    for item in std::mem::take(items)
        .into_iter()
        .rev()
        .filter(Value::is_object)
    {
        match (items.iter_mut().find(|kept| kept[key] == item[key]), pooled) {
            (None, _) => items.push(item),
            (Some(kept), Some(field)) => {
                let mut all = kept.list(field).to_vec();
                let known: Vec<_> = all.iter().map(identity).collect();
                all.extend(
                    item.list(field)
                        .iter()
                        .filter(|new| !known.contains(&identity(new)))
                        .cloned(),
                );
                kept[field] = Value::Array(all);
            }
            (Some(_), None) => {}
        }
    }
}
