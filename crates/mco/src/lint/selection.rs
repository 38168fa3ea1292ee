//! Objects that reach no node, because of their labels, their selector or their name.

use itertools::Itertools;
use serde_json::Value;

use super::mistake::{Lint, Mistake};
use crate::api::{MachineConfig, Pool, ROLE_LABEL, Resource};
use crate::draft::{draft, quote, quotes};
use crate::kind::{Kind, ObjectRef};
use crate::reach;
use crate::release::{Release, fact};
use crate::render::pools;
use common::json::Json;

const POOL_SELECTOR: &str = "spec.machineConfigPoolSelector";
const SELECT_A_POOL: &str = "Set `machineConfigPoolSelector.matchLabels` to a label of the pool, such as \
    `pools.operator.machineconfiguration.openshift.io/worker: \"\"`, with the quotes.";

/// Whether a KubeletConfig or a ContainerRuntimeConfig selects one of `all_pools`.
pub fn selects_a_pool(object: &Value, all_pools: &[&Value]) -> bool {
    let selector = object.at(POOL_SELECTOR);
    all_pools
        .iter()
        .any(|pool| Pool(pool).is_selected_by(selector))
}

/// A MachineConfig that no pool selects, or a KubeletConfig or ContainerRuntimeConfig that selects no pool.
pub fn no_pool(id: &ObjectRef, object: &Value, all_pools: &[&Value]) -> Option<Lint> {
    let names = quotes(all_pools.iter().map(|pool| pool.name()).unique(), 8);
    let is_selected = || all_pools.iter().any(|pool| pools::selects(pool, object));
    let (why, remedy) = if id.kind == Kind::MACHINE_CONFIG && !is_selected() {
        let why = match MachineConfig(object).role().unwrap_or_default() {
            "" => "it has no role".into(),
            role => draft!("no pool selects the role `{}`", quote(role)),
        };
        (
            why,
            draft!(
                "Set the label `{}` to one of the pools ({}), or add a MachineConfigPool that selects it.",
                ROLE_LABEL,
                names
            ),
        )
    } else if pools::OWNERS.contains(&id.kind) && !selects_a_pool(object, all_pools) {
        let why = "no pool has the labels that it selects".into();
        (why, draft!("{} The pools are {}.", SELECT_A_POOL, names))
    } else {
        return None;
    };
    let summary = draft!("{} reaches no node: {}.", id, why);
    Some(Lint::new(Mistake::NoPool, summary, remedy))
}

/// One controller reads an empty selector as "no pool", and another as "every pool".
pub fn empty_selector(id: &ObjectRef, stored: &Value, release: Release) -> Option<Lint> {
    let selector = stored.at(POOL_SELECTOR);
    let is_empty = selector.is_object()
        && selector.members("matchLabels").next().is_none()
        && selector.list("matchExpressions").is_empty();
    let stops_render =
        pools::OWNERS.contains(&id.kind) && release.has(fact::FAILED_CONFIG_STOPS_RENDER);
    (is_empty && stops_render).then(|| {
        let summary = draft!("In the cluster, {} has an empty selector (a label without a value is dropped). It is never applied, and no pool is rendered until it is.", id);
        Lint::new(Mistake::EmptySelector, summary, SELECT_A_POOL)
    })
}

/// An object of a kind that the operator reads only under one name. Other programs read other Secrets.
pub fn unread_name(id: &ObjectRef) -> Option<Lint> {
    let only =
        reach::only_name(id.kind).filter(|only| *only != id.name && id.kind != Kind::SECRET)?;
    let summary = draft!(
        "The cluster ignores {}. It reads only the {} named {}.",
        id,
        id.kind,
        only
    );
    let remedy = draft!(
        "Name it {}. If that object exists already, move the settings there.",
        only
    );
    Some(Lint::new(Mistake::UnreadName, summary, remedy))
}
