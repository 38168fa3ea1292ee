//! Which inputs are missing, and how to get them.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::diagnosis::{CauseKind, Confidence, Missing, Origin, Pool, Verdict};
use crate::evidence::{Evidence, LostContents, Side};
use common::json::Json;
use common::words::{shell_word, some_of};
use mco::SERVED_CONFIG;
use mco::kind::Kind;
use mco::release::fact;

const CLUSTER: &str = "Run `bootdrift gather --kubeconfig FILE`, or save `oc get machineconfigs,machineconfigpools,controllerconfigs,nodes -o json`.";
const HOST: &str = "Run `bootdrift gather --bootstrap HOST` while that host still exists, or add the installer's log bundle or the install directory.";

/// `chosen` is true if the user picked these pools with `--pool`.
pub fn for_pools(evidence: &Evidence, pools: &[Pool], chosen: bool) -> Vec<Missing> {
    let mut all = Vec::new();
    for pool in pools {
        if (chosen || pool.decisive) && pool.verdict != Verdict::Clean {
            all.extend(of_pool(evidence, pool));
        }
    }
    let is_hosted = evidence.either(Kind::NODE_POOL).is_some();
    if !chosen && !is_hosted && !pools.iter().any(|pool| pool.decisive) {
        all.push(missing("the master pool", CLUSTER));
    }
    if !all.is_empty() {
        all.extend(lost_to_damage(evidence));
    }
    all.extend(not_collected(evidence));

    all.into_iter().unique().collect()
}

fn missing(what: impl Into<String>, how: impl Into<String>) -> Missing {
    Missing {
        what: what.into(),
        how: how.into(),
    }
}

fn of_pool(evidence: &Evidence, pool: &Pool) -> Vec<Missing> {
    let mut all = Vec::new();
    if pool.bootstrap.origin == Origin::Absent {
        all.push(bootstrap_config(evidence, pool));
    }
    if pool.cluster.origin == Origin::Absent || pool.verdict == Verdict::Inconclusive {
        all.push(cluster_state(evidence));
    } else if !pool.uncompared.is_empty() {
        all.push(missing(
            "two configs that are not redacted, or are in one bundle",
            "Run `bootdrift gather` for both sides at once.",
        ));
    }
    let mut confidences = pool.causes.iter().map(|cause| cause.confidence);
    let in_doubt = !pool.unexplained.is_empty() || confidences.any(|it| it == Confidence::Likely);
    let has_no_inputs = |side| evidence.all(side, Kind::CONTROLLER_CONFIG).next().is_none();
    if in_doubt && has_no_inputs(Side::Bootstrap) {
        let what = "the inputs of bootstrap's render (/etc/mcc/bootstrap)";
        all.push(missing(what, HOST));
    }
    if in_doubt && has_no_inputs(Side::Cluster) {
        all.push(missing("the inputs of the cluster's render", CLUSTER));
    }
    let mut causes = pool.causes.iter();
    if evidence.payload.is_none()
        && can_run_templates(evidence)
        && causes.any(|it| it.standing == CauseKind::Templates)
    {
        all.push(missing(
            "the templates that bootstrap used",
            "Add `--payload` with the release image that `openshift-install version` prints.",
        ));
    }
    all
}

fn bootstrap_config(evidence: &Evidence, pool: &Pool) -> Missing {
    let any_name = format!("rendered-{}-*", pool.name);
    let name = pool.bootstrap.name.as_ref().unwrap_or(&any_name);
    let stuck = pool.stuck_nodes();
    let node = stuck.first().copied().unwrap_or("a control-plane node");
    let on_node = match evidence.release() {
        Some(release) if !release.has(fact::SERVES_WHOLE_CONFIG) => String::new(),
        _ => format!(", or {SERVED_CONFIG} from {node}"),
    };
    let rebuild = match evidence.payload.is_none() && can_run_templates(evidence) {
        true => format!(
            " Or rebuild it: run this again with the install directory as one more input, and with `--payload {}`.",
            installed_release(evidence).map_or("RELEASE_IMAGE".into(), shell_word)
        ),
        false => String::new(),
    };
    missing(
        format!("{name}, as bootstrap rendered it"),
        format!(
            "Fetch /etc/mcs/bootstrap/machine-configs/{name}.yaml from the bootstrap host{on_node}.{rebuild}"
        ),
    )
}

fn can_run_templates(evidence: &Evidence) -> bool {
    evidence
        .release()
        .is_none_or(|release| release.has(fact::TEMPLATES_KNOWN))
}

/// The release image of the install. The history has the newest first.
fn installed_release(evidence: &Evidence) -> Option<&str> {
    let version = &evidence
        .all(Side::Cluster, Kind::CLUSTER_VERSION)
        .next()?
        .value;
    let first = version.list("status.history").last();
    let image = first.unwrap_or(version.at("status.desired")).text("image");
    Some(image).filter(|image| !image.is_empty())
}

/// If complete lists give no verdict, they were saved too early.
fn cluster_state(evidence: &Evidence) -> Missing {
    let what = "the cluster's MachineConfigs, pools and Nodes";
    let is_complete = |kind| evidence.has_complete_list(Side::Cluster, kind);
    if is_complete(Kind::POOL) && is_complete(Kind::NODE) {
        missing(format!("{what}, a few minutes later"), CLUSTER)
    } else {
        missing(what, CLUSTER)
    }
}

/// The damaged files that could have changed the verdict or the cause.
fn lost_to_damage(evidence: &Evidence) -> Vec<Missing> {
    let mut files: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for damage in &evidence.damage {
        let what = match damage.contents {
            LostContents::ClusterObjects(kind)
                if !evidence.has_complete_list(Side::Cluster, kind) =>
            {
                format!("all of the cluster's {}", kind.plural)
            }
            LostContents::BootstrapManifests => "all of bootstrap's manifests".to_owned(),
            _ => continue,
        };
        files.entry(what).or_default().push(&damage.file);
    }
    let item = |(what, files): (String, Vec<&str>)| {
        let files = some_of(&files, 3);
        missing(
            what,
            format!("These files could not be read. Fetch them again: {files}."),
        )
    };
    files.into_iter().map(item).collect()
}

fn not_collected(evidence: &Evidence) -> Vec<Missing> {
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (what, why) in &evidence.not_collected {
        by_reason.entry(why).or_default().push(what);
    }
    let item = |(why, what): (&str, Vec<&str>)| {
        let how = format!("Gather again. It was not collected: {why}");
        missing(some_of(&what, 4), how)
    };
    by_reason.into_iter().map(item).collect()
}
