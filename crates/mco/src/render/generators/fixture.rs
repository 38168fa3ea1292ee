//! A small fake cluster for the generators' tests.

use serde_json::{Value, json};

use super::source;
use crate::api::{MachineConfig, Resource};
use crate::data_url;
use crate::kind::Kind;
use crate::release::Release;
use crate::render::generator::{Context, Failure, Fit, Generator};
use crate::render::{Objects, Side};
use common::json::Json;

pub const RELEASE_IMAGE: &str = "releases.example.com/ocp/release@sha256:00";

const KUBELET: &str = "\
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
authentication:
  anonymous:
    enabled: false
maxPods: 110
podPidsLimit: 2048
protectKernelDefaults: true
nodeStatusUpdateFrequency: 10s
kubeReserved:
  cpu: 100m
featureGates:
  Steady: true
  Steady: true
tlsMinVersion: VersionTLS12
tlsCipherSuites:
    - TLS_AES_128_GCM_SHA256
";
const STORAGE: &str = r#"
[storage]
graphroot = "/graph"
driver = "overlay"
runroot = "/run/graph"
[storage.options]
additionalimagestores = []
[storage.options.pull_options]
use_hard_links = "false"
ostree_repos = ""
[storage.options.overlay]
skip_mount_home = "true"
size = ""
"#;
const POLICY: &str = r#"{"default": [{"type": "insecureAcceptAnything"}], "transports": {"dir": {"": [{"type": "reject"}]}}}"#;

#[derive(Clone)]
pub struct Cluster {
    pub objects: Objects,
    pub pool: Value,
    pub base: Vec<Value>,
    pub observed: Vec<Value>,
    pub release: Release,
    pub side: Side,
}

pub fn template(path: &str, text: &str) -> Value {
    let file = json!({"path": path, "contents": {"source": format!("data:,{}", data_url::escape(text.as_bytes()))}});
    json!({"spec": {"config": {"ignition": {"version": "3.4.0"}, "storage": {"files": [file]}}}})
}

impl Cluster {
    /// The worker pool of a cluster of 4.`minor`, with no input set and nothing generated yet.
    pub fn of(minor: u32) -> Self {
        let version = json!({"status": {"desired": {"version": format!("4.{minor}.1"), "image": RELEASE_IMAGE}}});
        let cluster = Self {
            objects: [(Kind::CLUSTER_VERSION, version)].into_iter().collect(),
            pool: Value::Null,
            base: vec![
                template(super::kubelet::CONF, KUBELET),
                template(
                    "/etc/containers/registries.conf",
                    "unqualified-search-registries = ['a.example', 'b.example']\n",
                ),
                template("/etc/containers/policy.json", POLICY),
                template("/etc/containers/storage.conf", STORAGE),
            ],
            observed: Vec::new(),
            release: Release::v4(minor),
            side: Side::Cluster,
        };
        cluster.for_pool("worker").with_gates(&[], &[])
    }

    pub fn for_pool(mut self, name: &str) -> Self {
        self.pool = json!({"metadata": {"name": name, "labels": {"pool": name}, "uid": "0f0f0f0f-0000-4000-8000-0f0f0f0f0f0f"}});
        self
    }

    pub fn at_bootstrap(self) -> Self {
        Self {
            side: Side::Bootstrap,
            ..self
        }
    }

    /// With this object in place of any of its name.
    pub fn with(self, kind: Kind, name: &str, spec: Value) -> Self {
        self.with_object(kind, json!({"metadata": {"name": name}, "spec": spec}))
    }

    pub fn with_object(mut self, kind: Kind, object: Value) -> Self {
        self.objects.put(kind, object);
        self
    }

    /// With an object that selects the pool.
    pub fn with_selecting(self, kind: Kind, name: &str, mut spec: Value) -> Self {
        spec["machineConfigPoolSelector"] = json!({"matchLabels": self.pool.labels()});
        self.with(kind, name, spec)
    }

    pub fn with_gates(self, enabled: &[&str], disabled: &[&str]) -> Self {
        let listed = |names: &[&str]| {
            names
                .iter()
                .map(|name| json!({"name": name}))
                .collect::<Value>()
        };
        let list = json!({"version": format!("{}.1", self.release), "enabled": listed(enabled), "disabled": listed(disabled)});
        self.with_object(
            Kind::FEATURE_GATE,
            json!({"metadata": {"name": "cluster"}, "status": {"featureGates": [list]}}),
        )
    }

    /// After the controller has run: its sources are observed, and their owners say that it succeeded.
    pub fn reconciled(mut self, generator: &Generator) -> Self {
        let made = (generator.generate)(&self.context()).unwrap();
        self.observed.clear();
        for source in made {
            if let Some(owner) = source.owner {
                let mut object = self.objects.get(&owner).unwrap().clone();
                object["status"] = json!({"conditions": [{"type": "Success", "status": "True"}]});
                self.objects.put(owner.kind, object);
            }
            self.observed.push(source.config);
        }
        self
    }

    fn context(&self) -> Context<'_> {
        Context {
            objects: &self.objects,
            pool: &self.pool,
            base: &self.base,
            observed: &self.observed,
            release: self.release,
            rules: self.release,
            side: self.side,
        }
    }

    pub fn run(&self, generator: &Generator) -> Result<Vec<Value>, Failure> {
        let made = (generator.generate)(&self.context())?;
        Ok(made.into_iter().map(|source| source.config).collect())
    }

    pub fn fit(&self, generator: &Generator) -> Fit {
        generator.fit(&self.context(), |a, b| a["spec"] == b["spec"])
    }

    pub fn names(&self, generator: &Generator) -> Vec<String> {
        let made = self.run(generator).unwrap();
        made.iter().map(|source| source.name().to_owned()).collect()
    }

    /// The paths of the last source's files.
    pub fn paths(&self, generator: &Generator) -> Vec<String> {
        let last = self.run(generator).unwrap().pop().unwrap_or_default();
        let files = MachineConfig(&last).spec().files();
        files
            .iter()
            .map(|file| file.text("path").to_owned())
            .collect()
    }

    /// A file's text, from the last source that has it.
    pub fn file(&self, generator: &Generator, path: &str) -> String {
        let made = self.run(generator).unwrap();
        made.iter()
            .rev()
            .find_map(|source| source::text_of(source, path))
            .expect(path)
    }

    /// `Kind/name: why`.
    pub fn refusal(&self, generator: &Generator) -> String {
        match self.run(generator) {
            Err(Failure::Refused(object, why)) => format!("{object}: {why}"),
            other => panic!("not refused: {other:?}"),
        }
    }

    pub fn is_unknown(&self, generator: &Generator) -> bool {
        matches!(self.run(generator), Err(Failure::Unknown(_)))
    }
}
