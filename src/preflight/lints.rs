//! Runs the lints on the objects that the cluster gets.

use serde_json::Value;

use super::findings::{Findings, InstallOutcome, Issue};
use super::view::{self, Seen, View};
use mco::api::Resource;
use mco::kind::Kind;
use mco::lint::{self, Lint};
use mco::release::Release;
use mco::render::pools;

/// The pools of both sides. One that only bootstrap has is reported once, and not again for each of its configs.
pub fn pools(bootstrap: &View, cluster: &View) -> View {
    let both = view::of_kind(cluster, Kind::POOL).chain(view::of_kind(bootstrap, Kind::POOL));
    both.cloned().collect()
}

/// What stops the render in the cluster.
pub fn check_selectors(cluster: &View, release: Release, findings: &mut Findings) {
    for seen in cluster {
        report(
            seen,
            lint::empty_selector(&seen.id, &seen.object, release),
            findings,
        );
    }
}

/// Warns about each object that does less than it says, unless it fails the install anyway.
pub fn check(cluster: &View, all_pools: &View, release: Release, findings: &mut Findings) {
    let all_pools: Vec<&Value> = all_pools.iter().map(|pool| &*pool.object).collect();
    for seen @ Seen {
        id,
        location,
        object,
    } in cluster
    {
        if location.is_built_in() || findings.has_failed(location) {
            continue;
        }
        report(seen, lint::ignored_fields(id, object), findings);
        report(seen, lint::no_pool(id, object, &all_pools), findings);
        report(seen, lint::unread_name(id), findings);
        let selecting = all_pools.iter().filter(|pool| pools::selects(pool, object));
        let names = Vec::from_iter(selecting.map(|pool| pool.name()));
        if id.kind != Kind::MACHINE_CONFIG || names.is_empty() {
            continue;
        }
        // A custom pool has no node until one is labelled for it.
        let has_nodes = names.iter().any(|name| pools::is_built_in(name));
        let lints = lint::fails_on_node(id, object, release).into_iter();
        for (outcome, issue) in lints.filter_map(|lint| Issue::of_lint(location, lint)) {
            findings.add(
                if has_nodes {
                    outcome
                } else {
                    InstallOutcome::Installs
                },
                issue,
            );
        }
    }
}

fn report(seen: &Seen, lints: impl IntoIterator<Item = Lint>, findings: &mut Findings) {
    for (outcome, issue) in lints
        .into_iter()
        .filter_map(|lint| Issue::of_lint(&seen.location, lint))
    {
        findings.add(outcome, issue);
    }
}
