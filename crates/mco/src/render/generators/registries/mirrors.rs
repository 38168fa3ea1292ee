//! The three kinds of mirror, checked and merged by source. Follows openshift/runtime-utils' `registries` package.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::Value;

use super::super::source::strings;
use super::scope;
use crate::kind::{Kind, ObjectRef};
use crate::release::{Fact, fact};
use crate::render::generator::{Context, Failure};
use crate::repository::is_repository;
use common::json::Json;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pull {
    ByDigest,
    ByTag,
}

/// Each kind, its list, its pulls, and the releases that have it.
const KINDS: [(Kind, &str, Pull, Fact); 3] = [
    (
        Kind::IMAGE_DIGEST_MIRROR_SET,
        "spec.imageDigestMirrors",
        Pull::ByDigest,
        fact::MIRROR_SETS,
    ),
    (
        Kind::IMAGE_CONTENT_SOURCE_POLICY,
        "spec.repositoryDigestMirrors",
        Pull::ByDigest,
        fact::ALWAYS,
    ),
    (
        Kind::IMAGE_TAG_MIRROR_SET,
        "spec.imageTagMirrors",
        Pull::ByTag,
        fact::MIRROR_SETS,
    ),
];

/// All that the objects say of one source and one way to pull.
pub struct MirrorSet<'a> {
    pub source: &'a str,
    pub pull: Pull,
    pub mirrors: Vec<&'a str>,
    pub never_contact_source: bool,
    /// The first object that names the source.
    pub object: ObjectRef,
}

/// The sets for digests and then those for tags, each sorted by source. `None` if there is no object of any kind.
pub fn read<'a>(context: &Context<'a>) -> Result<Option<Vec<MirrorSet<'a>>>, Failure> {
    let mut has_object = false;
    let mut policies = BTreeMap::new();
    let mut lists: BTreeMap<(Pull, &str), (ObjectRef, Vec<_>)> = BTreeMap::new();
    for (kind, path, pull, _) in KINDS.into_iter().filter(|(.., since)| context.has(*since)) {
        for object in context.objects.all(kind) {
            has_object = true;
            let reference = ObjectRef::to(kind, object);
            for (at, item) in object.list(path).iter().enumerate() {
                let (source, mirrors) = (item.text("source"), strings(&item["mirrors"]));
                let never =
                    kind != Kind::IMAGE_CONTENT_SOURCE_POLICY && never_contacts_source(item);
                // Name the item by its index: an invalid value may contain a password.
                let refuse =
                    |why| Failure::Refused(reference.clone(), format!("{path}[{at}] {why}"));
                check(context, source, &mirrors, never).map_err(refuse)?;
                if *policies.entry(source).or_insert(never) != never {
                    return Err(refuse(
                        "and an earlier item have the same source, but a different mirrorSourcePolicy",
                    ));
                }
                if mirrors.iter().any(|mirror| *mirror != source) {
                    let entry = lists
                        .entry((pull, source))
                        .or_insert_with(|| (reference.clone(), Vec::new()));
                    entry.1.push(mirrors);
                }
            }
        }
    }
    let sets = lists
        .into_iter()
        .map(|((pull, source), (object, lists))| MirrorSet {
            source,
            pull,
            mirrors: merged(source, &lists),
            never_contact_source: policies[source],
            object,
        });
    Ok(has_object.then(|| sets.collect()))
}

fn never_contacts_source(item: &Value) -> bool {
    item["mirrorSourcePolicy"] == "NeverContactSource"
}

fn check(
    context: &Context,
    source: &str,
    mirrors: &[&str],
    never_contact_source: bool,
) -> Result<(), &'static str> {
    let is_location = |location: &str| {
        if context.has(fact::CHECKS_MIRROR_NAMES) {
            return is_repository(location);
        }
        let has_wildcard = context.has(fact::WILDCARD_REGISTRIES) && location.contains('*');
        let is_empty = context.has(fact::REFUSES_EMPTY_MIRRORS) && location.is_empty();
        !has_wildcard && !is_empty
    };
    let is_wildcard = context.has(fact::CHECKS_MIRROR_NAMES)
        && scope::wildcard_domain(source)
            .is_some_and(|domain| scope::is_valid(source) && is_repository(&domain[1..]));
    if !is_wildcard && !is_location(source) {
        return Err("has no valid source: a source is host[:port][/path]");
    }
    if !mirrors.iter().all(|mirror| is_location(mirror)) {
        return Err("has an invalid mirror: a mirror is host[:port][/path]");
    }
    if never_contact_source && mirrors.contains(&source) {
        return Err("lists its source as a mirror, but has NeverContactSource");
    }
    Ok(())
}

/// One order that agrees with each list where the lists agree with each other. The source comes last and is left out,
/// unless a list has it earlier. Ties and cycles are resolved by name.
fn merged<'a>(source: &'a str, lists: &[Vec<&'a str>]) -> Vec<&'a str> {
    let mut successors: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut waiting_for: BTreeMap<&str, usize> = BTreeMap::new();
    for list in lists {
        let mut chain = list.clone();
        if !chain.contains(&source) {
            chain.push(source);
        }
        for pair in chain.windows(2) {
            waiting_for.entry(pair[0]).or_default();
            let is_new = successors.entry(pair[0]).or_default().insert(pair[1]);
            *waiting_for.entry(pair[1]).or_default() += usize::from(is_new);
        }
    }
    let free = waiting_for.iter().filter(|(_, count)| **count == 0);
    let mut ready: VecDeque<&str> = free.map(|(name, _)| *name).collect();
    let mut order = Vec::new();
    while let Some(next) = ready
        .pop_front()
        .or_else(|| waiting_for.keys().next().copied())
    {
        waiting_for.remove(next);
        order.push(next);
        for successor in successors.get(next).into_iter().flatten() {
            if let Some(count) = waiting_for.get_mut(successor) {
                *count -= 1;
                if *count == 0 {
                    ready.push_back(successor);
                }
            }
        }
    }
    order.pop_if(|last| *last == source);
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(lists: &[&str]) -> String {
        let lists: Vec<Vec<&str>> = lists.iter().map(|list| list.split(' ').collect()).collect();
        merged("s", &lists).join(" ")
    }

    #[test]
    fn lists_merge_in_an_order_that_suits_all() {
        assert_eq!(order(&["c a"]), "c a");
        assert_eq!(order(&["z y", "b a"]), "b z a y");
        assert_eq!(order(&["b c", "a b", "c d"]), "a b c d");
    }

    #[test]
    fn a_circle_is_broken_at_the_first_name() {
        assert_eq!(order(&["c b", "b c"]), "b c");
        assert_eq!(order(&["b b a"]), "a s b");
    }

    #[test]
    fn the_source_stays_where_a_list_puts_it() {
        assert_eq!(order(&["a s b"]), "a s b");
        assert_eq!(order(&["a s"]), "a");
    }
}
