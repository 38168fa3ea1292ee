//! ClusterVersion. Only `desiredUpdate` starts an upgrade.

use serde_json::Value;

use super::edit::{Change, Consequence};
use crate::kind::Kind;
use crate::reach::scope::Scope;
use common::json::Json;

const UPDATE: &str = "desiredUpdate";
/// They say where the version operator looks for updates, and how it checks them.
const HARMLESS: [&str; 4] = ["channel", "clusterID", "signatureStores", "upstream"];

pub fn consequences(change: &Change) -> Vec<Consequence> {
    let others = change.fields_except(&[&HARMLESS[..], &[UPDATE]].concat());
    let other = others.first();
    let other = other.map(|path| Consequence::of_field(path, Scope::All));
    upgrade(change).into_iter().chain(other).collect()
}

fn upgrade(change: &Change) -> Option<Consequence> {
    let [old, new] = change.values(UPDATE);
    let cluster = change.before.only(Kind::CLUSTER_VERSION);
    let running = cluster.map_or(&Value::Null, |it| it.at("status.desired"));
    let changes = |key: &str| !new.text(key).is_empty() && new[key] != old[key];
    let leaves = |key: &str| changes(key) && new[key] != running[key];
    // If both are given, the image decides.
    let target = match new.text("image") {
        "" => "version",
        _ => "image",
    };
    if leaves("version") && !running["version"].is_null() {
        let reason = "starts an upgrade, which gives the nodes a new OS image";
        return Some(Consequence::reboot(reason, Scope::All));
    }
    // Two names may stand for one image.
    (leaves(target) || leaves("architecture"))
        .then(|| Consequence::doubt("may start an upgrade", Scope::All))
}
