//! `rendered-<pool>-<hash>`: the name of a rendered config, which is a checksum of its spec.

use md5::{Digest, Md5};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::goyaml::{self, Folding};
use crate::release::{Release, fact};
use common::json::is_blank;

const SALT: [u8; 80] = [
    16, 124, 206, 228, 139, 56, 175, 175, 79, 229, 134, 118, 157, 154, 211, 110, 25, 93, 47, 253,
    172, 106, 37, 7, 174, 13, 160, 185, 110, 17, 87, 52, 219, 131, 12, 206, 218, 141, 116, 135,
    188, 181, 192, 151, 233, 62, 126, 165, 64, 83, 179, 119, 15, 168, 208, 197, 146, 107, 58, 227,
    133, 188, 238, 26, 33, 26, 235, 202, 32, 173, 31, 234, 41, 144, 148, 79, 6, 206, 23, 22,
];

/// Whether a config's spec hashes to its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Checksum {
    Ok,
    Mismatch,
    Unknown,
}

/// The pool and the hash in a rendered config's name.
pub fn split(name: &str) -> Option<(&str, &str)> {
    let (pool, hash) = name.strip_prefix("rendered-")?.rsplit_once('-')?;
    (hash.len() == 32 && hash.bytes().all(|b| b.is_ascii_hexdigit())).then_some((pool, hash))
}

pub fn pool_of(name: &str) -> Option<&str> {
    split(name).map(|(pool, _)| pool)
}

/// Whether a MachineConfig is named like `00-<pool>`, which the operator makes first and every cluster has.
pub fn is_first_source(name: &str) -> bool {
    name.starts_with("00-")
}

pub fn hash(spec: &Value, folding: Folding) -> String {
    let mut hasher = Md5::new_with_prefix(SALT);
    goyaml::emit_in_pieces(spec, folding, &mut |piece| hasher.update(piece));
    hex::encode(hasher.finalize())
}

/// The folding that most builds of a release use.
pub fn usual_folding(release: Release) -> Folding {
    if release.has(fact::NAME_FROM_UNFOLDED_YAML) {
        Folding::Never
    } else {
        Folding::At80
    }
}

/// The folding under which `spec` has this name, if there is one.
pub fn folding_of(name: &str, spec: &Value) -> Option<Folding> {
    let (_, wanted) = split(name)?;
    let matching = |spec: &Value| {
        [Folding::At80, Folding::Never]
            .into_iter()
            .find(|f| hash(spec, *f) == wanted)
    };
    matching(spec).or_else(|| as_first_written(spec).find_map(|spec| matching(&spec)))
}

/// A later release that saves an old config again adds its own, empty fields, and a client may drop empty
/// ones. These are the specs as the releases up to 4.3, up to 4.5, up to 4.11, and later ones write them.
fn as_first_written(spec: &Value) -> impl Iterator<Item = Value> {
    let fields = [
        ("osImageURL", json!("")),
        ("fips", json!(false)),
        ("kernelArguments", json!([])),
        ("kernelType", json!("default")),
        ("extensions", json!([])),
        ("baseOSExtensionsContainerImage", json!("")),
    ];
    (3..=fields.len()).filter_map(move |known| {
        let mut map = spec.as_object()?.clone();
        for (i, (field, empty)) in fields.iter().enumerate() {
            if map.get(*field).is_none_or(is_blank) {
                map.remove(*field);
                map.extend((i < known).then(|| (field.to_string(), empty.clone())));
            }
        }
        Some(Value::Object(map)).filter(|older| older != spec)
    })
}

/// Hashes a series of similar specs, skipping the text that each shares with the one before.
pub struct SeriesHasher {
    folding: Folding,
    previous: String,
    /// The state before each block of `previous`.
    states: Vec<Md5>,
}

impl SeriesHasher {
    const BLOCK: usize = 2048;

    pub fn new(folding: Folding) -> Self {
        Self {
            folding,
            previous: String::new(),
            states: vec![Md5::new_with_prefix(SALT)],
        }
    }

    pub fn hash(&mut self, spec: &Value) -> String {
        let text = goyaml::emit(spec, self.folding);
        let blocks = text.as_bytes().chunks_exact(Self::BLOCK);
        let shared = blocks
            .zip(self.previous.as_bytes().chunks(Self::BLOCK))
            .take_while(|(a, b)| a == b)
            .count();
        self.states.truncate(shared + 1);
        let mut state = self.states[shared].clone();
        for block in text.as_bytes().chunks(Self::BLOCK).skip(shared) {
            state.update(block);
            self.states.push(state.clone());
        }
        self.previous = text;
        hex::encode(state.finalize())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_names() {
        let hash = "0123456789abcdef0123456789abcdef";
        assert_eq!(
            split(&format!("rendered-worker-gpu-{hash}")),
            Some(("worker-gpu", hash))
        );
        assert_eq!(split("rendered-master-abc"), None);
    }

    #[test]
    fn a_config_saved_again_by_a_later_release_keeps_its_name() {
        let mut spec =
            json!({"config": {}, "fips": false, "kernelArguments": [], "osImageURL": "os"});
        let name = format!("rendered-master-{}", hash(&spec, Folding::At80));
        spec["kernelType"] = json!("");
        spec["extensions"] = Value::Null;
        assert_eq!(folding_of(&name, &spec), Some(Folding::At80));
        spec["kernelType"] = json!("realtime");
        assert_eq!(folding_of(&name, &spec), None);
    }

    #[test]
    fn a_series_hashes_like_single_specs() {
        let mut series = SeriesHasher::new(Folding::At80);
        for (a, b) in [
            (9000, 1),
            (9000, 5000),
            (4092, 0),
            (4092, 0),
            (10, 10),
            (9000, 1),
        ] {
            let spec = json!({"a": "x".repeat(a), "b": "z".repeat(b)});
            assert_eq!(series.hash(&spec), hash(&spec, Folding::At80));
        }
    }
}
