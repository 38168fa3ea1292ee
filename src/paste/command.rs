//! What the command above some output asked for.

use serde::{Deserialize, Serialize};

use super::cells::is_name;
use mco::kind::Kind;

/// Flags whose value is the next word.
const TAKE_A_VALUE: [&str; 7] = [
    "-o",
    "--output",
    "-n",
    "--namespace",
    "--kubeconfig",
    "--context",
    "--sort-by",
];
/// Programs that pass on every row.
const KEEP_ROWS: [&str; 6] = ["sort", "cat", "column", "tee", "cut", "less"];

/// Which rows of a list are shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Coverage {
    #[serde(rename = "whole")]
    Complete,
    /// Every name that contains all of these words: the list went through `grep`.
    Matching(Vec<String>),
    /// Some rows. The text does not show how they were chosen.
    Part,
}

#[derive(Clone)]
pub struct OcCommand<'a> {
    pub kind: Option<Kind>,
    /// The one object that it names.
    pub name: Option<&'a str>,
    pub coverage: Coverage,
}

impl<'a> OcCommand<'a> {
    /// None unless it is a `get` or a `describe`.
    pub fn parse(arguments: &'a str) -> Option<Self> {
        let arguments = arguments.split('`').next()?;
        let mut stages = arguments.split('|');
        let mut words = stages.next()?.split_whitespace();
        let (mut plain, mut selects) = (Vec::new(), false);
        while let Some(word) = words.next() {
            if TAKE_A_VALUE.contains(&word) {
                words.next();
            } else if word.starts_with('-') {
                selects |= word.starts_with("-l") || word.contains("selector");
            } else {
                plain.extend(word.trim_end_matches(':').split('/'));
            }
        }
        let ["get" | "describe", resource, names @ ..] = plain.as_slice() else {
            return None;
        };
        let coverage = if selects || !names.is_empty() {
            Coverage::Part
        } else {
            stages.fold(Coverage::Complete, narrow)
        };
        Some(Self {
            kind: kind_of(resource),
            name: names
                .first()
                .copied()
                .filter(|name| names.len() == 1 && !selects && is_name(name)),
            coverage,
        })
    }
}

fn kind_of(resource: &str) -> Option<Kind> {
    let resource = resource.split('.').next()?.to_ascii_lowercase();
    match resource.trim_end_matches('s') {
        "mc" | "machineconfig" => Some(Kind::MACHINE_CONFIG),
        "mcp" | "machineconfigpool" => Some(Kind::POOL),
        "no" | "node" => Some(Kind::NODE),
        "co" | "clusteroperator" => Some(Kind::CLUSTER_OPERATOR),
        _ => None,
    }
}

/// What a list still covers after one more stage of a pipe.
fn narrow(coverage: Coverage, stage: &str) -> Coverage {
    let words: Vec<&str> = stage
        .split_whitespace()
        .map(|word| word.trim_matches(['"', '\'']))
        .filter(|word| !["-i", "-e", "-E", "-F"].contains(word))
        .collect();
    match (words.as_slice(), coverage) {
        ([program, ..], coverage) if KEEP_ROWS.contains(program) => coverage,
        (["awk", "{print" | "{", ..], coverage) if !stage.contains("if") => coverage,
        (["grep" | "egrep", word], Coverage::Complete) if is_name(word) => {
            Coverage::Matching(vec![(*word).to_owned()])
        }
        (["grep" | "egrep", word], Coverage::Matching(mut all)) if is_name(word) => {
            all.push((*word).to_owned());
            Coverage::Matching(all)
        }
        _ => Coverage::Part,
    }
}
