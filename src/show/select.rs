//! Picking one config out of an input, for `compare` and `show`.

use std::cmp::Reverse;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde_json::json;

use crate::diagnosis::{Checksum, Origin};
use crate::evidence::{Config, Evidence, Side};
use common::json::is_blank;
use common::words::some_of;
use mco::api::{ConfigSpec, Pool, Resource};
use mco::kind::Kind;

/// Every config in the input: rendered ones, sources, and bare Ignition configs under their file's name.
pub fn all(evidence: &Evidence) -> Vec<Config> {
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

/// The config with this name, or with a name that starts with it.
pub fn by_name(evidence: &Evidence, name: &str) -> Result<Config> {
    let configs = all(evidence);
    let mut fitting: Vec<_> = configs
        .iter()
        .filter(|it| it.name.starts_with(name))
        .collect();
    if fitting.iter().any(|config| config.name == name) {
        fitting.retain(|config| config.name == name);
    }
    let names = fitting.iter().map(|it| &it.name).unique().collect_vec();
    let rank = |config: &&&Config| (config.rank().0, config.origin != Origin::Cluster);
    match fitting.iter().min_by_key(rank) {
        Some(config) if names.len() == 1 => with_spec(config),
        Some(_) => bail!("several configs start with {name}: {}", some_of(&names, 6)),
        None => bail!("no config is named {name}; `bootdrift show` lists the configs in the input"),
    }
}

/// The only config in the input. If there are several: the pool's current one, or else its newest.
pub fn by_pool(evidence: &Evidence, pool: Option<&str>) -> Result<Config> {
    let configs = all(evidence);
    let distinct = configs.iter().unique_by(|config| &config.name);
    if let (Ok(only), None) = (distinct.exactly_one(), pool) {
        return with_spec(only);
    }
    let pools = evidence.configs.iter().map(Config::pool).unique();
    let pool = pool.or(pools.exactly_one().ok()).unwrap_or("master");
    let current = evidence
        .named(Side::Cluster, Kind::POOL, pool)
        .map(|pool| Pool(&pool.value).target_config());
    let rendered = evidence.configs.iter().filter(|it| it.pool() == pool);
    let best = rendered.max_by_key(|config| {
        let is_current = Some(config.name.as_str()) == current;
        (is_current, config.created(), Reverse(config.rank()))
    });
    match best {
        Some(config) => with_spec(config),
        None => bail!(
            "{} has no rendered config for the pool {pool}",
            evidence.inputs.iter().map(|input| &input.path).join(", ")
        ),
    }
}

/// A table or a stub has only a config's name. Two of those would wrongly compare as equal.
fn with_spec(config: &Config) -> Result<Config> {
    let is_rendered = !config.pool().is_empty();
    let is_stub = if is_rendered {
        is_blank(ConfigSpec(config.spec()).ignition())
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
