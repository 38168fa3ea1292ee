//! The names that `oc get mc` printed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// Sources and rendered configs.
    pub configs: Vec<Listed>,
    pub reach: Reach,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    /// In seconds, as coarse as the table has it.
    pub age: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    Whole,
    /// Every name that holds each of these words: the list went through `grep`.
    Matching(Vec<String>),
    /// Some rows, chosen in a way that the text does not tell.
    Part,
}

impl Listing {
    /// Whether it would show this name, if the cluster had it.
    pub fn covers(&self, name: &str) -> bool {
        match &self.reach {
            Reach::Whole => true,
            Reach::Matching(words) => words.iter().all(|word| name.contains(word)),
            Reach::Part => false,
        }
    }
}
