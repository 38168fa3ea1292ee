//! Cuts what no diagnosis reads out of must-gather's YAML before it is parsed, which is most of some files.
//!
//! `oc` writes block style with two spaces a level, so a line's indentation tells which field it is in.

use super::kinds;
use super::layouts;

/// A Node's list of pulled images, and the field sets of each manager.
const BULK: [(&[u8], &[u8]); 2] = [(b"status:", b"  images:"), (b"metadata:", b"    fieldsV1:")];

/// Nothing for a file of a sort that has no bulk.
pub fn without(path: &str, yaml: &[u8]) -> Option<Vec<u8>> {
    let wanted = kinds::OTHER_CONFIG_MAPS
        .iter()
        .find(|(namespace, _)| path.ends_with(&format!("/{namespace}/core/configmaps.yaml")));
    match wanted {
        Some((_, name)) => Some(only_item(yaml, name)),
        None if layouts::file_name(layouts::folder_of(path)) == "nodes" => Some(slim_node(yaml)),
        None => None,
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text).map(|at| at + 1);
    ends.chain([text.len()]).map(move |end| {
        let line = &text[start..end];
        start = end;
        line
    })
}

fn indent(line: &[u8]) -> usize {
    line.iter().take_while(|byte| **byte == b' ').count()
}

fn slim_node(yaml: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(yaml.len());
    let mut section: &[u8] = b"";
    let mut dropped_at = None;
    for line in lines(yaml) {
        // The items of a list stand as deep as its key.
        let is_inside = |depth: usize| {
            indent(line) > depth || (indent(line) == depth && line[depth..].starts_with(b"- "))
        };
        if dropped_at.is_some_and(is_inside) {
            continue;
        }
        let key = line.trim_ascii_end();
        if indent(line) == 0 && !key.is_empty() {
            section = key;
        }
        dropped_at = BULK.contains(&(section, key)).then(|| indent(line));
        if dropped_at.is_none() {
            kept.extend_from_slice(line);
        }
    }
    kept
}

/// A list without its items of other names.
fn only_item(yaml: &[u8], name: &str) -> Vec<u8> {
    let own_line = format!("    name: {name}");
    let mut kept = Vec::new();
    let mut item: Vec<&[u8]> = Vec::new();
    for line in lines(yaml) {
        let goes_on = indent(line) > 0 || line.trim_ascii().is_empty();
        if goes_on && !item.is_empty() && !line.is_empty() {
            item.push(line);
            continue;
        }
        if item
            .iter()
            .any(|it| it.trim_ascii_end() == own_line.as_bytes())
        {
            kept.extend(item.concat());
        }
        item.clear();
        if line.starts_with(b"- ") {
            item.push(line);
        } else {
            kept.extend_from_slice(line);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slim(path: &str, yaml: &str) -> String {
        String::from_utf8(without(path, yaml.as_bytes()).unwrap()).unwrap()
    }

    #[test]
    fn a_node_keeps_its_managers_and_all_but_its_images() {
        let head = "metadata:\n  annotations:\n    note: |\n      status:\n      images:\n  managedFields:\n  - apiVersion: v1\n";
        let fields = "    fieldsV1:\n      f:metadata:\n        f:labels: {}\n";
        let middle = "    manager: kubelet\nstatus:\n  addresses: []\n";
        let images = "  images:\n  - names:\n    - a\n    sizeBytes: 1\n";
        let tail = "  nodeInfo: {}";
        let node = [head, fields, middle, images, tail].concat();
        for end in ["\n", "\r\n"] {
            let wanted = [head, middle, tail].concat().replace('\n', end);
            assert_eq!(slim("/core/nodes/a.yaml", &node.replace('\n', end)), wanted);
        }
    }

    #[test]
    fn a_list_keeps_the_one_config_map_that_matters() {
        let item = |name| {
            format!("- data:\n    a: |\n      x\n\n      y\n  metadata:\n    name: {name}\n")
        };
        let list =
            |items: &[String]| format!("---\nitems:\n{}kind: ConfigMapList\n", items.concat());
        let path = "/namespaces/kube-system/core/configmaps.yaml";
        let all = list(&["a", "cluster-config-v1", "z"].map(item));
        assert_eq!(slim(path, &all), list(&[item("cluster-config-v1")]));
        let json = "{\n  \"items\": []\n}";
        assert_eq!(slim(path, json), json);
    }
}
