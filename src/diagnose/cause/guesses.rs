//! The changes to try where the first side's objects are not at hand, or do not account for its render:
//! each input at its default, each list without an item, and each source left out.

use serde_json::Value;

use super::bench::Bench;
use super::evidenced::{was_merged, without};
use super::half::Half;
use super::undo::{Blame, Edit, Grounds, Undo};
use super::{contrast, sources, values};
use crate::diagnosis::Standing;
use common::json::{self, Json};
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::render::{INPUTS, Input, Objects, Side, pools};

/// An object with no more variants than this is also tried with two things changed.
const FEW_VARIANTS: usize = 24;
/// Variants of one object.
const MOST_VARIANTS: usize = 400;
/// The lists of a user's MachineConfig to which people add an item.
const SOURCE_LISTS: [&str; 3] = [
    "spec.config.passwd.users",
    "spec.kernelArguments",
    "spec.extensions",
];

/// With `focus`, which is sorted, only those that could change one of those entries.
pub fn all(bench: &Bench, first: &Half, focus: Option<&[Id]>) -> Vec<Undo> {
    let start = bench.start();
    let mut undos = Vec::new();
    let mut generated = Vec::new();
    for config in bench.selected(&start) {
        let source = Source::new(config, bench.model.renderer.era);
        let entries = Entries::of(&source.spec);
        if focus.is_none_or(|ids| sources::supplies_any(&entries, ids)) {
            let place = if pools::is_generated(config) {
                &mut generated
            } else {
                &mut undos
            };
            place.extend(of_source(bench, first, config));
        }
    }
    for input in INPUTS {
        if focus.is_none_or(|ids| ids.iter().any(|id| input.can_change(id))) {
            undos.extend(of_input(input, bench, &start, first));
        }
    }
    undos.extend(generated);
    undos
}

fn of_source(bench: &Bench, first: &Half, config: &Value) -> Vec<Undo> {
    let reference = ObjectRef::to(Kind::MACHINE_CONFIG, config);
    let merged = was_merged(first, &reference.name);
    let is_settled = first.objects.get(&reference).is_some() || first.complete;
    if merged == Some(false)
        || pools::is_template(config)
        || (is_settled && !pools::is_generated(config))
    {
        return Vec::new();
    }
    let mut undos = Vec::from_iter(
        bench
            .removal(&reference, config, Grounds::Guess)
            .filter(|_| merged.is_none()),
    );
    if !pools::is_generated(config) {
        let variants = |object: &Value| without_an_item(object, &SOURCE_LISTS);
        undos.extend(variants_of(config, variants).into_iter().map(|variant| {
            let blame = contrast::blame(reference.clone(), &SOURCE_LISTS, [&variant, config]);
            Undo::new(
                Edit::Put(Kind::MACHINE_CONFIG, variant),
                Blame {
                    field: None,
                    ..blame
                },
                Grounds::Guess,
            )
        }));
    }
    undos
}

fn of_input(input: &Input, bench: &Bench, start: &Objects, first: &Half) -> Vec<Undo> {
    let is_read = |own: &&Value| input.is_read(own, Side::Cluster, bench.model.release);
    let mut undos = Vec::new();
    for own in start.all(input.kind).filter(is_read) {
        let reference = ObjectRef::to(input.kind, own);
        if first.objects.get(&reference).is_some() {
            // Some builds of the bootstrap render overlook an input that their release should read.
            let may_be_ignored = first.side == Side::Bootstrap && input.supplies.is_none();
            undos.extend(
                without(input, own, Standing::Ignored, Grounds::Guess).filter(|_| may_be_ignored),
            );
        } else if input.supplies.is_some() {
            let variants = variants_of(own, input.variants);
            undos.extend(
                variants
                    .into_iter()
                    .filter_map(|variant| values::guessed(start, input.kind, variant)),
            );
        } else if !first.complete {
            let standing = if input.is_one_of_many() {
                Standing::OnlySecond
            } else {
                Standing::Differs
            };
            undos.extend(without(input, own, standing, Grounds::Guess));
            let variants = |object: &Value| {
                let settings: Vec<_> = input
                    .fields
                    .iter()
                    .copied()
                    .filter(|field| field.starts_with("spec") && !field.ends_with("Selector"))
                    .collect();
                let mut variants = without_an_item(object, &settings);
                variants.extend((input.variants)(object));
                variants
            };
            undos.extend(variants_of(own, variants).into_iter().map(|variant| {
                let blame = contrast::blame(reference.clone(), input.fields, [&variant, own]);
                Undo::new(Edit::Put(input.kind, variant), blame, Grounds::Guess)
            }));
        }
    }
    undos
}

/// The object with one thing changed, and then with two.
fn variants_of(object: &Value, once: impl Fn(&Value) -> Vec<Value>) -> Vec<Value> {
    let mut variants = once(object);
    if variants.len() <= FEW_VARIANTS {
        for twice in variants.iter().flat_map(&once).collect::<Vec<_>>() {
            if twice != *object && !variants.contains(&twice) {
                variants.push(twice);
            }
        }
    }
    variants.truncate(MOST_VARIANTS);
    variants
}

/// `object` without each item of each list under `fields`.
fn without_an_item(object: &Value, fields: &[&str]) -> Vec<Value> {
    fn items(value: &Value, path: &mut Vec<String>, found: &mut Vec<Vec<String>>) {
        let listed = value
            .list("")
            .iter()
            .enumerate()
            .map(|(at, item)| (at.to_string(), item));
        for (step, inner) in
            listed.chain(value.members("").map(|(key, inner)| (key.clone(), inner)))
        {
            path.push(step);
            if value.is_array() {
                found.push(path.clone());
            }
            items(inner, path, found);
            path.pop();
        }
    }
    let mut paths = Vec::new();
    for field in fields {
        items(
            object.at(field),
            &mut field.split('.').map(str::to_owned).collect(),
            &mut paths,
        );
    }
    let without = |path: Vec<String>| {
        let mut variant = object.clone();
        json::set(
            &mut variant,
            &path.iter().map(String::as_str).collect::<Vec<_>>(),
            None,
        );
        variant
    };
    paths.into_iter().take(MOST_VARIANTS).map(without).collect()
}
