//! Random installs whose cause is known by construction.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::diagnose::{diagnose, recover};
use crate::diagnosis::{Confidence, Origin};
use crate::diagnosis::{Pool, Verdict};
use mco::goyaml::Folding;
use mco::merge::{Era, Renderer, Source};
use mco::{PREFIX, name};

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
        "metadata": {"name": format!("{at:02}-own"), "labels": {format!("{PREFIX}role"): "master"}},
        "spec": {
            "config": {"ignition": {"version": version}, "storage": {"files": files.iter().map(file).collect::<Value>()}},
            "kernelArguments": argument.iter().map(|argument| format!("arg={argument}")).collect::<Value>(),
        },
    })
}

fn render(sources: &[Value], version: &str, era: Era) -> Value {
    let shape = json!({"config": {"ignition": {"version": version}}, "fips": false, "kernelArguments": [], "osImageURL": "os"});
    let sources: Vec<_> = sources
        .iter()
        .map(|source| Source::new(source, era))
        .collect();
    let spec = Renderer::like(&shape, era).render(&sources.iter().collect::<Vec<_>>());
    json!({"kind": "MachineConfig", "metadata": {"name": format!("rendered-master-{}", name::hash(&spec, Folding::At80))}, "spec": spec})
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum AtHand {
    Everything,
    ManifestsOnly,
    RenderedOnly,
    NameOnly,
}

/// Nothing if the two sides render alike.
fn diagnosed(sides: [Vec<Value>; 2], version: &str, era: Era, at_hand: AtHand) -> Option<Pool> {
    let [born, made] = sides
        .each_ref()
        .map(|sources| render(sources, version, era));
    let [mut bootstrap, mut cluster] = sides;
    let reason = format!(
        "missing MachineConfig {}",
        born["metadata"]["name"].as_str()?
    );
    (born != made).then_some(())?;
    let mut pool = mco::render::pools::usual("master");
    pool["kind"] = "MachineConfigPool".into();
    pool["spec"]["configuration"]["name"] = made["metadata"]["name"].clone();
    cluster.extend([made, pool]);
    cluster
        .iter_mut()
        .for_each(|object| object["metadata"]["uid"] = "1".into());
    bootstrap.push(json!({"kind": "ControllerConfig", "metadata": {"name": "c"}, "spec": {}}));
    bootstrap.retain(|_| matches!(at_hand, AtHand::Everything | AtHand::ManifestsOnly));
    let rendered = Vec::from_iter(
        matches!(at_hand, AtHand::Everything | AtHand::RenderedOnly).then_some(born),
    );
    let folder = tempfile::tempdir().unwrap();
    for (file, text) in [
        (
            "etc/mcc/bootstrap/all.yaml",
            bootstrap
                .iter()
                .map(|object| format!("---\n{object}\n"))
                .collect(),
        ),
        ("a.json", json!(rendered).to_string()),
        ("b.json", json!(cluster).to_string()),
        ("error.txt", reason),
    ] {
        let path = folder.path().join(file);
        if !matches!(text.as_str(), "" | "[]") {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
    }
    let mut evidence = crate::intake::read(&[folder.path().to_owned()]).unwrap();
    recover(&mut evidence, &|_| None);
    let [evidence] = crate::redact::hide([evidence], crate::redact::Secrecy::Waived).unwrap();
    Some(diagnose(&evidence, None).unwrap().pools.remove(0))
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn a_mutated_source_is_found_and_no_other_is_blamed(
        sketches in prop::collection::vec(sketch(), 2..7),
        victim in any::<prop::sample::Index>(),
        mutant in prop::option::weighted(0.6, sketch()),
        flipped in any::<bool>(),
        (version, era) in prop::sample::select(vec![("2.2.0", Era::Ignition2), ("3.2.0", Era::Ignition3), ("3.4.0", Era::WorkerSourcesFirst), ("3.5.0", Era::OverrideDropsCompression)]),
        at_hand in prop::sample::select(vec![AtHand::Everything, AtHand::ManifestsOnly]),
    ) {
        let victim = victim.index(sketches.len());
        let original: Vec<_> = sketches.iter().enumerate().map(|(at, sketch)| source(at, sketch, version)).collect();
        let mut mutated = original.clone();
        mutated.splice(victim..=victim, mutant.map(|sketch| source(victim, &sketch, version)));
        let sides = if flipped { [mutated, original] } else { [original, mutated] };
        if let Some(pool) = diagnosed(sides, version, era, at_hand) {
            let causes: Vec<_> = pool.causes.iter().map(|cause| (cause.object.to_string(), cause.confidence)).collect();
            prop_assert_eq!(causes, [(format!("MachineConfig/{victim:02}-own"), Confidence::Proven)]);
            prop_assert!(pool.unexplained.is_empty());
        }
    }

    #[test]
    fn without_manifests_an_extra_source_is_still_the_only_one_proven(
        sketches in prop::collection::vec(sketch(), 2..7),
        victim in any::<prop::sample::Index>(),
        at_hand in prop::sample::select(vec![AtHand::RenderedOnly, AtHand::NameOnly]),
    ) {
        let victim = victim.index(sketches.len());
        let cluster: Vec<_> = sketches.iter().enumerate().map(|(at, sketch)| source(at, sketch, "3.4.0")).collect();
        let mut bootstrap = cluster.clone();
        bootstrap.remove(victim);
        if let Some(pool) = diagnosed([bootstrap, cluster], "3.4.0", Era::WorkerSourcesFirst, at_hand) {
            let culprit = format!("MachineConfig/{victim:02}-own");
            prop_assert_eq!(pool.bootstrap.origin == Origin::Recovered, at_hand == AtHand::NameOnly);
            prop_assert!(pool.causes.iter().any(|cause| cause.object.to_string() == culprit));
            prop_assert!(pool.causes.iter().all(|cause| cause.object.to_string() == culprit || cause.confidence == Confidence::Likely));
        }
    }

    #[test]
    fn without_manifests_an_edited_source_proves_no_other(
        sketches in prop::collection::vec(sketch(), 2..7),
        victim in any::<prop::sample::Index>(),
        mutant in sketch(),
    ) {
        let victim = victim.index(sketches.len());
        let cluster: Vec<_> = sketches.iter().enumerate().map(|(at, sketch)| source(at, sketch, "3.4.0")).collect();
        let mut bootstrap = cluster.clone();
        bootstrap[victim] = source(victim, &mutant, "3.4.0");
        let born = render(&bootstrap, "3.4.0", Era::WorkerSourcesFirst);
        // Where dropping sources gives the very same config, nothing at hand could tell.
        prop_assume!(cluster.iter().cloned().powerset().all(|kept| render(&kept, "3.4.0", Era::WorkerSourcesFirst) != born));
        for cause in diagnosed([bootstrap, cluster], "3.4.0", Era::WorkerSourcesFirst, AtHand::RenderedOnly).into_iter().flat_map(|pool| pool.causes) {
            prop_assert!(cause.object.to_string() == format!("MachineConfig/{victim:02}-own") || cause.confidence == Confidence::Likely, "{}", cause.object);
        }
    }

    #[test]
    fn configs_of_any_shape_are_diagnosed(a in testing::config(), b in testing::config()) {
        let side = |config: &Value| {
            let mut odd = source(1, &(vec![(0, 0)], None), "3.4.0");
            odd["spec"]["config"] = config.clone();
            vec![source(0, &(vec![(0, 0)], None), "3.4.0"), odd]
        };
        if let Some(pool) = diagnosed([side(&a), side(&b)], "3.4.0", Era::WorkerSourcesFirst, AtHand::Everything) {
            prop_assert_eq!(pool.verdict, Verdict::Drift);
        }
    }
}
