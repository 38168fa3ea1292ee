//! One pool's part of the diagnosis: the verdict, and for a drifted pool the changes and their causes.

use super::pools::{NodeFacts, PoolFacts};
use super::verdict;
use crate::diagnosis::{Checksum, Node, Origin, Pool, Rendered, Verdict};
use crate::diff::Trust;
use crate::evidence::{Config, Evidence};
use crate::mco::entries::Entries;

pub fn judge(evidence: &Evidence, facts: &PoolFacts) -> Pool {
    let ruling = verdict::rule(evidence, facts);
    let copies: Vec<_> = evidence
        .configs
        .iter()
        .filter(|config| Some(config.name.as_str()) == ruling.bootstrap)
        .collect();
    let bootstrap = copies.into_iter().min_by_key(|config| {
        // Stand-ins compare only with those of their own bundle.
        let comparable = facts
            .rendered
            .iter()
            .any(|other| other.redacted == config.redacted);
        (
            config.origin == Origin::Cluster,
            config.rank().0,
            !comparable,
            config.rank(),
        )
    });
    let cluster = counterpart(facts, ruling.verdict, ruling.bootstrap, bootstrap);
    let cluster_name = cluster
        .map(|config| config.name.as_str())
        .or(facts.target())
        .or(facts.exists.first().copied());
    let mut pool = Pool {
        verdict: ruling.verdict,
        decisive: ruling.decisive,
        summary: ruling.summary,
        bootstrap: bootstrap.map_or_else(|| Rendered::absent(ruling.bootstrap), rendered),
        cluster: cluster.map_or_else(|| Rendered::absent(cluster_name), rendered),
        other_configs: facts
            .exists
            .iter()
            .filter(|name| Some(**name) != cluster_name)
            .map(|name| name.to_string())
            .collect(),
        search: evidence
            .searches
            .iter()
            .rfind(|search| Some(search.name.as_str()) == ruling.bootstrap)
            .cloned(),
        nodes: facts.nodes.iter().map(node).collect(),
        ..Pool::new(&facts.name, crate::diagnosis::Mode::Install)
    };
    super::cause::explain_install(evidence, &mut pool, bootstrap, cluster);
    super::repair::propose(evidence, &mut pool, bootstrap, cluster);
    pool
}

/// The cluster's config to set beside bootstrap's: for a drifted pool the closest, or failing that the first.
fn counterpart<'a>(
    facts: &PoolFacts<'a>,
    verdict: Verdict,
    name: Option<&str>,
    bootstrap: Option<&Config>,
) -> Option<&'a Config> {
    let named = |name: Option<&str>| {
        facts
            .rendered
            .iter()
            .copied()
            .find(|config| Some(config.name.as_str()) == name)
    };
    match (verdict, bootstrap) {
        (Verdict::Drift, Some(bootstrap)) => {
            let entries = Entries::of(bootstrap.spec());
            facts
                .rendered
                .iter()
                .copied()
                .min_by_key(|config| entries.differing(&Entries::of(config.spec())).len())
        }
        (Verdict::Drift, None) => facts.rendered.first().copied(),
        _ => named(name)
            .or_else(|| named(facts.target()))
            .or(facts.rendered.last().copied()),
    }
}

pub fn rendered(config: &Config) -> Rendered {
    let file = (config.origin != Origin::Recovered).then(|| config.file.clone());
    Rendered {
        name: Some(config.name.clone()),
        origin: config.origin,
        checksum: config.checksum,
        file,
    }
}

pub fn trust(config: &Config) -> Trust {
    match config.checksum {
        Checksum::Ok => Trust::Verified,
        Checksum::Unknown => Trust::Unverified,
        Checksum::Mismatch => Trust::Altered,
    }
}

pub fn node(facts: &NodeFacts) -> Node {
    let annotation = |key| facts.annotation(key).map(str::to_owned);
    Node {
        name: facts.name.to_owned(),
        born: facts.disk.and_then(|disk| disk.born.clone()),
        current: annotation("currentConfig"),
        desired: annotation("desiredConfig"),
        on_disk: facts
            .disk
            .and_then(|disk| disk.stated(false))
            .map(str::to_owned),
        state: annotation("state"),
        stuck: facts.awaits.is_some(),
    }
}
