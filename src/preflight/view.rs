//! What one of the two readers gives to its render.

use std::sync::Arc;

use serde_json::{Value, json};

use super::location::Location;
use common::json::Json;
use mco::PREFIX;
use mco::api::ROLE_LABEL;
use mco::kind::{Kind, ObjectRef};
use mco::render::{Input, Objects, pools};
use mco::validate::served;

/// An object, and where the reader got it.
#[derive(Clone)]
pub struct Seen {
    pub id: ObjectRef,
    pub location: Location,
    pub object: Arc<Value>,
}

/// In the order of reading. The bootstrap render's may have one id several times.
pub type View = Vec<Seen>;

impl Seen {
    /// None if no render reads objects of its kind.
    pub fn new(location: Location, mut object: Value) -> Option<Self> {
        let kind = Kind::of(&object)?;
        if !matches!(kind, Kind::MACHINE_CONFIG | Kind::POOL) && Input::find(kind).is_none() {
            return None;
        }
        if !served::is_namespaced(&object) {
            object["metadata"].as_object_mut()?.remove("namespace");
        }
        Some(Self {
            id: ObjectRef::to(kind, &object),
            location,
            object: Arc::new(object),
        })
    }

    pub fn edit(&mut self) -> &mut Value {
        Arc::make_mut(&mut self.object)
    }
}

pub fn of_kind(view: &[Seen], kind: Kind) -> impl DoubleEndedIterator<Item = &Seen> {
    view.iter().filter(move |seen| seen.id.kind == kind)
}

pub fn objects<'a>(view: impl IntoIterator<Item = &'a Seen>) -> Objects {
    let copy = |seen: &Seen| (seen.id.kind, Value::clone(&seen.object));
    view.into_iter().map(copy).collect()
}

/// The pools that the operator makes. The control plane's nodes boot from all but the workers'.
pub fn built_in_pools(view: &[Seen]) -> Vec<Seen> {
    let has_arbiter = of_kind(view, Kind::INFRASTRUCTURE)
        .any(|seen| seen.object.text("status.controlPlaneTopology") == "HighlyAvailableArbiter");
    let names = ["master", "worker"]
        .into_iter()
        .chain(has_arbiter.then_some("arbiter"));
    let pool = |name: &str| {
        let mut pool = pools::usual(name);
        pool["apiVersion"] = Kind::POOL.api_version().into();
        pool["kind"] = Kind::POOL.name.into();
        pool["spec"]["machineConfigSelector"] = json!({"matchLabels": {ROLE_LABEL: name}});
        if name != "worker" {
            pool["metadata"]["labels"][format!("operator.{PREFIX}required-for-upgrade")] =
                "".into();
        }
        Seen::new(Location::file(""), pool)
    };
    names.filter_map(pool).collect()
}

/// Whether an install fails when this pool drifts. Other pools' nodes boot from what the cluster renders.
pub fn is_decisive(pool: &str) -> bool {
    matches!(pool, "master" | "arbiter")
}

/// An object that the operator's bootstrap step reads from a file of a fixed name, and from nowhere else.
pub struct FixedFile {
    pub file: &'static str,
    pub kind: Kind,
    namespace: &'static str,
    name: &'static str,
    pub is_optional: bool,
}

impl FixedFile {
    const fn config(file: &'static str, kind: Kind) -> Self {
        Self::new(file, kind, "", "cluster")
    }

    const fn new(
        file: &'static str,
        kind: Kind,
        namespace: &'static str,
        name: &'static str,
    ) -> Self {
        Self {
            file,
            kind,
            namespace,
            name,
            is_optional: false,
        }
    }

    const fn optional(file: &'static str, name: &'static str) -> Self {
        Self {
            is_optional: true,
            ..Self::new(file, Kind::CONFIG_MAP, "openshift-config", name)
        }
    }

    /// The object that the operator reads instead in the cluster.
    pub fn id(&self) -> ObjectRef {
        ObjectRef::new(self.kind, self.name).within(self.namespace)
    }

    pub fn find(id: &ObjectRef) -> Option<&'static FixedFile> {
        FIXED.iter().find(|fixed| fixed.id() == *id)
    }
}

/// From the flags of `machine-config-operator bootstrap` and their defaults.
pub static FIXED: [FixedFile; 8] = [
    FixedFile::config("cluster-proxy-01-config.yaml", Kind::PROXY),
    FixedFile::config("cluster-infrastructure-02-config.yml", Kind::INFRASTRUCTURE),
    FixedFile::config("cluster-network-02-config.yml", Kind::NETWORK),
    FixedFile::config("cluster-dns-02-config.yml", Kind::DNS),
    FixedFile::new(
        "cluster-config.yaml",
        Kind::CONFIG_MAP,
        "kube-system",
        "cluster-config-v1",
    ),
    FixedFile::new(
        "openshift-config-secret-pull-secret.yaml",
        Kind::SECRET,
        "openshift-config",
        "pull-secret",
    ),
    FixedFile::optional("user-ca-bundle-config.yaml", "user-ca-bundle"),
    FixedFile::optional("cloud-provider-config.yaml", "cloud-provider-config"),
];

pub fn has_fixed_files(kind: Kind) -> bool {
    FIXED.iter().any(|fixed| fixed.kind == kind)
}
