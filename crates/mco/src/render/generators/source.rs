//! Reading a file out of a source MachineConfig, and making a source out of files.

use serde_json::{Value, json};

use crate::api::{MachineConfig, ROLE_LABEL, Resource};
use crate::data_url::{self, DataUrl};
use crate::ignition;
use crate::kind::{Kind, ObjectRef};
use crate::release::fact;
use crate::render::generator::{Context, Failure, Generated};
use common::json::Json;

pub const KUBELET_CONF: &str = "/etc/kubernetes/kubelet.conf";

/// A generated file: its path and its text.
pub type File = (String, String);

/// The text of a file of a source, if it has that file and the file can be read.
pub fn text_of(source: &Value, path: &str) -> Option<String> {
    let files = MachineConfig(source).spec().files();
    let file = files.iter().find(|file| file["path"] == path)?;
    let mut bytes = DataUrl::parse(file.text("contents.source"))?.bytes().ok()?;
    if file.text("contents.compression") == "gzip" {
        bytes = data_url::inflate(&bytes).ok()?;
    }
    String::from_utf8(bytes).ok()
}

/// A file as the templates have it.
pub fn template(context: &Context, path: &str) -> Result<String, Failure> {
    let text = context.base.iter().find_map(|source| text_of(source, path));
    text.ok_or_else(|| {
        Failure::Unknown(format!(
            "the input does not include a template MachineConfig with a readable {path}"
        ))
    })
}

/// The failure for a template that differs from those of all known releases.
pub fn unknown_template(path: &str) -> Failure {
    Failure::Unknown(format!(
        "bootdrift does not know the format of {path} in the templates"
    ))
}

/// Whether `name` is `<prefix>-<pool>-generated-<what>`, as in `99-master-generated-kubelet`.
/// Before 4.6 the pool's UID replaces `generated`, and at bootstrap the UID is empty.
pub fn is_named(name: &str, prefix: &str, pool: &str, what: &str) -> bool {
    let middle = || {
        let rest = name.strip_prefix(prefix)?.strip_prefix('-')?;
        let rest = rest.strip_prefix(pool)?.strip_prefix('-')?;
        rest.strip_suffix(what)?.strip_suffix('-')
    };
    let is_uid =
        |text: &str| text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    middle().is_some_and(|middle| matches!(middle, "generated" | "") || is_uid(middle))
}

/// The name that `is_named` matches.
pub fn name(context: &Context, prefix: &str, what: &str) -> String {
    let middle = if context.has(fact::GENERATED_IN_NAMES) {
        "generated"
    } else if context.at_bootstrap() {
        ""
    } else {
        context.pool.uid()
    };
    format!("{prefix}-{}-{middle}-{what}", context.role())
}

/// A source of the context's pool with these files, in this order.
pub fn make(context: &Context, name: &str, files: &[File], owner: Option<ObjectRef>) -> Generated {
    let unknown_base = json!({"ignition": {"version": "3.2.0"}});
    let like = context.base.first().map_or(&unknown_base, |source| {
        MachineConfig(source).spec().ignition()
    });
    let mut config = json!({"ignition": {"version": like.text("ignition.version")}});
    if !files.is_empty() {
        let entry = |file| entry(context, file, ignition::is_spec2(like));
        config["storage"]["files"] = files.iter().map(entry).collect();
    }
    let mut source = json!({
        "apiVersion": Kind::MACHINE_CONFIG.api_version(),
        "kind": Kind::MACHINE_CONFIG.name,
        "metadata": {"name": name, "labels": {ROLE_LABEL: context.role()}},
        "spec": {"fips": false, "kernelArguments": null, "kernelType": "", "osImageURL": ""},
    });
    source["spec"]["config"] = config;
    if let Some(owner) = &owner {
        source["metadata"]["ownerReferences"] =
            json!([{"kind": owner.kind.name, "name": owner.name}]);
    }
    Generated {
        config: source,
        owner,
    }
}

fn entry(context: &Context, (path, text): &File, is_spec2: bool) -> Value {
    let contents = if context.has(fact::GENERATED_FILES_IN_BASE64) {
        let payload = data_url::to_base64(text.as_bytes());
        json!({"compression": "", "source": format!("data:text/plain;charset=utf-8;base64,{payload}")})
    } else {
        json!({"source": format!("data:text/plain,{}", data_url::escape(text.as_bytes()))})
    };
    let mut entry = json!({"path": path});
    entry["contents"] = contents;
    if states_modes(context) {
        entry["mode"] = 0o644.into();
    }
    if is_spec2 {
        entry["filesystem"] = "root".into();
    } else {
        entry["overwrite"] = true.into();
    }
    entry
}

/// Early builds of 4.11 leave a generated file's mode out.
fn states_modes(context: &Context) -> bool {
    let mut files = context
        .observed
        .iter()
        .flat_map(|source| MachineConfig(source).spec().files());
    files.next().is_none_or(|file| file.get("mode").is_some())
}

/// The strings of a list.
pub fn strings(list: &Value) -> Vec<&str> {
    list.list("").iter().filter_map(Value::as_str).collect()
}
