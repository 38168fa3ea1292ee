//! The contents of the inputs: typed objects, each with its side and the file that it came from.

mod config;
mod coverage;
mod disk;
mod object;
mod parts;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

pub use config::{Config, Origin, Search, SearchEnd, Settled, Verified};
pub use coverage::{CompleteList, Damage, LostContents};
pub use disk::{Disk, DiskFile};
pub use object::{Object, Provenance};

pub use mco::render::Side;

use crate::messages::FoundMessage;
use crate::paste::{BootLine, Listing};
use common::json::Json;
use common::words::shell_word;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;
use mco::masks;
use mco::name::Checksum;
use mco::release::Release;
use mco::render::Objects;
use mco::template::Templates;

/// The path of the input `-`.
pub const STANDARD_INPUT: &str = "standard input";
/// The path of the input that was read from a cluster's API.
pub const LIVE_CLUSTER: &str = "the cluster";

/// Objects by namespace and name.
type ByName = BTreeMap<(String, String), Object>;

#[derive(Clone, Default)]
pub struct Evidence {
    pub inputs: Vec<Input>,
    /// Render inputs, sources, pools, Nodes and so on: the best copy of each, by kind and side.
    pub objects: BTreeMap<(Kind, Side), ByName>,
    /// Rendered configs. Stubs are left out.
    pub configs: Vec<Config>,
    /// The rendered configs whose copy on a node was served with a layered image, and whose original image is not
    /// known.
    pub layered: BTreeSet<String>,
    /// Bare Ignition configs, by file.
    pub ignitions: Vec<(String, Value)>,
    /// An install directory's pointer configs, by file.
    pub pointers: Vec<(String, Value)>,
    pub disks: Vec<Disk>,
    /// The bootstrap host's certificate, static pods and their resources, by their path on that host.
    pub bootstrap_files: BTreeMap<String, Vec<u8>>,
    /// Some of that host's files could not be read.
    pub bootstrap_files_damaged: bool,
    /// The cluster's templates, from a daemon's pod. Some may have redaction markers, if they had secrets.
    pub templates: Option<Templates>,
    pub tokens: Vec<Token>,
    /// The messages in logs and pasted text.
    pub messages: Vec<FoundMessage>,
    /// What logs say about reboots, by file.
    pub boot_lines: Vec<(String, BootLine)>,
    /// Pasted tables of the cluster's MachineConfigs.
    pub listings: Vec<Listing>,
    pub lists: Vec<CompleteList>,
    pub damage: Vec<Damage>,
    pub searches: Vec<Search>,
    /// What `--payload` gave. Its templates may be bootstrap's and not the cluster's.
    pub payload: Option<mco::template::Payload>,
    /// `--payload` and the flags that go with it, as the words of a command. Empty if it was not given.
    pub payload_arguments: Vec<String>,
    /// Values that name a cluster, each with the first file that had it.
    pub identities: BTreeMap<String, BTreeMap<String, String>>,
    /// What a bundle's manifest says could not be read: what, and why.
    pub not_collected: Vec<(String, String)>,
    /// The earliest and the latest time at which the evidence may have been gathered.
    pub gathered: (Timestamp, Timestamp),
}

/// One input, and what was recognised in it.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Input {
    pub path: String,
    #[serde(skip)]
    pub is_folder: bool,
    /// The tools whose layouts were recognised.
    pub layouts: Vec<String>,
    /// How many of each thing were found.
    pub found: BTreeMap<String, usize>,
    /// Files that could not be read, each with the cause.
    pub warnings: Vec<String>,
}

impl Input {
    /// Its path as one word of a command, if it is a file or a folder.
    pub fn argument(&self) -> Option<String> {
        match self.path.as_str() {
            STANDARD_INPUT | LIVE_CLUSTER => None,
            path if path.starts_with('-') => Some(shell_word(&format!("./{path}"))),
            path => Some(shell_word(path)),
        }
    }
}

/// One version of a HyperShift NodePool's config, from its token Secret.
#[derive(Clone)]
pub struct Token {
    pub namespace: String,
    pub node_pool: String,
    pub version: String,
    pub file: String,
    pub created: String,
    /// A newer version has replaced it.
    pub expiring: bool,
    pub manifests: Vec<Object>,
    /// The rendered spec, for a pool that updates in place.
    pub payload: Option<Value>,
    /// The release, and the hashes of the inputs that are not among the manifests.
    pub facts: BTreeMap<String, String>,
}

impl Evidence {
    pub fn all(&self, side: Side, kind: Kind) -> impl Iterator<Item = &Object> {
        self.objects
            .get(&(kind, side))
            .into_iter()
            .flat_map(BTreeMap::values)
    }

    pub fn named(&self, side: Side, kind: Kind, name: &str) -> Option<&Object> {
        let objects = self.objects.get(&(kind, side))?;
        if masks::has_marker(name) {
            // The keys are the names that the objects had before redaction.
            return objects.values().find(|object| object.name() == name);
        }
        // Every namespace sorts after this one, and "" before it.
        let namespaced = objects.range(("\0".to_owned(), String::new())..);
        let without_namespace = objects.get(&(String::new(), name.to_owned()));
        without_namespace
            .into_iter()
            .chain(namespaced.map(|(_, object)| object))
            .find(|object| object.name() == name)
    }

    /// The cluster's objects of a kind, and then bootstrap's.
    pub fn on_both_sides(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.all(Side::Cluster, kind)
            .chain(self.all(Side::Bootstrap, kind))
    }

    /// The cluster's copy of a kind that has one object, or else bootstrap's.
    pub fn either(&self, kind: Kind) -> Option<&Object> {
        self.on_both_sides(kind).next()
    }

    /// The most trustworthy copy of a rendered config.
    pub fn config(&self, name: &str) -> Option<&Config> {
        self.configs
            .iter()
            .filter(|config| config.name == name)
            .min_by_key(|config| config.rank())
    }

    /// Whether some copy of a rendered config appears to be unchanged since it was rendered.
    pub fn has_as_rendered(&self, name: &str) -> bool {
        self.config(name)
            .is_some_and(|config| match config.checksum {
                Checksum::Ok => true,
                Checksum::Unknown => !self.layered.contains(name),
                Checksum::Mismatch => false,
            })
    }

    /// The inputs as the arguments of a command that reads them again. None unless all are files or folders.
    pub fn arguments(&self) -> Option<String> {
        let words: Option<Vec<_>> = self.inputs.iter().map(Input::argument).collect();
        Some([words?, self.payload_arguments.clone()].concat().join(" "))
    }

    /// The cluster's version in full, from the first object that states one.
    pub fn version(&self) -> Option<&str> {
        let desired = self
            .on_both_sides(Kind::CLUSTER_VERSION)
            .map(|version| version.value.text("status.desired.version"));
        let updates = self
            .on_both_sides(Kind::CLUSTER_VERSION)
            .flat_map(|version| version.value.list("status.history"))
            .map(|update| update.text("version"));
        let of_controller = self
            .on_both_sides(Kind::CONTROLLER_CONFIG)
            .flat_map(|config| {
                [Annotation::ReleaseVersion, Annotation::OperatorVersion]
                    .map(|key| config.annotation(key))
            });
        let of_operator = self
            .on_both_sides(Kind::CLUSTER_OPERATOR)
            .flat_map(|operator| operator.value.list("status.versions"))
            .filter(|version| version["name"] == "operator")
            .map(|version| version.text("version"));
        // The newest rendered config was made by the release that runs now.
        let mut configs: Vec<_> = self.configs.iter().collect();
        configs.sort_by_key(|config| std::cmp::Reverse(config.created()));
        let of_configs = configs.into_iter().map(Config::release_version);
        desired
            .chain(updates)
            .chain(of_controller)
            .chain(of_operator)
            .chain(of_configs)
            .find(|version| Release::parse(version).is_some())
    }

    pub fn release(&self) -> Option<Release> {
        Release::parse(self.version()?)
    }

    /// What one side renders from: its inputs, pools and sources, and the ClusterVersion.
    pub fn render_objects(&self, side: Side) -> Objects {
        let is_read = |kind: Kind| {
            mco::render::Input::find(kind).is_some()
                || [Kind::MACHINE_CONFIG, Kind::POOL, Kind::CLUSTER_VERSION].contains(&kind)
        };
        let objects = Kind::all()
            .filter(|kind| is_read(*kind))
            .flat_map(|kind| self.all(side, kind))
            .filter(|object| object.provenance != Provenance::Pasted);
        let objects: Objects = objects
            .map(|object| (object.kind, object.value.clone()))
            .collect();
        objects.with_templates(self.templates.clone())
    }
}
