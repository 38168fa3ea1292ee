//! Every file and object ends as judged, unrelated or not judged. One that is not judged leaves the outcome unknown.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use super::findings::{FileEntry, Findings, Issue};
use super::folder::Folder;
use super::location::Location;
use super::view::{self, FixedFile, View};
use super::{os_image, refusals};
use mco::draft::{Draft, draft, quotes};
use mco::kind::{Kind, ObjectRef};
use mco::lint::title;
use mco::reach::{self, Influence, Judgement, NotJudged, Reach};
use mco::release::Release;

/// Accounts for the manifests. `unmodelled` are the kinds that a render had to leave out, each with the reason.
pub fn check(
    folder: &Folder,
    pools: &View,
    unmodelled: &BTreeMap<Kind, String>,
    release: Release,
    findings: &mut Findings,
) {
    let unmodelled = to_blame(folder, unmodelled);
    for manifest in folder.manifests.values() {
        let documents = &manifest.documents;
        if let Some(unreadable) = documents.past_our_limit() {
            let why = draft!("It is {}.", unreadable.why);
            findings.account(FileEntry::file(&manifest.path, Judgement::NotJudged, why));
        } else if documents.objects().next().is_none() {
            findings.account(FileEntry::file(&manifest.path, Judgement::Judged, ""));
        }
        for (at, object) in documents.objects() {
            let location = manifest.location(at);
            if let Some(issue) = refusals::of_profile(object, &location, folder, release) {
                findings.fail_render(issue);
            }
            let (judgement, why) = match reach_in_install(object, &unmodelled, release) {
                _ if findings.has_failed(&location) => (Judgement::Judged, Draft::default()),
                Reach::Judged(_) | Reach::Unrelated if findings.is_doubted(&location) => {
                    (Judgement::NotJudged, "See the warning about it.".into())
                }
                Reach::Judged(_) => (Judgement::Judged, Draft::default()),
                Reach::Unrelated => (Judgement::Unrelated, Draft::default()),
                Reach::NotJudged(found) => {
                    let issue = issue(&location, object, &found, pools);
                    let why = draft!("It {}.", found.reason);
                    findings.not_judged(issue);
                    (Judgement::NotJudged, why)
                }
            };
            findings.account(FileEntry {
                object: Some(title(object)),
                ..FileEntry::file(&location.path, judgement, why)
            });
        }
    }
}

/// A generator that fails leaves out every kind that it reads. The installer's kinds are reported only if no other is.
fn to_blame<'a>(folder: &Folder, all: &'a BTreeMap<Kind, String>) -> BTreeMap<Kind, &'a str> {
    let is_from_installer = |kind| kind == Kind::FEATURE_GATE || view::has_fixed_files(kind);
    let users_kinds = folder.objects().filter_map(Kind::of);
    let users_kinds = users_kinds.filter(|kind| !is_from_installer(*kind));
    let users_reasons = Vec::from_iter(users_kinds.filter_map(|kind| all.get(&kind)));
    all.iter()
        .filter(|(kind, reason)| !is_from_installer(**kind) || !users_reasons.contains(reason))
        .map(|(kind, reason)| (*kind, reason.as_str()))
        .collect()
}

fn reach_in_install(object: &Value, unmodelled: &BTreeMap<Kind, &str>, release: Release) -> Reach {
    let not_predicted = |why: Draft| {
        let reason = draft!(
            "is rendered in a way that bootdrift cannot predict ({})",
            why
        );
        Reach::NotJudged(NotJudged::anywhere(Influence::MakesInputs, reason))
    };
    let is_fixed = |kind: &Kind| FixedFile::find(&ObjectRef::to(*kind, object)).is_some();
    let reach = match Kind::of(object).filter(is_fixed) {
        Some(kind) => Reach::Judged(kind),
        None if reach::is_unrelated_in_install(object) => Reach::Unrelated,
        None => reach::object(object, release),
    };
    match reach {
        Reach::Judged(Kind::OS_IMAGE_STREAM) if os_image::reads_stream(object, release) => reach,
        Reach::Judged(Kind::CONTROLLER_CONFIG) => {
            not_predicted("the operator creates its own".into())
        }
        Reach::Judged(Kind::NODE) => {
            not_predicted("its labels and annotations select its config".into())
        }
        Reach::Judged(kind) => unmodelled
            .get(&kind)
            .map_or(reach, |why| not_predicted(why.to_string().into())),
        _ => reach,
    }
}

fn issue(location: &Location, object: &Value, found: &NotJudged, pools: &View) -> Issue {
    let definitions = Vec::from_iter(pools.iter().map(|pool| Value::clone(&pool.object)));
    let reached = found.scope.pools(&definitions, &view::objects(pools));
    let summary = draft!(
        "{} was not judged: it {}. It could reach the nodes of {}.",
        title(object),
        found.reason,
        quotes(reached.iter().sorted().dedup(), 4)
    );
    let remedy = "Move the file out of the folder, and apply it after the install. If the install needs it, run `bootdrift watch` during the install to detect drift.";
    Issue::new("not-judged", location, summary, remedy)
}
