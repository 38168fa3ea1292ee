//! A Kubernetes object or manifest.

use serde_json::Value;

use super::Side;
use crate::messages::FoundMessage;
use mco::api::Resource;
use mco::kind::{Kind, ObjectRef};

/// How close a copy of an object is to what a render really read, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provenance {
    /// Read from a table or a description. A missing field was just not shown.
    Pasted,
    /// From an install directory, the installer's log bundle, or anywhere else.
    Manifest,
    /// From `/etc/mcc/bootstrap`, or from the cluster.
    Read,
    /// Written by the render, in `/etc/mcs/bootstrap`.
    Written,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub kind: Kind,
    pub side: Side,
    pub provenance: Provenance,
    pub file: String,
    /// The messages about configs in a Node, a pool or the ClusterOperator. Messages with free text are left out.
    pub messages: Vec<FoundMessage>,
    /// The keys that the last `oc apply` set, as nested maps without values; null if there was none.
    pub applied_keys: Value,
    pub value: Value,
}

impl Resource for Object {
    fn json(&self) -> &Value {
        &self.value
    }
}

impl Object {
    pub fn reference(&self) -> ObjectRef {
        ObjectRef::to(self.kind, &self.value)
    }

    /// `Kind/name`.
    pub fn title(&self) -> String {
        self.reference().to_string()
    }

    /// A Secret's or ConfigMap's value, decoded.
    pub fn data(&self, key: &str) -> Option<Vec<u8>> {
        let stored = |section: &str| self.value[section][key].as_str().map(str::as_bytes);
        match (self.kind, stored("stringData"), stored("data")) {
            (Kind::SECRET, None, Some(encoded)) => mco::data_url::from_base64(encoded),
            (_, plain, data) => plain.or(data).map(<[u8]>::to_vec),
        }
    }

    /// A Secret's or ConfigMap's value as text, unless a collector replaced it.
    pub fn data_text(&self, key: &str) -> Option<String> {
        String::from_utf8(self.data(key)?)
            .ok()
            .filter(|text| !mco::masks::is_placeholder(text))
    }
}
