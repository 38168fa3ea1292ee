//! An object as a user names it on the command line.

use std::fmt;
use std::str::FromStr;

use super::kind::Kind;

/// `oc`'s short names.
const SHORT_NAMES: [(&str, Kind); 8] = [
    ("mc", Kind::MACHINE_CONFIG),
    ("mcp", Kind::POOL),
    ("ctrcfg", Kind::CONTAINER_RUNTIME_CONFIG),
    ("icsp", Kind::IMAGE_CONTENT_SOURCE_POLICY),
    ("idms", Kind::IMAGE_DIGEST_MIRROR_SET),
    ("itms", Kind::IMAGE_TAG_MIRROR_SET),
    ("cm", Kind::CONFIG_MAP),
    ("no", Kind::NODE),
];

/// `KIND/NAME`, where the kind is written in any way that `oc` takes.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectArgument {
    /// `node` and a few other names can mean two kinds. The kind that has an object of this name is used.
    pub kinds: Vec<Kind>,
    pub name: String,
    /// The kind as the user wrote it.
    written: String,
}

impl fmt::Display for ObjectArgument {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.written, self.name)
    }
}

impl FromStr for ObjectArgument {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').filter(|(_, name)| !name.is_empty());
        let (kind, name) = parts.ok_or("expected KIND/NAME, such as mc/99-worker-chrony")?;
        let lower = kind.to_ascii_lowercase();
        let (word, group) = lower.split_once('.').unwrap_or((&lower, ""));
        let is_meant = |kind: &Kind| {
            let is_named = kind.name.eq_ignore_ascii_case(word)
                || kind.plural == word
                || SHORT_NAMES.contains(&(word, *kind));
            let without_version = |version: &&str| group.strip_prefix(&format!("{version}."));
            let group = kind
                .versions
                .iter()
                .find_map(without_version)
                .unwrap_or(group);
            is_named && kind.group.starts_with(group)
        };
        let kinds: Vec<Kind> = Kind::all().filter(is_meant).collect();
        if kinds.is_empty() {
            return Err(format!(
                "{kind} is not a kind from which a pool is rendered"
            ));
        }
        Ok(Self {
            kinds,
            name: name.to_owned(),
            written: kind.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_written_as_oc_takes_it() {
        for (text, kinds) in [
            ("mc/a", &[Kind::MACHINE_CONFIG][..]),
            ("MachineConfig/a", &[Kind::MACHINE_CONFIG]),
            ("kubeletconfigs/a", &[Kind::KUBELET_CONFIG]),
            (
                "machineconfigpool.v1.machineconfiguration.openshift.io/a",
                &[Kind::POOL],
            ),
            ("nodes.config/a", &[Kind::NODE_CONFIG]),
            ("node/a", &[Kind::NODE, Kind::NODE_CONFIG]),
        ] {
            assert_eq!(
                text.parse::<ObjectArgument>().unwrap().kinds,
                kinds,
                "{text}"
            );
        }
        for text in ["mc", "mc/", "pod/a", "mc.apps/a"] {
            assert!(text.parse::<ObjectArgument>().is_err(), "{text}");
        }
    }
}
