//! The files of which a bundle keeps only a part. The rest is not needed for a diagnosis: a Node's list of pulled
//! images, the other ConfigMaps of a namespace, and most fields of pods and events, which can contain users' secrets.

use serde_json::{Value, json};

use super::facts::FileFact;
use super::walk::Member;
use super::{kinds, layouts};
use common::json::{Json, list_items};
use mco::api::trimmed;
use mco::document;
use mco::goyaml::{self, Folding};
use mco::kind::Kind;

/// The file with only what was read from it. None for any other kind of file.
pub fn yaml(member: &Member, facts: &[FileFact]) -> Option<String> {
    let is_activity =
        |fact: &FileFact| matches!(fact, FileFact::Object(it) if it.kind.is_activity());
    if facts.iter().any(is_activity) {
        return Some(with_activity_trimmed(member));
    }
    if member.claim.layout != Some(layouts::MUST_GATHER) {
        return None;
    }
    let mut namespaces = kinds::OTHER_CONFIG_MAPS
        .iter()
        .map(|(namespace, _)| namespace);
    let is_list = namespaces.any(|it| {
        member
            .path
            .ends_with(&format!("/{it}/core/configmaps.yaml"))
    });
    let is_node = layouts::file_name(layouts::folder_of(&member.path)) == "nodes";
    let document = match facts {
        [FileFact::Object(node)] if is_node => node.value.clone(),
        [_, ..] if is_list => {
            let items = facts.iter().filter_map(|fact| match fact {
                FileFact::Object(object) => Some(&object.value),
                _ => None,
            });
            json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": Vec::from_iter(items)})
        }
        _ => return None,
    };
    Some(goyaml::emit(&document, Folding::At80))
}

/// The file may have other objects too, and those stay whole.
fn with_activity_trimmed(member: &Member) -> String {
    let text = document::decode(member.content.bytes().unwrap_or_default());
    let documents = document::parse_saved(&text).unwrap_or_default();
    let documents = documents.into_iter().filter_map(trim);
    if document::is_json(&text) {
        documents.map(|it| format!("{it:#}\n")).collect()
    } else {
        let texts = documents.map(|it| goyaml::emit(&it, Folding::At80));
        texts.collect::<Vec<_>>().join("---\n")
    }
}

fn trim(mut document: Value) -> Option<Value> {
    if let Value::Array(items) = document {
        return Some(items.into_iter().filter_map(trim).collect());
    }
    if !document.list("items").is_empty() {
        // The items of the API's own lists get their kind from the list.
        let items = document["items"].take();
        let list =
            json!({"apiVersion": document["apiVersion"], "kind": document["kind"], "items": items});
        document["items"] = list_items(list).into_iter().filter_map(trim).collect();
        return Some(document);
    }
    match Kind::of_activity(&document) {
        Some(kind) => trimmed(kind, &document),
        None => Some(document),
    }
}

#[cfg(test)]
mod tests {
    /// What a bundle keeps of one file of a must-gather.
    fn kept(path: &str, yaml: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, yaml).unwrap();
        let (_, items) = crate::intake::read_keeping(&[folder.path().into()], true).unwrap();
        String::from_utf8(items[0].content.bytes().unwrap().into()).unwrap()
    }

    #[test]
    fn a_node_keeps_its_managers_and_loses_its_images() {
        let node = "apiVersion: v1\nkind: Node\nmetadata:\n  managedFields:\n  - manager: kubelet\n  name: a\nstatus:\n  phase: b\n";
        let full = node.replace("  name:", "    fieldsV1: {}\n  name:") + "  images: [c]\n";
        assert_eq!(
            kept("cluster-scoped-resources/core/nodes/a.yaml", &full),
            node
        );
    }

    #[test]
    fn a_list_keeps_the_one_config_map_that_matters() {
        let list = |names: &[&str]| {
            let item = |name| {
                format!(
                    "- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: {name}\n    namespace: kube-system\n"
                )
            };
            let items: String = names.iter().map(item).collect();
            format!("apiVersion: v1\nitems:\n{items}kind: ConfigMapList\n")
        };
        let all = list(&["a", "cluster-config-v1", "z"]);
        assert_eq!(
            kept("namespaces/kube-system/core/configmaps.yaml", &all),
            list(&["cluster-config-v1"])
        );
    }
}
