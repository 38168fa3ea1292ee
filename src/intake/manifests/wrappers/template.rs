//! OpenShift's Template, as `oc process` fills it in.

use std::collections::BTreeMap;

use regex::{Captures, regex};
use serde_json::Value;

use super::{Part, Wrapping};
use crate::intake::manifests::manifest::{Action, Delivery};
use crate::intake::manifests::unresolved::Unresolved;
use common::json::{self, Json};

/// `given` are the values of `--param`. `room` is how many bytes parameters may still add.
pub fn parts(
    template: &Value,
    outer: &Wrapping,
    given: &BTreeMap<String, String>,
    room: &mut usize,
) -> Option<Vec<Part>> {
    let mut wrapping = outer.by(Delivery::Built);
    let mut values = BTreeMap::new();
    for parameter in template.list("parameters") {
        let name = parameter.text("name");
        let own = Some(&parameter["value"])
            .filter(|it| !it.is_null())
            .map(json::plain);
        let value = given.get(name).cloned().or(own).unwrap_or_default();
        let is_needed = parameter["required"] == true || !parameter.text("generate").is_empty();
        if value.is_empty() && is_needed {
            let marks = [format!("${{{name}}}"), format!("${{{{{name}}}}}")];
            wrapping
                .placeholders
                .extend(marks.map(|mark| (mark, Unresolved::Parameter(name.to_owned()))));
        } else {
            values.insert(name, value);
        }
    }
    let mut filler = Filler { values, room };
    let labels = filler.value(&template["labels"])?;
    let mut parts = Vec::new();
    for object in template["objects"].as_array()? {
        // `oc process` removes a namespace that has no parameter, and `oc apply` then takes the current one. It stays
        // here, because that is the most likely one.
        let mut object = filler.value(object).filter(Value::is_object)?;
        for (key, label) in labels.members("") {
            json::set(
                &mut object,
                &["metadata", "labels", key],
                Some(label.clone()),
            );
        }
        parts.push(wrapping.around(object, Action::Apply));
    }
    Some(parts)
}

struct Filler<'a> {
    values: BTreeMap<&'a str, String>,
    room: &'a mut usize,
}

impl Filler<'_> {
    /// None if there is no room left.
    fn value(&mut self, value: &Value) -> Option<Value> {
        match value {
            Value::String(text) => {
                let typed = regex!(r"\A\$\{\{([A-Za-z0-9_]+)\}\}\z").captures(text);
                match typed.and_then(|found| self.take(&found[1])) {
                    Some(json) => Some(serde_json::from_str(&json).unwrap_or(json.into())),
                    None => self.text(text).map(Value::from),
                }
            }
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(members) => {
                let members = members
                    .iter()
                    .map(|(key, it)| Some((self.text(key)?, self.value(it)?)));
                members.collect::<Option<_>>().map(Value::Object)
            }
            other => Some(other.clone()),
        }
    }

    fn text(&mut self, text: &str) -> Option<String> {
        let fill = |found: &Captures| self.take(&found[1]).unwrap_or_else(|| found[0].to_owned());
        let filled = regex!(r"\$\{([A-Za-z0-9_]+)\}")
            .replace_all(text, fill)
            .into_owned();
        (*self.room > 0).then_some(filled)
    }

    fn take(&mut self, name: &str) -> Option<String> {
        let value = self.values.get(name)?;
        // As JSON, a value takes many times its length in memory.
        *self.room = self.room.saturating_sub(8 * value.len());
        (*self.room > 0).then(|| value.clone())
    }
}
