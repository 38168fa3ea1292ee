//! One line that names a kind of failure, for CI to search for and count.
//!
//! It is made of fixed words, kinds, API fields and the names of checks. Nothing in it is specific to one install or
//! one release. Users search for these strings, so do not reword them.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::diagnosis::{Cause, CauseKind, Diagnosis, Finding, Mode, Pool, Verdict};
use mco::entries::Id;
use mco::kind::Kind;
use mco::render::{Input, pools};

/// Later releases replaced the first kind with the other two.
const MIRRORS: [Kind; 3] = [
    Kind::IMAGE_CONTENT_SOURCE_POLICY,
    Kind::IMAGE_DIGEST_MIRROR_SET,
    Kind::IMAGE_TAG_MIRROR_SET,
];

/// Different fields of these kinds drift for different reasons, so the signature names the field.
const BY_FIELD: [Kind; 4] = [
    Kind::PROXY,
    Kind::CONTROLLER_CONFIG,
    Kind::INFRASTRUCTURE,
    Kind::NODE_CONFIG,
];

pub fn signed(diagnosis: Diagnosis) -> Diagnosis {
    Diagnosis {
        signature: signature(&diagnosis),
        ..diagnosis
    }
}

fn signature(diagnosis: &Diagnosis) -> String {
    let has_drifted = |pool: &&Pool| pool.decisive && pool.verdict == Verdict::Drift;
    let drifted = diagnosis.pools.iter().filter(has_drifted).collect_vec();
    // Drift degrades nodes and pools. Those errors depend on what was gathered, so they are left out.
    if let Some(first) = drifted.first()
        && diagnosis.verdict == Verdict::Drift
    {
        let what = match first.mode {
            Mode::Install => "MachineConfig drift",
            Mode::Hosted => "NodePool drift",
            Mode::Compare | Mode::Change => "configs differ",
        };
        let reasons: BTreeSet<_> = drifted.into_iter().flat_map(reasons).collect();
        return format!("{what}: {}", reasons.iter().join("; "));
    }
    let faults: BTreeSet<_> = diagnosis.errors().map(fault).collect();
    let faults = faults.iter().join("; ");
    match diagnosis.verdict {
        verdict if faults.is_empty() => verdict.to_string(),
        Verdict::Clean => format!("MachineConfig fault, no drift: {faults}"),
        Verdict::Inconclusive | Verdict::Drift => format!("MachineConfig fault: {faults}"),
    }
}

fn fault(finding: &Finding) -> String {
    match finding.class {
        "" => finding.check.to_owned(),
        class => format!("{}/{class}", finding.check),
    }
}

fn reasons(pool: &Pool) -> Vec<String> {
    if !pool.causes.is_empty() {
        return pool.causes.iter().map(|it| reason(it, pool)).collect();
    }
    let reason = match parts(pool, |_| true).as_str() {
        "" => "the two configs are not both at hand".to_owned(),
        parts => format!("unexplained difference in {parts}"),
    };
    vec![reason]
}

fn reason(cause: &Cause, pool: &Pool) -> String {
    let kind = cause.object.kind;
    let subject = subject(cause);
    let [first, second] = pool.sides;
    // A cluster has one object of each other kind. A side without it uses its defaults.
    let is_one_of_many = kind == Kind::MACHINE_CONFIG
        || pools::OWNERS.contains(&kind)
        || Input::find(kind).is_none();
    match cause.standing {
        CauseKind::Templates => "the operator's templates differ".to_owned(),
        CauseKind::Upgraded => "the releases differ".to_owned(),
        CauseKind::Reordered => "sources merge in another order".to_owned(),
        CauseKind::Ignored => format!("{subject} ignored by {first}"),
        CauseKind::LeftOut => format!("{subject} left out by {second}"),
        CauseKind::OnlyFirst if is_one_of_many => format!("{subject} only in {first}"),
        CauseKind::OnlySecond if is_one_of_many => format!("{subject} only in {second}"),
        CauseKind::Differs if kind == Kind::MACHINE_CONFIG => {
            let explains = |id: &Id| cause.explains.contains(&id.to_string());
            format!("{subject} differs in {}", parts(pool, explains))
        }
        _ => format!("{subject} differs"),
    }
}

fn subject(cause: &Cause) -> String {
    let kind = cause.object.kind;
    let explains = |word: &str| cause.explains.iter().any(|id| id.contains(word));
    // Deeper than this, a path holds list items, users' keys, and names that change between releases.
    let field = cause.field.as_deref().filter(|_| BY_FIELD.contains(&kind));
    let field = field.map(|path| path.split(['.', '[']).take(2).join("."));
    let name = match kind {
        _ if MIRRORS.contains(&kind) => "mirror set",
        Kind::NODE_CONFIG => "Node config",
        Kind::SECRET if explains("/var/lib/kubelet/config.json") => "pull secret",
        Kind::CONFIG_MAP if explains("user-ca-bundle") => "trust bundle",
        Kind::CONFIG_MAP if explains("cloud") => "cloud provider config",
        _ => kind.name,
    };
    match field.as_deref() {
        Some("spec.osImageURL" | "spec.baseOSContainerImage") => "OS image".to_owned(),
        Some("spec.baseOSExtensionsContainerImage") => "OS image".to_owned(),
        Some(field) => format!("{name} {field}"),
        None => name.to_owned(),
    }
}

/// Which parts of a config the chosen changes are in: "files, units".
fn parts(pool: &Pool, is_chosen: impl Fn(&Id) -> bool) -> String {
    let chosen = pool.changes.iter().filter(|change| is_chosen(&change.id));
    let parts: BTreeSet<&str> = chosen
        .map(|change| match &change.id {
            Id::Order(_) => "order",
            _ if change.cosmetic => "encoding",
            Id::File(_) | Id::Directory(_) | Id::Link(_) => "files",
            Id::Unit(_) | Id::Dropin(..) => "units",
            Id::User(_) => "users",
            Id::Field(name) if name.starts_with("kernel") => "kernel settings",
            Id::Field(_) => "OS settings",
            _ => "other settings",
        })
        .collect();
    parts.iter().join(", ")
}
