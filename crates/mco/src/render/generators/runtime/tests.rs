use serde_json::{Value, json};

use super::super::fixture::{Cluster, template};
use super::{GENERATOR, storage};
use crate::kind::Kind;
use common::json::Json;

fn with_settings(minor: u32, settings: Value) -> Cluster {
    Cluster::of(minor).with_selecting(
        Kind::CONTAINER_RUNTIME_CONFIG,
        "mine",
        json!({"containerRuntimeConfig": settings}),
    )
}

#[test]
fn each_setting_gets_a_drop_in() {
    let cluster = with_settings(
        16,
        json!({"defaultRuntime": "crun", "logSizeMax": "50Mi", "pidsLimit": 0, "logLevel": "debug", "overlaySize": "0"}),
    );
    assert_eq!(
        cluster.names(&GENERATOR),
        ["99-worker-generated-containerruntime"]
    );
    let drop_in = |(name, line)| {
        (
            format!("/etc/crio/crio.conf.d/01-ctrcfg-{name}"),
            format!("[crio]\n  [crio.runtime]\n    {line}\n"),
        )
    };
    let expected = [
        ("logLevel", "log_level = \"debug\""),
        ("pidsLimit", "pids_limit = 0"),
        ("logSizeMax", "log_size_max = 52428800"),
        ("defaultRuntime", "default_runtime = \"crun\""),
    ];
    let with_text = |path: String| (path.clone(), cluster.file(&GENERATOR, &path));
    let made: Vec<_> = cluster
        .paths(&GENERATOR)
        .into_iter()
        .map(with_text)
        .collect();
    assert_eq!(made, expected.map(drop_in));
}

#[test]
fn the_overlay_size_rewrites_storage_conf() {
    let expected = r#"[storage]
  driver = "overlay"
  runroot = "/run/graph"
  graphroot = "/graph"
  [storage.options]
    size = "8Gi"
    force_mask = 0
    auto-userns-min-size = 0
    auto-userns-max-size = 0
    [storage.options.overlay]
      skip_mount_home = "true"
    [storage.options.pull_options]
      ostree_repos = ""
      use_hard_links = "false"
"#;
    assert_eq!(
        with_settings(20, json!({"overlaySize": "8192Mi"})).file(&GENERATOR, storage::PATH),
        expected
    );
}

#[test]
fn a_file_is_encoded_as_its_release_does() {
    let file = |minor| {
        with_settings(minor, json!({"pidsLimit": 20}))
            .run(&GENERATOR)
            .unwrap()[0]
            .list("spec.config.storage.files")[0]
            .clone()
    };
    assert!(
        file(10)
            .text("contents.source")
            .starts_with("data:text/plain,%5Bcrio%5D%0A%20%20")
    );
    assert!(
        file(11)
            .text("contents.source")
            .starts_with("data:text/plain;charset=utf-8;base64,W2NyaW9d")
    );
    assert_eq!(
        (&file(11)["mode"], &file(11)["overwrite"]),
        (&json!(420), &json!(true))
    );
}

#[test]
fn refuses_what_the_controller_refuses() {
    for (key, value) in [
        ("pidsLimit", json!(19)),
        ("pidsLimit", json!(-1)),
        ("pidsLimit", json!("many")),
        ("logSizeMax", json!("8Ki")),
        ("overlaySize", json!("-1G")),
        ("overlaySize", json!("10GB")),
        ("logSizeMax", json!("")),
        ("logLevel", json!("loud")),
        ("defaultRuntime", json!("kata")),
    ] {
        let refusal = with_settings(20, json!({key: value})).refusal(&GENERATOR);
        assert!(
            refusal.starts_with(&format!("ContainerRuntimeConfig/mine: {key}")),
            "{refusal}"
        );
    }
}

#[test]
fn bootstrap_needs_the_settings_though_they_may_be_empty() {
    let refusal = with_settings(16, Value::Null)
        .at_bootstrap()
        .refusal(&GENERATOR);
    assert!(
        refusal.contains("without spec.containerRuntimeConfig"),
        "{refusal}"
    );
    assert!(
        with_settings(16, json!({}))
            .at_bootstrap()
            .paths(&GENERATOR)
            .is_empty()
    );
}

#[test]
fn says_unknown_for_what_it_cannot_render() {
    assert!(with_settings(4, json!({"pidsLimit": 2048})).is_unknown(&GENERATOR));
    assert!(with_settings(11, json!({"overlaySize": "8G"})).is_unknown(&GENERATOR));
    assert!(
        with_settings(22, json!({"additionalImageStores": [{"path": "/images"}]}))
            .is_unknown(&GENERATOR)
    );
    let mut strange = with_settings(20, json!({"overlaySize": "8G"}));
    strange.base = vec![template(
        storage::PATH,
        "[storage.options]\nremap-user = 'someone'\n",
    )];
    assert!(strange.is_unknown(&GENERATOR));
}
