//! The generators against what real controllers made, in folders outside the repository.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::evidence::{Config, Evidence, Origin};
use crate::json::Json;
use crate::mco::entries::Entries;
use crate::mco::kind::Kind;
use crate::mco::release::Release;
use crate::mco::render::generator::Fit;
use crate::mco::render::{INPUTS, Model, Side, generators};

#[derive(Default)]
struct Tally {
    faults: Vec<String>,
    /// How many pools each thing was right for.
    matched: BTreeMap<(&'static str, Release), usize>,
}

/// `BOOTDRIFT_CLUSTERS` lists folders or archives, as `PATH` lists folders. Each holds a cluster's objects, and may
/// hold its bootstrap host's disk too.
#[test]
#[ignore = "needs BOOTDRIFT_CLUSTERS"]
fn every_generator_fits_real_clusters() {
    let list = std::env::var_os("BOOTDRIFT_CLUSTERS").expect("BOOTDRIFT_CLUSTERS is set");
    let paths: Vec<PathBuf> = std::env::split_paths(&list)
        .filter(|path| path != "")
        .collect();
    let mut tally = Tally::default();
    for path in paths {
        let evidence = crate::intake::read(std::slice::from_ref(&path)).unwrap();
        let objects = evidence.render_objects(Side::Cluster);
        assert!(
            objects.only(Kind::POOL).is_some(),
            "{} has no pool",
            path.display()
        );
        for pool in objects.all(Kind::POOL) {
            let name = pool.text("metadata.name");
            let place = format!("{} {name}", path.display());
            let rendered = evidence
                .config(pool.text("spec.configuration.name"))
                .expect(&place);
            let release = evidence
                .release()
                .or(Release::parse(rendered.release_version()));
            let model = Model::fit(&objects, name, rendered.spec(), release);
            tally.cluster_side(&model, name, &place);
            let is_bootstraps =
                |config: &&Config| config.origin == Origin::BootstrapHost && config.pool() == name;
            if let Some(config) = evidence.configs.iter().find(is_bootstraps) {
                tally.bootstrap_side(&model, &evidence, config.spec(), &place);
            }
        }
    }
    for ((what, release), pools) in &tally.matched {
        println!("{what}: {pools} pools of {release}");
    }
    assert!(tally.faults.is_empty(), "{}", tally.faults.join("\n"));
    assert!(!tally.matched.is_empty(), "nothing generated was at hand");
}

impl Tally {
    /// Each generator fits, and in the dialect of the cluster's own release.
    fn cluster_side(&mut self, model: &Model, pool: &str, place: &str) {
        for generator in generators() {
            let own = model.release.likeliest(generator.dialects)[0];
            match model.fit_of(generator, pool) {
                Fit::Reproduces(dialect) if dialect == own => {
                    *self
                        .matched
                        .entry((generator.name, model.release))
                        .or_default() += 1;
                }
                Fit::Untried(_) => {}
                fit => self
                    .faults
                    .push(format!("{place}: {}: {fit:?}", generator.name)),
            }
        }
    }

    /// From bootstrap's inputs come the files and kernel arguments that bootstrap rendered.
    fn bootstrap_side(&mut self, model: &Model, evidence: &Evidence, real: &Value, place: &str) {
        let objects = evidence.render_objects(Side::Bootstrap);
        let ours = match model.render(&objects, Side::Bootstrap) {
            Ok(rendering) => rendering.spec,
            Err(refusal) => {
                return self
                    .faults
                    .push(format!("{place}: bootstrap: {}", refusal.reason));
            }
        };
        let generated = INPUTS
            .iter()
            .filter(|input| !input.generators.is_empty() && input.kind != Kind::FEATURE_GATE);
        let mut wrong = Entries::of(&ours).differing(&Entries::of(real));
        wrong.retain(|id| generated.clone().any(|input| input.can_change(id)));
        match wrong.first() {
            Some(id) => self
                .faults
                .push(format!("{place}: bootstrap has another {id}")),
            None => {
                *self
                    .matched
                    .entry(("the bootstrap side", model.release))
                    .or_default() += 1
            }
        }
    }
}
