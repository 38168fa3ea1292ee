//! The names that `oc get mc` printed.

use serde::{Deserialize, Serialize};

use super::cells::{self, Word};
use super::command::{Coverage, OcCommand};
use crate::messages::records::is_gap;
use mco::kind::Kind;

/// What `-o name` puts before a name.
const RESOURCE: &str = "machineconfig.machineconfiguration.openshift.io/";
/// The longest header, in words.
const LONGEST_HEADER: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// Sources and rendered configs.
    pub configs: Vec<ListedConfig>,
    #[serde(rename = "reach")]
    pub coverage: Coverage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedConfig {
    pub name: String,
    /// In seconds, as rounded in the table.
    pub age: Option<u64>,
}

impl Listing {
    /// Whether it would show this name, if the cluster had it.
    pub fn covers(&self, name: &str) -> bool {
        match &self.coverage {
            Coverage::Complete => true,
            Coverage::Matching(words) => words.iter().all(|word| name.contains(word)),
            Coverage::Part => false,
        }
    }
}

/// The listings among the words that follow a command, or that no command precedes.
pub fn find(words: &[Word], command: Option<&OcCommand>) -> Vec<Listing> {
    let mut asked = command.filter(|command| command.kind == Some(Kind::MACHINE_CONFIG));
    let mut listings = Vec::new();
    let mut at = 0;
    while at < words.len() {
        let (mut configs, mut has_gap) = (Vec::new(), at > 0 && is_gap(words[at - 1].text));
        // Bare names count only straight after the command: a wrapped message can leave one on a line by itself.
        let is_expected =
            asked.is_some() && at <= LONGEST_HEADER && words[..at].iter().all(is_heading);
        while at < words.len() {
            if let Some((config, length)) = row(&words[at..], is_expected || !configs.is_empty()) {
                configs.push(config);
                at += length;
            } else if is_gap(words[at].text) && !configs.is_empty() {
                has_gap = true;
                at += 1;
            } else {
                break;
            }
        }
        if configs.is_empty() {
            at += 1;
            continue;
        }
        let coverage = match asked.take() {
            _ if has_gap => Coverage::Part,
            Some(command) => coverage_by_command(&configs, command),
            None => coverage_by_rows(&configs),
        };
        listings.push(Listing { configs, coverage });
    }
    listings
}

/// A column's name, or the language of a block of code.
fn is_heading(word: &Word) -> bool {
    !word.text.contains(char::is_lowercase) || word.text.chars().all(char::is_alphabetic)
}

/// The row with which these words start, and how many words it has.
fn row(words: &[Word], in_a_listing: bool) -> Option<(ListedConfig, usize)> {
    let first = words[0];
    let name = first.text.strip_prefix(RESOURCE).unwrap_or(first.text);
    let is_source = name.split_once('-').is_some_and(|(rank, rest)| {
        matches!(rank.len(), 2 | 3)
            && rank.parse::<u16>().is_ok()
            && rest.starts_with(char::is_alphabetic)
    });
    let is_qualified = name.len() < first.text.len();
    let is_config = is_qualified || is_source || cells::is_rendered(name);
    if !cells::is_name(name) || !(is_config || in_a_listing) {
        return None;
    }
    let cells: Vec<&str> = words[1..]
        .iter()
        .take(6)
        .map(|word| word.text)
        .take_while(|word| is_cell(word))
        .collect();
    let length = 1 + cells.len();
    let fills_a_line = first.starts_line && words.get(length).is_none_or(|next| next.starts_line);
    let is_row = if cells.iter().any(|cell| is_ignition_version(cell)) {
        true
    } else if cells.is_empty() {
        fills_a_line && is_config && (is_qualified || in_a_listing || name == "00-master")
    } else {
        fills_a_line
    };
    let listed = ListedConfig {
        name: name.to_owned(),
        age: cells.last().and_then(|cell| cells::age(cell)),
    };
    is_row.then_some((listed, length))
}

/// The controller's version or a wrapped piece of it, Ignition's version, an age or a time.
fn is_cell(word: &str) -> bool {
    let is_commit = word.bytes().all(|b| b.is_ascii_hexdigit());
    let is_version = word
        .trim_start_matches('v')
        .split_once('.')
        .is_some_and(|(major, _)| major.parse::<u8>().is_ok());
    let is_time = word.parse::<jiff::Timestamp>().is_ok() && !word.contains('.');
    is_commit || is_version || is_time || cells::age(word).is_some() || word == "<none>"
}

fn is_ignition_version(word: &str) -> bool {
    matches!(
        word.as_bytes(),
        [b'2' | b'3', b'.', b'0'..=b'9', b'.', b'0']
    )
}

/// People cut what they paste, and leave the command as it was. Every cluster has `00-master`.
fn coverage_by_command(configs: &[ListedConfig], command: &OcCommand) -> Coverage {
    let has_the_first = configs.iter().any(|config| config.name == "00-master");
    match &command.coverage {
        Coverage::Complete if !has_the_first => Coverage::Part,
        coverage => coverage.clone(),
    }
}

/// Names are sorted, so a list is complete if it has both of its ends.
fn coverage_by_rows(configs: &[ListedConfig]) -> Coverage {
    let has = |start: &str| configs.iter().any(|config| config.name.starts_with(start));
    if has("00-master") && has("rendered-worker-") {
        Coverage::Complete
    } else {
        Coverage::Part
    }
}
