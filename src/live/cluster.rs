//! Reads a cluster for a command that needs no bundle on disk.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{HOST_TIMEOUT, TIMEOUT_SECONDS, Warn};
use gather::bundle::{Bundle, Content};
use gather::{CLUSTER, Kubeconfig, OnHost, Plan, Profile, Progress, Stop};

/// The API's objects of the default profile, with their secrets still in them. A kind that could not be read is
/// recorded in the bundle, as `gather` records it. If `exec` works, it adds the templates and nodes' changed files.
pub fn read_cluster(kubeconfig: &Path) -> Result<Bundle> {
    read_objects(
        Kubeconfig::own(&[kubeconfig.to_owned()])?,
        &kubeconfig.display().to_string(),
        Purpose::Diagnosis,
    )
}

/// The same for the cluster that `oc` would use. `note` is told which one that is.
pub fn read_current_cluster(note: Warn) -> Result<Bundle> {
    read_current(note, Purpose::Diagnosis)
}

/// The objects, and the records of one node's or all nodes' reboots. Without a kubeconfig it reads `oc`'s cluster.
pub fn read_history(kubeconfig: Option<&Path>, node: Option<&str>, note: Warn) -> Result<Bundle> {
    let purpose = Purpose::History { node };
    let Some(path) = kubeconfig else {
        return read_current(note, purpose);
    };
    let name = path.display().to_string();
    read_objects(Kubeconfig::own(&[path.to_owned()])?, &name, purpose)
}

/// It decides what is read besides the objects.
enum Purpose<'a> {
    Diagnosis,
    History { node: Option<&'a str> },
}

fn read_current(note: Warn, purpose: Purpose) -> Result<Bundle> {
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
    read_objects(kubeconfig, &context, purpose)
}

fn read_objects(kubeconfig: Kubeconfig, name: &str, purpose: Purpose) -> Result<Bundle> {
    let mut profile = Profile::default();
    match purpose {
        Purpose::Diagnosis => {
            profile.node = OnHost::for_survey();
            profile.cluster.templates = true;
            profile.cluster.drains = true;
        }
        Purpose::History { node } => profile.cluster.add_reboots(node),
    }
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
