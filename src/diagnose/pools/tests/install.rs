//! The states of one control plane over time, and the files that users save from each.

use serde_json::{Value, json};

use mco::api::Annotation::{self, CurrentConfig, DesiredConfig, Reason, State};
use mco::api::Resource;
use mco::goyaml::Folding;
use mco::kind::Kind;
use mco::name;

/// An object, and the minute in which it was created.
#[derive(Clone)]
struct Stored {
    value: Value,
    minute: u32,
}

#[derive(Clone, Default)]
pub struct Moment {
    minute: u32,
    revision: u64,
    configs: Vec<Stored>,
    pool: Value,
    nodes: Vec<Value>,
    /// The complete config on the first node's disk.
    applied: Option<Value>,
    log: String,
}

/// What can be saved, each under the path that a collector gives it.
#[derive(Clone, Copy, Debug)]
pub enum Piece {
    BootstrapHost,
    Disk,
    Configs,
    NewestConfig,
    ConfigTable,
    Pool,
    Nodes,
    OneNode,
    Log,
}

pub const PIECES: [Piece; 9] = [
    Piece::BootstrapHost,
    Piece::Disk,
    Piece::Configs,
    Piece::NewestConfig,
    Piece::ConfigTable,
    Piece::Pool,
    Piece::Nodes,
    Piece::OneNode,
    Piece::Log,
];

fn object(kind: Kind, name: &str) -> Value {
    json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": {"name": name}})
}

fn render(motd: &str) -> Value {
    let file = json!({"path": "/etc/motd", "contents": {"source": format!("data:,{motd}")}});
    let spec = json!({"config": {"ignition": {"version": "3.4.0"}, "storage": {"files": [file]}}});
    let name = format!("rendered-master-{}", name::hash(&spec, Folding::At80));
    let mut config = object(Kind::MACHINE_CONFIG, &name);
    config["spec"] = spec;
    config
}

fn name_of(object: &Value) -> String {
    object.name().to_owned()
}

fn served() -> Value {
    render("served")
}

fn not_found(name: &str) -> String {
    format!("machineconfig.machineconfiguration.openshift.io \"{name}\" not found")
}

fn time(minute: u32) -> String {
    let second = 1_800_000_000 + 60 * i64::from(minute);
    jiff::Timestamp::from_second(second).unwrap().to_string()
}

#[derive(Default)]
struct Timeline {
    now: Moment,
    moments: Vec<Moment>,
}

impl Timeline {
    /// Saves the state so far, and lets time pass.
    fn wait(&mut self, minutes: u32) {
        self.moments.push(self.now.clone());
        self.now.minute += minutes;
    }

    fn written(&mut self, mut object: Value) -> Value {
        self.now.revision += 1;
        let name = name_of(&object);
        let metadata = &mut object["metadata"];
        metadata["resourceVersion"] = self.now.revision.to_string().into();
        if metadata["uid"].is_null() {
            metadata["uid"] = format!("uid-of-{name}").into();
            metadata["creationTimestamp"] = time(self.now.minute).into();
        }
        object
    }

    fn create(&mut self, config: Value) {
        let (value, minute) = (self.written(config), self.now.minute);
        self.now.configs.push(Stored { value, minute });
    }

    fn annotate(&mut self, node: usize, annotations: &[(Annotation, &str)]) {
        let mut object = self.now.nodes[node].take();
        for (key, value) in annotations {
            object["metadata"]["annotations"][key.key()] = (*value).into();
        }
        self.now.nodes[node] = self.written(object);
    }

    fn set_pool(&mut self, part: &str, value: Value) {
        let mut pool = self.now.pool.take();
        pool[part] = value;
        self.now.pool = self.written(pool);
    }

    fn target(&mut self, config: &Value) {
        self.create(config.clone());
        self.wait(0);
        self.set_pool("spec", json!({"configuration": {"name": name_of(config)}}));
        self.wait(1);
    }

    fn complete(&mut self, config: &Value) {
        let configuration = json!({"name": name_of(config)});
        let status =
            json!({"configuration": configuration, "machineCount": 3, "degradedMachineCount": 0});
        self.set_pool("status", status);
        self.wait(90);
    }

    /// Up to the moment before the cluster's first render, every install is the same.
    fn begin() -> Self {
        let mut timeline = Self::default();
        let served = name_of(&served());
        for node in 0..3 {
            let registered = timeline.written(object(Kind::NODE, &format!("master-{node}")));
            timeline.now.nodes.push(registered);
        }
        timeline.now.pool = timeline.written(object(Kind::POOL, "master"));
        timeline.create(object(Kind::MACHINE_CONFIG, "99-master-ssh"));
        timeline.wait(2);
        for node in 0..3 {
            let initial = [(CurrentConfig, &*served), (DesiredConfig, &served)];
            timeline.annotate(node, &initial);
            timeline.annotate(node, &[(State, "Done")]);
        }
        timeline.wait(0);
        let error = not_found(&served);
        timeline.now.log +=
            &format!("E0105 09:00:01.0 22 writer.go:226] Marking Degraded due to: {error}\n");
        for node in 0..3 {
            timeline.annotate(node, &[(State, "Degraded"), (Reason, &error)]);
            timeline.wait(0);
        }
        let message = format!("Node master-0 is reporting: {error:?}");
        let condition = json!({"type": "NodeDegraded", "status": "True", "message": message});
        let status =
            json!({"machineCount": 3, "degradedMachineCount": 3, "conditions": [condition]});
        timeline.set_pool("status", status);
        timeline.wait(1);
        timeline.create(object(Kind::MACHINE_CONFIG, "00-master"));
        timeline.wait(0);
        timeline
    }

    fn finish(&mut self, node: usize, config: &Value) {
        let name = name_of(config);
        let done = [(CurrentConfig, &*name), (State, "Done"), (Reason, "")];
        self.annotate(node, &done);
        if node == 0 {
            self.now.applied = Some(config.clone());
        }
        self.wait(1);
    }
}

/// An install, a later change, and the pruning of the first config.
pub fn healthy() -> Vec<Moment> {
    let (mut timeline, first, later) = (Timeline::begin(), served(), render("later"));
    timeline.target(&first);
    (0..3).for_each(|node| timeline.finish(node, &first));
    timeline.complete(&first);

    timeline.create(object(Kind::MACHINE_CONFIG, "50-master-motd"));
    timeline.target(&later);
    for node in 0..3 {
        timeline.annotate(node, &[(DesiredConfig, &name_of(&later))]);
        timeline.wait(0);
        timeline.annotate(node, &[(State, "Working")]);
        timeline.wait(5);
        timeline.finish(node, &later);
    }
    timeline.complete(&later);

    let is_kept = |config: &Stored| name_of(&config.value) != name_of(&first);
    timeline.now.configs.retain(is_kept);
    timeline.wait(0);
    timeline.moments
}

/// An install that drifts, a later change, and an attempt to fix it by rewriting the nodes' annotations.
pub fn drifted() -> Vec<Moment> {
    let (mut timeline, first, later) = (Timeline::begin(), render("other"), render("later"));
    timeline.target(&first);
    timeline.wait(60);
    timeline.create(object(Kind::MACHINE_CONFIG, "50-master-motd"));
    timeline.target(&later);
    for node in 0..3 {
        let name = name_of(&later);
        timeline.annotate(node, &[(CurrentConfig, &name), (DesiredConfig, &name)]);
        timeline.wait(0);
    }
    timeline.moments
}

impl Moment {
    pub fn has_target(&self) -> bool {
        self.pool["spec"].is_object()
    }

    pub fn files(&self, piece: Piece) -> Vec<(&'static str, String)> {
        let list = |items: Vec<&Value>| json!({"apiVersion": "v1", "kind": "List", "items": items});
        let configs = || self.configs.iter().map(|config| &config.value);
        let (path, document) = match piece {
            Piece::Disk => return self.disk(),
            Piece::Log => return vec![("daemon.log", self.log.clone())],
            Piece::ConfigTable => return vec![("table.txt", self.table())],
            Piece::BootstrapHost => ("host/etc/mcs/bootstrap/machine-configs/a.json", served()),
            Piece::Configs => ("machineconfigs.json", list(configs().collect())),
            Piece::NewestConfig => ("config.json", configs().next_back().unwrap().clone()),
            Piece::Pool => ("machineconfigpools.json", list(vec![&self.pool])),
            Piece::Nodes => ("nodes.json", list(self.nodes.iter().collect())),
            Piece::OneNode => ("node.json", self.nodes[0].clone()),
        };
        vec![(path, document.to_string())]
    }

    fn disk(&self) -> Vec<(&'static str, String)> {
        let annotations = json!({CurrentConfig.key(): name_of(&served())});
        let mut files = vec![
            (
                "master-0/etc/mcs-machine-config-content.json",
                served().to_string(),
            ),
            (
                "master-0/etc/machine-config-daemon/node-annotations.json",
                annotations.to_string(),
            ),
        ];
        if let Some(config) = &self.applied {
            let path = "master-0/etc/machine-config-daemon/currentconfig";
            files.push((path, config.to_string()));
        }
        files
    }

    fn table(&self) -> String {
        let row = |name: &str, by: &str, version: &str, age: &str| {
            format!("{name:<52}{by:<24}{version:<18}{age}\n")
        };
        let mut table = "$ oc get mc\n".to_owned();
        table += &row("NAME", "GENERATEDBYCONTROLLER", "IGNITIONVERSION", "AGE");
        let mut configs: Vec<_> = self.configs.iter().collect();
        configs.sort_by_key(|config| name_of(&config.value));
        for config in configs {
            let age = format!("{}m", self.minute - config.minute);
            table += &row(&name_of(&config.value), "0a1b2c3d", "3.4.0", &age);
        }
        table
    }
}
