//! Gets lost configs back: reads the install directories for that, and gives the search a time limit and a progress bar.

use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::evidence::{Evidence, SearchEnd, Side};
use crate::{diagnose, render};
use common::limits::{SEARCH_SECONDS, SEARCH_SECONDS_VARIABLE};
use gather::install_dir::Directory;
use mco::kind::Kind;
use mco::render::Objects;
use mco::template::Failure;

/// A search that ends sooner shows no bar.
const QUIET: Duration = Duration::from_millis(300);

/// Adds the lost configs that can be found, and a description of each search.
pub fn for_lost_configs(
    evidence: &mut Evidence,
    is_stopped: &(dyn Fn() -> bool + Sync),
) -> Result<()> {
    let of_directories = of_directories(evidence);
    let (limit, started) = (time_limit()?, Instant::now());
    // On a worker thread this is one of many searches, as in `triage`, which has a bar of its own.
    let is_alone = rayon::current_thread_index().is_none();
    let bar = OnceLock::new();
    diagnose::recover(evidence, &of_directories, &|tried| {
        let elapsed = started.elapsed();
        if is_alone && elapsed > QUIET {
            let bar = bar.get_or_init(|| bar_for(limit));
            bar.set_position(elapsed.as_secs());
            bar.set_message(tried.to_string());
        }
        if is_stopped() {
            Some(SearchEnd::Stopped)
        } else {
            (elapsed >= limit).then_some(SearchEnd::OutOfTime(limit))
        }
    });
    if let Some(bar) = bar.get() {
        bar.finish_and_clear();
    }
    Ok(())
}

/// The objects that a bootstrap host renders from, for each install directory among the inputs.
fn of_directories(evidence: &Evidence) -> Vec<Result<Objects, Failure>> {
    let Some(mut payload) = evidence.payload.clone() else {
        return Vec::new();
    };
    let in_cluster = evidence.all(Side::Cluster, Kind::FEATURE_GATE);
    payload
        .gates
        .extend(in_cluster.map(|gate| gate.value.clone()));
    let objects = |path: &Path| {
        let release = payload.release().or(evidence.release());
        let render = render::of_install(&Directory::read(path)?, &payload, release)?;
        let why_not = render
            .findings
            .first()
            .map_or(&render.summary, |it| &it.summary);
        let why_not = why_not.trim_end_matches('.').to_owned();
        Ok(render.rendered.context(why_not)?.objects)
    };
    let paths = evidence.inputs.iter().map(|input| Path::new(&input.path));
    let failure = |error: anyhow::Error| Failure::Unknown(format!("{error:#}"));
    paths
        .filter(|path| Directory::is_at(path))
        .map(|path| objects(path).map_err(failure))
        .collect()
}

fn time_limit() -> Result<Duration> {
    let seconds = match std::env::var_os(SEARCH_SECONDS_VARIABLE).filter(|text| !text.is_empty()) {
        Some(text) => text
            .to_string_lossy()
            .parse()
            .with_context(|| format!("reading {SEARCH_SECONDS_VARIABLE} as a number of seconds"))?,
        None => SEARCH_SECONDS,
    };
    Ok(Duration::from_secs(seconds.into()))
}

/// It is drawn on standard error, and only if that is a terminal.
fn bar_for(limit: Duration) -> ProgressBar {
    let template = "searching for a lost config {wide_bar} {pos}/{len} s, {msg} tried";
    let style = ProgressStyle::with_template(template).expect("a built-in template");
    ProgressBar::new(limit.as_secs()).with_style(style)
}
