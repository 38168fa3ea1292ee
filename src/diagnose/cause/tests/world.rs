//! A small 4.16 install whose two sides are rendered from whatever inputs a test gives them.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::diagnose::diagnose;
use crate::diagnosis::Pool;
use crate::load::Inputs;
use crate::redact::{Redacted, Secrecy};
use mco::api::{Annotation, ROLE_LABEL, Resource};
use mco::goyaml::Folding;
use mco::kind::Kind;
use mco::merge::{Era, Renderer};
use mco::release::Release;
use mco::render::values::Values;
use mco::render::{Objects, Side, Sources, pools, render_pools};
use mco::{data_url, name};

const RELEASE: Release = Release::v4(16);
pub const INSTALLED: &str = "2026-01-15T10:00:00Z";

pub fn object(kind: Kind, name: &str, mut parts: Value) -> Value {
    parts["apiVersion"] = kind.api_version().into();
    parts["kind"] = kind.name.into();
    parts["metadata"]["name"] = name.into();
    parts
}

pub fn source(name: &str, files: &[(&str, &str)]) -> Value {
    let file = |(path, text): &(&str, &str)| json!({"path": path, "mode": 420, "contents": {"source": format!("data:,{}", data_url::escape(text.as_bytes()))}});
    let config = json!({"ignition": {"version": "3.4.0"}, "storage": {"files": files.iter().map(file).collect::<Value>()}});
    let labels = json!({ROLE_LABEL: "master"});
    object(
        Kind::MACHINE_CONFIG,
        name,
        json!({"metadata": {"labels": labels}, "spec": {"config": config}}),
    )
}

pub fn in_config(kind: Kind, name: &str, data: Value) -> Value {
    object(
        kind,
        name,
        json!({"metadata": {"namespace": "openshift-config"}, "data": data}),
    )
}

fn templates(objects: &Objects) -> Value {
    let values = Values::of(objects);
    let line = |path: &str, prefix: &str| match values.upstream.get(path) {
        Some(supplied) => format!("{prefix}{}\n", supplied.value.trim_end()),
        None => String::new(),
    };
    let kubelet =
        "kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\nmaxPods: 250\n";
    let files = [
        (
            "/etc/mco/proxy.env",
            line("proxy.httpProxy", "HTTP_PROXY=") + &line("proxy.noProxy", "NO_PROXY="),
        ),
        ("/var/lib/kubelet/config.json", line("pullSecret", "")),
        (
            "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt",
            line("additionalTrustBundle", ""),
        ),
        (
            "/etc/kubernetes/cloud.conf",
            line("cloudProviderConfig", "").trim_end().into(),
        ),
        (
            "/etc/keepalived.conf",
            line(
                "infra.status.platformStatus.baremetal.apiServerInternalIP",
                "address ",
            ),
        ),
        ("/etc/Corefile", line("dns.spec.baseDomain", "zone ")),
        (
            "/etc/kubernetes/kubelet.conf",
            kubelet.to_owned() + &line("clusterDNSIP", "clusterDNS:\n  - "),
        ),
        (
            "/etc/containers/storage.conf",
            "[storage]\ndriver = \"overlay\"\n".into(),
        ),
        (
            "/etc/containers/registries.conf",
            "unqualified-search-registries = []\n".into(),
        ),
        (
            "/etc/containers/policy.json",
            r#"{"default": [{"type": "insecureAcceptAnything"}], "transports": {}}"#.into(),
        ),
    ];
    source(
        "00-master",
        &files.each_ref().map(|(path, text)| (*path, text.as_str())),
    )
}

/// The inputs, and everything that the controllers generate from them. The rendered config comes last.
pub fn rendered(inputs: &[Value]) -> Vec<Value> {
    let mut all = inputs.to_vec();
    let desired = json!({"version": "4.16.0", "image": "registry.example.com/release@sha256:0"});
    all.push(object(
        Kind::CLUSTER_VERSION,
        "version",
        json!({"status": {"desired": desired}}),
    ));
    if inputs
        .iter()
        .all(|input| input["kind"] != Kind::FEATURE_GATE.name)
    {
        let listed = json!([{"version": "4.16.0", "enabled": [{"name": "Usual"}]}]);
        all.push(object(
            Kind::FEATURE_GATE,
            "cluster",
            json!({"spec": {}, "status": {"featureGates": listed}}),
        ));
    }
    let kind_of = |object: &Value| (Kind::of(object).unwrap(), object.clone());
    let mut objects: Objects = all.iter().map(kind_of).collect();
    objects.push(Kind::POOL, pools::usual("master"));
    let rendered = render_pools(&objects, &[templates(&objects)], Side::Cluster, RELEASE);
    assert!(rendered.refusals.is_empty());
    all.extend(rendered.generated);
    all.push(merged(&all));
    all
}

pub fn merged(all: &[Value]) -> Value {
    merged_as(all, "3.4.0", Era::WorkerSourcesFirst)
}

/// The master pool's rendered config, with this Ignition version and these rules for the merge.
pub fn merged_as(all: &[Value], version: &str, era: Era) -> Value {
    let shape = json!({"config": {"ignition": {"version": version}}, "fips": false, "kernelArguments": [], "osImageURL": "os"});
    let renderer = Renderer::like(&shape, era);
    let spec = Sources::select(all.iter(), &pools::usual("master"), renderer)
        .merge()
        .spec;
    let name = format!("rendered-master-{}", name::hash(&spec, Folding::At80));
    object(Kind::MACHINE_CONFIG, &name, json!({"spec": spec}))
}

/// What the input includes of bootstrap's side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Given {
    Everything,
    ManifestsOnly,
    RenderedOnly,
    NameOnly,
}

/// Bootstrap's folder always has one. It shows that the folder is complete.
fn controller_config() -> Value {
    object(
        Kind::CONTROLLER_CONFIG,
        "machine-config-controller",
        json!({"spec": {}}),
    )
}

fn write(folder: &Path, file: &str, objects: &[Value]) {
    let path = folder.join(file);
    let text = format!("---\n{}\n", objects.iter().format("\n---\n"));
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

/// Adds a cluster to `folder` as the API would list it, and reads the folder. The last object is the pool's config.
pub fn read_with_cluster(folder: &Path, mut cluster: Vec<Value>) -> Redacted {
    let own = cluster
        .extract_if(.., |it| {
            Kind::of(it) == Some(Kind::POOL) && it.name() == "master"
        })
        .last();
    let mut pool = own.unwrap_or_else(|| object(Kind::POOL, "master", pools::usual("master")));
    pool["spec"]["configuration"]["name"] = cluster.last().unwrap()["metadata"]["name"].clone();
    cluster.push(pool);
    for object in &mut cluster {
        object["metadata"]["uid"] = "1".into();
        if object["metadata"]["creationTimestamp"].is_null() {
            object["metadata"]["creationTimestamp"] = INSTALLED.into();
        }
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": cluster});
    write(folder, "cluster.yaml", &[list]);
    let paths = [folder.to_owned()];
    Inputs::files(&paths).for_diagnosis(Secrecy::Usual).unwrap()
}

pub fn masters_waiting_for(name: &str) -> [Value; 3] {
    let annotations = json!({
        Annotation::CurrentConfig.key(): name,
        Annotation::DesiredConfig.key(): name,
        Annotation::State.key(): "Degraded",
        Annotation::Reason.key(): format!("missing MachineConfig {name}"),
    });
    let node = json!({"metadata": {"annotations": annotations}});
    ["master-0", "master-1", "master-2"].map(|master| object(Kind::NODE, master, node.clone()))
}

/// The master pool of an install in which bootstrap had `inputs`, and the cluster has the objects `cluster`.
pub fn diagnosed(inputs: &[Value], cluster: Vec<Value>, given: Given) -> Pool {
    diagnosed_with(inputs, rendered(inputs).pop().unwrap(), cluster, given)
}

/// The same, where bootstrap rendered `config`.
pub fn diagnosed_with(
    inputs: &[Value],
    config: Value,
    mut cluster: Vec<Value>,
    given: Given,
) -> Pool {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    cluster.splice(..0, masters_waiting_for(config.name()));
    if matches!(given, Given::Everything | Given::ManifestsOnly) {
        let manifests = [inputs, &[controller_config()]].concat();
        write(folder, "host/etc/mcc/bootstrap/manifests.yaml", &manifests);
    }
    if matches!(given, Given::Everything | Given::RenderedOnly) {
        let file = "host/etc/mcs/bootstrap/machine-configs/master.yaml";
        write(folder, file, &[config]);
    }
    let evidence = read_with_cluster(folder, cluster);
    diagnose(&evidence, None).unwrap().pools.remove(0)
}

/// Each cause as `confidence Kind/name`.
pub fn causes(pool: &Pool) -> Vec<String> {
    pool.causes
        .iter()
        .map(|cause| format!("{} {}", cause.confidence, cause.object))
        .collect()
}
