//! `watch`: glances at an install until it has drifted or completed, and gathers everything at each new stage.
//!
//! Every look starts afresh, from the install directory and with new connections. So nothing has to notice that a
//! host rebooted, that the API moved, or that this machine slept.

mod judge;
mod kept;
mod standing;
mod voice;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use judge::End;
pub use voice::Voice;

use super::live::{self, Destination, Keeper, Request, Sealed};
use crate::diagnose;
use crate::diagnosis::{Diagnosis, Verdict};
use common::words::some_of;
use gather::bundle::Bundle;
use gather::{BOOTSTRAP, CLUSTER, Objects, Plan, Profile, Progress, Ssh, Stop};
use judge::{Judge, News};
use kept::{DECIDING, Kept};
use mco::kind::Kind;
use standing::{Stage, Standing};

const INTERVAL: Duration = Duration::from_secs(10);
const LONGEST_LOOK: Duration = Duration::from_secs(live::TIMEOUT_SECONDS as u64);

pub struct Pace {
    pub timeout: Duration,
    /// The pause between two glances.
    pub interval: Option<Duration>,
}

pub struct Outcome {
    pub end: End,
    pub diagnosis: Diagnosis,
    pub sealed: Sealed,
    /// No host and no API ever gave a file.
    pub is_empty: bool,
    /// The last bundle that some place took, for when none took the final one.
    pub earlier: Option<PathBuf>,
}

struct Watcher<'a> {
    request: &'a Request,
    timeout: Duration,
    ssh: Ssh,
    stop: Stop,
    keeper: Keeper,
    voice: &'a Voice<'a>,
    kept: Kept,
    judge: Judge,
}

pub fn watch(
    request: &Request,
    destination: Destination,
    pace: &Pace,
    voice: &Voice,
) -> Result<Outcome> {
    let mut watcher = Watcher::start(request, destination, pace.timeout, voice)?;
    let outcome = watcher.run(pace.interval.unwrap_or(INTERVAL.min(pace.timeout / 20)));
    if let (Err(_), Some(path)) = (&outcome, watcher.keeper.last_written()) {
        voice.say(&format!(
            "what was gathered so far is in {}",
            path.display()
        ));
    }
    outcome
}

impl<'a> Watcher<'a> {
    /// All that waiting cannot mend fails here, and a passphrase is asked for while the user is still there.
    fn start(
        request: &'a Request,
        destination: Destination,
        timeout: Duration,
        voice: &'a Voice<'a>,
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
        let warn = |warning: &str| voice.warn(warning);
        let ssh = request.login.prepare(&plan, expects_hosts, &warn)?;
        let keeper = Keeper::reserve(destination)?;
        // An install outlasts many a terminal, and `nohup` should hold. Nothing reads this one.
        Stop::after(timeout).or_on(&[SIGHUP])?;
        Ok(Self {
            request,
            timeout,
            ssh,
            stop: Stop::after(timeout).or_on(&[SIGINT, SIGTERM])?,
            keeper,
            voice,
            kept: Kept::default(),
            judge: Judge::default(),
        })
    }

    fn run(&mut self, interval: Duration) -> Result<Outcome> {
        loop {
            if let Some(end) = self.look()? {
                return self.conclude(end);
            }
            self.stop.sleep(interval);
            if let Some(reason) = self.stop.reason() {
                self.voice.say(reason);
                return self.conclude(self.judge.end_if_stopped());
            }
        }
    }

    /// The plan as the install directory has it by now, if there is anything to ask yet.
    fn plan(&self) -> Option<Plan> {
        let warn = |warning: &str| self.voice.warn(warning);
        let dir = self.request.install_dir(&warn).unwrap_or_else(|error| {
            self.voice.say_once(&format!("{error:#}"));
            Default::default()
        });
        // The installer writes the kubeconfig before it makes any host, so the address may still come.
        if let Some(advice) = self
            .request
            .advice(&dir)
            .filter(|_| dir.kubeconfig.is_some())
        {
            self.voice.say_once(&format!("so far, {advice}"));
        }
        let plan = self.request.plan(&dir, self.timeout, &warn);
        let mut plan = plan.unwrap_or_else(|error| {
            self.voice.say_once(&format!("{error:#}"));
            self.request.plan_for_hosts(&dir, self.timeout)
        });
        plan.ssh = self.ssh.clone();
        plan.ssh.keys.add_installers(dir.key);
        for kind in DECIDING {
            plan.profile.cluster.add(Objects::of(kind));
        }
        plan.has_a_source().then_some(plan)
    }

    fn gather(&self, plan: Plan) -> Result<Bundle> {
        live::look(plan, &self.stop.within(LONGEST_LOOK), Progress::Silent)
    }

    fn look(&mut self) -> Result<Option<End>> {
        let Some(plan) = self.plan() else {
            self.voice.stand("waiting for an address or a kubeconfig");
            return Ok(None);
        };
        let was_saved = self.kept.has_bootstraps_render();
        let glance = self.gather(for_a_glance(&plan, was_saved))?;
        let is_newly_saved = !was_saved && kept::has_bootstraps_render(&glance);
        if is_newly_saved {
            self.save_bootstraps_side(&glance)?;
        }
        if self.stop.is_due() {
            return Ok(None);
        }
        let standing = Standing::of(&glance);
        self.tell(&glance, &standing);
        // If bootstrap's render fails, no API ever comes, and only that host's logs say why.
        let is_rendering = !was_saved && has_reached_bootstrap(&glance);
        let is_wanted = self.judge.wants_everything(&standing);
        if is_wanted || is_newly_saved || (is_rendering && self.judge.has_rested()) {
            return self.gather_everything(plan, &standing);
        }
        Ok(None)
    }

    fn save_bootstraps_side(&mut self, glance: &Bundle) -> Result<()> {
        self.kept.add(&without_the_api(glance));
        if let Some(path) = self.save()?.path {
            let path = path.display();
            self.voice
                .say(&format!("bootstrap's side is saved in {path}"));
        }
        Ok(())
    }

    fn tell(&self, glance: &Bundle, standing: &Standing) {
        for source in &glance.sources {
            if let Some(error) = &source.error
                && [BOOTSTRAP, CLUSTER].contains(&source.name.as_str())
            {
                self.voice.say_once(&format!("{}: {error}", source.name));
            }
        }
        if standing.stage == Stage::NoApi && !self.kept.has_bootstraps_render() {
            self.voice
                .stand("waiting for bootstrap's render and the API");
        } else {
            self.voice.stand(&standing.to_string());
        }
    }

    fn gather_everything(&mut self, plan: Plan, glanced: &Standing) -> Result<Option<End>> {
        let look = self.gather(plan)?;
        self.kept.add(&look);
        let warn = |warning: &str| self.voice.warn(warning);
        self.kept
            .add_installers(self.request.installers_files(&warn));
        let sealed = self.save()?;
        if !kept::has_deciding_lists(&look) {
            return Ok(self.judge.weigh(glanced, None));
        }
        let news = News::of(&diagnose::diagnose(&sealed.evidence, None)?);
        match &news {
            News::Drift => self.voice.say_once(
                "that is not the name that bootstrap rendered; seeing whether the cluster renders again",
            ),
            News::Errors(errors) => self.voice.say_once(&format!("errors so far: {}", some_of(errors, 3))),
            News::Clean | News::Pending => {}
        }
        let stage = Standing::of(&look).stage;
        Ok(self.judge.weigh(glanced, Some((stage, news))))
    }

    /// A disk that is full may have room next time, and what is kept is still in memory.
    fn save(&mut self) -> Result<Sealed> {
        let clear = self.kept.bundle();
        if !self.kept.has_files() {
            return self.keeper.seal(&clear);
        }
        self.keeper
            .save(&clear, &|warning| self.voice.warn(warning))
    }

    fn conclude(&mut self, end: End) -> Result<Outcome> {
        let sealed = self.save()?;
        let warn = |warning: &str| self.voice.warn(warning);
        let sealed = self
            .keeper
            .improve(&self.kept.bundle(), sealed, &self.stop, &warn)?;
        let mut diagnosis = diagnose::diagnose(&sealed.evidence, None)?;
        if end == End::Stopped && diagnosis.verdict == Verdict::Drift {
            diagnosis = unconfirmed(diagnosis);
        }
        Ok(Outcome {
            end,
            diagnosis,
            sealed,
            is_empty: !self.kept.has_files(),
            earlier: self.keeper.last_written().map(Path::to_owned),
        })
    }
}

/// Two small lists, and until they are saved the bootstrap host's files.
fn for_a_glance(plan: &Plan, is_bootstrap_saved: bool) -> Plan {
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

fn has_reached_bootstrap(glance: &Bundle) -> bool {
    let mut sources = glance.sources.iter();
    sources.any(|source| source.name == BOOTSTRAP && source.route.is_some())
}

/// A glance's lists are too few to be the cluster's side.
fn without_the_api(glance: &Bundle) -> Bundle {
    let mut hosts = glance.clone();
    hosts.sources.retain(|source| source.name != CLUSTER);
    hosts
}

/// The diagnosis of an install that was left just after its first render.
fn unconfirmed(mut diagnosis: Diagnosis) -> Diagnosis {
    diagnosis.verdict = Verdict::Inconclusive;
    diagnosis.summary =
        "The cluster rendered another name than bootstrap, but the watch ended before it was \
                         certain that the cluster would not render again. Run it once more."
            .into();
    for pool in &mut diagnosis.pools {
        if pool.verdict == Verdict::Drift {
            pool.verdict = Verdict::Inconclusive;
            pool.summary = format!("The {} pool's render differs so far.", pool.name);
            pool.repairs.clear();
        }
    }
    diagnose::signature::signed(diagnosis)
}
