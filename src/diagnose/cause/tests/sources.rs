//! Random installs whose cause is known by construction.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::world::{Given, diagnosed_with, merged_as};
use crate::diagnosis::{Confidence, Origin, Pool, Verdict};
use mco::api::ROLE_LABEL;
use mco::merge::Era;

/// One source: its files as (path, contents), and a kernel argument. Paths are few, so sources override each other.
type Sketch = (Vec<(u8, u8)>, Option<u8>);

fn sketch() -> impl Strategy<Value = Sketch> {
    let files = prop::collection::btree_map(0..8u8, 0..3u8, 1..4).prop_map(Vec::from_iter);
    (files, prop::option::weighted(0.3, 0..3u8))
}

fn source(at: usize, (files, argument): &Sketch, version: &str) -> Value {
    let file = |(path, text): &(u8, u8)| json!({"path": format!("/etc/{path}"), "mode": 420, "contents": {"source": format!("data:,text%20{text}%0A")}});
    json!({
        "kind": "MachineConfig",
        "metadata": {"name": format!("{at:02}-own"), "labels": {ROLE_LABEL: "master"}},
        "spec": {
            "config": {"ignition": {"version": version}, "storage": {"files": files.iter().map(file).collect::<Value>()}},
            "kernelArguments": argument.iter().map(|argument| format!("arg={argument}")).collect::<Value>(),
        },
    })
}

/// None if the two sides render the same config.
fn diagnosed(sides: [Vec<Value>; 2], version: &str, era: Era, given: Given) -> Option<Pool> {
    let [first, second] = sides.each_ref().map(|it| merged_as(it, version, era));
    let [bootstrap, mut cluster] = sides;
    (first != second).then_some(())?;
    cluster.push(second);
    Some(diagnosed_with(&bootstrap, first, cluster, given))
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn a_mutated_source_is_found_and_no_other_is_blamed(
        sketches in prop::collection::vec(sketch(), 2..7),
        changed in any::<prop::sample::Index>(),
        mutant in prop::option::weighted(0.6, sketch()),
        flipped in any::<bool>(),
        (version, era) in prop::sample::select(vec![("2.2.0", Era::Ignition2), ("3.2.0", Era::Ignition3), ("3.4.0", Era::WorkerSourcesFirst), ("3.5.0", Era::OverrideDropsCompression)]),
        given in prop::sample::select(vec![Given::Everything, Given::ManifestsOnly]),
    ) {
        let changed = changed.index(sketches.len());
        let original: Vec<_> = sketches.iter().enumerate().map(|(at, sketch)| source(at, sketch, version)).collect();
        let mut mutated = original.clone();
        mutated.splice(changed..=changed, mutant.map(|sketch| source(changed, &sketch, version)));
        let sides = if flipped { [mutated, original] } else { [original, mutated] };
        if let Some(pool) = diagnosed(sides, version, era, given) {
            let causes: Vec<_> = pool.causes.iter().map(|cause| (cause.object.to_string(), cause.confidence)).collect();
            prop_assert_eq!(causes, [(format!("MachineConfig/{changed:02}-own"), Confidence::Proven)]);
            prop_assert!(pool.unexplained.is_empty());
        }
    }

    #[test]
    fn without_manifests_an_extra_source_is_still_the_only_one_proven(
        sketches in prop::collection::vec(sketch(), 2..7),
        changed in any::<prop::sample::Index>(),
        given in prop::sample::select(vec![Given::RenderedOnly, Given::NameOnly]),
    ) {
        let changed = changed.index(sketches.len());
        let cluster: Vec<_> = sketches.iter().enumerate().map(|(at, sketch)| source(at, sketch, "3.4.0")).collect();
        let mut bootstrap = cluster.clone();
        bootstrap.remove(changed);
        if let Some(pool) = diagnosed([bootstrap, cluster], "3.4.0", Era::WorkerSourcesFirst, given) {
            let culprit = format!("MachineConfig/{changed:02}-own");
            prop_assert_eq!(pool.bootstrap.origin == Origin::Recovered, given == Given::NameOnly);
            prop_assert!(pool.causes.iter().any(|cause| cause.object.to_string() == culprit));
            prop_assert!(pool.causes.iter().all(|cause| cause.object.to_string() == culprit || cause.confidence == Confidence::Likely));
        }
    }

    #[test]
    fn without_manifests_an_edited_source_proves_no_other(
        sketches in prop::collection::vec(sketch(), 2..7),
        changed in any::<prop::sample::Index>(),
        mutant in sketch(),
    ) {
        let changed = changed.index(sketches.len());
        let cluster: Vec<_> = sketches.iter().enumerate().map(|(at, sketch)| source(at, sketch, "3.4.0")).collect();
        let mut bootstrap = cluster.clone();
        bootstrap[changed] = source(changed, &mutant, "3.4.0");
        let at_bootstrap = merged_as(&bootstrap, "3.4.0", Era::WorkerSourcesFirst);
        // Where dropping sources gives exactly the same config, the input cannot show which happened.
        prop_assume!(cluster.iter().cloned().powerset().all(|kept| merged_as(&kept, "3.4.0", Era::WorkerSourcesFirst) != at_bootstrap));
        for cause in diagnosed([bootstrap, cluster], "3.4.0", Era::WorkerSourcesFirst, Given::RenderedOnly).into_iter().flat_map(|pool| pool.causes) {
            prop_assert!(cause.object.to_string() == format!("MachineConfig/{changed:02}-own") || cause.confidence == Confidence::Likely, "{}", cause.object);
        }
    }

    #[test]
    fn configs_of_any_shape_are_diagnosed(a in testing::config(), b in testing::config()) {
        let side = |config: &Value| {
            let mut odd = source(1, &(vec![(0, 0)], None), "3.4.0");
            odd["spec"]["config"] = config.clone();
            vec![source(0, &(vec![(0, 0)], None), "3.4.0"), odd]
        };
        if let Some(pool) = diagnosed([side(&a), side(&b)], "3.4.0", Era::WorkerSourcesFirst, Given::Everything) {
            prop_assert_eq!(pool.verdict, Verdict::Drift);
        }
    }
}
