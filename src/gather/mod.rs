//! Runs a profile over SSH, the API and the local disk. The only code that is async or touches a network.
//!
//! All sources run at once on one thread, and write what arrives into a `Ledger`. The calling thread only waits for
//! the end, a signal or the deadline, so that nothing a source does can keep the bundle from being written.

mod api;
mod host;
mod install_dir;
mod ledger;
mod patience;
mod plan;
mod profile;
mod routes;
mod script;
mod sources;
mod ssh;

use std::time::Duration;

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};

pub use api::Kubeconfig;
pub use install_dir::InstallDir;
pub use plan::{Address, HostedCluster, Plan};
pub use profile::Profile;
pub use script::script;
pub use ssh::{Keys, KnownHosts, Ssh};

use crate::bundle::{Item, SourceRecord};
use ledger::Ledger;
use patience::Patience;

/// How long sources get to put down what they hold, once stopped.
const GRACE: Duration = Duration::from_secs(2);

/// From here on SIGINT, SIGTERM and SIGHUP only end the gathering, and no longer the process.
pub fn run(plan: Plan) -> Result<(Vec<SourceRecord>, Vec<Item>)> {
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .context("starting to gather")
    };
    let (watcher, worker, ledger) = (runtime()?, runtime()?, Ledger::default());
    watcher.block_on(async {
        let [mut interrupt, mut terminate, mut hangup] = [
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ];
        let ((stop, stopped), (done, mut finished)) = (watch::channel(None), oneshot::channel());
        let (timeout, patience, ledger) = (
            plan.timeout,
            Patience {
                limit: plan.patience,
                stop: stopped,
            },
            ledger.clone(),
        );
        std::thread::spawn(move || {
            tokio::task::LocalSet::new().block_on(&worker, async {
                sources::all(&plan, &patience, &ledger).await;
                done.send(())
            })
        });
        let reason = tokio::select! {
            _ = &mut finished => return Ok(()),
            _ = interrupt.recv() => "interrupted",
            _ = terminate.recv() => "terminated",
            _ = hangup.recv() => "terminated",
            () = tokio::time::sleep(timeout) => "stopped by --timeout",
        };
        stop.send_replace(Some(reason));
        // A source that does not stop in time is left behind, and the ledger says so.
        let _ = tokio::time::timeout(GRACE, finished).await;
        anyhow::Ok(())
    })?;
    Ok(ledger.close())
}
