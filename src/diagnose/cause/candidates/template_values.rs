//! Template values that differ between the sides, each traced to the object that it comes from.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::diagnose::cause::object_diff;
use crate::diagnose::cause::render_side::RenderSide;
use crate::diagnose::cause::undo::{Basis, Blame, InputEdit, Undo};
use crate::diagnosis::CauseKind;
use common::json::Json;
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::masks;
use mco::render::Objects;
use mco::render::inputs::{controller_config, proxy, secret};
use mco::render::values::{self, Field, Supplied, Values};
use mco::view::EntryView;

/// The values that can be read from a rendered config.
const READABLE: [&str; 7] = [
    "proxy.httpProxy",
    "proxy.httpsProxy",
    "proxy.noProxy",
    secret::PULL_SECRET,
    "additionalTrustBundle",
    "cloudProviderConfig",
    "cloudProviderCAData",
];

pub fn from_evidence(start: &Objects, first: &RenderSide, second: &RenderSide) -> Vec<Undo> {
    let sides = [Values::of(&first.objects), Values::of(start)];
    let rendered = [first, second].map(|side| Entries::of(side.spec));
    let known = sides.iter().flat_map(Values::paths).map(String::as_str);
    let paths: BTreeSet<_> = known.chain(READABLE).collect();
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
        let basis = match stated {
            [Some(_), _] => Basis::Evidence,
            [None, Some(_)] => Basis::Guess,
            [None, None] => Basis::Circular,
        };
        let mut undo = Undo {
            edits: edits([&first.objects, start], &sides[1], &origin, &theirs),
            blame: blame(&origin, [&theirs, &ours]),
            basis,
        };
        if basis == Basis::Circular {
            undo.blame.standing = CauseKind::Uncompared;
        }
        // The same address may be in several fields of an object. That counts as one difference.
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

/// The guess that an object was `variant`. None if that changes no template value.
pub fn guessed(start: &Objects, kind: Kind, variant: Value) -> Option<Undo> {
    let mut objects = start.clone();
    objects.put(kind, variant.clone());
    let change = values::changes(start, &objects).into_iter().next()?;
    let mut origin = Values::of(start).upstream.remove(&change.path)?;
    origin.object = ObjectRef::to(kind, &variant);
    let blame = blame(&origin, [&change.new, &change.old.unwrap_or_default()]);
    Some(Undo::new(
        InputEdit::Put(kind, variant),
        blame,
        Basis::Guess,
    ))
}

fn blame(origin: &Supplied, texts: [&str; 2]) -> Blame {
    let is_pull_secret = origin.object.kind == Kind::SECRET;
    let registries = texts.map(|text| {
        let secret: Value = serde_json::from_str(text).unwrap_or_default();
        secret.members("auths").map(|(name, _)| name).join(", ")
    });
    let texts = if is_pull_secret && registries[0] != registries[1] {
        [registries[0].as_str(), &registries[1]]
    } else {
        texts
    };
    Blame {
        object: origin.object.clone(),
        field: Some(origin.field.shown()).filter(|_| !is_pull_secret),
        standing: CauseKind::Differs,
        values: object_diff::excerpts(texts).map(Some),
    }
}

/// The value as the rendered config shows it.
fn read_back(rendered: &Entries, path: &str) -> Option<String> {
    if let Some(file) = controller_config::file_of(path) {
        let id = Id::File(file.into());
        let entry = Some(rendered.get(&id)).filter(|entry| !entry.is_empty())?;
        let text = String::from_utf8(EntryView::of(&id, entry).bytes()?.to_vec()).ok()?;
        return Some(match path {
            secret::PULL_SECRET => text.trim_end().to_owned(),
            _ => text,
        });
    }
    let (_, variable) = proxy::VARIABLES
        .iter()
        .find(|(field, _)| path.strip_prefix("proxy.") == Some(field))?;
    proxy::rendered(rendered, variable)
}

/// The most upstream field that explains the difference at `path`.
fn origin(path: &str, sides: &[Values; 2]) -> Option<Supplied> {
    let upstream = sides.each_ref().map(|side| side.upstream.get(path));
    let copy = sides[1].copied.get(path).or(sides[0].copied.get(path));
    let explains = match upstream {
        [Some(a), Some(b)] => a.value != b.value,
        [None, None] => return copy.cloned().or_else(|| usual_origin(path)),
        // Only one side has the field. That explains the difference, unless the other side got a value from elsewhere.
        [Some(one), None] | [None, Some(one)] => {
            let other = &sides[usize::from(upstream[0].is_some())];
            matches!(one.field, Field::Path(_))
                || one.object.kind == Kind::SECRET
                || other.get(path).is_none_or(str::is_empty)
        }
    };
    let upstream = upstream[1].or(upstream[0]);
    copy.filter(|_| !explains).or(upstream).cloned()
}

/// The object and field that a `READABLE` value usually comes from.
fn usual_origin(path: &str) -> Option<Supplied> {
    let data = |kind, name, key: &str| {
        let object = ObjectRef::new(kind, name).within("openshift-config");
        (object, Field::Data(key.into()))
    };
    let (object, field) = match path {
        secret::PULL_SECRET => data(Kind::SECRET, "pull-secret", secret::KEY),
        "additionalTrustBundle" => data(Kind::CONFIG_MAP, "user-ca-bundle", "ca-bundle.crt"),
        "cloudProviderConfig" => data(Kind::CONFIG_MAP, "cloud-provider-config", "config"),
        "cloudProviderCAData" => data(Kind::CONFIG_MAP, "cloud-provider-config", "ca-bundle.pem"),
        _ => {
            let name = path
                .strip_prefix("proxy.")
                .filter(|_| READABLE.contains(&path))?;
            let field = Field::Path(format!("status.{name}"));
            (ObjectRef::new(Kind::PROXY, "cluster"), field)
        }
    };
    Some(Supplied {
        path: path.into(),
        object,
        field,
        value: String::new(),
    })
}

/// Sets the value at its origin, and also in ControllerConfig if that has a different value than the origin.
fn edits(
    [first, start]: [&Objects; 2],
    ours: &Values,
    origin: &Supplied,
    value: &str,
) -> Vec<InputEdit> {
    let Supplied { path, object, .. } = origin;
    let set = |at: &Supplied, value: &str| {
        InputEdit::Set(at.object.clone(), at.field.clone(), value.into())
    };
    let mut edits = Vec::new();
    if start.get(object).is_none() {
        let kind = object.kind;
        let metadata = json!({"name": object.name, "namespace": object.namespace});
        let empty =
            json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": metadata});
        edits.push(InputEdit::Put(kind, empty));
    }
    // A value may be computed from its field, such as an address from a network.
    let stored = first.get(object).and_then(|it| origin.field.get(it));
    edits.push(set(origin, stored.unwrap_or(value)));
    let upstream = ours.upstream.get(path).map(|upstream| &upstream.value);
    let differs = |copy: &&Supplied| copy.object != *object && upstream != Some(&copy.value);
    edits.extend(
        ours.copied
            .get(path)
            .filter(differs)
            .map(|it| set(it, value)),
    );
    edits
}
