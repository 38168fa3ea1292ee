//! One pool's part of the diagnosis: the verdict, and for a drifted pool the changes and their causes.

use super::pools::{NodeFacts, PoolFacts};
use super::{cause, repair, summary};
use crate::diagnosis::{Mode, Node, Origin, Pool, Rendered, Verdict};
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
        _ => (current_render(facts), String::new()),
    };
    let mut in_cluster = facts.rendered.iter().copied();
    let cluster = in_cluster.find(|config| Some(config.name.as_str()) == cluster_name);
    let others = facts
        .exists
        .iter()
        .filter(|name| Some(**name) != cluster_name);
    let mut searches = evidence.searches.iter();
    let mut pool = Pool {
        verdict,
        decisive: facts.is_decisive(),
        summary: summary::of(facts) + &choice,
        bootstrap: bootstrap.map_or_else(|| Rendered::absent(facts.bootstrap), Rendered::of),
        cluster: cluster.map_or_else(|| Rendered::absent(cluster_name), Rendered::of),
        other_configs: others.map(|name| name.to_string()).collect(),
        search: searches
            .rfind(|search| Some(search.name.as_str()) == facts.bootstrap)
            .cloned(),
        nodes: facts.nodes.iter().map(node).collect(),
        ..Pool::new(&facts.name, Mode::Install)
    };
    let plan = cause::explain_install(evidence, &mut pool, bootstrap, cluster);
    repair::advise(evidence, facts, &mut pool, bootstrap, plan);
    pool
}

/// The best copy of bootstrap's config.
fn bootstrap_config<'a>(evidence: &'a Evidence, facts: &PoolFacts) -> Option<&'a Config> {
    let name = facts.bootstrap?;
    let copies = evidence.configs.iter().filter(|config| config.name == name);
    copies.min_by_key(|config| {
        // Redaction markers can only be compared within one bundle.
        let mut others = facts.rendered.iter();
        let comparable = others.any(|other| other.redacted == config.redacted);
        let (doubt, ..) = config.rank();
        let of_cluster = config.origin == Origin::Cluster;
        (of_cluster, doubt, !comparable, config.rank())
    })
}

/// The cluster's config to compare with, and a sentence on how it was chosen if there are several.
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
    let is_undated = facts.rendered.iter().any(|it| it.created().is_empty());
    if let Some(bootstrap) = bootstrap.filter(|_| is_undated) {
        let entries = Entries::of(bootstrap.spec());
        let distance = |config: &&&Config| entries.differing(&Entries::of(config.spec())).len();
        let closest = facts.rendered.iter().min_by_key(distance);
        let choice =
            format!(" Its {all} have no creation times, so the most similar one is compared.");
        return (closest.map(name_of), choice);
    }
    let rows = evidence.listings.iter().flat_map(|table| &table.configs);
    let in_table = rows
        .filter(|row| pool_of(&row.name) == Some(&facts.name) && row.age.is_some())
        .max_by_key(|row| row.age);
    let dated = oldest.filter(|config| !config.created().is_empty());
    match dated.map(name_of).or(in_table.map(|row| row.name.as_str())) {
        Some(name) => {
            let choice = format!(" The oldest of its {all} is compared.");
            (Some(name), choice)
        }
        None => {
            let choice = format!(" The input does not show which of its {all} came first.");
            (oldest.map(name_of).or(current_render(facts)), choice)
        }
    }
}

/// Bootstrap's name if the cluster has it, or else the newest that is known.
fn current_render<'a>(facts: &PoolFacts<'a>) -> Option<&'a str> {
    let newest = facts.rendered.last().map(|config| config.name.as_str());
    facts
        .bootstrap
        .filter(|name| facts.exists.contains(name))
        .or(facts.target())
        .or(facts.completed())
        .or(newest)
        .or(facts.exists.first().copied())
}

pub fn node(facts: &NodeFacts) -> Node {
    let annotation = |key| facts.annotation(key).map(str::to_owned);
    Node {
        name: facts.name.to_owned(),
        born: facts.first_boot_config().map(str::to_owned),
        current: annotation(Annotation::CurrentConfig),
        desired: annotation(Annotation::DesiredConfig),
        on_disk: facts.disk.and_then(Disk::stated).map(str::to_owned),
        state: annotation(Annotation::State),
        stuck: facts.awaits.is_some(),
    }
}
