//! What the steps of `preview` and of `history` have in common.

use serde::ser::Error;
use serde::{Serialize, Serializer};

use crate::diagnosis::{Change, State};
use crate::evidence::{Config, Evidence, Origin, Side};
use mco::api::Resource;
use mco::kind::Kind;

/// Writes changes with the states `only-before`, `only-after` and `differs`.
pub fn as_before_and_after<S: Serializer>(
    changes: &[Change],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut written = Vec::new();
    for change in changes {
        let mut value = serde_json::to_value(change).map_err(S::Error::custom)?;
        match change.state {
            State::OnlyBootstrap => value["state"] = "only-before".into(),
            State::OnlyCluster => value["state"] = "only-after".into(),
            State::Differs => {}
        }
        written.push(value);
    }
    written.serialize(serializer)
}

/// The pools in the input. If their list is incomplete, also every pool that has a rendered config.
pub fn pool_names(evidence: &Evidence) -> Vec<String> {
    let objects = evidence.all(Side::Cluster, Kind::POOL);
    let mut names: Vec<&str> = objects.map(|pool| pool.name()).collect();
    if !evidence.has_complete_list(Side::Cluster, Kind::POOL) {
        names.extend(in_cluster(evidence).map(Config::pool));
    }
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(str::to_owned).collect()
}

fn in_cluster(evidence: &Evidence) -> impl Iterator<Item = &Config> {
    let configs = evidence.configs.iter();
    configs.filter(|config| config.origin == Origin::Cluster && !config.pool().is_empty())
}

/// The best copy of each config that the cluster has rendered for `pool`, oldest first.
pub fn rendered<'a>(evidence: &'a Evidence, pool: &str) -> Vec<&'a Config> {
    let mut configs: Vec<_> = in_cluster(evidence)
        .filter(|config| config.pool() == pool)
        .collect();
    configs.sort_by_key(|config| (&config.name, config.rank()));
    configs.dedup_by_key(|config| &config.name);
    // Times have no fractions of a second.
    configs.sort_by_key(|config| (config.created(), config.object.revision()));
    configs
}
