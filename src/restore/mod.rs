//! Manifests for `oc create`: a rendered config that is missing from the cluster, or bootstrap's copy of any object.
//!
//! The evidence is not redacted here. If an input was already redacted, its secrets are taken from the other inputs.

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::diagnose;
use crate::diagnose::obstacles::{self, Obstacle};
use crate::diagnosis::{Checksum, Effect, Origin};
use crate::diff::fill::{self, Filler, Unfilled};
use crate::evidence::{Config, Evidence, Object, Side};
use common::json::Json;
use common::words::some_of;
use mco::api::{Pool, Resource};
use mco::effect::Impact;
use mco::goyaml::{self, Folding};
use mco::kind::Kind;
use mco::target::ObjectArgument;
use mco::{CURRENT_CONFIG, SERVED_CONFIG, masks, name};

pub struct RestoredConfig {
    pub manifest: String,
    /// The cluster's config for the pool, and the effect of the update to it.
    pub next: Option<(String, Impact)>,
    /// Reasons not to create it now.
    pub obstacles: Vec<Obstacle>,
}

pub struct RestoredObject {
    pub manifest: String,
    /// Entries whose secrets come from the cluster's copy. No checksum confirms that bootstrap had the same secrets.
    pub unconfirmed: Vec<String>,
}

/// The name of the config that nodes wait for. Without `pool`, the control plane comes first.
pub fn wanted(evidence: &Evidence, pool: Option<&str>) -> Result<String> {
    let mut names = diagnose::needed_configs(evidence);
    let has_cluster = evidence.objects.keys().any(|key| key.1 == Side::Cluster);
    // Without the cluster's side, trust a node's own files. Its current config comes first.
    if evidence.messages.is_empty() && evidence.listings.is_empty() && !has_cluster {
        let current = evidence.disks.iter().filter_map(|it| it.current.clone());
        let complete = current.filter(|(_, is_complete)| *is_complete);
        names.splice(..0, complete.map(|(name, _)| name));
    }
    names
        .into_iter()
        .find(|name| pool.is_none_or(|pool| name::pool_of(name) == Some(pool)))
        .context(
            "no node waits for a config that is missing from the cluster; name one with --config",
        )
}

/// The rendered config of this name, only if its checksum is valid.
pub fn config(evidence: &Evidence, name: &str) -> Result<RestoredConfig> {
    let restored = unredacted_copy(evidence, name)?;
    let mut annotations = restored
        .annotations()
        .as_object()
        .cloned()
        .unwrap_or_default();
    annotations.retain(|key, _| key.starts_with(mco::PREFIX));
    // It has no owner: at bootstrap the pool's UID is empty.
    let manifest = json!({
        "apiVersion": Kind::MACHINE_CONFIG.api_version(),
        "kind": Kind::MACHINE_CONFIG.name,
        "metadata": {"name": name, "annotations": annotations},
        "spec": restored["spec"],
    });
    let next = next_update(evidence, name, &restored["spec"]);
    let effect = next.as_ref().map_or(Effect::Unknown, |next| next.1.effect);
    let pool = name::pool_of(name).unwrap_or_default();
    Ok(RestoredConfig {
        manifest: goyaml::emit(&manifest, Folding::Never),
        next,
        obstacles: obstacles::to_restoring(evidence, pool, effect),
    })
}

/// Bootstrap's copy of `KIND/NAME`, only if no redaction marker remains in it.
pub fn object(evidence: &Evidence, target: &ObjectArgument) -> Result<RestoredObject> {
    let object = bootstrap_copy(evidence, target)?;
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
            if let Ok(restored) = filled(&filler, config) {
                filler.add_twins(config.spec(), &restored["spec"]);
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
fn unredacted_copy(evidence: &Evidence, name: &str) -> Result<Value> {
    let copies = evidence.configs.iter().filter(|config| config.name == name);
    let copies: Vec<_> = copies.sorted_by_key(|config| config.rank()).collect();
    if let Some(restored) = copies.iter().find(|config| hashes_to(name, config.spec())) {
        return Ok(restored.object.clone());
    }
    let Some(best) = copies.first() else {
        let search = evidence.searches.iter().rfind(|it| it.name == name);
        let otherwise = match (&evidence.payload, search) {
            (Some(_), Some(search)) => format!(". {}", search.account),
            (Some(_), None) => String::new(),
            (None, _) => {
                ", or add the install directory and --payload with its release image".into()
            }
        };
        bail!(
            "the input does not include {name}, and it could not be recovered; fetch {SERVED_CONFIG} or {} from a node that waits for it{otherwise}",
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
            Ok(restored) => return Ok(restored),
            Err(entries) => unfilled.extend(entries),
        }
    }
    Err(still_redacted(name, &unfilled))
}

fn hashes_to(name: &str, spec: &Value) -> bool {
    name::folding_of(name, spec).is_some()
}

/// Whether redaction is the only known reason why its checksum is not valid.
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
    let mut restored = filler.fill(&redacted, |object| hashes_to(&config.name, &object["spec"]))?;
    restored["metadata"] = metadata;
    Ok(restored)
}

/// The secrets in the parts of the input that are not redacted. The oldest configs of `pool` are tried first.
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
        "{what} is redacted, and the input does not include its secrets{place}. Add unredacted inputs that have them (the cluster \
         with --kubeconfig, or the install directory), or gather again with --keep-secrets and do not share that bundle"
    )
}

/// The update from the restored config to the one that the cluster has for its pool.
fn next_update(evidence: &Evidence, name: &str, spec: &Value) -> Option<(String, Impact)> {
    let pool = name::pool_of(name)?;
    let stated = evidence
        .named(Side::Cluster, Kind::POOL, pool)
        .map(|pool| Pool(&pool.value).target_config())
        .filter(|target| !target.is_empty());
    let newest = || {
        let configs = evidence.configs.iter();
        let own = configs.filter(|it| it.origin == Origin::Cluster && it.pool() == pool);
        let others = own.filter(|it| it.name != name);
        Some(others.max_by_key(|it| it.created())?.name.as_str())
    };
    let target = stated.or_else(newest)?;
    let impact = match unredacted_copy(evidence, target) {
        Ok(restored) => diagnose::cluster::daemon_of(evidence).assess(spec, &restored["spec"]),
        Err(_) => Impact::without_entries(
            Effect::Unknown,
            "the effect is unknown, because the input has no unredacted copy of it",
        ),
    };
    Some((target.to_owned(), impact))
}

fn bootstrap_copy<'a>(evidence: &'a Evidence, target: &ObjectArgument) -> Result<&'a Object> {
    let of_kind = |kind: &Kind| evidence.all(Side::Bootstrap, *kind);
    let all = target.kinds.iter().flat_map(of_kind).collect_vec();
    let named = all.iter().filter(|object| object.name() == target.name);
    if let Some(best) = named.max_by_key(|object| object.provenance) {
        return Ok(best);
    }
    let others = match &all.iter().map(|object| object.name()).collect_vec()[..] {
        [] => "none of that kind".into(),
        names => some_of(names, 10),
    };
    bail!("the input does not include bootstrap's copy of {target}; it has {others}")
}

/// Whether a collector or a sanitizer removed contents that cannot be restored.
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
