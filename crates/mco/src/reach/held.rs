//! What an object holds, at any depth, as data or as text.

use serde_json::Value;

use super::{Context, NotJudged, Reach, Scope, Why, text};
use crate::api::Resource;
use crate::kind::Kind;
use common::json::Json;

/// An object's copy of itself.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// What `holder` holds that could reach a node.
pub fn inside(holder: &Value, context: Context) -> Option<NotJudged> {
    Search::through(holder, context).found
}

/// The same for an object that only delivers others. One in which no object is seen may make them from a template.
pub fn wrapped(wrapper: &Value, context: Context) -> Option<NotJudged> {
    let search = Search::through(wrapper, context);
    let is_templated = wrapper["spec"].get("object-templates-raw").is_some();
    if search.saw_object && !is_templated {
        return search.found;
    }
    let reason = "delivers objects that bootdrift cannot read";
    search
        .found
        .or(Some(NotJudged::anywhere(Why::Holds, reason)))
}

/// What it means to hold a whole object.
pub fn one(object: &Value, context: Context) -> Option<NotJudged> {
    if text::is_butane(object) {
        return Some(NotJudged {
            why: Why::Holds,
            reason: "holds a Butane config".to_owned(),
            scope: Scope::of_source(object),
        });
    }
    let (reason, scope) = match super::classify(object, context) {
        Reach::Unrelated => return None,
        Reach::Judged(Kind::CONFIG_MAP) if object.namespace().is_empty() => {
            return None;
        }
        Reach::Judged(kind) => (
            format!("holds an object of kind {kind}"),
            Scope::of(object, context.release),
        ),
        Reach::NotJudged(inner) if inner.why == Why::Holds => (inner.reason, inner.scope),
        Reach::NotJudged(inner) => (
            format!("holds an object that {}", inner.reason),
            inner.scope,
        ),
    };
    Some(NotJudged {
        why: Why::Holds,
        reason,
        scope,
    })
}

/// A whole object, and not a reference to one.
pub fn is_object(value: &Value) -> bool {
    let has_body = ["metadata", "spec", "data", "items"]
        .iter()
        .any(|key| !value[key].is_null());
    value["kind"].is_string() && has_body || text::is_butane(value)
}

struct Search {
    context: Context,
    /// Whether the holder's text may be run. That of an alert or a role only tells people what to run.
    may_run: bool,
    saw_object: bool,
    found: Option<NotJudged>,
}

impl Search {
    fn through(holder: &Value, context: Context) -> Self {
        let version = holder.api_version();
        let mut search = Self {
            context,
            may_run: !version.starts_with("monitoring.") && !version.starts_with("console."),
            saw_object: false,
            found: None,
        };
        search.members(holder);
        search
    }

    fn members(&mut self, map: &Value) {
        for (key, value) in map.members("") {
            if key == "objectDefinition" {
                // A policy may name a kind and nothing else, and then acts on all objects of that kind.
                self.object(value);
            } else if !["apiVersion", "ownerReferences", LAST_APPLIED].contains(&key.as_str()) {
                self.value(value);
            }
        }
        // A container's command line is spread over two lists.
        let words = map.list("command").iter().chain(map.list("args"));
        let line = Vec::from_iter(words.filter_map(Value::as_str)).join(" ");
        self.text(&line);
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Object(_) if is_object(value) => self.object(value),
            Value::Object(_) => self.members(value),
            Value::Array(items) => items.iter().for_each(|item| self.value(item)),
            Value::String(text) => self.text(text),
            _ => {}
        }
    }

    fn object(&mut self, object: &Value) {
        self.saw_object = true;
        self.add(one(object, self.context));
    }

    fn text(&mut self, text: &str) {
        self.add(text::search(text.as_bytes(), self.may_run, self.context));
    }

    fn add(&mut self, found: Option<NotJudged>) {
        self.found = self
            .found
            .take()
            .into_iter()
            .chain(found)
            .reduce(NotJudged::and);
    }
}
