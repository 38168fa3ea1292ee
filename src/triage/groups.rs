//! Many diagnoses, grouped by signature. Of each input only its path is kept.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::diagnosis::{Diagnosis, Severity, Verdict};
use common::words::count;
use mco::release::Release;

#[derive(Serialize)]
pub struct Triage {
    pub schema: u32,
    pub summary: String,
    /// Largest first.
    pub groups: Vec<Group>,
    pub unreadable: Vec<Unreadable>,
    /// Always empty: what was found stands in each group's example.
    pub findings: [(); 0],
}

#[derive(Serialize)]
pub struct Group {
    pub signature: String,
    pub verdict: Verdict,
    /// Whether `diff` exits with 0 for these inputs.
    pub clean: bool,
    /// The example's.
    pub summary: String,
    /// As they were given, and in that order.
    pub inputs: Vec<String>,
    /// How many inputs are of each release, as far as they say.
    pub releases: BTreeMap<String, usize>,
    pub platforms: BTreeMap<String, usize>,
    pub example: Example,
}

/// The group's first input.
#[derive(Serialize)]
pub struct Example {
    pub input: String,
    /// `Kind/name`, and the field if there is one.
    pub causes: Vec<String>,
    /// Its findings of severity error.
    pub errors: Vec<String>,
}

#[derive(Serialize)]
pub struct Unreadable {
    pub input: String,
    pub why: String,
}

/// A triage under way. Inputs may be added in any order, each with its place among those given.
#[derive(Default)]
pub struct Tally {
    groups: BTreeMap<String, (Vec<usize>, Group)>,
    unreadable: BTreeMap<usize, Unreadable>,
}

impl Tally {
    pub fn add(&mut self, place: usize, input: &str, diagnosis: &Diagnosis) {
        let (places, group) = self
            .groups
            .entry(diagnosis.signature.clone())
            .or_insert_with(|| (Vec::new(), Group::like(input, diagnosis)));
        let at = places.partition_point(|other| *other < place);
        if at == 0 {
            group.summary.clone_from(&diagnosis.summary);
            group.example = Example::of(input, diagnosis);
        }
        places.insert(at, place);
        group.inputs.insert(at, input.to_owned());
        let cluster = &diagnosis.cluster;
        if let Some(release) = cluster.version.as_deref().and_then(Release::parse) {
            *group.releases.entry(release.to_string()).or_default() += 1;
        }
        if let Some(platform) = cluster.platform.clone() {
            *group.platforms.entry(platform).or_default() += 1;
        }
    }

    pub fn add_unreadable(&mut self, place: usize, input: &str, why: String) {
        let input = input.to_owned();
        self.unreadable.insert(place, Unreadable { input, why });
    }

    pub fn finish(self) -> Triage {
        let mut groups: Vec<_> = self.groups.into_values().map(|(_, group)| group).collect();
        groups.sort_by_key(|group| (std::cmp::Reverse(group.inputs.len()), group.clean));
        let inputs_that_are = |clean: bool| -> usize {
            let groups = groups.iter().filter(|group| group.clean == clean);
            groups.map(|group| group.inputs.len()).sum()
        };
        let (clean, other) = (inputs_that_are(true), inputs_that_are(false));
        let kinds = groups.iter().filter(|group| !group.clean).count();
        let mut parts = vec![format!("{clean} clean")];
        if other > 0 {
            parts.push(format!("{other} not clean, of {}", count(kinds, "kind")));
        }
        if !self.unreadable.is_empty() {
            parts.push(format!("{} unreadable", self.unreadable.len()));
        }
        let all = count(clean + other + self.unreadable.len(), "input");
        Triage {
            schema: Diagnosis::SCHEMA,
            summary: format!("{all}: {}.", parts.join("; ")),
            groups,
            unreadable: self.unreadable.into_values().collect(),
            findings: [],
        }
    }
}

impl Triage {
    pub fn is_clean(&self) -> bool {
        self.unreadable.is_empty() && self.groups.iter().all(|group| group.clean)
    }
}

impl Group {
    fn like(input: &str, diagnosis: &Diagnosis) -> Self {
        Self {
            signature: diagnosis.signature.clone(),
            verdict: diagnosis.verdict,
            clean: diagnosis.verdict == Verdict::Clean && !diagnosis.has_error(),
            summary: diagnosis.summary.clone(),
            inputs: Vec::new(),
            releases: BTreeMap::new(),
            platforms: BTreeMap::new(),
            example: Example::of(input, diagnosis),
        }
    }
}

impl Example {
    fn of(input: &str, diagnosis: &Diagnosis) -> Self {
        let pools = diagnosis.pools.iter().filter(|pool| pool.decisive);
        let causes = pools.flat_map(|pool| &pool.causes);
        let findings = diagnosis.findings.iter();
        let errors = findings.filter(|finding| finding.severity == Severity::Error);
        Self {
            input: input.to_owned(),
            causes: causes
                .map(|cause| match &cause.field {
                    Some(field) => format!("{} {field}", cause.object),
                    None => cause.object.to_string(),
                })
                .collect(),
            errors: errors
                .take(5)
                .map(|error| format!("{}: {}", error.subject, error.summary))
                .collect(),
        }
    }
}
