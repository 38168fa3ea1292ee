//! Finds the line of an object in any text: inside a list, a wrapper, a text block or a Helm template.

use std::collections::{HashMap, HashSet};

use regex::regex;
use serde_json::Value;

use mco::api::Resource;
use mco::document;

#[derive(Default)]
pub struct Lines {
    /// The lines that state each kind, and each name, in order.
    kinds: HashMap<String, Vec<usize>>,
    names: HashMap<String, Vec<usize>>,
    any_kind: Vec<usize>,
    api_versions: HashSet<usize>,
}

impl Lines {
    pub fn of(bytes: &[u8]) -> Self {
        let member = regex!(r#"(?:^|[\s{,"'])(kind|name|apiVersion)["']?\s*:\s*["']?([^\s"',}]*)"#);
        let mut lines = Self::default();
        let text = document::decode(bytes);
        let uncommented = text
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim_start().starts_with('#'));
        for (line, number) in uncommented {
            for found in member.captures_iter(line) {
                let value = found[2].to_owned();
                match &found[1] {
                    "kind" => {
                        lines.kinds.entry(value).or_default().push(number);
                        lines.any_kind.push(number);
                    }
                    "name" => lines.names.entry(value).or_default().push(number),
                    _ => drop(lines.api_versions.insert(number)),
                }
            }
        }
        lines
    }

    /// Where the object starts, at or after the line `from`. If its name is not written out, the first of its kind.
    pub fn find(&self, object: &Value, from: usize) -> Option<usize> {
        let kinds = starting_at(self.kinds.get(object.kind_name()), from);
        let names = starting_at(self.names.get(object.name()), from);
        let kind_beside = |name: &usize| {
            let next = self.any_kind.partition_point(|kind| kind <= name);
            let neighbors = [next.checked_sub(1), Some(next)].into_iter().flatten();
            let mut neighbors = neighbors.filter_map(|at| self.any_kind.get(at));
            neighbors.find(|line| kinds.binary_search(line).is_ok())
        };
        let kind = *names.iter().find_map(kind_beside).or(kinds.first())?;
        let is_second =
            self.api_versions.contains(&(kind - 1)) && !self.api_versions.contains(&kind);
        Some(kind - usize::from(is_second))
    }
}

fn starting_at(lines: Option<&Vec<usize>>, from: usize) -> &[usize] {
    lines.map_or(&[], |all| &all[all.partition_point(|line| *line < from)..])
}
