//! Which sources a rendered config was merged from.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use crate::evidence::{Config, Evidence, Origin, Side};
use common::json::is_blank;
use mco::api::Resource;
use mco::entries::{Entries, Id, Sequence};
use mco::kind::Kind;
use mco::merge::{Renderer, Source};
use mco::render::{fit_merge, pools};

pub const SEQUENCES: [Sequence; 2] = [Sequence::Files, Sequence::Units];

/// The configs that existed at `time`, or all of them if `time` is "".
pub fn existing_at<'a>(mut configs: Vec<&'a Value>, time: &str) -> Vec<&'a Value> {
    configs.retain(|config| time.is_empty() || config.created() <= time);
    configs
}

/// Whether a source sets the entry.
fn supplies(source: &Entries, id: &Id) -> bool {
    match id {
        Id::Order(_) => true,
        Id::Ignition(path) if path == "ignition.version" => false,
        _ => source.get(id).iter().any(|raw| !is_blank(raw)),
    }
}

/// Whether a source sets one of the entries in `sorted`.
pub fn supplies_any(source: &Entries, sorted: &[Id]) -> bool {
    let orders = SEQUENCES.map(Id::Order);
    let mut ids = source.ids().chain(&orders);
    ids.any(|id| sorted.binary_search(id).is_ok() && supplies(source, id))
}

/// For each entry, the sources that supply it, in the order of merging.
pub struct SupplierIndex(HashMap<Id, Vec<Arc<Source>>>);

impl SupplierIndex {
    pub fn new(sorted: &[Arc<Source>]) -> Self {
        let mut by_id: HashMap<_, Vec<_>> = HashMap::new();
        for source in sorted {
            let entries = Entries::of(&source.spec);
            let orders = SEQUENCES.map(Id::Order);
            let ids = entries.ids().chain(&orders);
            for id in ids.filter(|id| supplies(&entries, id)) {
                by_id.entry(id.clone()).or_default().push(source.clone());
            }
        }
        Self(by_id)
    }

    pub fn of(&self, id: &Id) -> &[Arc<Source>] {
        self.0.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self, id: &Id) -> Vec<String> {
        self.of(id).iter().map(|it| it.name.clone()).collect()
    }
}

/// The sources behind a config, the rules of their merge, and whether they give it byte for byte.
fn merged_from<'a>(
    evidence: &'a Evidence,
    side: Side,
    config: &Config,
) -> (Vec<&'a Value>, Renderer, bool) {
    let stated = [side, Side::Cluster, Side::Bootstrap]
        .into_iter()
        .find_map(|side| evidence.named(side, Kind::POOL, config.pool()));
    let pool = stated.map_or_else(|| pools::usual(config.pool()), |pool| pool.value.clone());
    let objects = |kind| evidence.all(side, kind).map(|object| &object.value);
    let all = pools::sources(objects(Kind::MACHINE_CONFIG), &pool);
    let controller = objects(Kind::CONTROLLER_CONFIG).next();
    let fit = |configs: Vec<&'a Value>| {
        let (renderer, exact) = fit_merge(&configs, controller, config.spec(), evidence.release());
        (configs, renderer, exact)
    };
    let older = fit(existing_at(all.clone(), config.created()));
    if older.2 || older.0.len() == all.len() {
        return older;
    }
    Some(fit(all)).filter(|all| all.2).unwrap_or(older)
}

/// Whether merging the cluster's sources gives `config`. None without any sources.
pub fn merge_reproduced(evidence: &Evidence, config: &Config) -> Option<bool> {
    let (sources, _, exact) = merged_from(evidence, Side::Cluster, config);
    (!sources.is_empty()).then_some(exact)
}

/// For each entry of a rendered config, the sources that supply it, in the order of merging.
pub fn suppliers_of(evidence: &Evidence, config: &Config) -> impl Fn(&Id) -> Vec<String> + use<> {
    let mut in_cluster = evidence.all(Side::Cluster, Kind::MACHINE_CONFIG);
    let side = if in_cluster.next().is_some() && config.origin != Origin::BootstrapHost {
        Side::Cluster
    } else {
        Side::Bootstrap
    };
    let (configs, renderer, _) = merged_from(evidence, side, config);
    let parse = |config| Arc::new(Source::new(config, renderer.era));
    let mut sources = configs.into_iter().map(parse).collect_vec();
    renderer.sort(&mut sources);
    let suppliers = SupplierIndex::new(&sources);
    move |id| suppliers.names(id)
}
