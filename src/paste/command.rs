//! What the command above some output asked for.

use super::Reach;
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

#[derive(Clone)]
pub struct Command<'a> {
    pub kind: Option<Kind>,
    /// The one object that it names.
    pub name: Option<&'a str>,
    pub reach: Reach,
}

impl<'a> Command<'a> {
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
        let reach = if selects || !names.is_empty() {
            Reach::Part
        } else {
            stages.fold(Reach::Whole, narrow)
        };
        Some(Self {
            kind: kind_of(resource),
            name: names
                .first()
                .copied()
                .filter(|name| names.len() == 1 && !selects && is_name(name)),
            reach,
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

/// What is left of a list's reach after one more stage of a pipe.
fn narrow(reach: Reach, stage: &str) -> Reach {
    let words: Vec<&str> = stage
        .split_whitespace()
        .map(|word| word.trim_matches(['"', '\'']))
        .filter(|word| !["-i", "-e", "-E", "-F"].contains(word))
        .collect();
    match (words.as_slice(), reach) {
        ([program, ..], reach) if KEEP_ROWS.contains(program) => reach,
        (["awk", "{print" | "{", ..], reach) if !stage.contains("if") => reach,
        (["grep" | "egrep", word], Reach::Whole) if is_name(word) => {
            Reach::Matching(vec![(*word).to_owned()])
        }
        (["grep" | "egrep", word], Reach::Matching(mut all)) if is_name(word) => {
            all.push((*word).to_owned());
            Reach::Matching(all)
        }
        _ => Reach::Part,
    }
}
