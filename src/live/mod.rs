//! From live hosts and a live API to a bundle.

mod cluster;
mod installer;
mod request;
mod writer;

use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use cluster::{read_cluster, read_current_cluster, read_history};
pub use request::{Login, Request};
pub use writer::{BundleWriter, Destination, RedactedBundle, fallback_folders};

use gather::bundle::Bundle;
use gather::{Plan, Progress, Stop};

/// How long one gathering may take, unless the user says otherwise.
pub const TIMEOUT_SECONDS: u32 = 300;
/// How long to wait for one host or request, unless the user says otherwise.
const HOST_TIMEOUT: Duration = Duration::from_secs(15);

pub const NOT_SAVED: &str = "the bundle could not be written anywhere, so what was gathered is NOT saved. Free some disk space, or give -o a path on another disk";

/// Takes a line for standard error.
pub type Warn<'a> = &'a dyn Fn(&str);

/// Gathers once. The bundle is written if anything arrived, and then `Sealed::path` says where.
pub fn gather(
    request: &Request,
    destination: Destination,
    timeout: Duration,
    warn: Warn,
) -> Result<RedactedBundle> {
    let dir = request.install_dir(warn)?;
    let mut plan = request.plan(&dir, timeout, warn)?;
    if let Some(advice) = request.advice(&dir) {
        warn(advice);
    }
    ensure!(
        plan.has_a_source(),
        "nothing to gather from: pass --dir, --bootstrap, --master, --kubeconfig or --local"
    );
    plan.ssh = request.login.prepare(&plan, plan.names_hosts(), warn)?;
    plan.ssh.keys.add_installers(dir.key);
    let mut writer = BundleWriter::reserve(destination)?;
    let stop = Stop::after(timeout).or_on(&[SIGINT, SIGTERM, SIGHUP])?;
    let mut clear = collect(plan, &stop, Progress::shown())?;
    if !has_files(&clear) {
        return writer.redact_only(&clear);
    }
    clear.items.extend(request.installers_files(warn));
    let redacted = writer.save(&clear, warn)?;
    ensure!(redacted.path.is_some(), "{NOT_SAVED}");
    writer.add_recovered_configs(&clear, redacted, &stop, warn)
}

/// Reads the plan's sources once. The result is not redacted.
pub fn collect(plan: Plan, stop: &Stop, progress: Progress) -> Result<Bundle> {
    let mut bundle = gather::run(plan, stop, progress)?;
    installer::unpack_log_bundles(&mut bundle);
    Ok(bundle)
}

fn has_files(bundle: &Bundle) -> bool {
    let mut contents = bundle.items.iter().map(|item| &item.content);
    contents.any(|content| content.bytes().is_some())
}
