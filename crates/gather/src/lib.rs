//! Runs a profile over SSH, the API and the local disk. The only code that is async or touches a network.
//!
//! All sources run at once on one thread, and write into a `Collector`. The calling thread only waits for the end, a
//! signal or the deadline. So no source can prevent the bundle from being written.
//!
//! Each of these uses only those before it: `ssh`, `api`, `host` and `config_server`, `plan`, `templates`, `routes`,
//! `nodes`, `sources`.
//!
//! This crate is internal to bootdrift. Any release may change any item in it.

mod address;
mod api;
pub mod bundle;
mod collector;
mod config_server;
mod host;
mod hosted;
pub mod install_dir;
mod nodes;
mod output;
mod plan;
mod profile;
mod progress;
mod routes;
mod script;
mod sources;
mod ssh;
mod stop;
mod templates;
mod timeout;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::watch;

pub use address::Address;
pub use api::Kubeconfig;
pub use config_server::Pointer;
pub use hosted::HostedCluster;
pub use nodes::NODES;
pub use plan::Plan;
pub use profile::{Objects, OnHost, Profile};
pub use progress::Progress;
pub use script::script;
pub use sources::{BOOTSTRAP, CLUSTER, CONFIG_SERVER};
pub use ssh::{Keys, KnownHosts, Ssh, SshConfig};
pub use stop::Stop;

use crate::bundle::Bundle;
use collector::Collector;
use timeout::Timeout;

/// How long stopped sources get to save what they have.
const GRACE: Duration = Duration::from_secs(2);

/// Everything that the plan's sources sent before they finished or were stopped. It is not redacted.
pub fn run(plan: Plan, stop: &Stop, progress: Progress) -> Result<Bundle> {
    let mut bundle = Bundle::empty();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .context("starting to gather")?;
    let (tell_to_stop, told_to_stop) = watch::channel(None);
    let timeout = Timeout {
        limit: plan.host_timeout,
        stop: told_to_stop,
    };
    let collector = Collector::new(progress);
    let (done, finished) = mpsc::channel();
    let shared = collector.clone();
    std::thread::spawn(move || {
        tokio::task::LocalSet::new().block_on(&runtime, async {
            sources::all(&plan, &timeout, &shared).await;
            done.send(())
        })
    });
    while finished.recv_timeout(stop::TICK) == Err(RecvTimeoutError::Timeout) {
        if let Some(reason) = stop.reason() {
            tell_to_stop.send_replace(Some(reason));
            // A source that does not stop in time is recorded as unfinished.
            let _ = finished.recv_timeout(GRACE);
            break;
        }
    }
    (bundle.sources, bundle.items) = collector.close();
    Ok(bundle)
}
