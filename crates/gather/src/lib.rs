//! Runs a profile over SSH, the API and the local disk. The only code that is async or touches a network.
//!
//! All sources run at once on one thread, and write what arrives into a `Ledger`. The calling thread only waits for
//! the end, a signal or the deadline, so that nothing a source does can keep the bundle from being written.
//!
//! Each of these uses only those before it: `ssh`, `api`, `host` and `config_server`, `plan`, `routes`, `sources`.
//!
//! This crate is internal to bootdrift. Any release may change any item in it.

mod address;
mod api;
pub mod bundle;
mod config_server;
mod host;
mod hosted;
pub mod install_dir;
mod ledger;
mod output;
mod patience;
mod plan;
mod profile;
mod progress;
mod routes;
mod script;
mod sources;
mod ssh;
mod stop;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::watch;

pub use address::Address;
pub use api::{Kubeconfig, is_control_plane};
pub use config_server::Pointer;
pub use hosted::HostedCluster;
pub use plan::Plan;
pub use profile::{Objects, Profile};
pub use progress::Progress;
pub use script::script;
pub use sources::{BOOTSTRAP, CLUSTER, CONFIG_SERVER, NODES};
pub use ssh::{Keys, KnownHosts, Ssh, SshConfig};
pub use stop::Stop;

use crate::bundle::Bundle;
use ledger::Ledger;
use patience::Patience;

/// How long sources get to put down what they hold, once stopped.
const GRACE: Duration = Duration::from_secs(2);

/// All that the plan's sources gave until they were done or had to stop, with its secrets still in it.
pub fn run(plan: Plan, stop: &Stop, progress: Progress) -> Result<Bundle> {
    let mut bundle = nothing();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .context("starting to gather")?;
    let (tell_to_stop, told_to_stop) = watch::channel(None);
    let patience = Patience {
        limit: plan.patience,
        stop: told_to_stop,
    };
    let ledger = Ledger::new(progress);
    let (done, finished) = mpsc::channel();
    let shared = ledger.clone();
    std::thread::spawn(move || {
        tokio::task::LocalSet::new().block_on(&runtime, async {
            sources::all(&plan, &patience, &shared).await;
            done.send(())
        })
    });
    while finished.recv_timeout(stop::TICK) == Err(RecvTimeoutError::Timeout) {
        if let Some(reason) = stop.reason() {
            tell_to_stop.send_replace(Some(reason));
            // A source that does not stop in time is left behind, and the ledger says so.
            let _ = finished.recv_timeout(GRACE);
            break;
        }
    }
    (bundle.sources, bundle.items) = ledger.close();
    Ok(bundle)
}

/// A bundle of this moment, with nothing in it yet.
pub fn nothing() -> Bundle {
    Bundle {
        created: jiff::Timestamp::now(),
        redacted: false,
        sources: Vec::new(),
        items: Vec::new(),
        converted: None,
    }
}
