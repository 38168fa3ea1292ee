//! From live hosts and a live API to a bundle.

mod installer;
mod request;
mod writer;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use request::{Login, Request};
pub use writer::{BundleWriter, Destination, RedactedBundle, fallback_folders};

use gather::bundle::{Bundle, Content};
use gather::{CLUSTER, Kubeconfig, OnHost, Plan, Profile, Progress, Stop};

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

/// The API's objects of the default profile, with their secrets still in them. A kind that could not be read is
/// recorded in the bundle, as `gather` records it. If `exec` works, it adds the templates and nodes' changed files.
pub fn read_cluster(kubeconfig: &Path) -> Result<Bundle> {
    read_objects(
        Kubeconfig::own(&[kubeconfig.to_owned()])?,
        &kubeconfig.display().to_string(),
    )
}

/// The same for the cluster that `oc` would use. `note` is told which one that is.
pub fn read_current_cluster(note: Warn) -> Result<Bundle> {
    let files = Kubeconfig::current_files();
    ensure!(
        !files.is_empty(),
        "no input is given, and there is no kubeconfig in $KUBECONFIG or, if that is not set, in ~/.kube/config; name an input, pass --kubeconfig FILE, or run `oc login`"
    );
    let kubeconfig = Kubeconfig::own(&files)?;
    let context = kubeconfig.context().context(
        "no input is given, and the kubeconfig has no current context; name an input, or run `oc login` or `oc config use-context`",
    )?;
    let context = format!("the current context, {context}");
    note(&format!("reading the cluster of {context}"));
    read_objects(kubeconfig, &context)
}

fn read_objects(kubeconfig: Kubeconfig, name: &str) -> Result<Bundle> {
    let mut profile = Profile::default();
    profile.node = OnHost::for_survey();
    profile.cluster.templates = true;
    profile.cluster.objects = Profile::load(&["default".into()], None)?.cluster.objects;
    let plan = Plan {
        profile,
        kubeconfig: Some(kubeconfig),
        host_timeout: HOST_TIMEOUT,
        api_only: true,
        ..Plan::default()
    };
    let stop = Stop::after(Duration::from_secs(TIMEOUT_SECONDS.into()));
    let mut bundle = gather::run(plan, &stop, Progress::Silent)?;
    drop_unread_nodes(&mut bundle);
    if let Some(error) = bundle.sources.iter().find_map(|api| api.error.as_ref()) {
        bail!("reading the cluster of {name}: {error}");
    }
    Ok(bundle)
}

/// A user who may not `exec` gets the same report as if no node had been asked.
fn drop_unread_nodes(bundle: &mut Bundle) {
    let Bundle { sources, items, .. } = bundle;
    for source in std::mem::take(sources) {
        let mut own = items.iter().filter(|item| item.source == source.name);
        let has_failed =
            source.error.is_some() || own.any(|it| matches!(it.content, Content::Failed(_)));
        if source.name != CLUSTER && has_failed {
            items.retain(|item| item.source != source.name);
        } else {
            sources.push(source);
        }
    }
}

fn has_files(bundle: &Bundle) -> bool {
    let mut contents = bundle.items.iter().map(|item| &item.content);
    contents.any(|content| content.bytes().is_some())
}
