//! HyperShift's NodePools.

use serde_json::{Value, json};

use crate::harness::Install;

const OBJECTS: &str = "cluster/objects.json";

fn with_condition(condition: Value) -> Install {
    let install = Install::new("hosted");
    install.items(OBJECTS, |items| {
        let node_pool = items.iter_mut().find(|item| item["kind"] == "NodePool");
        node_pool.unwrap()["status"]["conditions"] = json!([condition]);
    });
    install
}

#[test]
fn a_failed_rollout_in_place_is_not_clean() {
    let settled = json!({"type": "UpdatingConfig", "status": "False", "reason": "AsExpected"});
    assert_eq!(with_condition(settled).diff("cluster").verdict(), "clean");

    for kind in ["UpdatingConfig", "UpdatingVersion"] {
        let message =
            "Node guest-0 in nodepool degraded: failed to update OS to r.example/os:0a1b2c3d";
        let failed = json!({"type": kind, "status": "False", "reason": "InplaceUpgradeFailed", "message": message});
        let report = with_condition(failed).diff("cluster");
        assert_eq!(report.verdict(), "drift");
        assert_eq!(report.alarms(), ["error degraded guest-0"]);
        assert_eq!(
            ["bootstrap", "cluster"].map(|side| &report.pool()[side]["name"]),
            ["1a2b3c4d", "5e6f7a8b"]
        );
        report
            .says("summary", "in-place rollout failed")
            .says("findings", "oc describe -n clusters nodepools.");
    }
}

#[test]
fn an_invalid_config_is_inconclusive() {
    let invalid =
        json!({"type": "ValidMachineConfig", "status": "False", "message": "bad manifest"});
    let report = with_condition(invalid).diff("cluster");
    assert_eq!(report.verdict(), "inconclusive");
    report.says("summary", "ValidMachineConfig=False: bad manifest");
}
