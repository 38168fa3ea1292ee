//! The best data from each source so far. A source's files are replaced together, so lists from different times never mix.

use std::collections::BTreeMap;

use super::status::list_in;
use gather::bundle::{Bundle, Item, SourceRecord};
use gather::{BOOTSTRAP, CLUSTER, CONFIG_SERVER, NODES};
use mco::kind::Kind;

/// The lists that a verdict needs from the cluster.
pub const REQUIRED_LISTS: [Kind; 3] = [Kind::NODE, Kind::POOL, Kind::MACHINE_CONFIG];

#[derive(Default)]
pub struct Collected {
    sources: BTreeMap<String, Snapshot>,
    installers_files: Vec<Item>,
}

/// The files from one source in one gathering.
struct Snapshot {
    record: SourceRecord,
    items: Vec<Item>,
    quality: Quality,
}

/// Compared field by field. The first field counts most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Quality {
    /// It has the main thing that the source is read for: a host's rendered config, or the cluster's required lists.
    has_main_data: bool,
    has_files: bool,
    is_complete: bool,
}

pub fn has_required_lists(bundle: &Bundle) -> bool {
    REQUIRED_LISTS
        .iter()
        .all(|kind| list_in(bundle, *kind).is_some())
}

/// Whether the bootstrap host or its config server gave the control plane's rendered config.
pub fn has_bootstraps_render(bundle: &Bundle) -> bool {
    let mut items = bundle.items.iter();
    items.any(|item| !item.source.starts_with(NODES) && is_bootstraps_render(item))
}

fn is_bootstraps_render(item: &Item) -> bool {
    let is_named = item
        .path
        .contains("/etc/mcs/bootstrap/machine-configs/rendered-master-")
        || item.path.ends_with(mco::SERVED_CONFIG);
    is_named && item.content.bytes().is_some_and(|bytes| !bytes.is_empty())
}

impl Collected {
    /// New files replace a source's earlier ones, unless they are less useful, as when the host is gone or was wiped.
    pub fn add(&mut self, bundle: &Bundle) {
        for record in &bundle.sources {
            let items = bundle
                .items
                .iter()
                .filter(|item| item.source == record.name);
            let items: Vec<Item> = items.cloned().collect();
            let quality = Quality {
                has_main_data: match record.name.as_str() {
                    CLUSTER => has_required_lists(bundle),
                    _ => items.iter().any(is_bootstraps_render),
                },
                has_files: items.iter().any(|item| item.content.bytes().is_some()),
                is_complete: record.error.is_none(),
            };
            let earlier = self.sources.get(&record.name);
            if earlier.is_none_or(|earlier| quality >= earlier.quality) {
                let (name, record) = (record.name.clone(), record.clone());
                self.sources.insert(
                    name,
                    Snapshot {
                        record,
                        items,
                        quality,
                    },
                );
            }
        }
        self.forget_what_is_outdated(bundle);
    }

    fn forget_what_is_outdated(&mut self, bundle: &Bundle) {
        if self.has_main_data(BOOTSTRAP) {
            self.sources.remove(CONFIG_SERVER);
        }
        // A node is known by its Node's name until the install directory has its address.
        let is_current = |name: &str| bundle.sources.iter().any(|source| source.name == name);
        let mut current = self.sources.keys().filter(|name| is_current(name));
        if current.any(|name| name.starts_with(NODES) && self.has_main_data(name)) {
            self.sources
                .retain(|name, _| !name.starts_with(NODES) || is_current(name));
        }
    }

    /// The installer deletes its files during the install, so an empty list does not replace an earlier one.
    pub fn add_installers(&mut self, files: Vec<Item>) {
        if !files.is_empty() {
            self.installers_files = files;
        }
    }

    fn has_main_data(&self, source: &str) -> bool {
        let snapshot = self.sources.get(source);
        snapshot.is_some_and(|snapshot| snapshot.quality.has_main_data)
    }

    pub fn has_bootstraps_render(&self) -> bool {
        self.has_main_data(BOOTSTRAP) || self.has_main_data(CONFIG_SERVER)
    }

    pub fn has_files(&self) -> bool {
        self.sources
            .values()
            .any(|snapshot| snapshot.quality.has_files)
    }

    /// Not redacted.
    pub fn bundle(&self) -> Bundle {
        let snapshots = || self.sources.values();
        let items = snapshots().flat_map(|snapshot| &snapshot.items);
        Bundle {
            sources: snapshots()
                .map(|snapshot| snapshot.record.clone())
                .collect(),
            items: items.chain(&self.installers_files).cloned().collect(),
            ..Bundle::empty()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gather::Objects;
    use gather::bundle::Content;

    const RENDER: &str = "etc/mcs/bootstrap/machine-configs/rendered-master-1.yaml";

    fn gathered(source: &str, paths: &[&str], text: &str) -> Bundle {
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
            ..Bundle::empty()
        }
    }

    fn texts(collected: &Collected) -> Vec<String> {
        let text = |item: Item| String::from_utf8_lossy(item.content.bytes().unwrap()).into_owned();
        collected.bundle().items.into_iter().map(text).collect()
    }

    #[test]
    fn bootstraps_files_are_kept_after_its_host_is_gone() {
        let mut collected = Collected::default();
        collected.add(&gathered(BOOTSTRAP, &["commands/bootkube.log"], "early"));
        assert!(!collected.has_bootstraps_render());
        collected.add(&gathered(BOOTSTRAP, &[RENDER], "first"));
        collected.add(&gathered(BOOTSTRAP, &[RENDER], "second"));
        collected.add(&gathered(BOOTSTRAP, &[], ""));
        collected.add(&gathered(
            BOOTSTRAP,
            &["commands/bootkube.log"],
            "reinstalled",
        ));
        assert_eq!(texts(&collected), ["second"]);
        assert!(collected.bundle().sources[0].error.is_none());
    }

    #[test]
    fn lists_of_two_moments_are_not_mixed() {
        let files = REQUIRED_LISTS.map(|kind| Objects::of(kind).file());
        let files = files.each_ref().map(String::as_str);
        let mut collected = Collected::default();
        collected.add(&gathered(CLUSTER, &files, "old"));
        collected.add(&gathered(CLUSTER, &files[..2], "new"));
        assert_eq!(texts(&collected), ["old"; 3]);
    }

    #[test]
    fn a_node_is_not_kept_under_two_names() {
        let served = [&mco::SERVED_CONFIG[1..]];
        let mut collected = Collected::default();
        collected.add(&gathered("nodes/master-0", &served, "by name"));
        collected.add(&gathered("nodes/192.0.2.20", &[], ""));
        assert_eq!(texts(&collected), ["by name"]);
        collected.add(&gathered("nodes/192.0.2.20", &served, "by address"));
        assert_eq!(texts(&collected), ["by address"]);
    }
}
