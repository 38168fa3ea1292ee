use serde_json::json;

use super::*;
use crate::api::ROLE_LABEL;

fn config(name: &str, spec: Value) -> Value {
    json!({"metadata": {"name": name, "labels": {ROLE_LABEL: "worker"}}, "spec": spec})
}

/// The worker pool, on one template that has what the kubelet controller reads.
fn render(more: &[(Kind, Value)], side: Side, minor: u32) -> RenderedPools {
    let file = json!({"path": "/etc/kubernetes/kubelet.conf", "contents": {"source": "data:,maxPods%3A%201"}});
    let ignition = json!({"ignition": {"version": "3.2.0"}, "storage": {"files": [file]}});
    let controller =
        json!({"spec": {"baseOSContainerImage": "os", "releaseImage": "r.example/r@sha256:0"}});
    let usual = [
        (Kind::POOL, pools::usual("worker")),
        (Kind::CONTROLLER_CONFIG, controller),
    ];
    let objects = usual.iter().chain(more).cloned().collect();
    let template = config("00-worker", json!({"config": ignition}));
    render_pools(&objects, &[template], side, Release::v4(minor))
}

#[test]
fn templates_set_the_os_image_until_4_20() {
    let early = config("00-early", json!({"osImageURL": "own"}));
    let image = |minor| {
        let users = [(Kind::MACHINE_CONFIG, early.clone())];
        render(&users, Side::Bootstrap, minor).pools["worker"].spec["osImageURL"].clone()
    };
    assert_eq!([image(20), image(21)], ["os", "own"]);
}

#[test]
fn a_cluster_overwrites_a_generated_name_and_keeps_a_fixed_one() {
    for (name, is_kept) in [
        ("98-worker-generated-kubelet", false),
        ("50-worker-auto-sizing-disabled", true),
    ] {
        let users = [(Kind::MACHINE_CONFIG, config(name, json!({"fips": true})))];
        let fips = |side| render(&users, side, 20).pools["worker"].spec["fips"] == true;
        assert_eq!(
            [fips(Side::Bootstrap), fips(Side::Cluster)],
            [true, is_kept]
        );
    }
}

#[test]
fn an_input_without_a_generator_is_unknown() {
    let unknown = |more: &[(Kind, Value)]| render(more, Side::Bootstrap, 22).unknown;
    assert!(unknown(&[]).is_empty());
    assert!(
        unknown(&[(Kind::MACHINE_OS_CONFIG, json!({}))]).contains_key(&Kind::MACHINE_OS_CONFIG)
    );
}
