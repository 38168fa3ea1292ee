//! Manifests for `oc create`: a rendered config that the cluster lacks, or bootstrap's copy of any object.
//!
//! The evidence is as it was read. Where it came redacted, the clear parts of it fill the stand-ins.

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::diagnose;
use crate::diagnose::obstacles::{self, Obstacle};
use crate::diagnosis::{Checksum, Effect, Origin};
use crate::diff::fill::{self, Filler, Unfilled};
use crate::evidence::{Config, Evidence, Object, Side};
use common::json::Json;
use common::words::some_of;
use mco::api::Resource;
use mco::effect::Impact;
use mco::goyaml::{self, Folding};
use mco::kind::Kind;
use mco::target::Target;
use mco::{CURRENT_CONFIG, SERVED_CONFIG, masks, name};

pub struct RestoredConfig {
    pub manifest: String,
    /// The cluster's config for the pool, and what the step to it costs the nodes.
    pub next: Option<(String, Impact)>,
    /// What speaks against creating it now.
    pub obstacles: Vec<Obstacle>,
}

pub struct RestoredObject {
    pub manifest: String,
    /// Entries whose secrets are the cluster's copy's, with no checksum to confirm that bootstrap had the same.
    pub unconfirmed: Vec<String>,
}

/// The name of the config that nodes wait for, of this pool or else of the control plane first.
pub fn wanted(evidence: &Evidence, pool: Option<&str>) -> Result<String> {
    let mut names = diagnose::lacking(evidence);
    let has_cluster = evidence
        .objects
        .keys()
        .any(|(_, side)| *side == Side::Cluster);
    // Without the cluster's side, a node's own files are taken at their word, its current config first.
    if evidence.said.is_empty() && evidence.listings.is_empty() && !has_cluster {
        let whole = evidence
            .disks
            .iter()
            .filter_map(|disk| disk.current.clone())
            .filter(|(_, whole)| *whole);
        names.splice(..0, whole.map(|(name, _)| name));
    }
    names
        .into_iter()
        .find(|name| pool.is_none_or(|pool| name::pool_of(name) == Some(pool)))
        .context("no node waits for a config that the cluster lacks; name one with --config")
}

/// The rendered config of this name, only if its checksum holds.
pub fn config(evidence: &Evidence, name: &str) -> Result<RestoredConfig> {
    let restored = clear_copy(evidence, name)?;
    let annotations = restored.members("metadata.annotations");
    let annotations: Map<_, _> = annotations
        .filter(|(key, _)| key.starts_with(mco::PREFIX))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    // It has no owner: at bootstrap the pool's UID is empty.
    let manifest = json!({
        "apiVersion": Kind::MACHINE_CONFIG.api_version(),
        "kind": Kind::MACHINE_CONFIG.name,
        "metadata": {"name": name, "annotations": annotations},
        "spec": restored["spec"],
    });
    let next = next_step(evidence, name, &restored["spec"]);
    let effect = next
        .as_ref()
        .map_or(Effect::Unknown, |(_, impact)| impact.effect);
    let pool = name::pool_of(name).unwrap_or_default();
    Ok(RestoredConfig {
        manifest: goyaml::emit(&manifest, Folding::Never),
        next,
        obstacles: obstacles::to_restoring(evidence, pool, effect),
    })
}

/// Bootstrap's copy of `KIND/NAME`, only if no stand-in remains in it.
pub fn object(evidence: &Evidence, target: &Target) -> Result<RestoredObject> {
    let object = bootstraps(evidence, target)?;
    let title = object.title();
    ensure!(
        !is_withheld(object),
        "another tool removed the contents of {title} in {}",
        object.file
    );
    let mut manifest = without_server_fields(object);
    let mut unconfirmed = Vec::new();
    if fill::is_redacted(&manifest) {
        let mut filler = filler(evidence, "");
        let checksummed: Vec<_> = redacted_configs(evidence).collect();
        for config in checksummed.iter().filter(|it| it.origin != Origin::Cluster) {
            if let Ok(clear) = filled(&filler, config) {
                filler.add_twins(config.spec(), &clear["spec"]);
            }
        }
        let specs: Vec<_> = checksummed.iter().map(|config| config.spec()).collect();
        let like = evidence
            .all(Side::Cluster, object.kind)
            .find(|other| other.reference() == object.reference() && !is_withheld(other));
        (manifest, unconfirmed) = filler
            .fill_unchecked(&manifest, like.map(|other| &other.value), &specs)
            .map_err(|entries| still_redacted(&title, &entries))?;
    }
    let manifest = goyaml::emit(&manifest, Folding::Never);
    ensure!(!masks::has_marker(&manifest), still_redacted(&title, &[]));
    Ok(RestoredObject {
        manifest,
        unconfirmed,
    })
}

/// The config as an object whose spec hashes to `name`.
fn clear_copy(evidence: &Evidence, name: &str) -> Result<Value> {
    let copies = evidence.configs.iter().filter(|config| config.name == name);
    let copies: Vec<_> = copies.sorted_by_key(|config| config.rank()).collect();
    if let Some(clear) = copies.iter().find(|config| holds(name, config.spec())) {
        return Ok(clear.object.clone());
    }
    let Some(best) = copies.first() else {
        bail!(
            "{name} is not at hand and could not be recovered; fetch {SERVED_CONFIG} or {} from a node that asks for it",
            CURRENT_CONFIG[0]
        );
    };
    ensure!(
        is_redacted(best),
        "the spec in {} does not hash to {name}: it was edited, or redacted by another tool",
        best.file
    );
    let filler = filler(evidence, best.pool());
    let mut unfilled = Vec::new();
    for copy in copies.iter().filter(|copy| is_redacted(copy)) {
        match filled(&filler, copy) {
            Ok(clear) => return Ok(clear),
            Err(entries) => unfilled.extend(entries),
        }
    }
    Err(still_redacted(name, &unfilled))
}

fn holds(name: &str, spec: &Value) -> bool {
    name::folding_of(name, spec).is_some()
}

/// Whether its stand-ins are all that keeps its checksum from holding, as far as is known.
fn is_redacted(config: &Config) -> bool {
    let is_as_gathered = !config.redacted || config.checksum != Checksum::Mismatch;
    is_as_gathered && fill::is_redacted(config.spec())
}

fn redacted_configs(evidence: &Evidence) -> impl Iterator<Item = &Config> {
    evidence.configs.iter().filter(|config| is_redacted(config))
}

fn filled(filler: &Filler, config: &Config) -> Result<Value, Unfilled> {
    let metadata = json!({"annotations": config.object.annotations()});
    let redacted = json!({"spec": config.spec()});
    let mut clear = filler.fill(&redacted, |object| holds(&config.name, &object["spec"]))?;
    clear["metadata"] = metadata;
    Ok(clear)
}

/// What the clear parts of the evidence say of the secrets. The first configs of `pool` are likeliest to be right.
fn filler(evidence: &Evidence, pool: &str) -> Filler {
    let configs = evidence
        .configs
        .iter()
        .sorted_by_key(|config| (config.pool() != pool, config.created()))
        .map(|config| &config.object);
    let objects = evidence.objects.values().flat_map(|all| all.values());
    let mut filler = Filler::guessing_from(configs.chain(objects.map(|object| &object.value)));
    for redacted in redacted_configs(evidence) {
        let is_twin = |other: &&Config| {
            other.name == redacted.name && !other.redacted && other.checksum == Checksum::Ok
        };
        if let Some(twin) = evidence.configs.iter().find(is_twin) {
            filler.add_twins(redacted.spec(), twin.spec());
        }
    }
    filler
}

fn still_redacted(what: &str, entries: &[String]) -> anyhow::Error {
    let entries: Vec<_> = entries.iter().unique().collect();
    let place = if entries.is_empty() {
        String::new()
    } else {
        format!(" in {}", some_of(&entries, 5))
    };
    anyhow!(
        "{what} is redacted, and nothing at hand gives its secrets{place}. Add clear inputs that have them (the cluster \
         with --kubeconfig, or the install directory), or gather again with --keep-secrets and do not share that bundle"
    )
}

/// The step from the restored config to the one that the cluster has for its pool.
fn next_step(evidence: &Evidence, name: &str, spec: &Value) -> Option<(String, Impact)> {
    let pool = name::pool_of(name)?;
    let stated = evidence
        .named(Side::Cluster, Kind::POOL, pool)
        .map(|pool| pool.value.text("spec.configuration.name"))
        .filter(|target| !target.is_empty());
    let newest = || {
        let configs = evidence.configs.iter();
        let own = configs.filter(|it| it.origin == Origin::Cluster && it.pool() == pool);
        let others = own.filter(|it| it.name != name);
        Some(others.max_by_key(|it| it.created())?.name.as_str())
    };
    let target = stated.or_else(newest)?;
    let impact = match clear_copy(evidence, target) {
        Ok(clear) => diagnose::cluster::daemon_of(evidence).assess(spec, &clear["spec"]),
        Err(_) => Impact::of_whole(
            Effect::Unknown,
            "no clear copy of it is at hand to tell what that costs them",
        ),
    };
    Some((target.to_owned(), impact))
}

fn bootstraps<'a>(evidence: &'a Evidence, target: &Target) -> Result<&'a Object> {
    let all: Vec<_> = target
        .kinds
        .iter()
        .copied()
        .flat_map(|kind| evidence.all(Side::Bootstrap, kind))
        .collect();
    let named = all.iter().filter(|object| object.name() == target.name);
    named
        .max_by_key(|object| object.provenance)
        .copied()
        .with_context(|| {
            let names: Vec<_> = all.iter().map(|object| object.name()).collect();
            let others = if names.is_empty() {
                "none of that kind".into()
            } else {
                some_of(&names, 10)
            };
            format!("bootstrap's copy of {target} is not at hand; the inputs have {others}")
        })
}

/// Whether a collector or a sanitizer took out contents that nothing can put back.
fn is_withheld(object: &Object) -> bool {
    let mut values = object.value.members("data");
    values.any(|(key, value)| {
        let decoded = object.data(key).unwrap_or_default();
        masks::is_placeholder(value.text(""))
            || masks::is_placeholder(&String::from_utf8_lossy(&decoded))
    }) || object.value.to_string().contains(masks::SANITIZED)
}

fn without_server_fields(object: &Object) -> Value {
    let mut manifest = object.value.clone();
    if manifest.api_version().is_empty() {
        manifest["apiVersion"] = object.kind.api_version().into();
    }
    if let Some(metadata) = manifest["metadata"].as_object_mut() {
        metadata.retain(|key, value| {
            ["name", "namespace", "labels", "annotations"].contains(&key.as_str())
                && !value.is_null()
        });
    }
    if let Some(fields) = manifest.as_object_mut() {
        fields.remove("status");
    }
    manifest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(storage: Value, origin: Origin) -> Config {
        let spec = json!({"config": {"ignition": {"version": "3.4.0"}, "storage": storage}});
        let name = format!("rendered-master-{}", name::hash(&spec, Folding::Never));
        Config::new(
            json!({"metadata": {"name": name}, "spec": spec}),
            origin,
            "",
        )
    }

    #[test]
    fn a_step_that_the_daemon_refuses_is_not_called_a_reboot() {
        let lost = rendered(json!({}), Origin::Node);
        let own = rendered(
            json!({"directories": [{"path": "/etc/site"}]}),
            Origin::Cluster,
        );
        let evidence = Evidence {
            configs: vec![lost.clone(), own.clone()],
            ..Evidence::default()
        };
        let (target, impact) = config(&evidence, &lost.name).unwrap().next.unwrap();
        assert_eq!((target, impact.effect), (own.name, Effect::Refused));
    }
}
