//! Where the two views part, and where the two renders treat one object differently. `drift` weighs them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::documents::title;
use super::findings::{Fault, Place};
use super::proxy;
use super::view::{Fixed, Seen, View};
use common::json::leaves;
use common::words::some_of;
use mco::kind::{Kind, ObjectRef};
use mco::release::{Release, fact};
use mco::render::{Input, Side};

pub struct Gap {
    /// The objects that the two sides see differently.
    pub ids: Vec<ObjectRef>,
    pub fault: Fault,
    /// Something that the user wrote is lost or doubled, so it is worth a warning even if no pool drifts.
    pub is_a_slip: bool,
}

impl Gap {
    fn slip(id: &ObjectRef, fault: Fault) -> Self {
        Self {
            ids: vec![id.clone()],
            fault,
            is_a_slip: true,
        }
    }

    fn quiet(id: &ObjectRef, fault: Fault) -> Self {
        Self {
            is_a_slip: false,
            ..Self::slip(id, fault)
        }
    }
}

/// The differences between the views. `dropped` are the documents that cluster-bootstrap never loads.
pub fn between(bootstrap: &View, cluster: &View, dropped: &[(Place, &Value)]) -> Vec<Gap> {
    let mut sides: BTreeMap<&ObjectRef, (Vec<&Seen>, Option<&Seen>)> = BTreeMap::new();
    for seen in bootstrap {
        sides.entry(&seen.id).or_default().0.push(seen);
    }
    for seen in cluster {
        sides.entry(&seen.id).or_default().1 = Some(seen);
    }
    let mut gaps = Vec::new();
    let mut doubled_places = BTreeSet::new();
    // What a file's later documents give bootstrap and nothing gives the cluster.
    let mut only_later: BTreeMap<&str, Vec<ObjectRef>> = BTreeMap::new();
    for (id, (read, created)) in sides {
        match (read.as_slice(), created) {
            ([], None) => {}
            ([first, ..], None) => only_later
                .entry(&first.place.path)
                .or_default()
                .push(id.clone()),
            ([], Some(created)) => gaps.push(only_cluster(created)),
            ([only], Some(created)) if only.place == created.place => {
                gaps.extend(altered(only, created))
            }
            (_, Some(created)) => {
                doubled_places.extend(read.iter().map(|seen| &seen.place));
                gaps.push(doubled(&read, created));
            }
        }
    }
    let mut lost: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (place, object) in dropped
        .iter()
        .filter(|(place, _)| !doubled_places.contains(place))
    {
        lost.entry(&place.path).or_default().push(title(object));
    }
    for (path, titles) in lost {
        let summary = format!(
            "cluster-bootstrap creates only a file's first document, so the cluster never gets {}.",
            some_of(&titles, 3)
        );
        gaps.push(Gap {
            ids: only_later.remove(path).unwrap_or_default(),
            fault: Fault::new(
                "second-document",
                &Place::file(path),
                summary,
                "Give each document a file of its own.",
            ),
            is_a_slip: true,
        });
    }
    for (path, ids) in only_later {
        let titles: Vec<String> = ids.iter().map(ToString::to_string).collect();
        let summary = format!(
            "Bootstrap takes this file for {}, and the cluster has no object of that name.",
            some_of(&titles, 3)
        );
        let remedy = "Give the object in it that name and namespace again.";
        let fault = Fault::new("only-bootstrap", &Place::file(path), summary, remedy);
        gaps.push(Gap {
            ids,
            fault,
            is_a_slip: false,
        });
    }
    gaps
}

fn only_cluster(created: &Seen) -> Gap {
    let id = &created.id;
    let (summary, remedy) = match Fixed::find(id) {
        Some(fixed) => (
            format!("The cluster renders {id}, and bootstrap looks for it only in a file named {}.", fixed.file),
            format!("Rename the file to manifests/{}. If the installer writes that one too, make the change there.", fixed.file),
        ),
        None if id.kind == Kind::CONFIG_MAP => (
            format!("The cluster adds {id}, which Proxy's `trustedCA` names, to the nodes' trust. Bootstrap does not."),
            "Give the certificates as `additionalTrustBundle` in install-config.yaml, and let `trustedCA` name user-ca-bundle.".to_owned(),
        ),
        None => (
            format!("The cluster gets {id}, and the bootstrap render does not read a hidden file."),
            "Remove the dot from the start of the file's name.".to_owned(),
        ),
    };
    Gap::quiet(
        id,
        Fault::new("only-cluster", &created.place, summary, remedy),
    )
}

/// Both sides have the object from the same document, and something changes it on the way into the cluster.
fn altered(read: &Seen, created: &Seen) -> Option<Gap> {
    let id = &read.id;
    if id.kind == Kind::PROXY {
        return Some(Gap::quiet(id, proxy::difference(read, created)?));
    }
    if id.kind == Kind::POOL && read.object != created.object {
        let summary = format!(
            "In the cluster the operator gives {id} its own labels, and {} its own selector. Bootstrap takes this one as it is.",
            fact::MANIFEST_REPLACES_POOL.earlier()
        );
        return Some(Gap::quiet(
            id,
            Fault::new("altered-object", &read.place, summary, POOL_REMEDY),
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
    if let Some((field, _)) = all.iter().find(has_longer_text) {
        let summary = format!(
            "The file ends inside `{field}` of {id}, without a line break. The bootstrap render adds one to that text, and cluster-bootstrap does not."
        );
        let remedy = "End the file with a line break.";
        let fault = Fault::new("altered-object", &read.place, summary, remedy);
        return Some(Gap::quiet(id, fault));
    }
    let lost: Vec<String> = all
        .iter()
        .filter(|(field, _)| !kept.contains_key(field))
        .map(|(field, _)| format!("`{field}`"))
        .collect();
    let remedy = match id.kind {
        Kind::MACHINE_CONFIG => "Remove it: this release's CRD has no such field.",
        _ => "Write the label's empty value as \"\".",
    };
    let summary = format!(
        "The API server drops {} from {id}, and bootstrap keeps it.",
        some_of(&lost, 3)
    );
    Some(Gap::slip(
        id,
        Fault::new("altered-object", &read.place, summary, remedy),
    ))
}

const POOL_REMEDY: &str = "Delete the file, and select the pool by its own label, `pools.operator.machineconfiguration.openshift.io/NAME: \"\"`.";

fn doubled(read: &[&Seen], created: &Seen) -> Gap {
    const CHECK: &str = "doubled-name";
    let id = &created.id;
    if let Some(fixed) = Fixed::find(id) {
        let own = &read[0].place.path;
        let summary = format!(
            "The cluster gets {id} from this file, whose name sorts first. Bootstrap reads only {}.",
            fixed.file
        );
        let remedy = format!(
            "Make the change in {own}, or better in install-config.yaml, and delete this file."
        );
        return Gap::slip(id, Fault::new(CHECK, &created.place, summary, remedy));
    }
    let other = read
        .iter()
        .rfind(|seen| seen.place != created.place)
        .map_or(created, |seen| seen);
    if other.place.is_built_in() {
        let summary = format!(
            "Bootstrap has the operator's {id} beside this one, and generates the pool's sources for both."
        );
        return Gap::quiet(id, Fault::new(CHECK, &created.place, summary, POOL_REMEDY));
    }
    let first = created.place.shown();
    let at_bootstrap = match Input::find(id.kind).and_then(|input| input.only_named) {
        None if read.len() > 1 => "takes both",
        _ => "takes the last",
    };
    let summary = format!(
        "{id} is also in {first}. The cluster keeps that one, and the bootstrap render {at_bootstrap}."
    );
    let remedy = if other.object == created.object {
        "Delete one of the two."
    } else if at_bootstrap == "takes both" {
        "Delete the one that you do not want, or give it another name."
    } else {
        "Put the settings of both into one, and delete the other."
    };
    Gap::slip(id, Fault::new(CHECK, &other.place, summary, remedy))
}

/// Why the two renders may treat `seen` differently although both have it. `generated` are the operator's names.
pub fn one_sided(seen: &Seen, generated: &BTreeSet<String>, release: Release) -> Option<Gap> {
    let id = &seen.id;
    if id.kind == Kind::MACHINE_CONFIG && generated.contains(&id.name) {
        let summary = format!(
            "The operator has a config of its own named {}. Bootstrap merges both, and the cluster overwrites this one.",
            id.name
        );
        let remedy = format!(
            "Give it a name of your own, such as {}-custom.",
            id.name.replace("-generated", "")
        );
        return Some(Gap::slip(
            id,
            Fault::new("generated-name", &seen.place, summary, remedy),
        ));
    }
    let input = Input::find(id.kind)?;
    let reads = |side| input.is_read(&seen.object, side, release);
    let fault = match (reads(Side::Bootstrap), reads(Side::Cluster)) {
        (true, false) => Fault::new(
            "only-bootstrap",
            &seen.place,
            format!(
                "Bootstrap takes {id} whatever its name, and the cluster reads only the one named cluster."
            ),
            "Name it cluster. If another file has that object, move the settings there.",
        ),
        (false, true) => Fault::new(
            "only-cluster",
            &seen.place,
            match input.at_bootstrap.first() {
                Some(since) => format!(
                    "The cluster renders {id}, and the bootstrap render reads that kind only from {since} on."
                ),
                None => format!(
                    "The cluster renders {id}, and the bootstrap render never reads that kind."
                ),
            },
            AFTERWARDS,
        ),
        _ => return None,
    };
    Some(Gap::quiet(id, fault))
}

const AFTERWARDS: &str = "Move the file out of the folder, and apply it after the install.";

/// For an input that both sides read, and turn into different sources.
pub fn generated_differently(seen: &Seen, release: Release) -> Gap {
    let summary = format!(
        "In {release} the bootstrap render and the cluster's controller make different sources of {}.",
        seen.id
    );
    Gap::quiet(
        &seen.id,
        Fault::new("rendered-differently", &seen.place, summary, AFTERWARDS),
    )
}
