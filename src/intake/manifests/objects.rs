//! The objects in a file's text.

use serde_json::Value;

use mco::api::Resource;
use mco::document;
use mco::document::manifest::{ParseError, Stream};
use mco::draft::{Draft, draft, quote};

/// The documents that `oc` reads, without the empty ones, each with its first line.
pub fn documents(bytes: &[u8]) -> Result<Vec<(Value, usize)>, ParseError> {
    let stream = Stream::of(&document::decode(bytes));
    let documents = stream.documents.into_iter().zip(stream.lines);
    let documents = documents.filter(|(document, _)| !document.is_null());
    stream.refusal.map_or_else(|| Ok(documents.collect()), Err)
}

/// The items of a list. None for any other document.
pub fn items(document: &Value) -> Option<Vec<Value>> {
    match document {
        Value::Array(items) => Some(items.clone()),
        list if list["items"].is_array() => Some(common::json::list_items(list.clone())),
        _ => None,
    }
}

/// What the document lacks to be an object, or a list of objects.
pub fn why_incomplete(document: &Value) -> Option<Draft> {
    let kind = quote(document.kind_name());
    match items(document) {
        Some(items) => items.iter().find_map(why_incomplete),
        None if document.kind_name().is_empty() => Some("a document has no kind".into()),
        None if is_kustomization(document) => {
            Some("this is a kustomization under another name".into())
        }
        None if document.api_version().is_empty() => Some(draft!("a {} has no apiVersion", kind)),
        None if document.name().is_empty() => Some(draft!("a {} has no metadata.name", kind)),
        None => None,
    }
}

/// Flux has a kind of the same name, with a spec.
fn is_kustomization(document: &Value) -> bool {
    document.api_version().starts_with("kustomize.config.")
        || document.kind_name() == "Kustomization" && !document["spec"].is_object()
}

/// Whether no object of its kind changes a node by being there, or by being deleted.
pub fn is_of_harmless_kind(object: &Value) -> bool {
    let resource = match object.api_version().rsplit_once('/') {
        Some((group, _)) => format!("{}.{group}", object.kind_name()),
        None => object.kind_name().to_owned(),
    };
    mco::reach::is_harmless_resource(&resource)
}

/// The keys and list indexes of a JSON pointer, such as `/spec/kernelArguments/0`.
pub fn pointer_steps(pointer: &str) -> Vec<String> {
    let steps = pointer.split('/').skip(1);
    steps
        .map(|step| step.replace("~1", "/").replace("~0", "~"))
        .collect()
}
