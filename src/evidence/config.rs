//! A rendered config, and the results that could be computed only before redaction.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use mco::api::{Annotation, Resource};
use mco::name::{self, Checksum};

/// Where a rendered config was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    BootstrapHost,
    Node,
    Cluster,
    /// Rebuilt by a search until its name matched.
    Recovered,
    Absent,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub name: String,
    pub origin: Origin,
    pub file: String,
    pub checksum: Checksum,
    /// Its secrets are redaction markers.
    pub redacted: bool,
    pub object: Value,
}

impl Config {
    pub fn new(object: Value, origin: Origin, file: &str) -> Self {
        let name = object.name().to_owned();
        let holds = name::folding_of(&name, &object["spec"]).is_some();
        let redacted = !holds && mco::masks::has_marker(&object["spec"].to_string());
        let checksum = match (holds, redacted) {
            (true, _) => Checksum::Ok,
            (_, true) => Checksum::Unknown,
            _ => Checksum::Mismatch,
        };
        Self {
            name,
            origin,
            file: file.to_owned(),
            checksum,
            redacted,
            object,
        }
    }

    pub fn spec(&self) -> &Value {
        &self.object["spec"]
    }

    pub fn pool(&self) -> &str {
        name::pool_of(&self.name).unwrap_or_default()
    }

    /// RFC 3339, which sorts as text; "" for a config that was never in a cluster.
    pub fn created(&self) -> &str {
        self.object.created()
    }

    /// The release that rendered it, or "". Early releases do not say.
    pub fn release_version(&self) -> &str {
        self.object.annotation(Annotation::ReleaseVersion)
    }

    /// Orders copies of one config, best first.
    pub fn rank(&self) -> (u8, bool, Origin) {
        let doubt = match self.checksum {
            Checksum::Ok => 0,
            Checksum::Unknown => 1,
            Checksum::Mismatch => 2,
        };
        (doubt, self.redacted, self.origin)
    }
}

/// A search for a config of which only the name is known.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    pub name: String,
    pub found: bool,
    /// What reproduced the name, or what was tried.
    pub account: String,
}

/// Why a search must end before it has tried everything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SearchEnd {
    /// By the user, or by the `--timeout` of a gathering.
    Stopped,
    /// It reached its time limit.
    OutOfTime(Duration),
}

/// A bundle's record of the results that were computed before redaction.
#[derive(Default, Serialize, Deserialize)]
pub struct Settled {
    pub checksums: Vec<Verified>,
    pub searches: Vec<Search>,
    /// The configs that the searches found, redacted.
    pub recovered: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Verified {
    pub name: String,
    /// The checksum of the redacted spec as compact JSON with sorted keys, so that the result is not applied to an
    /// edited spec.
    pub spec_sha256: String,
    pub checksum: Checksum,
}
