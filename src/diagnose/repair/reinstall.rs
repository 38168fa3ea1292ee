//! Writes the files that the next install's directory needs, so that both sides render alike.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Value, json};

use super::Stuck;
use super::converge_script::fetch_bootstraps;
use super::script::{Script, file_of};
use crate::ci_log;
use crate::diagnosis::{Cause, Confidence, Effect, Repair, Standing, Way};
use crate::diff::fill;
use crate::evidence::{Object, Side};
use crate::intake::install_dir::File;
use crate::preflight::{self, Outcome};
use common::json::Json;
use common::words::visible;
use mco::entries::Entries;
use mco::goyaml::{self, Folding};
use mco::kind::{CONFIG_GROUP, Kind};
use mco::no_proxy;
use mco::render::inputs::proxy;
use mco::render::{Change, Input, pools};

/// A longer manifest is fetched from the cluster, and not shown.
const LONGEST_SHOWN: usize = 4000;

pub fn repair(stuck: &Stuck) -> Option<Repair> {
    let mut script = Script::new(stuck);
    let (mut sentences, mut written) = (Vec::new(), Vec::new());
    for cause in stuck.pool.causes.iter().unique_by(|cause| &cause.object) {
        let sentence = no_proxy_setting(&mut script, stuck, cause)
            .or_else(|| manifest(&mut script, stuck, cause));
        written.extend(sentence.is_some().then_some(cause));
        sentences.push(sentence.unwrap_or_else(|| cause.remedy.next_install.clone()));
    }
    let steps = sentences
        .into_iter()
        .unique()
        .reduce(|all, next| format!("{all} {next}"))?;
    Some(Repair {
        way: Way::Reinstall,
        verified: would_install(stuck, &written),
        effect: Effect::Reboot,
        summary: format!(
            "Install again from a fresh directory. {steps} After `openshift-install create manifests`, check the directory with `bootdrift preflight`."
        ),
        commands: if written.is_empty() {
            Vec::new()
        } else {
            script.commands()
        },
    })
}

/// Whether `preflight` passes the users' manifests that bootstrap had, once those of `causes` are changed as told.
fn would_install(stuck: &Stuck, causes: &[&Cause]) -> bool {
    let Stuck { evidence, pool, .. } = stuck;
    let is_mended =
        |cause: &&Cause| cause.confidence == Confidence::Proven && is_the_users(cause.object.kind);
    let covers_all = pool.unexplained.is_empty()
        && causes.len() == pool.causes.len()
        && causes.iter().all(is_mended);
    let Some(release) = evidence
        .release()
        .filter(|_| covers_all && evidence.is_whole(Side::Bootstrap, Kind::MACHINE_CONFIG))
    else {
        return false;
    };
    let mut files: BTreeMap<String, String> = BTreeMap::new();
    let mut add = |name: &str, object: &Object| {
        *files.entry(format!("openshift/{name}")).or_default() +=
            &format!("---\n{}\n", as_manifest(object))
    };
    for object in Kind::all()
        .filter(|kind| is_the_users(*kind))
        .flat_map(|kind| evidence.all(Side::Bootstrap, kind))
    {
        if causes
            .iter()
            .all(|cause| cause.object != object.reference())
        {
            add(manifest_name(object), object);
        }
    }
    for Cause { object, .. } in causes {
        let copies = [Side::Cluster, Side::Bootstrap]
            .map(|side| evidence.named(side, object.kind, &object.name));
        copies
            .into_iter()
            .flatten()
            .take(1)
            .for_each(|copy| add(&format!("99-{}", file_of(object)), copy));
    }
    let files = files.into_iter().map(|(path, text)| File {
        path,
        bytes: text.into_bytes(),
    });
    preflight::judge(&files.collect_vec(), release).outcome == Outcome::Installs
}

/// Whether manifests of this kind are the user's to write, and not the installer's.
fn is_the_users(kind: Kind) -> bool {
    let is_free =
        |input: &Input| input.supplies.is_none() && matches!(input.change, Change::Directly);
    kind == Kind::MACHINE_CONFIG || Input::find(kind).is_some_and(is_free)
}

/// Both sides add the user's own entries to what they compute, so those have to cover the difference.
fn no_proxy_setting(script: &mut Script, stuck: &Stuck, cause: &Cause) -> Option<String> {
    if cause.object.kind != Kind::PROXY || cause.field.as_deref() != Some("status.noProxy") {
        return None;
    }
    let cluster = stuck.evidence.config(stuck.pool.cluster.name.as_ref()?)?;
    let lists = [stuck.wanted, cluster]
        .map(|config| proxy::rendered(&Entries::of(config.spec()), "NO_PROXY"));
    let [a, b] = lists.each_ref().map(|list| {
        no_proxy::entries(list.as_deref().unwrap_or_default()).collect::<BTreeSet<_>>()
    });
    let own = stuck
        .evidence
        .either(Kind::PROXY)
        .map(|proxy| proxy.value.text("spec.noProxy"));
    let entries =
        no_proxy::entries(own.unwrap_or_default()).chain(a.symmetric_difference(&b).copied());
    let setting =
        json!({"proxy": {"noProxy": entries.filter(|entry| !entry.is_empty()).unique().join(",")}});
    let file = "install-config-proxy.yaml";
    script.write(file, &shown(&setting).filter(|_| a != b)?);
    let verb = if own.is_some() {
        "set `proxy.noProxy` to"
    } else {
        "add to `proxy.noProxy`"
    };
    Some(format!(
        "In install-config.yaml, {verb} what {}/{file} has.",
        script.folder
    ))
}

fn manifest(script: &mut Script, stuck: &Stuck, cause: &Cause) -> Option<String> {
    let object = &cause.object;
    let [theirs, ours] = [Side::Bootstrap, Side::Cluster]
        .map(|side| stuck.evidence.named(side, object.kind, &object.name));
    if !is_the_users(object.kind) || ours.is_some_and(|ours| pools::keeper(&ours.value).is_some()) {
        return None;
    }
    let own_file = format!("99-{}", file_of(object));
    let folder = if object.kind.group == CONFIG_GROUP {
        "manifests"
    } else {
        "openshift"
    };
    let source = format!("{}/{own_file}", script.folder);
    match (cause.standing, theirs, ours) {
        (Standing::OnlyFirst, Some(theirs), _) => {
            match shown(&as_manifest(theirs)) {
                Some(text) => script.write(&own_file, &text),
                None => fetch_bootstraps(script, stuck, object, &own_file)?,
            }
            Some(format!(
                "Take {object} out of {}, and copy {source} into {folder}/.",
                manifest_name(theirs)
            ))
        }
        (Standing::OnlySecond | Standing::Differs, theirs, Some(ours)) => {
            match shown(&as_manifest(ours)) {
                Some(text) => script.write(&own_file, &text),
                None => script.save(object, &own_file),
            }
            Some(match theirs {
                Some(theirs) => format!(
                    "Replace {object} in {} with {source}.",
                    manifest_name(theirs)
                ),
                None if cause.standing == Standing::Differs => {
                    format!("Copy {source} into {folder}/, in place of any manifest of {object}.")
                }
                None => format!("Copy {source} into {folder}/."),
            })
        }
        _ => None,
    }
}

fn manifest_name(object: &Object) -> &str {
    object.file.rsplit('/').next().unwrap_or_default()
}

fn as_manifest(object: &Object) -> Value {
    let value = &object.value;
    let kept = value
        .members("metadata")
        .filter(|(key, _)| ["name", "namespace", "labels"].contains(&key.as_str()));
    let metadata: serde_json::Map<_, _> = kept
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let version = value["apiVersion"]
        .as_str()
        .map_or_else(|| object.kind.api_version(), str::to_owned);
    json!({"apiVersion": version, "kind": object.kind.name, "metadata": metadata, "spec": value["spec"]})
}

/// The YAML, if it is short, has no secret, and survives a terminal and a CI log.
fn shown(value: &Value) -> Option<String> {
    let text = goyaml::emit(value, Folding::Never);
    let is_plain = text
        .lines()
        .all(|line| visible(line) == line && line != "END" && !line.contains(['<', '…']))
        && !ci_log::has_command(&text);
    (is_plain && text.len() <= LONGEST_SHOWN && !fill::is_redacted(value)).then_some(text)
}
