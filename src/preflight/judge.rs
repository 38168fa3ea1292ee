//! Runs every check on a folder, for one release or for all.

use super::exact::{Exact, ExactSide, Supplies};
use super::findings::{Findings, InstallOutcome, Issue};
use super::folder::Folder;
use super::location::Location;
use super::sides::Sides;
use super::{
    account, assisted, bootstrap, cluster, drift, host, lints, partial, proxy, refusals, skipped,
};
use crate::finding::Severity;
use gather::install_dir::File;
use mco::draft::{Draft, draft};
use mco::release::{Release, fact};
use mco::render::Side;

/// How `release` installs a directory with these files, whose paths start with `manifests/` or `openshift/`.
///
/// Without `manifests/cluster-config.yaml` they are judged as additions to a directory that installs.
pub fn judge(files: &[File], release: Release) -> Findings {
    judge_folder(&Folder::of(files), release, None).0
}

/// Only the bootstrap render, on the release's own templates.
pub fn at_bootstrap(
    folder: &Folder,
    supplies: Supplies,
    release: Release,
) -> (Findings, Option<ExactSide>) {
    let mut findings = Findings::default();
    let mut view = match supplies.is_on_host {
        true => host::read(folder, release, &mut findings),
        false => bootstrap::read(folder, release, &mut findings),
    };
    refusals::check(&mut view, true, release, &mut findings);
    let exact = Exact {
        supplies,
        folder,
        release,
    };
    let result = exact.check(&view, Side::Bootstrap, &mut findings);
    (findings, result)
}

fn judge_folder(
    folder: &Folder,
    release: Release,
    supplies: Option<Supplies>,
) -> (Findings, Sides) {
    let exact = supplies.map(|supplies| Exact {
        supplies,
        folder,
        release,
    });
    let (mut findings, mut sides) = (Findings::default(), Sides::default());
    skipped::report(folder, release, &mut findings);
    assisted::check(folder, &mut findings);
    let mut bootstrap = bootstrap::read(folder, release, &mut findings);
    refusals::check(&mut bootstrap, folder.is_complete(), release, &mut findings);
    if let Some(exact) = &exact {
        sides.bootstrap = exact.check(&bootstrap, Side::Bootstrap, &mut findings);
    }
    let mut created = cluster::create(folder, release, &mut findings);
    findings.leave_out_failed(&mut created.view);
    if !folder.is_complete() {
        partial::remove_installers_objects(
            folder,
            &mut bootstrap,
            &mut created.view,
            &mut findings,
        );
    }
    proxy::recompute(&mut created.view, release, &mut findings);
    let pools = lints::pools(&bootstrap, &created.view);
    lints::check_selectors(&created.view, release, &mut findings);
    let cluster = created.view.clone();
    let unmodelled = drift::check(bootstrap, created, release, exact.as_ref(), &mut findings);
    lints::check(&cluster, &pools, release, &mut findings);
    account::check(folder, &pools, &unmodelled, release, &mut findings);
    // Whatever makes bootstrap's name uncertain does the same in the cluster, and is reported once.
    if sides.bootstrap.as_ref().is_some_and(|side| side.is_certain) {
        sides.cluster = exact.and_then(|exact| exact.check(&cluster, Side::Cluster, &mut findings));
    }
    (findings, sides)
}

pub fn in_stated_release(
    folder: &Folder,
    release: Option<Release>,
    supplies: Option<Supplies>,
) -> (Findings, Sides) {
    match release {
        Some(release) => in_release(folder, release, supplies),
        None => (in_any_release(folder), Sides::default()),
    }
}

fn in_release(folder: &Folder, release: Release, supplies: Option<Supplies>) -> (Findings, Sides) {
    let (mut findings, sides) = judge_folder(folder, release, supplies);
    if !release.has(fact::PREFLIGHT_KNOWS) || release > Release::NEWEST {
        let summary = draft!(
            "bootdrift knows the rules of {} to {}. The rules of {} may be different.",
            Release::known()
                .find(|it| it.has(fact::PREFLIGHT_KNOWS))
                .unwrap_or(Release::NEWEST),
            Release::NEWEST,
            release
        );
        make_unknown(&mut findings, summary, "Check the other findings yourself.");
    }
    (findings, sides)
}

/// An outcome counts only if every release gives it.
fn in_any_release(folder: &Folder) -> Findings {
    let is_tried = |it: &Release| it.has(fact::PREFLIGHT_TRIES) && it.changes_a_fact();
    let tried: Vec<Release> = Release::known().filter(is_tried).collect();
    let mut all: Vec<Findings> = tried
        .iter()
        .map(|release| judge_folder(folder, *release, None).0)
        .collect();
    let agree = all
        .iter()
        .all(|findings| findings.outcome == all[0].outcome);
    let worst = (0..all.len())
        .max_by_key(|at| all[*at].outcome)
        .unwrap_or_default();
    let mut findings = all.swap_remove(worst);
    if !agree {
        let summary = draft!(
            "The directory does not name the release, and the outcome depends on it. The other findings are for {}.",
            tried[worst]
        );
        make_unknown(
            &mut findings,
            summary,
            "Add `--release X.Y`, with the version that `openshift-install version` prints.",
        );
    }
    findings
}

/// Errors become warnings.
fn make_unknown(findings: &mut Findings, summary: Draft, remedy: &'static str) {
    for finding in &mut findings.list {
        finding.severity = finding.severity.max(Severity::Warning);
    }
    findings.outcome = InstallOutcome::Unknown;
    findings.doubt(Issue::new("release", &Location::file(""), summary, remedy));
    findings.list.rotate_right(1);
}
