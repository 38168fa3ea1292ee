//! Inputs that a controller turns into files of its own making: mirrors, gates, kubelet and runtime settings.

use std::collections::{BTreeMap, BTreeSet};

use super::blame::{Blame, Difference, How};
use super::swap::{Swap, bare};
use crate::diagnose::cause::inputs::Inputs;
use crate::diagnosis::Labels;
use crate::evidence::Object;
use crate::json::{Json, leaves, plain};
use crate::mco::kind::Kind;

/// Each kind, and the part of it that a render reads.
const READ: [(Kind, &str); 11] = [
    (Kind::KUBELET_CONFIG, "spec"),
    (
        Kind::CONTAINER_RUNTIME_CONFIG,
        "spec.containerRuntimeConfig",
    ),
    (Kind::FEATURE_GATE, "spec"),
    (Kind::NODE_CONFIG, "spec"),
    (Kind::API_SERVER, "spec.tlsSecurityProfile"),
    (Kind::IMAGE, "spec.registrySources"),
    (Kind::IMAGE_CONTENT_SOURCE_POLICY, "spec"),
    (Kind::IMAGE_DIGEST_MIRROR_SET, "spec"),
    (Kind::IMAGE_TAG_MIRROR_SET, "spec"),
    (Kind::CLUSTER_IMAGE_POLICY, "spec"),
    (Kind::IMAGE_POLICY, "spec"),
];

type Settings = BTreeMap<String, String>;

fn settings(object: Option<&Object>, part: &str) -> Settings {
    let all = object
        .into_iter()
        .flat_map(|object| leaves(part, object.value.at(part)));
    all.map(|(path, value)| (path, plain(value)))
        .filter(|(path, value)| !value.is_empty() && !path.contains("machineConfigPoolSelector"))
        .collect()
}

/// The gates that a FeatureGate's status lists, which is what a render reads from 4.14 on.
fn gates(object: Option<&Object>) -> Settings {
    let versions = object.map_or(&[][..], |object| object.value.list("status.featureGates"));
    let named = |state: &'static str| {
        versions
            .iter()
            .take(1)
            .flat_map(move |version| version.list(state))
            .map(move |gate| {
                (
                    format!("status.featureGates.{}", gate.text("name")),
                    state.to_owned(),
                )
            })
    };
    named("enabled").chain(named("disabled")).collect()
}

pub fn differences(first: &Inputs, second: &Inputs, labels: Labels) -> Vec<Difference> {
    let mut differences = Vec::new();
    for (kind, part) in READ {
        let names: BTreeSet<_> = first
            .all(kind)
            .chain(second.all(kind))
            .map(Object::name)
            .collect();
        for name in names {
            let objects = [first, second]
                .map(|side| side.named(kind, name).filter(|object| side.applies(object)));
            let Some(title) = objects.iter().flatten().next().map(|object| object.title()) else {
                continue;
            };
            let (mut sides, listed) = (
                objects.map(|object| settings(object, part)),
                objects.map(gates),
            );
            let only_copy = objects[0].is_none() && !first.complete && !listed[1].is_empty();
            if only_copy || (listed.iter().all(|gates| !gates.is_empty()) && listed[0] != listed[1])
            {
                sides = listed;
            }
            let how = match objects {
                _ if sides.iter().all(Settings::is_empty) => continue,
                [None, _] if first.complete => How::OnlySecond,
                [_, None] if second.complete => How::OnlyFirst,
                [None, _] | [_, None] => How::Uncompared,
                _ if sides[0] == sides[1] => How::Ignored,
                _ => How::Differs,
            };
            if how == How::Ignored {
                sides[0].clear();
            }
            differences.push(difference(
                kind,
                &sides,
                Blame::new(
                    title,
                    field(&sides).filter(|_| how == How::Differs),
                    how,
                    labels,
                    objects[1],
                ),
            ));
        }
    }
    differences
}

fn differing(sides: &[Settings; 2]) -> impl Iterator<Item = &String> {
    sides
        .iter()
        .flat_map(Settings::keys)
        .filter(|path| sides[0].get(*path) != sides[1].get(*path))
        .collect::<BTreeSet<_>>()
        .into_iter()
}

/// The deepest field that holds everything that differs.
fn field(sides: &[Settings; 2]) -> Option<String> {
    let paths = differing(sides).map(|path| {
        path.split('[')
            .next()
            .unwrap_or(path)
            .split('.')
            .collect::<Vec<_>>()
    });
    let common = paths.reduce(|a, b| {
        a.into_iter()
            .zip(b)
            .take_while(|(x, y)| x == y)
            .map(|(x, _)| x)
            .collect()
    })?;
    Some(common.join(".")).filter(|field| !field.is_empty())
}

fn difference(kind: Kind, sides: &[Settings; 2], blame: Blame) -> Difference {
    let key = |path: &String| {
        bare(
            path.split('[')
                .next()
                .unwrap_or(path)
                .rsplit('.')
                .next()
                .unwrap_or(path),
        )
    };
    let own = |side: usize| {
        differing(sides)
            .filter_map(|path| sides[side].get(path).cloned())
            .collect()
    };
    let swap = |path: &String| {
        let (first, second) = (sides[0].get(path)?.clone(), sides[1].get(path)?.clone());
        Some(Swap {
            title: format!("{} {path}", blame.object),
            first,
            second,
            key: Some(key(path)),
        })
    };
    let copied = matches!(kind, Kind::KUBELET_CONFIG | Kind::CONTAINER_RUNTIME_CONFIG);
    let swaps = differing(sides)
        .filter(|_| copied)
        .filter_map(swap)
        .collect();
    Difference {
        input: if kind == Kind::NODE_CONFIG {
            "NodeConfig"
        } else {
            kind.name
        }
        .to_owned(),
        values: [own(0), own(1)],
        keys: differing(sides).map(key).collect(),
        swaps,
        blame,
    }
}
