//! Writes the files that the next install's directory needs, so that both sides render the same config.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Value, json};

use super::StuckPool;
use super::script::{Script, file_of};
use crate::ci_log;
use crate::diagnosis::{Cause, CauseKind, Confidence, Effect, Repair, Way};
use crate::diff::fill;
use crate::evidence::{Object, Side};
use crate::preflight::{self, InstallOutcome};
use common::json::Json;
use common::words::visible;
use gather::install_dir::File;
use mco::api::Resource;
use mco::entries::Entries;
use mco::goyaml::{self, Folding};
use mco::kind::{CONFIG_GROUP, Kind};
use mco::no_proxy;
use mco::render::inputs::proxy;
use mco::render::{HowToChange, Input, pools};

/// A longer manifest is fetched from the cluster, and not shown.
const LONGEST_SHOWN: usize = 4000;

pub fn repair(stuck: &StuckPool) -> Option<Repair> {
    let mut script = Script::new(stuck);
    let (mut sentences, mut written) = (Vec::new(), Vec::new());
    for cause in stuck.pool.causes.iter().unique_by(|cause| &cause.object) {
        let sentence = no_proxy_setting(&mut script, stuck, cause)
            .or_else(|| manifest(&mut script, stuck, cause));
        written.extend(sentence.is_some().then_some(cause));
        sentences.push(sentence.unwrap_or_else(|| cause.remedy.next_install.clone()));
    }
    if sentences.is_empty() {
        return None;
    }
    let steps = sentences.iter().unique().join(" ");
    Some(Repair {
        way: Way::Reinstall,
        verified: would_install(stuck, &written),
        effect: Effect::Reboot,
        summary: format!(
            "Install again from a new directory. {steps} After `openshift-install create manifests`, check the directory with `bootdrift preflight`."
        ),
        commands: if written.is_empty() {
            Vec::new()
        } else {
            script.commands()
        },
    })
}

/// Whether the users' manifests that bootstrap had pass `preflight`, after the changes for `causes`.
fn would_install(stuck: &StuckPool, causes: &[&Cause]) -> bool {
    let StuckPool { evidence, pool, .. } = stuck;
    let is_fixed = |cause: &&Cause| {
        cause.confidence == Confidence::Proven && is_user_written(cause.object.kind)
    };
    let covers_all = pool.unexplained.is_empty()
        && causes.len() == pool.causes.len()
        && causes.iter().all(is_fixed);
    let has_manifests = evidence.has_complete_list(Side::Bootstrap, Kind::MACHINE_CONFIG);
    let Some(release) = evidence.release().filter(|_| covers_all && has_manifests) else {
        return false;
    };
    let mut files: BTreeMap<String, String> = BTreeMap::new();
    let mut add = |name: &str, object: &Object| {
        *files.entry(format!("openshift/{name}")).or_default() +=
            &format!("---\n{}\n", as_manifest(object))
    };
    let kinds = Kind::all().filter(|kind| is_user_written(*kind));
    for object in kinds.flat_map(|kind| evidence.all(Side::Bootstrap, kind)) {
        if causes.iter().all(|it| it.object != object.reference()) {
            add(manifest_name(object), object);
        }
    }
    for Cause { object, .. } in causes {
        let copy = |side| evidence.named(side, object.kind, &object.name);
        if let Some(copy) = copy(Side::Cluster).or(copy(Side::Bootstrap)) {
            add(&format!("99-{}", file_of(object)), copy);
        }
    }
    let files = files.into_iter().map(|(path, text)| File {
        path,
        bytes: text.into_bytes(),
    });
    preflight::judge(&files.collect_vec(), release).outcome == InstallOutcome::Installs
}

/// Whether the user writes manifests of this kind, and not the installer.
fn is_user_written(kind: Kind) -> bool {
    let is_direct =
        |input: &Input| input.supplies.is_none() && matches!(input.change, HowToChange::Directly);
    kind == Kind::MACHINE_CONFIG || Input::find(kind).is_some_and(is_direct)
}

/// Both sides add the user's own entries to what they compute, so these entries must cover the difference.
fn no_proxy_setting(script: &mut Script, stuck: &StuckPool, cause: &Cause) -> Option<String> {
    if cause.object.kind != Kind::PROXY || cause.field.as_deref() != Some("status.noProxy") {
        return None;
    }
    let cluster = stuck.evidence.config(stuck.pool.cluster.name.as_ref()?)?;
    let lists = [stuck.wanted, cluster]
        .map(|config| proxy::rendered(&Entries::of(config.spec()), "NO_PROXY"));
    let [a, b] = lists.each_ref().map(|list| {
        no_proxy::entries(list.as_deref().unwrap_or_default()).collect::<BTreeSet<_>>()
    });
    let proxy = stuck.evidence.either(Kind::PROXY);
    let own = proxy.map(|proxy| proxy.value.text("spec.noProxy"));
    let entries =
        no_proxy::entries(own.unwrap_or_default()).chain(a.symmetric_difference(&b).copied());
    let setting =
        json!({"proxy": {"noProxy": entries.filter(|entry| !entry.is_empty()).unique().join(",")}});
    let file = "install-config-proxy.yaml";
    script.write(file, &shown(&setting).filter(|_| a != b)?);
    let file = format!("{}/{file}", script.folder);
    Some(match own {
        Some(_) => format!("In install-config.yaml, set `proxy.noProxy` to the value in {file}."),
        None => format!("In install-config.yaml, add the entries in {file} to `proxy.noProxy`."),
    })
}

fn manifest(script: &mut Script, stuck: &StuckPool, cause: &Cause) -> Option<String> {
    let object = &cause.object;
    let [theirs, ours] = [Side::Bootstrap, Side::Cluster]
        .map(|side| stuck.evidence.named(side, object.kind, &object.name));
    if !is_user_written(object.kind)
        || ours.is_some_and(|ours| pools::managed_by(&ours.value).is_some())
    {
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
        (CauseKind::OnlyFirst, Some(theirs), _) => {
            match shown(&as_manifest(theirs)) {
                Some(text) => script.write(&own_file, &text),
                None => script.fetch_from_bootstrap(stuck, object, &own_file)?,
            }
            let old = manifest_name(theirs);
            Some(format!(
                "Remove {object} from {old}, and copy {source} into {folder}/."
            ))
        }
        (CauseKind::OnlySecond | CauseKind::Differs, theirs, Some(ours)) => {
            match shown(&as_manifest(ours)) {
                Some(text) => script.write(&own_file, &text),
                None => script.save(object, &own_file),
            }
            Some(match theirs.map(manifest_name) {
                Some(old) => format!("Replace {object} in {old} with {source}."),
                None if cause.standing == CauseKind::Differs => {
                    format!(
                        "Copy {source} into {folder}/, and remove any other manifest of {object}."
                    )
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
    let mut metadata = value["metadata"].as_object().cloned().unwrap_or_default();
    metadata.retain(|key, _| ["name", "namespace", "labels"].contains(&key.as_str()));
    let version = match value.api_version() {
        "" => object.kind.api_version(),
        version => version.to_owned(),
    };
    json!({"apiVersion": version, "kind": object.kind.name, "metadata": metadata, "spec": value["spec"]})
}

/// The YAML, if it is short, has no secret, and is safe to print in a terminal and a CI log.
fn shown(value: &Value) -> Option<String> {
    let text = goyaml::emit(value, Folding::Never);
    let is_plain = text
        .lines()
        .all(|line| visible(line) == line && line != "END" && !line.contains(['<', '…']))
        && !ci_log::has_command(&text);
    (is_plain && text.len() <= LONGEST_SHOWN && !fill::is_redacted(value)).then_some(text)
}
