//! The generators against what real controllers made, in folders outside the repository.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::fixture::merge_alike;
use super::{kubelet, registries, runtime};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::mco::render::Side;
use crate::mco::render::generator::{Context, Fit};
use crate::mco::selector;

/// `BOOTDRIFT_CLUSTERS` lists clusters' folders or archives, as `PATH` lists folders.
#[test]
#[ignore = "needs BOOTDRIFT_CLUSTERS"]
fn every_generator_fits_real_clusters() {
    let list = std::env::var_os("BOOTDRIFT_CLUSTERS").expect("BOOTDRIFT_CLUSTERS is set");
    let clusters: Vec<PathBuf> = std::env::split_paths(&list)
        .filter(|path| path != "")
        .collect();
    assert!(!clusters.is_empty());
    let mut faults = Vec::new();
    let mut reproduced: BTreeMap<_, usize> = BTreeMap::new();
    for path in clusters {
        let evidence = crate::intake::read(std::slice::from_ref(&path)).unwrap();
        let release = evidence.release().expect("a cluster states its release");
        let objects = evidence.render_objects(Side::Cluster);
        assert!(
            objects.only(Kind::POOL).is_some(),
            "{} has no pool",
            path.display()
        );
        for pool in objects.all(Kind::POOL) {
            let selected = objects.all(Kind::MACHINE_CONFIG).filter(|source| {
                selector::matches(
                    pool.at("spec.machineConfigSelector"),
                    source.at("metadata.labels"),
                )
            });
            let (base, observed): (Vec<Value>, _) = selected.cloned().partition(is_template);
            let context = Context {
                objects: &objects,
                pool,
                base: &base,
                observed: &observed,
                release,
                dialect: release,
                side: Side::Cluster,
            };
            for generator in [
                &kubelet::GENERATOR,
                &runtime::GENERATOR,
                &registries::GENERATOR,
            ] {
                let fit = generator.fit(&context, merge_alike);
                let is_own_dialect = fit.dialect() == release.likeliest(generator.dialects)[0];
                match fit {
                    Fit::Reproduces(_) if is_own_dialect => {
                        *reproduced.entry((generator.name, release)).or_default() += 1
                    }
                    Fit::Untried(_) if is_own_dialect => {}
                    fit => faults.push(format!(
                        "{} {}: {}: {fit:?}",
                        path.display(),
                        context.role(),
                        generator.name
                    )),
                }
            }
        }
    }
    for ((generator, release), pools) in &reproduced {
        println!("{generator} reproduces {pools} pools of {release}");
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn is_template(source: &Value) -> bool {
    let owners = source.list("metadata.ownerReferences");
    owners
        .iter()
        .any(|owner| owner["kind"] == Kind::CONTROLLER_CONFIG.name)
}
