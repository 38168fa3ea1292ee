//! One pool's part of the diagnosis: the verdict, and for a drifted pool the changes and their causes.

use super::pools::{NodeFacts, PoolFacts};
use super::summary;
use crate::diagnosis::{Checksum, Mode, Node, Origin, Pool, Rendered, Verdict};
use crate::diff::Trust;
use crate::evidence::{Config, Disk, Evidence};
use common::words::count;
use mco::api::Annotation;
use mco::entries::Entries;
use mco::name::pool_of;

pub fn judge(evidence: &Evidence, facts: &PoolFacts) -> Pool {
    let verdict = facts.row.verdict();
    let bootstrap = bootstrap_config(evidence, facts);
    let (cluster_name, choice) = match verdict {
        Verdict::Drift => first_render(evidence, facts, bootstrap),
        _ => (present_render(facts), String::new()),
    };
    let mut at_hand = facts.rendered.iter().copied();
    let cluster = at_hand.find(|config| Some(config.name.as_str()) == cluster_name);
    let others = facts
        .exists
        .iter()
        .filter(|name| Some(**name) != cluster_name);
    let mut searches = evidence.searches.iter();
    let mut pool = Pool {
        verdict,
        decisive: facts.is_decisive(),
        summary: summary::of(facts) + &choice,
        bootstrap: bootstrap.map_or_else(|| Rendered::absent(facts.bootstrap), rendered),
        cluster: cluster.map_or_else(|| Rendered::absent(cluster_name), rendered),
        other_configs: others.map(|name| name.to_string()).collect(),
        search: searches
            .rfind(|search| Some(search.name.as_str()) == facts.bootstrap)
            .cloned(),
        nodes: facts.nodes.iter().map(node).collect(),
        ..Pool::new(&facts.name, Mode::Install)
    };
    let way_back = super::cause::explain_install(evidence, &mut pool, bootstrap, cluster);
    super::repair::advise(evidence, facts, &mut pool, bootstrap, way_back);
    pool
}

/// The best copy of bootstrap's config.
fn bootstrap_config<'a>(evidence: &'a Evidence, facts: &PoolFacts) -> Option<&'a Config> {
    let name = facts.bootstrap?;
    let copies = evidence.configs.iter().filter(|config| config.name == name);
    copies.min_by_key(|config| {
        // Stand-ins compare only with those of their own bundle.
        let mut others = facts.rendered.iter();
        let comparable = others.any(|other| other.redacted == config.redacted);
        let (doubt, ..) = config.rank();
        let of_cluster = config.origin == Origin::Cluster;
        (of_cluster, doubt, !comparable, config.rank())
    })
}

/// The render that holds the cause of drift, and a sentence on how it was chosen if there was a choice.
fn first_render<'a>(
    evidence: &'a Evidence,
    facts: &PoolFacts<'a>,
    bootstrap: Option<&Config>,
) -> (Option<&'a str>, String) {
    let name_of = |config: &&'a Config| config.name.as_str();
    let oldest = facts.rendered.first();
    let all = count(facts.exists.len(), "rendered config");
    if facts.exists.len() < 2 {
        return (facts.exists.first().copied(), String::new());
    }
    if facts
        .rendered
        .iter()
        .any(|config| config.created().is_empty())
        && let Some(bootstrap) = bootstrap
    {
        let entries = Entries::of(bootstrap.spec());
        let distance = |config: &&&Config| entries.differing(&Entries::of(config.spec())).len();
        let closest = facts.rendered.iter().min_by_key(distance);
        let choice = format!(" Its {all} have no creation times, so the closest is compared.");
        return (closest.map(name_of), choice);
    }
    let rows = evidence.listings.iter().flat_map(|table| &table.configs);
    let in_table = rows
        .filter(|row| pool_of(&row.name) == Some(&facts.name) && row.age.is_some())
        .max_by_key(|row| row.age);
    let dated = oldest.filter(|config| !config.created().is_empty());
    match dated.map(name_of).or(in_table.map(|row| row.name.as_str())) {
        Some(name) => {
            let choice = format!(" The cause is sought in the oldest of its {all}.");
            (Some(name), choice)
        }
        None => {
            let choice = format!(" Nothing shows which of its {all} came first.");
            (oldest.map(name_of).or(present_render(facts)), choice)
        }
    }
}

/// Bootstrap's name if the cluster has it, or else the newest that is known.
fn present_render<'a>(facts: &PoolFacts<'a>) -> Option<&'a str> {
    let newest = facts.rendered.last().map(|config| config.name.as_str());
    facts
        .bootstrap
        .filter(|name| facts.exists.contains(name))
        .or(facts.target())
        .or(facts.completed())
        .or(newest)
        .or(facts.exists.first().copied())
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
        current: annotation(Annotation::CurrentConfig),
        desired: annotation(Annotation::DesiredConfig),
        on_disk: facts.disk.and_then(Disk::stated).map(str::to_owned),
        state: annotation(Annotation::State),
        stuck: facts.awaits.is_some(),
    }
}
