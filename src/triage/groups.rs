//! Many diagnoses, grouped by signature. Only a short summary of each diagnosis is kept.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::diagnosis::{Cause, Diagnosis, Verdict};
use common::words::count;
use mco::release::Release;

#[derive(Serialize)]
pub struct Triage {
    pub schema: u32,
    pub summary: String,
    /// Largest first.
    pub groups: Vec<Group>,
    pub unreadable: Vec<Unreadable>,
    /// Always empty: each group's example has its errors.
    pub findings: [(); 0],
}

#[derive(Serialize)]
pub struct Group {
    pub signature: String,
    pub verdict: Verdict,
    /// Whether `diff` exits with 0 for these inputs.
    pub clean: bool,
    /// The summary of the example.
    pub summary: String,
    /// As they were given, and in that order.
    pub inputs: Vec<String>,
    /// How many inputs come from each release, if they show it.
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

impl Triage {
    /// `results` has one entry for each input, in the order in which they were given.
    pub fn of(results: Vec<Result<Group, Unreadable>>) -> Self {
        let all = count(results.len(), "input");
        let (singles, unreadable): (Vec<_>, Vec<_>) = results.into_iter().partition_result();
        let clean = singles.iter().filter(|it| it.clean).count();
        let other = singles.len() - clean;
        let by_signature = singles
            .into_iter()
            .into_grouping_map_by(|it| it.signature.clone());
        let merged = by_signature.reduce(|group, _, next| group.merge(next));
        let mut groups: Vec<_> = merged.into_values().collect();
        groups.sort_by_key(|it| (Reverse(it.inputs.len()), it.clean, it.signature.clone()));

        let mut parts = vec![format!("{clean} clean")];
        if other > 0 {
            let kinds = groups.iter().filter(|group| !group.clean).count();
            parts.push(format!("{other} not clean, of {}", count(kinds, "kind")));
        }
        if !unreadable.is_empty() {
            parts.push(format!("{} unreadable", unreadable.len()));
        }
        Self {
            schema: Diagnosis::SCHEMA,
            summary: format!("{all}: {}.", parts.join("; ")),
            groups,
            unreadable,
            findings: [],
        }
    }

    pub fn is_clean(&self) -> bool {
        self.unreadable.is_empty() && self.groups.iter().all(|group| group.clean)
    }
}

impl Group {
    /// A group of one input.
    pub fn of(input: String, diagnosis: &Diagnosis) -> Self {
        let once = |name: Option<String>| name.into_iter().map(|name| (name, 1)).collect();
        let release = diagnosis
            .cluster
            .version
            .as_deref()
            .and_then(Release::parse);
        let pools = diagnosis.pools.iter().filter(|pool| pool.decisive);
        let causes = pools.flat_map(|pool| &pool.causes);
        let errors = diagnosis.errors().take(5);
        Self {
            signature: diagnosis.signature.clone(),
            verdict: diagnosis.verdict,
            clean: diagnosis.verdict == Verdict::Clean && !diagnosis.has_error(),
            summary: diagnosis.summary.clone(),
            inputs: vec![input.clone()],
            releases: once(release.map(|release| release.to_string())),
            platforms: once(diagnosis.cluster.platform.clone()),
            example: Example {
                input,
                causes: causes.map(Cause::title).collect(),
                errors: errors
                    .map(|error| format!("{}: {}", error.subject, error.summary))
                    .collect(),
            },
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.inputs.extend(other.inputs);
        for (release, n) in other.releases {
            *self.releases.entry(release).or_default() += n;
        }
        for (platform, n) in other.platforms {
            *self.platforms.entry(platform).or_default() += n;
        }
        self
    }
}
