//! The best that each source has given so far. A source is kept whole, so lists of two moments are never mixed.

use std::collections::BTreeMap;

use super::standing::list_in;
use gather::bundle::{Bundle, Item, SourceRecord};
use gather::{BOOTSTRAP, CLUSTER, CONFIG_SERVER, NODES};
use mco::kind::Kind;

/// The lists without which the cluster's side says nothing certain.
pub const DECIDING: [Kind; 3] = [Kind::NODE, Kind::POOL, Kind::MACHINE_CONFIG];

#[derive(Default)]
pub struct Kept {
    sources: BTreeMap<String, Share>,
    installers_files: Vec<Item>,
}

/// What one source gave at one look.
struct Share {
    record: SourceRecord,
    items: Vec<Item>,
    worth: Worth,
}

/// Ordered by its fields, the first of which counts most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Worth {
    /// It holds what the source is read for: a host's rendered config, or the cluster's deciding lists.
    has_its_side: bool,
    has_files: bool,
    is_whole: bool,
}

pub fn has_deciding_lists(look: &Bundle) -> bool {
    DECIDING.iter().all(|kind| list_in(look, *kind).is_some())
}

/// Whether the bootstrap host or its config server gave the control plane's rendered config.
pub fn has_bootstraps_render(look: &Bundle) -> bool {
    let mut items = look.items.iter();
    items.any(|item| !item.source.starts_with(NODES) && is_bootstraps_render(item))
}

fn is_bootstraps_render(item: &Item) -> bool {
    let is_named = item
        .path
        .contains("/etc/mcs/bootstrap/machine-configs/rendered-master-")
        || item.path.ends_with(mco::SERVED_CONFIG);
    is_named && item.content.bytes().is_some_and(|bytes| !bytes.is_empty())
}

impl Kept {
    /// A source's share replaces its earlier one unless it is worth less, as when the host is gone or was wiped.
    pub fn add(&mut self, look: &Bundle) {
        for record in &look.sources {
            let items = look.items.iter().filter(|item| item.source == record.name);
            let items: Vec<Item> = items.cloned().collect();
            let worth = Worth {
                has_its_side: match record.name.as_str() {
                    CLUSTER => has_deciding_lists(look),
                    _ => items.iter().any(is_bootstraps_render),
                },
                has_files: items.iter().any(|item| item.content.bytes().is_some()),
                is_whole: record.error.is_none(),
            };
            let earlier = self.sources.get(&record.name);
            if earlier.is_none_or(|earlier| worth >= earlier.worth) {
                let record = record.clone();
                self.sources.insert(
                    record.name.clone(),
                    Share {
                        record,
                        items,
                        worth,
                    },
                );
            }
        }
        self.forget_what_is_outdated(look);
    }

    fn forget_what_is_outdated(&mut self, look: &Bundle) {
        if self.has_side_of(BOOTSTRAP) {
            self.sources.remove(CONFIG_SERVER);
        }
        // A node goes by its Node's name until the install directory has its address.
        let is_current = |name: &str| look.sources.iter().any(|source| source.name == name);
        let mut current = self.sources.keys().filter(|name| is_current(name));
        if current.any(|name| name.starts_with(NODES) && self.has_side_of(name)) {
            self.sources
                .retain(|name, _| !name.starts_with(NODES) || is_current(name));
        }
    }

    /// The installer deletes files as it goes.
    pub fn add_installers(&mut self, files: Vec<Item>) {
        if !files.is_empty() {
            self.installers_files = files;
        }
    }

    fn has_side_of(&self, source: &str) -> bool {
        let share = self.sources.get(source);
        share.is_some_and(|share| share.worth.has_its_side)
    }

    pub fn has_bootstraps_render(&self) -> bool {
        self.has_side_of(BOOTSTRAP) || self.has_side_of(CONFIG_SERVER)
    }

    pub fn has_files(&self) -> bool {
        self.sources.values().any(|share| share.worth.has_files)
    }

    /// With its secrets still in it.
    pub fn bundle(&self) -> Bundle {
        let shares = || self.sources.values();
        let items = shares().flat_map(|share| &share.items);
        Bundle {
            sources: shares().map(|share| share.record.clone()).collect(),
            items: items.chain(&self.installers_files).cloned().collect(),
            ..gather::nothing()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gather::Objects;
    use gather::bundle::Content;

    const RENDER: &str = "etc/mcs/bootstrap/machine-configs/rendered-master-1.yaml";

    fn look(source: &str, paths: &[&str], text: &str) -> Bundle {
        let item = |path: &&str| Item {
            path: format!("{source}/{path}"),
            source: source.into(),
            managed: false,
            content: Content::File {
                bytes: text.into(),
                mode: None,
            },
        };
        let record = SourceRecord {
            name: source.into(),
            error: paths.is_empty().then(|| "out of reach".into()),
            ..SourceRecord::default()
        };
        Bundle {
            sources: vec![record],
            items: paths.iter().map(item).collect(),
            ..gather::nothing()
        }
    }

    fn texts(kept: &Kept) -> Vec<String> {
        let text = |item: Item| String::from_utf8_lossy(item.content.bytes().unwrap()).into_owned();
        kept.bundle().items.into_iter().map(text).collect()
    }

    #[test]
    fn bootstraps_side_outlives_its_host() {
        let mut kept = Kept::default();
        kept.add(&look(BOOTSTRAP, &["commands/bootkube.log"], "early"));
        assert!(!kept.has_bootstraps_render());
        kept.add(&look(BOOTSTRAP, &[RENDER], "first"));
        kept.add(&look(BOOTSTRAP, &[RENDER], "second"));
        kept.add(&look(BOOTSTRAP, &[], ""));
        kept.add(&look(BOOTSTRAP, &["commands/bootkube.log"], "reinstalled"));
        assert_eq!(texts(&kept), ["second"]);
        assert!(kept.bundle().sources[0].error.is_none());
    }

    #[test]
    fn lists_of_two_moments_are_not_mixed() {
        let files = DECIDING.map(|kind| Objects::of(kind).file());
        let files = files.each_ref().map(String::as_str);
        let mut kept = Kept::default();
        kept.add(&look(CLUSTER, &files, "old"));
        kept.add(&look(CLUSTER, &files[..2], "new"));
        assert_eq!(texts(&kept), ["old"; 3]);
    }

    #[test]
    fn a_node_is_not_kept_under_two_names() {
        let served = [&mco::SERVED_CONFIG[1..]];
        let mut kept = Kept::default();
        kept.add(&look("nodes/master-0", &served, "by name"));
        kept.add(&look("nodes/192.0.2.20", &[], ""));
        assert_eq!(texts(&kept), ["by name"]);
        kept.add(&look("nodes/192.0.2.20", &served, "by address"));
        assert_eq!(texts(&kept), ["by address"]);
    }
}
