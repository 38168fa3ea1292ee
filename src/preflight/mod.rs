//! How an install will end, told from its manifests. No I/O.
//!
//! Two programs read the same folder, and not alike. Each is modelled here, each one's view goes through the
//! render, and the two results are compared:
//!
//! ```text
//! files ─ folder ─ documents ─┬─ bootstrap ─ View ─ render ─┬─ drift ─ gaps ─ account
//!                             └─ cluster ─── View ─ render ─┘
//! ```

mod account;
mod api;
mod assisted;
mod base;
mod bootstrap;
mod cluster;
mod documents;
mod drift;
mod findings;
mod folder;
mod forecast;
mod gaps;
mod os_image;
mod partial;
mod proxy;
mod reach;
mod refusals;
mod render;
mod served;
mod size;
mod stated;
mod unread;
mod usual;
mod view;

pub use findings::{Findings, Outcome};
pub use forecast::{Forecast, forecast};

use crate::intake::install_dir::File;
use folder::Folder;
use mco::release::Release;

/// How `release` installs a directory with these files, whose paths start with `manifests/` or `openshift/`.
///
/// Without `manifests/cluster-config.yaml` they are taken as additions to a directory that installs.
/// The findings are not redacted.
pub fn judge(files: &[File], release: Release) -> Findings {
    judge_folder(&Folder::of(files), release)
}

fn judge_folder(folder: &Folder, release: Release) -> Findings {
    let mut findings = Findings::default();
    unread::report(folder, release, &mut findings);
    assisted::check(folder, &mut findings);
    let mut bootstrap = bootstrap::read(folder, release, &mut findings);
    refusals::check(&mut bootstrap, folder.is_whole(), release, &mut findings);
    let mut created = cluster::create(folder, release, &mut findings);
    findings.leave_out_failed(&mut created.view);
    if !folder.is_whole() {
        partial::set_aside(folder, &mut bootstrap, &mut created.view, &mut findings);
    }
    proxy::recompute(&mut created.view, release, &mut findings);
    let pools = reach::pools(&bootstrap, &created.view);
    reach::check_selectors(&created.view, release, &mut findings);
    let cluster = created.view.clone();
    let unfollowed = drift::check(bootstrap, created, release, &mut findings);
    reach::check(&cluster, &pools, release, &mut findings);
    account::check(folder, &pools, &unfollowed, release, &mut findings);
    findings
}

#[cfg(test)]
mod tests;
