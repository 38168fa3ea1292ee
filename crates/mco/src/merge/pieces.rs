//! The merge of one path or one unit alone. The result depends only on the sources that name it. So the effect of a
//! changed source can be computed without merging all the others.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Renderer, Source};
use crate::entries::Id;
use common::json::{self, Json, is_blank};

/// A part of a spec that is merged without regard to the others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The file, directory or link there. One replaces another.
    Path(String),
    /// With its drop-ins.
    Unit(String),
    /// Users, kernel arguments and all other fields.
    Rest,
}

impl Part {
    /// None for an order, which belongs to the complete spec.
    pub fn of(id: &Id) -> Option<Self> {
        match id {
            Id::File(path) | Id::Directory(path) | Id::Link(path) => Some(Self::Path(path.clone())),
            Id::Unit(name) | Id::Dropin(name, _) => Some(Self::Unit(name.clone())),
            Id::Order(_) => None,
            Id::Field(_) | Id::User(_) | Id::Ignition(_) | Id::Input(_) => Some(Self::Rest),
        }
    }
}

/// A part with more sources than this is too slow to merge once for each source.
pub const CROWD: usize = 32;

const LISTS: [(&str, &str); 4] = [
    ("storage", "directories"),
    ("storage", "files"),
    ("storage", "links"),
    ("systemd", "units"),
];

/// Sources cut into pieces. A piece is a source that is reduced to one part.
#[derive(Default)]
pub struct Pieces {
    by_part: HashMap<Part, Vec<Source>>,
    /// The places of each source's pieces.
    by_name: HashMap<String, BTreeMap<Part, Vec<usize>>>,
}

/// Other sources in place of those of one name. It may add a source, change it, or take it out.
pub struct Swap {
    pub name: String,
    pub sources: Vec<Arc<Source>>,
    pieces: Pieces,
}

impl Swap {
    pub fn new(name: &str, sources: &[Arc<Source>]) -> Self {
        Self {
            name: name.to_owned(),
            sources: sources.to_vec(),
            pieces: Pieces::of(sources),
        }
    }

    pub fn pieces(&self, part: &Part) -> &[Source] {
        self.pieces.all(part)
    }
}

impl Pieces {
    pub fn of(sources: &[Arc<Source>]) -> Self {
        let mut pieces = Self::default();
        for source in sources {
            let places = pieces.by_name.entry(source.name.clone()).or_default();
            for (part, spec) in cut(&source.spec) {
                let piece = Source {
                    name: source.name.clone(),
                    spec,
                    ..**source
                };
                let of_part = pieces.by_part.entry(part.clone()).or_default();
                places.entry(part).or_default().push(of_part.len());
                of_part.push(piece);
            }
        }
        pieces
    }

    fn all(&self, part: &Part) -> &[Source] {
        self.by_part.get(part).map_or(&[], Vec::as_slice)
    }

    /// The pieces of one part from the sources of one name.
    pub fn named(&self, part: &Part, name: &str) -> impl Iterator<Item = &Source> + use<'_> {
        let (all, places) = (self.all(part), self.by_name.get(name));
        let places = places.and_then(|places| places.get(part));
        places.into_iter().flatten().map(|at| &all[*at])
    }

    /// The name of the first source that sets a part, if the sources were given in the order of merging.
    pub fn first_source(&self, part: &Part) -> Option<&String> {
        self.all(part).first().map(|piece| &piece.name)
    }

    /// The parts that a swap changes.
    pub fn touched_by<'a>(&'a self, swap: &'a Swap) -> Vec<&'a Part> {
        let parts = [self, &swap.pieces].map(|pieces| pieces.by_name.get(&swap.name));
        let parts = parts
            .into_iter()
            .flatten()
            .flat_map(BTreeMap::keys)
            .unique();
        let differs = |part: &&Part| self.named(part, &swap.name).ne(swap.pieces(part));
        parts.filter(differs).collect()
    }

    /// The concatenated lists that a swap changes. No merge is needed to find them.
    pub fn relisted_by(&self, swap: &Swap, renderer: &Renderer) -> Vec<Id> {
        let joined = ["extensions"]
            .into_iter()
            .chain((!renderer.era.drops_repeated_arguments()).then_some("kernelArguments"));
        let differs = |field: &&str| {
            let before = self.named(&Part::Rest, &swap.name);
            let after = swap.pieces(&Part::Rest).iter();
            let before = before.flat_map(|piece| piece.spec.list(field));
            renderer.blank.get(field).is_some()
                && before.ne(after.flat_map(|piece| piece.spec.list(field)))
        };
        joined
            .filter(differs)
            .map(|field| Id::Field(field.into()))
            .collect()
    }

    /// Whether a part has too many sources to merge it once for each of them.
    pub fn is_crowded(&self, part: &Part) -> bool {
        self.all(part).len() > CROWD
    }

    /// The pieces of a part after `swaps`, which have different names, in the order of merging.
    pub fn after<'a>(
        &'a self,
        part: &Part,
        swaps: &[&'a Swap],
        renderer: &Renderer,
    ) -> Vec<&'a Source> {
        let swapped: HashSet<_> = swaps.iter().map(|swap| &swap.name).collect();
        let kept = self
            .all(part)
            .iter()
            .filter(|piece| !swapped.contains(&piece.name));
        let mut pieces = kept
            .chain(swaps.iter().flat_map(|swap| swap.pieces(part)))
            .collect_vec();
        renderer.sort(&mut pieces);
        pieces
    }

    /// A spec that has the part as the merge of all sources would after `swaps`.
    pub fn merge(&self, part: &Part, swaps: &[&Swap], renderer: &Renderer) -> Value {
        renderer.render(&self.after(part, swaps, renderer))
    }
}

/// A spec for each part that `spec` sets.
fn cut(spec: &Value) -> BTreeMap<Part, Value> {
    let mut specs = BTreeMap::new();
    let mut rest = spec.clone();
    for (section, list) in LISTS {
        let place = rest.pointer_mut(&format!("/config/{section}/{list}"));
        for item in place
            .and_then(Value::as_array_mut)
            .into_iter()
            .flat_map(std::mem::take)
        {
            let part = match section {
                "storage" => Part::Path(item.text("path").to_owned()),
                _ => Part::Unit(item.text("name").to_owned()),
            };
            let piece = specs.entry(part).or_insert_with(|| json!({}));
            match &mut piece["config"][section][list] {
                Value::Array(items) => items.push(item),
                unset => *unset = Value::Array(vec![item]),
            }
        }
    }
    // The release's own version replaces every source's.
    json::set(&mut rest, &["config", "ignition", "version"], None);
    crate::ignition::prune(&mut rest["config"], "", &|_, _, _| true);
    let has_config = rest.members("config").next().is_some();
    let is_set = |(field, value): (&String, &Value)| {
        !is_blank(value) && (field != "kernelType" || value != "default")
    };
    if has_config || rest.members("").any(is_set) {
        specs.insert(Part::Rest, rest);
    }
    specs
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::entries::Entries;
    use crate::merge::Era;

    /// Paths and names are few, so that sources override and evict each other.
    fn spec() -> impl Strategy<Value = Value> {
        let thing = (0..7, 0..3usize, 0..3usize);
        prop::collection::vec(thing, 0..5).prop_map(|things| {
            let mut spec = json!({"config": {"ignition": {"version": "3.4.0"}}});
            for (sort, key, value) in things {
                let (path, name) = (format!("/{key}"), format!("{key}.service"));
                let (list, item) = match sort {
                    0 => ("config.storage.files", json!({"path": path, "mode": value})),
                    1 => (
                        "config.storage.files",
                        json!({"path": path, "contents": {"source": value, "compression": "gzip"}}),
                    ),
                    2 => (
                        "config.storage.links",
                        json!({"path": path, "target": value}),
                    ),
                    3 => (
                        "config.systemd.units",
                        json!({"name": name, "enabled": value > 0}),
                    ),
                    4 => (
                        "config.systemd.units",
                        json!({"name": name, "dropins": [{"name": value.to_string()}]}),
                    ),
                    5 => (
                        "config.passwd.users",
                        json!({"name": "core", "sshAuthorizedKeys": [value]}),
                    ),
                    _ => ("kernelArguments", json!(format!("a={value}"))),
                };
                let end = spec.list(list).len().to_string();
                json::set(
                    &mut spec,
                    &list.split('.').chain([&*end]).collect_vec(),
                    Some(item),
                );
            }
            spec
        })
    }

    proptest! {
        #![proptest_config(testing::seeded(300))]

        #[test]
        fn a_part_merges_alone_as_it_does_in_the_whole(
            specs in prop::collection::vec(spec(), 1..6),
            place in 0..7usize,
            other in prop::option::of(spec()),
            era in prop::sample::select(vec![Era::Ignition2, Era::Ignition3, Era::IgnitionKernelArguments, Era::OverrideDropsCompression]),
        ) {
            let source = |at: usize, spec| Arc::new(Source::new(&json!({"metadata": {"name": at.to_string()}, "spec": spec}), era));
            let before = specs.iter().enumerate().map(|(at, spec)| source(at, spec)).collect_vec();
            let swap = Swap::new(&place.to_string(), other.as_ref().map(|spec| source(place, spec)).as_slice());
            let after = before.iter().filter(|source| source.name != swap.name).chain(&swap.sources);
            let renderer = Renderer::like(&json!({"config": {"ignition": {"version": "3.4.0"}}, "kernelArguments": []}), era);
            let unswapped = renderer.render(&before.iter().map(|source| &**source).collect_vec());
            let swapped = renderer.render(&after.map(|source| &**source).collect_vec());
            let (unswapped, swapped) = (Entries::of(&unswapped), Entries::of(&swapped));
            let pieces = Pieces::of(&before);
            for id in pieces.relisted_by(&swap, &renderer) {
                prop_assert!(!unswapped.agrees(&swapped, &id), "{id}");
            }
            for id in unswapped.ids().chain(swapped.ids()) {
                let part = Part::of(id).unwrap();
                let alone = pieces.merge(&part, &[&swap], &renderer);
                prop_assert!(Entries::of(&alone).agrees(&swapped, id), "{id}");
                prop_assert!(unswapped.agrees(&swapped, id) || pieces.touched_by(&swap).contains(&&part), "{id}");
            }
        }
    }
}
