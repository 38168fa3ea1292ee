//! Turns what a template prints, which is one file or unit in Butane's form, into an Ignition config.

use serde_json::{Value, json};

use super::failure::Failure;
use crate::data_url;
use crate::document::manifest;
use common::json::Json;

type IsOfType = fn(&Value) -> bool;

const FILE: [(&str, IsOfType); 4] = [
    ("path", Value::is_string),
    ("mode", Value::is_u64),
    ("overwrite", Value::is_boolean),
    ("contents", Value::is_object),
];
const CONTENTS: [(&str, IsOfType); 1] = [("inline", Value::is_string)];
const UNIT: [(&str, IsOfType); 5] = [
    ("name", Value::is_string),
    ("contents", Value::is_string),
    ("enabled", Value::is_boolean),
    ("mask", Value::is_boolean),
    ("dropins", Value::is_array),
];
const DROP_IN: [(&str, IsOfType); 2] = [("name", Value::is_string), ("contents", Value::is_string)];

pub fn file(yaml: &str) -> Result<Value, Failure> {
    let mut file = known(parse(yaml, "path")?, &FILE)?;
    file["overwrite"] = true.into();
    if let Some(contents) = file.get_mut("contents") {
        if let Some(inline) = known(contents.take(), &CONTENTS)?["inline"].as_str() {
            let source = format!("data:,{}", data_url::escape(inline.as_bytes()));
            *contents = json!({"source": source});
        } else {
            common::json::set(&mut file, &["contents"], None);
        }
    }
    let mut config = json!({});
    config["storage"]["files"] = vec![file].into();
    Ok(config)
}

pub fn unit(yaml: &str) -> Result<Value, Failure> {
    let mut unit = known(parse(yaml, "name")?, &UNIT)?;
    let drop_ins = unit.get_mut("dropins").and_then(Value::as_array_mut);
    for drop_in in drop_ins.into_iter().flatten() {
        *drop_in = known(drop_in.take(), &DROP_IN)?;
    }
    if unit.list("dropins").is_empty() {
        common::json::set(&mut unit, &["dropins"], None);
    }
    let mut config = json!({});
    config["systemd"]["units"] = vec![unit].into();
    Ok(config)
}

/// `key` is the field that names the entry.
fn parse(yaml: &str, key: &str) -> Result<Value, Failure> {
    let entry = manifest::first_as_yaml(yaml).map_err(|error| {
        let reason = format!("prints something that is not YAML: {error}");
        match error.cause {
            manifest::ParseErrorKind::OurLimit => Failure::Unknown(reason),
            _ => Failure::Refused(reason),
        }
    })?;
    match entry.text(key) {
        "" => Err(Failure::Unknown(format!("prints no `{key}`"))),
        _ => Ok(entry),
    }
}

/// The entry without its null fields, if all others are among `fields`.
fn known(entry: Value, fields: &[(&str, IsOfType)]) -> Result<Value, Failure> {
    let Value::Object(mut members) = entry else {
        return Err(Failure::Unknown("prints an entry that is no map".into()));
    };
    members.retain(|_, value| !value.is_null());
    for (key, value) in &members {
        if !fields.iter().any(|(name, fits)| name == key && fits(value)) {
            return Err(Failure::Unknown(format!(
                "prints a field `{key}` that bootdrift does not know in this form"
            )));
        }
    }
    Ok(Value::Object(members))
}
