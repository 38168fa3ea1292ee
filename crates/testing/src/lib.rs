//! What the tests share.

pub mod recorded;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// Property tests draw the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_global_rejects: cases,
        ..Config::default()
    }
}

/// Something with the keys of an Ignition config, often in the right places and often not.
pub fn config() -> impl Strategy<Value = Value> {
    let words = [
        "",
        "/a",
        "/b",
        "gzip",
        "2.2.0",
        "3.4.0",
        "data:,a",
        "data:,a%0A",
        "data:;base64,YQ==",
        "data:;base64,!",
    ];
    let leaf = prop_oneof![
        prop::sample::select(words.to_vec()).prop_map(Value::from),
        prop::sample::select(vec![
            json!(null),
            json!(true),
            json!(false),
            json!(420),
            json!(-1)
        ]),
    ];
    let keys = [
        "path",
        "name",
        "mode",
        "contents",
        "source",
        "compression",
        "append",
        "overwrite",
        "dropins",
        "mask",
        "other",
    ];
    let any = leaf.prop_recursive(3, 12, 4, move |inner| {
        let map = prop::collection::vec((prop::sample::select(keys.to_vec()), inner.clone()), 0..5);
        prop_oneof![1 => prop::collection::vec(inner, 0..3).prop_map(Value::from), 3 => map.prop_map(Value::from_iter)]
    });
    let list =
        prop_oneof![4 => prop::collection::vec(any.clone(), 0..3).prop_map(Value::from), 1 => any];
    let places = [
        ("storage", "files"),
        ("storage", "links"),
        ("systemd", "units"),
        ("passwd", "users"),
        ("ignition", "version"),
    ];
    let sections = prop::collection::vec((prop::sample::select(places.to_vec()), list), 0..3);
    sections.prop_map(|sections| {
        sections
            .into_iter()
            .map(|((section, key), list)| (section, json!({key: list})))
            .collect()
    })
}
