//! Template values that differ between the sides, each traced to the object that it comes from.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::contrast;
use super::half::Half;
use super::undo::{Blame, Edit, Grounds, Undo};
use crate::diagnosis::Standing;
use common::json::Json;
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::masks;
use mco::render::Objects;
use mco::render::inputs::{controller_config, proxy, secret};
use mco::render::values::{self, Field, Supplied, Values};
use mco::view::View;

/// The values that a rendered config shows as they are, and the object and field that each usually comes from.
const LEGIBLE: [(&str, Kind, &str, &str); 7] = [
    (
        "proxy.httpProxy",
        Kind::PROXY,
        "cluster",
        "status.httpProxy",
    ),
    (
        "proxy.httpsProxy",
        Kind::PROXY,
        "cluster",
        "status.httpsProxy",
    ),
    ("proxy.noProxy", Kind::PROXY, "cluster", "status.noProxy"),
    (
        secret::PULL_SECRET,
        Kind::SECRET,
        "pull-secret",
        secret::KEY,
    ),
    (
        "additionalTrustBundle",
        Kind::CONFIG_MAP,
        "user-ca-bundle",
        "ca-bundle.crt",
    ),
    (
        "cloudProviderConfig",
        Kind::CONFIG_MAP,
        "cloud-provider-config",
        "config",
    ),
    (
        "cloudProviderCAData",
        Kind::CONFIG_MAP,
        "cloud-provider-config",
        "ca-bundle.pem",
    ),
];

pub fn undos(start: &Objects, first: &Half, second: &Half) -> Vec<Undo> {
    let sides = [Values::of(&first.objects), Values::of(start)];
    let rendered = [first, second].map(|half| Entries::of(half.spec));
    let known = sides.iter().flat_map(Values::paths).map(String::as_str);
    let paths: BTreeSet<_> = known.chain(LEGIBLE.map(|(path, ..)| path)).collect();
    let mut undos: Vec<Undo> = Vec::new();
    for path in paths {
        let stated = sides.each_ref().map(|side| side.get(path));
        let value = |side: usize| {
            stated[side]
                .map(str::to_owned)
                .or_else(|| read_back(&rendered[side], path))
        };
        let (Some(theirs), Some(ours)) = (value(0), value(1)) else {
            continue;
        };
        if theirs.trim_end() == ours.trim_end() || masks::may_be_equal(&theirs, &ours, true) {
            continue;
        }
        let Some(origin) = origin(path, &sides) else {
            continue;
        };
        let grounds = match stated {
            [Some(_), _] => Grounds::Evidence,
            [None, Some(_)] => Grounds::Guess,
            [None, None] => Grounds::Circular,
        };
        let standing = if grounds == Grounds::Circular {
            Standing::Uncompared
        } else {
            Standing::Differs
        };
        let undo = Undo {
            edits: edits([&first.objects, start], &sides[1], &origin, &theirs),
            blame: Blame {
                standing,
                ..blame(&origin, [&theirs, &ours])
            },
            grounds,
        };
        // One address may stand in several fields of an object, which is one difference.
        let same = |other: &&mut Undo| {
            other.blame.object == undo.blame.object && other.blame.values == undo.blame.values
        };
        match undos.iter_mut().find(same) {
            Some(other) => other.edits.extend(undo.edits),
            None => undos.push(undo),
        }
    }
    undos
}

/// The guess that an object was `variant`. Nothing if that changes no template value.
pub fn guessed(start: &Objects, kind: Kind, variant: Value) -> Option<Undo> {
    let mut objects = start.clone();
    objects.put(kind, variant.clone());
    let change = values::changes(start, &objects).into_iter().next()?;
    let origin = Values::of(start).upstream.remove(&change.path)?;
    let origin = Supplied {
        object: ObjectRef::to(kind, &variant),
        ..origin
    };
    let blame = blame(&origin, [&change.new, &change.old.unwrap_or_default()]);
    Some(Undo::new(Edit::Put(kind, variant), blame, Grounds::Guess))
}

fn blame(origin: &Supplied, texts: [&str; 2]) -> Blame {
    let is_pull_secret = origin.object.kind == Kind::SECRET;
    let registries = texts.map(|text| {
        serde_json::from_str::<Value>(text)
            .unwrap_or_default()
            .members("auths")
            .map(|(name, _)| name)
            .join(", ")
    });
    let texts = if is_pull_secret && registries[0] != registries[1] {
        [registries[0].as_str(), &registries[1]]
    } else {
        texts
    };
    Blame {
        object: origin.object.clone(),
        field: Some(origin.field.shown()).filter(|_| !is_pull_secret),
        standing: Standing::Differs,
        values: contrast::of_texts(texts).map(Some),
    }
}

/// The value as the rendered config shows it.
fn read_back(rendered: &Entries, path: &str) -> Option<String> {
    let text = |id: &Id| String::from_utf8(View::of(id, rendered.get(id)).bytes()?.to_vec()).ok();
    if let Some(file) = controller_config::file_of(path) {
        let id = Id::File(file.into());
        return text(&id)
            .filter(|_| !rendered.get(&id).is_empty())
            .map(|text| match path {
                secret::PULL_SECRET => text.trim_end().to_owned(),
                _ => text,
            });
    }
    let (_, variable) = proxy::VARIABLES
        .iter()
        .find(|(field, _)| path.strip_prefix("proxy.") == Some(field))?;
    proxy::rendered(rendered, variable)
}

/// The most upstream field that accounts for the difference at `path`.
fn origin(path: &str, sides: &[Values; 2]) -> Option<Supplied> {
    let upstream = sides.each_ref().map(|side| side.upstream.get(path));
    let copy = sides[1]
        .copied
        .get(path)
        .or(sides[0].copied.get(path))
        .cloned();
    let accounts = match upstream {
        [Some(a), Some(b)] => a.value != b.value,
        [None, None] => return copy.or_else(|| usual_origin(path)),
        // It stands on one side only. That accounts for the value unless the other side got one from elsewhere.
        [Some(one), None] | [None, Some(one)] => {
            let other = &sides[usize::from(upstream[0].is_some())];
            matches!(one.field, Field::Path(_))
                || one.object.kind == Kind::SECRET
                || other.get(path).is_none_or(str::is_empty)
        }
    };
    let upstream = upstream[1].or(upstream[0]).cloned();
    if accounts {
        upstream
    } else {
        copy.or(upstream)
    }
}

fn usual_origin(path: &str) -> Option<Supplied> {
    let (_, kind, name, field) = LEGIBLE.into_iter().find(|(known, ..)| *known == path)?;
    let (object, field) = match kind {
        Kind::PROXY => (ObjectRef::new(kind, name), Field::Path(field.into())),
        _ => (
            ObjectRef::new(kind, name).within("openshift-config"),
            Field::Data(field.into()),
        ),
    };
    Some(Supplied {
        path: path.into(),
        object,
        field,
        value: String::new(),
    })
}

/// Sets the value at its origin, and in ControllerConfig too where that is no plain copy of the origin.
fn edits(
    [first, start]: [&Objects; 2],
    ours: &Values,
    origin: &Supplied,
    value: &str,
) -> Vec<Edit> {
    let path = &origin.path;
    // A value may be derived from its field, as an address is from a network.
    let stored = first
        .get(&origin.object)
        .and_then(|object| origin.field.get(object));
    let mut edits = Vec::new();
    if start.get(&origin.object).is_none() {
        let ObjectRef {
            kind,
            namespace,
            name,
        } = &origin.object;
        let metadata = json!({"name": name, "namespace": namespace});
        edits.push(Edit::Put(
            *kind,
            json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": metadata}),
        ));
    }
    edits.push(Edit::Set(
        origin.object.clone(),
        origin.field.clone(),
        stored.unwrap_or(value).to_owned(),
    ));
    let upstream = ours
        .upstream
        .get(path)
        .map(|upstream| upstream.value.as_str());
    if let Some(copy) = ours
        .copied
        .get(path)
        .filter(|copy| copy.object != origin.object && upstream != Some(&copy.value))
    {
        edits.push(Edit::Set(
            copy.object.clone(),
            copy.field.clone(),
            value.to_owned(),
        ));
    }
    edits
}
