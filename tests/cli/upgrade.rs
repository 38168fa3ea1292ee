//! `preview` with a release's templates: changes that go through them, and upgrades.

use mco::api::{Annotation, Resource};
use mco::kind::Kind;
use mco::release::Release;
use mco::render::with_templates::controller_config::{self, Certificates};
use mco::render::{Objects, Side, pools, render_with};
use mco::template::ImageReferences;
use serde_json::{Value, json};
use testing::recorded;

use crate::harness::{Install, MCO, Report, config, file};
use crate::render::{RELEASE, real_name};

const OWN: &str = "preview cluster --payload payload";
const UPGRADE: &str = "preview cluster --payload next";

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// The cluster that a recorded install becomes, with more sources. `payload` is its release, and `next` a later one.
fn cluster(name: &str, release: Release, more: &[Value]) -> Install {
    let payload = recorded::payload(release);
    let manifests = recorded::install(name)
        .into_values()
        .map(|text| parsed(&text));
    let mut objects: Objects = (manifests.chain(more.iter().cloned()))
        .map(|it| (Kind::of(&it).unwrap(), it))
        .collect();
    objects.put(
        Kind::FEATURE_GATE,
        parsed(&payload["featureGate-Default.yaml"]),
    );
    let references = ImageReferences::parse(&parsed(&payload["image-references"])).unwrap();
    let certificates = Certificates {
        root: Some(recorded::certificate()),
        kube_api_server: None,
    };
    let mut controller =
        controller_config::of_install(&objects, &references, &certificates, Side::Cluster, release)
            .unwrap();
    controller["spec"]["releaseImage"] = "release.example.com/product/payload:1".into();
    controller["metadata"]["annotations"] =
        json!({Annotation::ReleaseVersion.key(): format!("{release}.0")});
    objects.put(Kind::CONTROLLER_CONFIG, controller);
    for pool in ["master", "worker"] {
        objects.put(Kind::POOL, pools::usual(pool));
    }
    let templates = recorded::as_templates(recorded::install_templates(release));
    let rendered = render_with(&objects, &templates, Side::Cluster, release).unwrap();
    for (pool, rendering) in &rendered.pools {
        let name = rendered.name(pool).unwrap();
        objects.put(
            Kind::MACHINE_CONFIG,
            json!({"metadata": {"name": name}, "spec": rendering.spec}),
        );
        let mut definition = pools::usual(pool);
        definition["spec"]["configuration"] = json!({"name": name});
        definition["status"] = json!({"configuration": {"name": name}, "machineCount": 3});
        objects.put(Kind::POOL, definition);
    }
    for source in rendered.generated {
        objects.put(Kind::MACHINE_CONFIG, source);
    }
    objects.put(
        Kind::MACHINE_CONFIGURATION,
        json!({"metadata": {"name": "cluster"}, "spec": {"managementState": "Managed"}}),
    );
    let served = objects.iter().map(|(id, object)| {
        let mut object = object.clone();
        object["metadata"]["uid"] = object.name().into();
        (object["apiVersion"], object["kind"]) =
            (id.kind.api_version().into(), id.kind.name.into());
        object
    });
    let list = json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(served)});
    let install = Install::empty();
    install.write("cluster/all.json", list.to_string());
    install
        .write_all("payload", payload)
        .write_all("next", recorded::payload(Release::v4(22)));
    install
}

/// Applies the files in which another recorded install differs.
fn apply(install: &Install, from: &str, to: &str) {
    let (before, mut after) = (recorded::install(from), recorded::install(to));
    after.retain(|name, text| before.get(name) != Some(text));
    install.write_all("change", after);
}

fn masters<'a>(report: &'a Report, key: &str) -> &'a Value {
    &report.named_pool("master")[key]
}

#[test]
fn a_change_that_goes_through_the_templates_gets_the_real_name() {
    for (from, to) in [
        ("plain", "other-domain"),
        ("plain", "trust"),
        ("plain", "proxy"),
        ("gcp", "gcp-other-zone"),
    ] {
        let install = cluster(from, RELEASE, &[]);
        apply(&install, from, to);
        let (status, report) = install.ask(&format!("{OWN} --apply change"));
        assert_eq!(
            *masters(&report, "from"),
            real_name(from, RELEASE, "master")
        );
        assert_eq!(
            *masters(&report, "to"),
            real_name(to, RELEASE, "master"),
            "{to}: {}",
            masters(&report, "doubts")
        );
        assert_eq!((status, &report.0["upgrade"]), (0, &Value::Null));
    }
}

fn with_addresses(install: &Install, from: &str, lists: Value) {
    let mut infrastructure =
        parsed(&recorded::install(from)["manifests/cluster-infrastructure-02-config.yml"]);
    infrastructure["spec"]["platformSpec"] = json!({"type": "BareMetal", "baremetal": lists});
    install.write("change.json", infrastructure.to_string());
}

#[test]
fn a_second_address_in_the_spec_reaches_the_templates() {
    let install = cluster("baremetal", RELEASE, &[]);
    let lists = |first| json!({"apiServerInternalIPs": [first, "2001:db8::5"], "ingressIPs": ["192.0.2.4", "2001:db8::4"]});
    with_addresses(&install, "baremetal", lists("192.0.2.5"));
    let (_, report) = install.ask(&format!("{OWN} --apply change.json"));
    assert_eq!(
        *masters(&report, "to"),
        real_name("baremetal-two-addresses", RELEASE, "master")
    );
    let (status, report) = install.ask("preview cluster --apply change.json");
    assert_eq!((status, masters(&report, "to")), (3, &Value::Null));

    with_addresses(&install, "baremetal", lists("192.0.2.9"));
    let (status, report) = install.ask(&format!("{OWN} --apply change.json"));
    assert_eq!(status, 1);
    report.says("findings", "The network operator refuses");
}

#[test]
fn a_field_that_no_template_reads_has_no_effect_even_without_templates() {
    let install = cluster("aws", RELEASE, &[]);
    let mut dns = parsed(&recorded::install("aws")["manifests/cluster-dns-02-config.yml"]);
    dns["spec"]["publicZone"] = json!({"id": "Z0123"});
    let (status, report) = install
        .write("dns.json", dns.to_string())
        .ask("preview cluster --apply dns.json");
    assert_eq!(
        (status, masters(&report, "to")),
        (0, masters(&report, "from"))
    );
}

#[test]
fn render_gives_a_clusters_own_names() {
    let (status, report) = cluster("proxy", RELEASE, &[]).ask("render cluster --payload payload");
    assert_eq!(status, 0);
    assert_eq!(
        *masters(&report, "config"),
        real_name("proxy", RELEASE, "master")
    );
}

fn own_source(name: &str, path: &str) -> Value {
    let mut source = config(name, file(path, "mine\n"));
    source["metadata"]["labels"] = json!({format!("{MCO}/role"): "master"});
    source
}

#[test]
fn an_upgrade_shows_its_changes_and_the_overrides_that_hide_some() {
    let mut command = own_source("70-command", "/etc/unrelated");
    let drop_in =
        json!({"name": "20-own.conf", "contents": "[Service]\nExecStart=\nExecStart=/bin/own\n"});
    command["spec"]["config"]["systemd"] =
        json!({"units": [{"name": "agent.service", "dropins": [drop_in]}]});
    let sources = [
        own_source("50-stale", "/etc/sample/cluster.env"),
        own_source("60-fine", "/etc/sample/folder"),
        command,
    ];
    let install = cluster("baremetal", RELEASE, &sources);
    install.replace(
        "next/templates/common/_base/units/agent.service.yaml",
        "/usr/bin/agent",
        "/usr/bin/agent --new",
    );
    let (status, report) = install.ask(UPGRADE);
    assert_eq!((status, &report.0["upgrade"]), (0, &json!("4.22.0")));
    assert_eq!(
        (masters(&report, "effect"), masters(&report, "to")),
        (&json!("reboot"), &Value::Null)
    );
    let changes = report.changes();
    for id in ["field:osImageURL", "file:/etc/sample/records"] {
        assert!(changes.contains(&id.to_owned()), "{changes:?}");
    }
    assert_eq!(
        report.alarms(),
        [
            "warning stale-override MachineConfig/50-stale",
            "warning stale-override MachineConfig/70-command"
        ]
    );
    report
        .says("findings", "+PAUSE=")
        .says("findings", "+ExecStart=/usr/bin/agent --new");
}

#[test]
fn an_upgrade_names_everything_that_the_new_release_refuses() {
    let mut wasm = own_source("50-wasm", "/etc/wasm");
    wasm["spec"]["extensions"] = json!(["wasm"]);
    let cgroups = json!({"apiVersion": "config.openshift.io/v1", "kind": "Node", "metadata": {"name": "cluster"}, "spec": {"cgroupMode": "v1"}});
    let (status, report) = cluster("plain", Release::v4(18), &[wasm, cgroups]).ask(UPGRADE);
    assert_eq!((status, masters(&report, "effect")), (1, &json!("refused")));
    let alarms = report.alarms();
    for subject in ["Node/cluster", "MachineConfig/50-wasm"] {
        assert!(
            alarms.contains(&format!("error upgrade {subject}")),
            "{alarms:?}"
        );
    }
}

#[test]
fn a_payload_that_cannot_be_an_upgrade_is_not_taken_for_one() {
    let install = cluster("plain", RELEASE, &[]);
    install.write_all("old", recorded::payload(Release::v4(18)));
    install
        .run("preview cluster --payload old")
        .refuses("already runs 4.20");
    install.write(
        "next/templates/common/_base/files/new.yaml",
        "{{newFunction .}}",
    );
    let (status, report) = install.ask(UPGRADE);
    assert_eq!(status, 3);
    report.says("pools", "newFunction");
}
