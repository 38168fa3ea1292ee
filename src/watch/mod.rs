//! `watch`: polls an install until it has drifted or completed, and gathers everything at each new stage.
//!
//! Every poll reads the install directory again and opens new connections. So no code has to notice that a host
//! rebooted, that the API moved, or that this machine was suspended.

mod collected;
mod log;
mod schedule;
mod status;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use log::ProgressLog;
pub use schedule::End;

use super::live::{self, BundleWriter, Destination, RedactedBundle, Request};
use crate::diagnose;
use crate::diagnosis::{Diagnosis, Verdict};
use collected::{Collected, REQUIRED_LISTS};
use common::words::some_of;
use gather::bundle::Bundle;
use gather::{BOOTSTRAP, CLUSTER, Objects, Plan, Profile, Progress, Ssh, Stop};
use mco::kind::Kind;
use schedule::{Assessment, Schedule};
use status::{InstallProgress, InstallStatus};

const INTERVAL: Duration = Duration::from_secs(10);
const GATHER_TIMEOUT: Duration = Duration::from_secs(live::TIMEOUT_SECONDS as u64);

pub struct Timing {
    pub timeout: Duration,
    /// The pause between two polls.
    pub interval: Option<Duration>,
}

pub struct WatchResult {
    pub end: End,
    pub diagnosis: Diagnosis,
    pub redacted: RedactedBundle,
    /// Nothing was gathered from any host or API.
    pub is_empty: bool,
    /// The last bundle that was saved, in case the final one could not be saved.
    pub earlier: Option<PathBuf>,
}

struct Watcher<'a> {
    request: &'a Request,
    timeout: Duration,
    ssh: Ssh,
    stop: Stop,
    writer: BundleWriter,
    log: &'a ProgressLog<'a>,
    collected: Collected,
    schedule: Schedule,
}

pub fn watch(
    request: &Request,
    destination: Destination,
    timing: &Timing,
    log: &ProgressLog,
) -> Result<WatchResult> {
    let mut watcher = Watcher::start(request, destination, timing.timeout, log)?;
    let result = watcher.run(timing.interval.unwrap_or(INTERVAL.min(timing.timeout / 20)));
    if let (Err(_), Some(path)) = (&result, watcher.writer.last_written()) {
        log.info(&format!(
            "what was gathered so far is in {}",
            path.display()
        ));
    }
    result
}

impl<'a> Watcher<'a> {
    /// Fails now for every problem that waiting cannot fix. Asks for a passphrase while the user is still present.
    fn start(
        request: &'a Request,
        destination: Destination,
        timeout: Duration,
        log: &'a ProgressLog<'a>,
    ) -> Result<Self> {
        ensure!(
            request.hosted.is_none(),
            "a hosted cluster has no bootstrap host to watch: use gather"
        );
        let dir = request.install_dir(&|_| ()).unwrap_or_default();
        if request.dir.is_none() && request.kubeconfig.is_none() {
            ensure!(
                request.plan(&dir, timeout, &|_| ())?.has_a_source(),
                "nothing to watch: pass --dir, --bootstrap or --kubeconfig"
            );
        }
        let plan = request.plan_for_hosts(&dir, timeout);
        let expects_hosts = plan.names_hosts() || request.dir.is_some();
        let warn = |warning: &str| log.warn(warning);
        let ssh = request.login.prepare(&plan, expects_hosts, &warn)?;
        let writer = BundleWriter::reserve(destination)?;
        // Catches SIGHUP and ignores it, so that a closed terminal does not end the watch.
        Stop::after(timeout).or_on(&[SIGHUP])?;
        Ok(Self {
            request,
            timeout,
            ssh,
            stop: Stop::after(timeout).or_on(&[SIGINT, SIGTERM])?,
            writer,
            log,
            collected: Collected::default(),
            schedule: Schedule::default(),
        })
    }

    fn run(&mut self, interval: Duration) -> Result<WatchResult> {
        loop {
            if let Some(end) = self.poll()? {
                return self.conclude(end);
            }
            self.stop.sleep(interval);
            if let Some(reason) = self.stop.reason() {
                self.log.info(reason);
                return self.conclude(self.schedule.end_if_stopped());
            }
        }
    }

    /// The plan from the current install directory. None if there is no host or API to ask yet.
    fn plan(&self) -> Option<Plan> {
        let warn = |warning: &str| self.log.warn(warning);
        let dir = self.request.install_dir(&warn).unwrap_or_else(|error| {
            self.log.info_once(&format!("{error:#}"));
            Default::default()
        });
        // The installer writes the kubeconfig before it makes any host, so the address may still come.
        if let Some(advice) = self
            .request
            .advice(&dir)
            .filter(|_| dir.kubeconfig.is_some())
        {
            self.log.info_once(&format!("so far, {advice}"));
        }
        let plan = self.request.plan(&dir, self.timeout, &warn);
        let mut plan = plan.unwrap_or_else(|error| {
            self.log.info_once(&format!("{error:#}"));
            self.request.plan_for_hosts(&dir, self.timeout)
        });
        plan.ssh = self.ssh.clone();
        plan.ssh.keys.add_installers(dir.key);
        for kind in REQUIRED_LISTS {
            plan.profile.cluster.add(Objects::of(kind));
        }
        plan.has_a_source().then_some(plan)
    }

    fn gather(&self, plan: Plan) -> Result<Bundle> {
        live::collect(plan, &self.stop.within(GATHER_TIMEOUT), Progress::Silent)
    }

    fn poll(&mut self) -> Result<Option<End>> {
        let Some(plan) = self.plan() else {
            self.log.status("waiting for an address or a kubeconfig");
            return Ok(None);
        };
        let was_saved = self.collected.has_bootstraps_render();
        let poll = self.gather(for_a_poll(&plan, was_saved))?;
        let is_newly_saved = !was_saved && collected::has_bootstraps_render(&poll);
        if is_newly_saved {
            self.save_bootstrap_files(&poll)?;
        }
        if self.stop.is_due() {
            return Ok(None);
        }
        let status = InstallStatus::of(&poll);
        self.log_status(&poll, &status);
        // If bootstrap's render fails, the API never starts, and only that host's logs show why.
        let is_rendering = !was_saved && has_reached_bootstrap(&poll);
        let is_wanted = self.schedule.wants_everything(&status);
        if is_wanted || is_newly_saved || (is_rendering && self.schedule.has_paused()) {
            return self.gather_everything(plan, &status);
        }
        Ok(None)
    }

    fn save_bootstrap_files(&mut self, poll: &Bundle) -> Result<()> {
        self.collected.add(&without_the_api(poll));
        if let Some(path) = self.save()?.path {
            let path = path.display();
            self.log
                .info(&format!("bootstrap's files are saved in {path}"));
        }
        Ok(())
    }

    fn log_status(&self, poll: &Bundle, status: &InstallStatus) {
        for source in &poll.sources {
            if let Some(error) = &source.error
                && [BOOTSTRAP, CLUSTER].contains(&source.name.as_str())
            {
                self.log.info_once(&format!("{}: {error}", source.name));
            }
        }
        if status.stage == InstallProgress::NoApi && !self.collected.has_bootstraps_render() {
            self.log
                .status("waiting for bootstrap's rendered config and for the API");
        } else {
            self.log.status(&status.to_string());
        }
    }

    fn gather_everything(&mut self, plan: Plan, polled: &InstallStatus) -> Result<Option<End>> {
        let bundle = self.gather(plan)?;
        self.collected.add(&bundle);
        let warn = |warning: &str| self.log.warn(warning);
        self.collected
            .add_installers(self.request.installers_files(&warn));
        let redacted = self.save()?;
        if !collected::has_required_lists(&bundle) {
            return Ok(self.schedule.record(polled, None));
        }
        let assessment = Assessment::of(&diagnose::diagnose(&redacted.evidence, None)?);
        match &assessment {
            Assessment::Drift => self.log.info_once(
                "bootstrap rendered a different name; waiting to see whether the cluster renders again",
            ),
            Assessment::Errors(errors) => self.log.info_once(&format!("errors so far: {}", some_of(errors, 3))),
            Assessment::Clean | Assessment::Pending => {}
        }
        let stage = InstallStatus::of(&bundle).stage;
        Ok(self.schedule.record(polled, Some((stage, assessment))))
    }

    /// A full disk does not end the watch: the data stays in memory, and the next save may work.
    fn save(&mut self) -> Result<RedactedBundle> {
        let clear = self.collected.bundle();
        if !self.collected.has_files() {
            return self.writer.redact_only(&clear);
        }
        self.writer.save(&clear, &|warning| self.log.warn(warning))
    }

    fn conclude(&mut self, end: End) -> Result<WatchResult> {
        let redacted = self.save()?;
        let warn = |warning: &str| self.log.warn(warning);
        let redacted = self.writer.add_recovered_configs(
            &self.collected.bundle(),
            redacted,
            &self.stop,
            &warn,
        )?;
        let mut diagnosis = diagnose::diagnose(&redacted.evidence, None)?;
        if end == End::Stopped && diagnosis.verdict == Verdict::Drift {
            diagnosis = unconfirmed(diagnosis);
        }
        Ok(WatchResult {
            end,
            diagnosis,
            redacted,
            is_empty: !self.collected.has_files(),
            earlier: self.writer.last_written().map(Path::to_owned),
        })
    }
}

/// A poll reads two small lists. It also reads the bootstrap host's files, until they are saved.
fn for_a_poll(plan: &Plan, is_bootstrap_saved: bool) -> Plan {
    let mut profile = Profile::default();
    profile.cluster.objects = [Kind::NODE, Kind::POOL].map(Objects::of).into();
    if !is_bootstrap_saved {
        profile.bootstrap = plan.profile.bootstrap.clone();
        profile.bootstrap.commands.clear();
    }
    Plan {
        profile,
        ..plan.clone()
    }
}

fn has_reached_bootstrap(poll: &Bundle) -> bool {
    let mut sources = poll.sources.iter();
    sources.any(|source| source.name == BOOTSTRAP && source.route.is_some())
}

/// A poll reads too few lists to count as the cluster's state.
fn without_the_api(poll: &Bundle) -> Bundle {
    let mut hosts = poll.clone();
    hosts.sources.retain(|source| source.name != CLUSTER);
    hosts
}

/// For a watch that ended just after the first render, before drift was confirmed.
fn unconfirmed(mut diagnosis: Diagnosis) -> Diagnosis {
    diagnosis.verdict = Verdict::Inconclusive;
    diagnosis.summary =
        "The cluster rendered a different name than bootstrap. The watch ended too early to be sure that \
         the cluster will not render again. Run it again."
            .into();
    for pool in &mut diagnosis.pools {
        if pool.verdict == Verdict::Drift {
            pool.verdict = Verdict::Inconclusive;
            pool.summary = format!(
                "So far, the {} pool's rendered config differs from bootstrap's.",
                pool.name
            );
            pool.repairs.clear();
        }
    }
    diagnose::signature::signed(diagnosis)
}
