//! The generators against what real controllers made, in folders outside the repository.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::evidence::{Config, Evidence, Origin};
use mco::api::{Pool, Resource};
use mco::entries::{Entries, Id, Sequence};
use mco::kind::Kind;
use mco::release::Release;
use mco::render::generator::Fit;
use mco::render::generators::source;
use mco::render::{INPUTS, Model, Objects, Rendering, Side, generators};

#[derive(Default)]
struct Tally {
    failures: Vec<String>,
    /// How often each check passed: once for a pool, or for a refused folder.
    matched: BTreeMap<(&'static str, Release), usize>,
}

/// `BOOTDRIFT_CLUSTERS` lists folders or archives, as `PATH` lists folders. Each holds a cluster's objects, and may
/// hold its bootstrap host's disk too. A file `render-failed` in a folder says that the bootstrap render refused its inputs.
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
        let must_refuse = path.join("render-failed").exists();
        let mut refusing = None;
        for pool in objects.all(Kind::POOL) {
            let name = pool.name();
            let label = format!("{} {name}", path.display());
            let rendered = evidence.config(Pool(pool).target_config()).expect(&label);
            let release = evidence
                .release()
                .or(Release::parse(rendered.release_version()));
            let model = Model::fit(&objects, name, rendered.spec(), release);
            tally.cluster_side(&model, &objects, name, &label);
            let is_bootstraps =
                |config: &&Config| config.origin == Origin::BootstrapHost && config.pool() == name;
            if let Some(config) = evidence.configs.iter().find(is_bootstraps) {
                tally.bootstrap_side(&model, &evidence, config.spec(), &label);
            }
            if must_refuse {
                let inputs = evidence.render_objects(Side::Bootstrap);
                match model.render(&inputs, Side::Bootstrap) {
                    Ok(rendering) => print_doubts(&rendering, &label),
                    Err(_) => refusing = Some(model.release),
                }
            }
        }
        if let Some(release) = refusing {
            tally.count("refusals", release);
        } else if must_refuse {
            let failure = format!("{}: bootstrap refuses this", path.display());
            tally.failures.push(failure);
        }
    }
    for ((what, release), count) in &tally.matched {
        println!("{what}: {count} of {release}");
    }
    assert!(tally.failures.is_empty(), "{}", tally.failures.join("\n"));
    assert!(
        !tally.matched.is_empty(),
        "the input does not include a generated source"
    );
}

impl Tally {
    fn count(&mut self, what: &'static str, release: Release) {
        *self.matched.entry((what, release)).or_default() += 1;
    }

    /// Each generator fits, and in the rules of the cluster's own release.
    fn cluster_side(&mut self, model: &Model, objects: &Objects, pool: &str, label: &str) {
        for generator in generators() {
            let own = model.release.row().release;
            let has_source = objects
                .all(Kind::MACHINE_CONFIG)
                .any(|source| (generator.owns)(source.name(), pool));
            match model.fit_of(generator, pool) {
                Fit::Reproduces(rules) if rules == own => self.count(generator.name, model.release),
                Fit::Untried(_) if has_source => self.count("sources without files", model.release),
                Fit::Untried(_) => {}
                fit => self
                    .failures
                    .push(format!("{label}: {}: {fit:?}", generator.name)),
            }
        }
    }

    /// Bootstrap's inputs give the files and kernel arguments that bootstrap rendered.
    fn bootstrap_side(&mut self, model: &Model, evidence: &Evidence, real: &Value, label: &str) {
        let objects = evidence.render_objects(Side::Bootstrap);
        let ours = match model.render(&objects, Side::Bootstrap) {
            Ok(rendering) => rendering,
            Err(refusal) => {
                return self
                    .failures
                    .push(format!("{label}: bootstrap: {}", refusal.reason));
            }
        };
        let generated = INPUTS
            .iter()
            .filter(|input| !input.generators.is_empty() && input.kind != Kind::FEATURE_GATE);
        let mut wrong = Entries::of(&ours.spec).differing(&Entries::of(real));
        let is_generated = |id: &Id| generated.clone().any(|input| input.can_change(id));
        wrong.retain(|id| is_generated(id) || *id == Id::Order(Sequence::Files));
        if wrong.is_empty() {
            return self.count("the bootstrap side", model.release);
        }
        print_doubts(&ours, label);
        for id in wrong {
            let lines = first_difference(&ours.spec, real, &id).unwrap_or_default();
            self.failures
                .push(format!("{label}: bootstrap has another {id}{lines}"));
        }
    }
}

fn print_doubts(rendering: &Rendering, label: &str) {
    for doubt in &rendering.doubts {
        println!("{label}: in doubt: {}", doubt.reason);
    }
}

/// The first line of a file on which two specs differ.
fn first_difference(ours: &Value, real: &Value, id: &Id) -> Option<String> {
    let Id::File(path) = id else { return None };
    let text = |spec| source::text_of(&json!({"spec": spec}), path);
    let (ours, real) = (text(ours)?, text(real)?);
    let (ours, real) = ours.lines().zip(real.lines()).find(|(a, b)| a != b)?;
    Some(format!(": {real:?}, not {ours:?}"))
}
