//! The container runtime controller's ContainerRuntimeConfigs: a CRI-O drop-in for each setting, and storage.conf.
//!
//! Follows `syncContainerRuntimeConfig` and `createCRIODropinFiles`.

mod storage;

#[cfg(test)]
mod tests;

use regex::regex;
use serde_json::Value;

use super::go::quantity::Quantity;
use super::go::toml;
use super::per_pool::PerPool;
use super::source::File;
use crate::kind::{Kind, ObjectRef};
use crate::release::fact;
use crate::render::generator::{Context, Failure, Generator};
use common::json::{Json, is_blank};

pub static GENERATOR: Generator = Generator {
    name: "the container runtime controller",
    owns: |name, pool| RUNTIME_CONFIGS.owns(name, pool),
    checked_on_clusters: true,
    generate: |context| RUNTIME_CONFIGS.generate(context, |object, _| files(context, object)),
};

const RUNTIME_CONFIGS: PerPool = PerPool {
    kind: Kind::CONTAINER_RUNTIME_CONFIG,
    what: "containerruntime",
    validate,
};

const LOG_LEVELS: [&str; 7] = ["fatal", "panic", "error", "warn", "info", "debug", "trace"];
const LEAST_PIDS: i64 = 20;
const LEAST_LOG_SIZE: i64 = 8193;
/// The settings that bootdrift renders. From 4.22 there are more.
const SETTINGS: [&str; 5] = [
    "logLevel",
    "pidsLimit",
    "logSizeMax",
    "overlaySize",
    "defaultRuntime",
];

const STORES: [&str; 3] = [
    "additionalArtifactStores",
    "additionalImageStores",
    "additionalLayerStores",
];

fn settings(object: &Value) -> &Value {
    object.at("spec.containerRuntimeConfig")
}

fn refused(object: &Value, why: &str) -> Failure {
    Failure::Refused(
        ObjectRef::to(Kind::CONTAINER_RUNTIME_CONFIG, object),
        why.to_owned(),
    )
}

/// A size that is set and is not zero.
fn size(object: &Value, key: &str) -> Result<Option<Quantity>, Failure> {
    let given = &settings(object)[key];
    if given.is_null() {
        return Ok(None);
    }
    if Quantity::is_malformed(given) {
        return Err(refused(
            object,
            &format!("{key} must be a size such as 10G or 50Mi"),
        ));
    }
    match Quantity::parse(given) {
        Some(size) => Ok(Some(size).filter(|size| size.value != 0)),
        None => Err(Failure::Unknown(format!(
            "{key} is in a format that bootdrift does not know"
        ))),
    }
}

fn validate(context: &Context, object: &Value) -> Result<(), Failure> {
    let refuse = |why| Err(refused(object, why));
    let settings = settings(object);
    let pids = match &settings["pidsLimit"] {
        Value::Null => 0,
        given => match given.as_i64() {
            Some(pids) => pids,
            None => return refuse("pidsLimit must be a whole number"),
        },
    };
    if (1..LEAST_PIDS).contains(&pids) || (pids < 0 && context.has(fact::PIDS_LIMIT_IS_OPTIONAL)) {
        return refuse("pidsLimit must be 0, or 20 or more");
    }
    if size(object, "logSizeMax")?.is_some_and(|size| (1..LEAST_LOG_SIZE).contains(&size.value)) {
        return refuse("logSizeMax must be more than 8Ki");
    }
    if size(object, "overlaySize")?.is_some_and(|size| size.value < 0) {
        return refuse("overlaySize cannot be less than 0");
    }
    let level = settings.text("logLevel");
    if !level.is_empty()
        && (!LOG_LEVELS.contains(&level)
            || (level == "trace" && !context.has(fact::CRIO_TRACE_LEVEL)))
    {
        return refuse("logLevel is not a log level of CRI-O");
    }
    if context.has(fact::DEFAULT_RUNTIME)
        && !matches!(settings.text("defaultRuntime"), "" | "runc" | "crun")
    {
        return refuse("defaultRuntime must be runc or crun");
    }
    let is_path =
        |path: &str| regex!(r"\A/[-A-Za-z0-9/._]+\z").is_match(path) && !path.contains("//");
    let mut stores = STORES.iter().flat_map(|list| settings.list(list));
    if context.release.has(fact::ADDITIONAL_STORES)
        && !stores.all(|store| is_path(store.text("path")))
    {
        return refuse(
            "the path of an additional store must be absolute, must not contain `//`, and may contain only letters, digits, `.`, `_` and `-`",
        );
    }
    Ok(())
}

fn files(context: &Context, object: &Value) -> Result<Vec<File>, Failure> {
    let settings = settings(object);
    if !context.has(fact::CRIO_DROP_INS) {
        return Err(Failure::Unknown(format!(
            "{} the controller rewrites all of crio.conf, and bootdrift cannot render that",
            fact::CRIO_DROP_INS.earlier()
        )));
    }
    if settings.is_null() && context.at_bootstrap() {
        return Err(refused(
            object,
            "the bootstrap render crashes without spec.containerRuntimeConfig",
        ));
    }
    let is_unknown =
        |(key, value): &(&String, &Value)| !SETTINGS.contains(&key.as_str()) && !is_blank(value);
    if let Some((key, _)) = settings
        .members("")
        .find(is_unknown)
        .filter(|_| context.release.has(fact::ADDITIONAL_STORES))
    {
        return Err(Failure::Unknown(format!(
            "bootdrift cannot render the setting {key}"
        )));
    }
    let mut files = Vec::new();
    if let Some(size) = size(object, "overlaySize")? {
        files.push((
            storage::PATH.to_owned(),
            storage::with_size(context, &size.text)?,
        ));
    }
    if !settings.text("logLevel").is_empty() {
        files.push(drop_in("logLevel", "log_level", settings.text("logLevel")));
    }
    if let Some(pids) = settings["pidsLimit"]
        .as_i64()
        .filter(|pids| *pids != 0 || context.has(fact::PIDS_LIMIT_IS_OPTIONAL))
    {
        files.push(drop_in("pidsLimit", "pids_limit", pids));
    }
    if let Some(size) = size(object, "logSizeMax")? {
        files.push(drop_in("logSizeMax", "log_size_max", size.value));
    }
    if context.has(fact::DEFAULT_RUNTIME) && !settings.text("defaultRuntime").is_empty() {
        files.push(drop_in(
            "defaultRuntime",
            "default_runtime",
            settings.text("defaultRuntime"),
        ));
    }
    Ok(files)
}

fn drop_in(setting: &str, key: &str, value: impl Into<Value>) -> File {
    let mut writer = toml::Writer::default();
    writer.table("crio");
    writer.table("crio.runtime");
    writer.set(key, value);
    (
        format!("/etc/crio/crio.conf.d/01-ctrcfg-{setting}"),
        writer.finish(),
    )
}
