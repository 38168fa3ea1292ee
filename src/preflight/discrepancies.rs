//! Where the two views differ, and where the two renders treat one object differently. `drift` finds which matter.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::findings::Issue;
use super::location::Location;
use super::proxy;
use super::view::{FixedFile, Seen, View};
use common::json::leaves;
use mco::draft::{Draft, draft, field, list, quote};
use mco::kind::{Kind, ObjectRef};
use mco::lint::{self, title};
use mco::release::{Release, fact};
use mco::render::{Input, Side};

pub struct Discrepancy {
    /// The objects that the two sides see differently.
    pub ids: Vec<ObjectRef>,
    pub issue: Issue,
    /// Something that the user wrote is lost or duplicated, so it is worth a warning even if no pool drifts.
    pub always_warn: bool,
}

impl Discrepancy {
    fn warning(id: &ObjectRef, issue: Issue) -> Self {
        Self {
            ids: vec![id.clone()],
            issue,
            always_warn: true,
        }
    }

    fn quiet(id: &ObjectRef, issue: Issue) -> Self {
        Self {
            always_warn: false,
            ..Self::warning(id, issue)
        }
    }
}

/// The differences between the views. `dropped` are the documents that cluster-bootstrap never loads.
pub fn between(
    bootstrap: &View,
    cluster: &View,
    dropped: &[(Location, &Value)],
) -> Vec<Discrepancy> {
    let mut sides: BTreeMap<&ObjectRef, (Vec<&Seen>, Option<&Seen>)> = BTreeMap::new();
    for seen in bootstrap {
        sides.entry(&seen.id).or_default().0.push(seen);
    }
    for seen in cluster {
        sides.entry(&seen.id).or_default().1 = Some(seen);
    }
    let mut discrepancies = Vec::new();
    let mut duplicate_locations = BTreeSet::new();
    // What a file's later documents give bootstrap and nothing gives the cluster.
    let mut only_later: BTreeMap<&str, Vec<ObjectRef>> = BTreeMap::new();
    for (id, (read, created)) in sides {
        match (read.as_slice(), created) {
            ([], None) => {}
            ([first, ..], None) => only_later
                .entry(&first.location.path)
                .or_default()
                .push(id.clone()),
            ([], Some(created)) => discrepancies.push(only_cluster(created)),
            ([only], Some(created)) if only.location == created.location => {
                discrepancies.extend(altered(only, created))
            }
            (_, Some(created)) => {
                duplicate_locations.extend(read.iter().map(|seen| &seen.location));
                discrepancies.push(duplicate(&read, created));
            }
        }
    }
    let mut lost: BTreeMap<&str, Vec<Draft>> = BTreeMap::new();
    for (location, object) in dropped
        .iter()
        .filter(|(location, _)| !duplicate_locations.contains(location))
    {
        lost.entry(&location.path).or_default().push(title(object));
    }
    for (path, titles) in lost {
        let summary = draft!(
            "cluster-bootstrap creates only the first document of a file, so the cluster never gets {}.",
            list(titles, 3)
        );
        discrepancies.push(Discrepancy {
            ids: only_later.remove(path).unwrap_or_default(),
            issue: Issue::new(
                "second-document",
                &Location::file(path),
                summary,
                "Put each document in a separate file.",
            ),
            always_warn: true,
        });
    }
    for (path, ids) in only_later {
        let summary = draft!(
            "The bootstrap render reads this file as {}, but the cluster has no object with that name.",
            list(&ids, 3)
        );
        let remedy = "Give the object its original name and namespace.";
        let issue = Issue::new("only-bootstrap", &Location::file(path), summary, remedy);
        discrepancies.push(Discrepancy {
            ids,
            issue,
            always_warn: false,
        });
    }
    discrepancies
}

fn only_cluster(created: &Seen) -> Discrepancy {
    let id = &created.id;
    let (summary, remedy) = match FixedFile::find(id) {
        Some(fixed) => (
            draft!("The cluster renders {}, but the bootstrap render reads it only from a file named {}.", id, fixed.file),
            draft!("Rename the file to manifests/{}. If the installer also writes that file, make the change there.", fixed.file),
        ),
        None if id.kind == Kind::CONFIG_MAP => (
            draft!("The cluster adds {}, the `trustedCA` of the Proxy, to the trust bundle of the nodes. The bootstrap render does not.", id),
            "Put the certificates in `additionalTrustBundle` in install-config.yaml, and set `trustedCA` to user-ca-bundle.".into(),
        ),
        None => (
            draft!("The cluster gets {}, but the bootstrap render does not read hidden files.", id),
            "Remove the dot from the start of the file name.".into(),
        ),
    };
    Discrepancy::quiet(
        id,
        Issue::new("only-cluster", &created.location, summary, remedy),
    )
}

/// Both sides have the object from the same document, and something changes it on the way into the cluster.
fn altered(read: &Seen, created: &Seen) -> Option<Discrepancy> {
    let id = &read.id;
    if id.kind == Kind::PROXY {
        return Some(Discrepancy::quiet(id, proxy::difference(read, created)?));
    }
    if id.kind == Kind::POOL && read.object != created.object {
        let summary = draft!(
            "In the cluster, the operator sets the labels of {}, and {} also its selector. The bootstrap render uses the file as it is.",
            id,
            fact::MANIFEST_REPLACES_POOL.earlier()
        );
        return Some(Discrepancy::quiet(
            id,
            Issue::new("altered-object", &read.location, summary, POOL_REMEDY),
        ));
    }
    if read.object["spec"] == created.object["spec"] {
        return None;
    }
    let kept = BTreeMap::from_iter(leaves("spec", &created.object["spec"]));
    let all = leaves("spec", &read.object["spec"]);
    let has_longer_text = |(field, value): &&(String, &Value)| {
        let texts = value
            .as_str()
            .zip(kept.get(field).and_then(|it| it.as_str()));
        texts.is_some_and(|(read, created)| read.strip_suffix('\n') == Some(created))
    };
    if let Some((path, _)) = all.iter().find(has_longer_text) {
        let summary = draft!(
            "The file ends inside {} of {}, without a line break. The bootstrap render adds one to that text, but cluster-bootstrap does not.",
            field(path),
            id
        );
        let remedy = "End the file with a line break.";
        let issue = Issue::new("altered-object", &read.location, summary, remedy);
        return Some(Discrepancy::quiet(id, issue));
    }
    let dropped = lint::dropped_fields(id, &read.object, &created.object);
    let issue = match dropped.and_then(|lint| Issue::of_lint(&read.location, lint)) {
        Some((_, issue)) => issue.with_sentence("The bootstrap render keeps it.".into()),
        None => {
            let summary = draft!(
                "The bootstrap render and cluster-bootstrap read {} differently.",
                id
            );
            Issue::new(
                "altered-object",
                &read.location,
                summary,
                "Write the file as plain YAML, and end it with a line break.",
            )
        }
    };
    Some(Discrepancy::warning(id, issue))
}

const POOL_REMEDY: &str = "Delete the file, and select the pool by its own label, `pools.operator.machineconfiguration.openshift.io/NAME: \"\"`.";

fn duplicate(read: &[&Seen], created: &Seen) -> Discrepancy {
    const CHECK: &str = "doubled-name";
    let id = &created.id;
    if let Some(fixed) = FixedFile::find(id) {
        let own = &read[0].location.path;
        let summary = draft!(
            "The cluster gets {} from this file, because its name sorts first. The bootstrap render reads only {}.",
            id,
            fixed.file
        );
        let remedy = draft!(
            "Make the change in install-config.yaml, or else in {}. Then delete this file.",
            quote(own)
        );
        return Discrepancy::warning(id, Issue::new(CHECK, &created.location, summary, remedy));
    }
    let other = read
        .iter()
        .rfind(|seen| seen.location != created.location)
        .map_or(created, |seen| seen);
    if other.location.is_built_in() {
        let summary = draft!(
            "The bootstrap render also has the built-in {}, and generates MachineConfigs for both pools.",
            id
        );
        return Discrepancy::quiet(
            id,
            Issue::new(CHECK, &created.location, summary, POOL_REMEDY),
        );
    }
    let first = created.location.label();
    let has_one_name = Input::find(id.kind).is_some_and(|input| input.only_named.is_some());
    let uses_both = read.len() > 1 && !has_one_name;
    let used = if uses_both { "both" } else { "the last one" };
    let summary = draft!(
        "{} is also in {}. The cluster keeps that one, but the bootstrap render uses {}.",
        id,
        first,
        used
    );
    let remedy = if other.object == created.object {
        "Delete one of the two."
    } else if uses_both {
        "Delete the one that you do not want, or give it another name."
    } else {
        "Put the settings of both into one, and delete the other."
    };
    Discrepancy::warning(id, Issue::new(CHECK, &other.location, summary, remedy))
}

/// Why the two renders may treat `seen` differently although both have it. `generated` are the operator's names.
pub fn one_sided(
    seen: &Seen,
    generated: &BTreeSet<String>,
    release: Release,
) -> Option<Discrepancy> {
    let id = &seen.id;
    if id.kind == Kind::MACHINE_CONFIG && generated.contains(&id.name) {
        let summary = draft!(
            "The operator generates its own {}. The bootstrap render merges both, but the cluster overwrites yours.",
            id
        );
        let remedy = draft!(
            "Give it another name, such as {}-custom.",
            Draft::from(id.name.replace("-generated", ""))
        );
        return Some(Discrepancy::warning(
            id,
            Issue::new("generated-name", &seen.location, summary, remedy),
        ));
    }
    let input = Input::find(id.kind)?;
    let reads = |side| input.is_read(&seen.object, side, release);
    let issue = match (reads(Side::Bootstrap), reads(Side::Cluster)) {
        (true, false) => Issue::new(
            "only-bootstrap",
            &seen.location,
            draft!(
                "The bootstrap render uses {} with any name, but the cluster reads only the one named cluster.",
                id
            ),
            "Name it cluster. If another file has that object, move the settings there.",
        ),
        (false, true) => Issue::new(
            "only-cluster",
            &seen.location,
            match input.at_bootstrap.first() {
                Some(since) => draft!(
                    "The cluster renders {}, but the bootstrap render reads that kind only in {} and later.",
                    id,
                    since
                ),
                None => draft!(
                    "The cluster renders {}, but the bootstrap render never reads that kind.",
                    id
                ),
            },
            AFTERWARDS,
        ),
        _ => return None,
    };
    Some(Discrepancy::quiet(id, issue))
}

const AFTERWARDS: &str = "Move the file out of the folder, and apply it after the install.";

/// For an input that both sides read, and turn into different sources.
pub fn generated_differently(seen: &Seen, release: Release) -> Discrepancy {
    let summary = draft!(
        "In {}, the bootstrap render and the cluster generate different MachineConfigs from {}.",
        release,
        seen.id
    );
    Discrepancy::quiet(
        &seen.id,
        Issue::new("rendered-differently", &seen.location, summary, AFTERWARDS),
    )
}

/// For a drift that no single object explains.
pub fn unexplained() -> Discrepancy {
    let summary = "The two renders differ, and no single file is the cause.";
    let remedy = "Fix the other findings, and run preflight again.";
    Discrepancy {
        ids: Vec::new(),
        issue: Issue::new("rendered-differently", &Location::file(""), summary, remedy),
        always_warn: true,
    }
}
