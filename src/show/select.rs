//! Picking one config out of an input, for `compare` and `show`.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde_json::json;

use crate::diagnosis::{Checksum, Origin};
use crate::evidence::{Config, Evidence, Side};
use common::json::{Json, is_blank};
use common::words::some_of;
use mco::api::Resource;
use mco::kind::Kind;

/// Every config at hand: rendered ones, sources, and bare Ignition configs under their file's name.
pub fn at_hand(evidence: &Evidence) -> Vec<Config> {
    let unverifiable = |name: &str, origin, file: &str, object| Config {
        name: name.into(),
        origin,
        file: file.into(),
        checksum: Checksum::Unknown,
        redacted: false,
        object,
    };
    let mut configs = evidence.configs.clone();
    for (side, origin) in [
        (Side::Cluster, Origin::Cluster),
        (Side::Bootstrap, Origin::BootstrapHost),
    ] {
        configs.extend(
            evidence.all(side, Kind::MACHINE_CONFIG).map(|source| {
                unverifiable(source.name(), origin, &source.file, source.value.clone())
            }),
        );
    }
    let bare = evidence.ignitions.iter().chain(&evidence.pointers);
    configs.extend(bare.map(|(file, config)| {
        unverifiable(
            file.rsplit('/').next().unwrap_or(file),
            Origin::BootstrapHost,
            file,
            json!({"spec": {"config": config}}),
        )
    }));
    configs
}

/// The config with this name, or with a name that starts so.
pub fn by_name(evidence: &Evidence, name: &str) -> Result<Config> {
    let configs = at_hand(evidence);
    let exact = configs.iter().any(|config| config.name == name);
    let fitting: Vec<_> = configs
        .iter()
        .filter(|config| {
            if exact {
                config.name == name
            } else {
                config.name.starts_with(name)
            }
        })
        .collect();
    let names: Vec<_> = fitting
        .iter()
        .map(|config| config.name.as_str())
        .unique()
        .collect();
    match fitting
        .iter()
        .min_by_key(|config| (config.rank().0, config.origin != Origin::Cluster))
    {
        Some(config) if names.len() == 1 => with_spec(config),
        Some(_) => bail!("several configs start with {name}: {}", some_of(&names, 6)),
        None => bail!("no config is named {name}; `bootdrift show` lists those at hand"),
    }
}

/// The only config at hand, or else the pool's current one, or else its newest.
pub fn by_pool(evidence: &Evidence, pool: Option<&str>) -> Result<Config> {
    let configs = at_hand(evidence);
    if let (Ok(only), None) = (
        configs
            .iter()
            .unique_by(|config| &config.name)
            .exactly_one(),
        pool,
    ) {
        return with_spec(only);
    }
    let only_pool = evidence
        .configs
        .iter()
        .map(Config::pool)
        .unique()
        .exactly_one()
        .ok();
    let pool = pool.or(only_pool).unwrap_or("master");
    let current = evidence
        .named(Side::Cluster, Kind::POOL, pool)
        .map(|pool| pool.value.text("spec.configuration.name"));
    let rendered = evidence
        .configs
        .iter()
        .filter(|config| config.pool() == pool);
    match rendered.max_by_key(|config| {
        (
            Some(config.name.as_str()) == current,
            config.created(),
            std::cmp::Reverse(config.rank()),
        )
    }) {
        Some(config) => with_spec(config),
        None => bail!(
            "{} holds no rendered config of the pool {pool}",
            evidence.inputs.iter().map(|input| &input.path).join(", ")
        ),
    }
}

/// A listing or a stub gives a config's name and nothing else. Two of those are not the same config.
fn with_spec(config: &Config) -> Result<Config> {
    let is_rendered = !config.pool().is_empty();
    let is_stub = if is_rendered {
        is_blank(config.spec().at("config"))
    } else {
        !config.spec().is_object()
    };
    ensure!(
        !is_stub,
        "{} has the name {} but not its spec",
        config.file,
        config.name
    );
    Ok(config.clone())
}
