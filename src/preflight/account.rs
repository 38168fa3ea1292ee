//! Every file and object ends as judged, unrelated or not judged. One that is not judged leaves the outcome unknown.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::documents::title;
use super::findings::{Fault, Findings, Place};
use super::folder::Folder;
use super::view::{self, Fixed, View};
use super::{os_image, usual};
use common::words::some_of;
use mco::kind::{Kind, ObjectRef};
use mco::reach::judgement::Judgement;
use mco::reach::{self, NotJudged, Reach, Why};
use mco::release::Release;

/// A file, or one object in it.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub file: String,
    /// `Kind/name`, or null for the file as a whole.
    pub object: Option<String>,
    pub judgement: Judgement,
    /// A sentence, where the kind of object does not say enough.
    pub reason: Option<String>,
}

impl Entry {
    pub fn file(path: &str, judgement: Judgement, reason: impl ToString) -> Self {
        Self {
            file: path.to_owned(),
            object: None,
            judgement,
            reason: Some(reason.to_string()).filter(|reason| !reason.is_empty()),
        }
    }
}

/// Accounts for the manifests. `unfollowed` are the kinds that a render had to leave out, each with the reason.
pub fn check(
    folder: &Folder,
    pools: &View,
    unfollowed: &BTreeMap<Kind, String>,
    release: Release,
    findings: &mut Findings,
) {
    let unfollowed = to_blame(folder, unfollowed);
    for manifest in folder.manifests.values() {
        let documents = &manifest.documents;
        let whole = manifest.place(0);
        if let Some(unreadable) = documents.past_our_limit() {
            let why = format!("It is {}.", unreadable.why);
            findings.account(Entry::file(&whole.path, Judgement::NotJudged, why));
        } else if documents.objects().next().is_none() {
            findings.account(Entry::file(&whole.path, Judgement::Judged, ""));
        }
        for (at, object) in documents.objects() {
            let place = manifest.place(at);
            let (judgement, why) = match reach_in_install(object, &unfollowed, release) {
                _ if findings.has_failed(&place) => (Judgement::Judged, String::new()),
                Reach::Judged(_) | Reach::Unrelated if findings.is_doubted(&place) => {
                    (Judgement::NotJudged, "A warning says why.".to_owned())
                }
                Reach::Judged(_) => (Judgement::Judged, String::new()),
                Reach::Unrelated => (Judgement::Unrelated, String::new()),
                Reach::NotJudged(found) => {
                    let fault = fault(&place, object, &found, pools);
                    let why = format!("It {}.", found.reason);
                    findings.not_judged(fault);
                    (Judgement::NotJudged, why)
                }
            };
            findings.account(Entry {
                object: Some(title(object)),
                ..Entry::file(&place.path, judgement, why)
            });
        }
    }
}

/// A generator that gives up leaves out every kind that it reads. The installer's own are blamed only if no other is.
fn to_blame<'a>(folder: &Folder, all: &'a BTreeMap<Kind, String>) -> BTreeMap<Kind, &'a str> {
    let is_the_installers = |kind| kind == Kind::FEATURE_GATE || view::has_fixed_files(kind);
    let users_kinds = folder.objects().filter_map(Kind::of);
    let users_kinds = users_kinds.filter(|kind| !is_the_installers(*kind));
    let users_reasons = Vec::from_iter(users_kinds.filter_map(|kind| all.get(&kind)));
    all.iter()
        .filter(|(kind, reason)| !is_the_installers(**kind) || !users_reasons.contains(reason))
        .map(|(kind, reason)| (*kind, reason.as_str()))
        .collect()
}

fn reach_in_install(object: &Value, unfollowed: &BTreeMap<Kind, &str>, release: Release) -> Reach {
    let not_followed = |why: &str| {
        let reason = format!("is rendered in a way that bootdrift does not follow ({why})");
        Reach::NotJudged(NotJudged::anywhere(Why::MakesInputs, reason))
    };
    let is_fixed = |kind: &Kind| Fixed::find(&ObjectRef::to(*kind, object)).is_some();
    let reach = match Kind::of(object).filter(is_fixed) {
        Some(kind) => Reach::Judged(kind),
        None if usual::is_unrelated(object) => Reach::Unrelated,
        None => reach::object(object, release),
    };
    match reach {
        Reach::Judged(Kind::OS_IMAGE_STREAM) if os_image::reads_stream(object, release) => reach,
        Reach::Judged(Kind::CONTROLLER_CONFIG) => not_followed("the operator makes its own"),
        Reach::Judged(Kind::NODE) => not_followed("its labels and annotations pick its config"),
        Reach::Judged(kind) => unfollowed.get(&kind).map_or(reach, |why| not_followed(why)),
        _ => reach,
    }
}

fn fault(place: &Place, object: &Value, found: &NotJudged, pools: &View) -> Fault {
    let definitions = Vec::from_iter(pools.iter().map(|pool| Value::clone(&pool.object)));
    let mut reached = found.scope.pools(&definitions, &view::objects(pools));
    reached.sort_unstable();
    reached.dedup();
    let summary = format!(
        "{} was not judged: it {}. It could reach the nodes of {}.",
        title(object),
        found.reason,
        some_of(&reached, 4)
    );
    let remedy = "Move the file out, and apply it after the install. If the install needs it, run `bootdrift watch` during the install: it stops at drift.";
    Fault::new("not-judged", place, summary, remedy)
}
