//! What becomes of an object on its way to a render. The API server drops things that Go's decoder keeps.

use serde_json::Value;

use super::shape::Shape;
use super::shape::Shape::*;
use super::{ignition, schemas};
use crate::kind::Kind;
use crate::release::{Release, fact};

/// `object` as a Go program sees it: a label without a value is "", and Ignition's keys have their proper case.
pub fn decoded(object: &Value) -> Value {
    let mut object = object.clone();
    let fill_nulls = |shape: &Shape, value: &mut Value| {
        if let (TextMap, Value::Object(map)) = (shape, value) {
            for inner in map.values_mut().filter(|inner| inner.is_null()) {
                *inner = "".into();
            }
        }
    };
    if let Some(metadata) = object.get_mut("metadata") {
        schemas::METADATA.visit(metadata, &fill_nulls);
    }
    if let (Some(shape), Some(spec)) = (schemas::spec_of(&object), object.get_mut("spec")) {
        shape.visit(spec, &fill_nulls);
    }
    if let Some(config) = ignition_of(&mut object) {
        ignition::respell(config);
    }
    object
}

/// `object` as the API server stores it, and a controller then sees it.
pub fn stored(object: &Value, release: Release) -> Value {
    let mut object = object.clone();
    if let (Some(shape), Some(spec)) = (schemas::spec_of(&object), object.get_mut("spec")) {
        shape.visit(spec, &|shape, value| {
            if let (TextMap, Value::Object(map)) = (shape, value) {
                map.retain(|_, inner| !inner.is_null());
            }
        });
    }
    if let Some(config) = ignition_of(&mut object)
        && release.has(fact::CRD_DESCRIBES_IGNITION)
    {
        OLD_CRD.visit(config, &|shape, value| {
            if let (Struct(fields), Value::Object(map)) = (shape, value) {
                map.retain(|key, _| fields.iter().any(|(name, _)| name == key));
                if !release.has(fact::CRD_HAS_PASSWORD_HASH) {
                    map.remove("passwordHash");
                }
            }
        });
    }
    decoded(&object)
}

fn ignition_of(object: &mut Value) -> Option<&mut Value> {
    if Kind::of(object) != Some(Kind::MACHINE_CONFIG) {
        return None;
    }
    object.pointer_mut("/spec/config")
}

const OLD_USER: Shape = Struct(&[
    ("name", Any),
    ("passwordHash", Any),
    ("sshAuthorizedKeys", Any),
]);
const OLD_CONTENTS: Shape = Struct(&[("compression", Any), ("source", Any), ("verification", Any)]);
const OLD_UNIT: Shape = Struct(&[
    ("contents", Any),
    ("dropins", Any),
    ("enabled", Any),
    ("mask", Any),
    ("name", Any),
]);

/// Until 4.14 MachineConfig's CRD spelled out part of Ignition, and the API server pruned the rest of those parts.
const OLD_CRD: Shape = Open(&[
    (
        "ignition",
        Open(&[("config", Struct(&[("append", Any), ("replace", Any)]))]),
    ),
    ("passwd", Struct(&[("users", List(&OLD_USER))])),
    (
        "storage",
        Open(&[("files", List(&Open(&[("contents", OLD_CONTENTS)])))]),
    ),
    ("systemd", Struct(&[("units", List(&OLD_UNIT))])),
]);
