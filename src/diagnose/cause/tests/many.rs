//! More differing sources than can be tried in every combination, as with a hardening profile.

use serde_json::{Value, json};

use super::world::{Given, causes, diagnosed, rendered, source};
use crate::diagnosis::{Pool, Way};

const MANY: usize = 70;

fn name(prefix: u8, at: usize) -> String {
    format!("{prefix}-rule-{at:02}")
}

/// Each has a file of its own.
fn apart(prefix: u8, text: &str) -> Vec<Value> {
    let one = |at| source(&name(prefix, at), &[(&format!("/etc/{at}.rules"), text)]);
    (0..MANY).map(one).collect()
}

/// Each overrides the one before.
fn stacked(text: &str) -> Vec<Value> {
    let one = |at| source(&name(75, at), &[("/etc/shared", &format!("{text} {at}"))]);
    (0..MANY).map(one).collect()
}

fn with_arguments() -> Vec<Value> {
    let mut sources = apart(75, "a");
    for (at, source) in sources.iter_mut().enumerate() {
        source["spec"] = json!({"kernelArguments": [format!("option{at}=1")]});
    }
    sources
}

#[track_caller]
fn assert_proven(pool: &Pool, expected: impl Iterator<Item = usize>) {
    let proven = |at| format!("proven MachineConfig/{}", name(75, at));
    assert_eq!(causes(pool), expected.map(proven).collect::<Vec<_>>());
    assert!(pool.unexplained.is_empty());
    let converge = pool.repairs.iter().find(|it| it.way == Way::Converge);
    let commands = converge.unwrap().commands.concat();
    for at in 0..MANY {
        let is_cause = pool.causes.iter().any(|it| it.object.name == name(75, at));
        assert_eq!(commands.contains(&name(75, at)), is_cause, "{at}");
    }
}

#[test]
fn each_that_only_the_cluster_has_is_proven_with_or_without_bootstraps_inputs() {
    let below = [source("50-site", &[("/etc/shared", "site")])];
    let overriding = [apart(50, "a"), apart(75, "b")].concat();
    for (shared, cluster) in [
        (vec![], apart(75, "a")),
        (vec![], stacked("a")),
        (vec![], with_arguments()),
        (apart(50, "a"), overriding),
        (below.to_vec(), [&below[..], &stacked("a")].concat()),
    ] {
        for given in [Given::Everything, Given::RenderedOnly] {
            assert_proven(&diagnosed(&shared, rendered(&cluster), given), 0..MANY);
        }
    }
}

#[test]
fn each_that_only_bootstrap_had_or_that_differs_is_proven() {
    for (bootstrap, cluster) in [
        (apart(75, "a"), vec![]),
        (with_arguments(), vec![]),
        (apart(75, "a"), apart(75, "b")),
    ] {
        let pool = diagnosed(&bootstrap, rendered(&cluster), Given::Everything);
        assert_proven(&pool, 0..MANY);
    }
}

#[test]
fn one_that_is_overridden_on_both_sides_is_no_cause() {
    let pool = diagnosed(&stacked("a"), rendered(&stacked("b")), Given::Everything);
    assert_proven(&pool, MANY - 1..MANY);
}

#[test]
fn one_extra_among_many_that_share_an_entry_is_found_without_bootstraps_inputs() {
    let cluster = with_arguments();
    let bootstrap = [&cluster[..40], &cluster[41..]].concat();
    let pool = diagnosed(&bootstrap, rendered(&cluster), Given::RenderedOnly);
    assert_proven(&pool, 40..41);
}
