//! Nodes whose drain is blocked or takes long. `facts` finds what each waits for, and `blocker` says that in words.

mod blocker;
mod facts;

use itertools::Itertools;

use super::PoolFacts;
use crate::evidence::Evidence;
use crate::finding::{Command, Finding, Severity};
use crate::messages::{Fault, details};
use crate::paste::is_name;
use blocker::{Blocker, title};
use common::words::{brief, count, some_of};
use facts::{Drain, PodState};
use mco::OPERATOR_NAMESPACE;
use mco::api::{Node, Resource};

/// The most pods that one finding explains.
const MOST_PODS: usize = 3;
/// In characters.
const LONGEST_QUOTE: usize = 400;

/// At most one finding for each node that is being drained. `check` is the id that they get.
pub fn findings(check: &'static str, evidence: &Evidence, pools: &[PoolFacts]) -> Vec<Finding> {
    let report = |drain: Drain| {
        let node = drain.node.name();
        let (severity, blockers) = judge(&drain, evidence)?;
        let has_node = |pool: &&PoolFacts| pool.nodes.iter().any(|it| it.name == node);
        let pool = pools.iter().find(has_node).map(|pool| &pool.name);
        let subject = pool.map_or(node.to_owned(), |pool| format!("{node} (pool {pool})"));
        let shown = &blockers[..blockers.len().min(MOST_PODS)];
        let mut summary = vec![duration(&drain)];
        summary.extend(shown.iter().map(|it| it.details.clone()));
        if blockers.len() > shown.len() {
            let more = count(blockers.len() - shown.len(), "more pod");
            summary.push(format!("The drain also waits for {more}."));
        }
        let remedy = shown.iter().map(|it| it.remedy).unique().join(" ");
        let commands = shown.iter().flat_map(|it| it.commands.clone());
        let commands = commands.chain(general_commands(node));
        let finding = Finding::new(severity, check, subject, summary.join(" "), remedy)
            .with_class(Fault::Drain.class())
            .with_headline(format!("{node} {}.", shown[0].headline))
            .with_blocker(&shown[0].label)
            .with_nodes([node])
            .with_pools(pool);
        Some(finding.with_commands(commands.unique_by(|it| it.text.clone()).collect()))
    };
    facts::all(evidence)
        .into_iter()
        .filter_map(report)
        .collect()
}

/// Whether these findings tell of a drain that failed on `node`, or on a node that is not named.
pub fn covers(findings: &[Finding], node: Option<&str>) -> bool {
    let mut nodes = findings.iter().flat_map(|finding| &finding.nodes);
    nodes.any(|own| node.is_none_or(|node| node == own))
}

/// None for a drain that is going well, as far as its age and its pods show.
fn judge(drain: &Drain, evidence: &Evidence) -> Option<(Severity, Vec<Blocker>)> {
    let is_overdue = drain.is_long || Node(&drain.node.value).is_degraded();
    let error_if = |is_error| match is_error {
        true => Severity::Error,
        false => Severity::Warning,
    };
    let blocking = drain.pods.iter().filter(|(_, state)| state.blocks());
    let blockers: Vec<_> = blocking
        .filter_map(|(pod, it)| Blocker::of(*pod, it))
        .collect();
    if !blockers.is_empty() {
        let is_lasting = drain.pods.iter().any(|(_, state)| state.is_lasting());
        return Some((error_if(is_overdue || is_lasting), blockers));
    }
    let is_leaving = |(_, state): &(_, PodState)| matches!(state, PodState::Terminating(_));
    if !drain.pods.is_empty() && drain.pods.iter().all(is_leaving) && !is_reported(drain) {
        let leaving = drain
            .pods
            .iter()
            .filter_map(|(pod, it)| Blocker::of(*pod, it));
        return drain
            .is_long
            .then(|| (Severity::Warning, leaving.collect()));
    }
    if let Some(blocker) = drain.messages.first().and_then(|text| logged(text)) {
        return Some((error_if(is_overdue), vec![blocker]));
    }
    let is_unclear = !drain.messages.is_empty() || (drain.may_be_long && !drain.has_pods);
    (drain.is_long || is_unclear).then(|| (error_if(is_overdue), vec![unknown(drain, evidence)]))
}

/// Whether the daemon has given up, or the controller names a pod that it cannot evict.
fn is_reported(drain: &Drain) -> bool {
    let is_terminating = |(namespace, name): (&str, &str)| {
        let mut pods = drain.pods.iter();
        pods.any(|(pod, _)| pod.0.namespace() == namespace && pod.0.name() == name)
    };
    let mut named = drain.messages.iter().filter_map(|text| details::pod(text));
    Node(&drain.node.value).is_degraded() || !named.all(is_terminating)
}

fn duration(drain: &Drain) -> String {
    let minutes = usize::try_from(drain.length.as_mins()).unwrap_or(0);
    match drain.since {
        Some(since) if minutes > 0 => format!(
            "The node has been draining for at least {}, since {since}.",
            count(minutes, "minute")
        ),
        Some(since) => format!("The node has been draining since {since}."),
        None => "The node is being drained. The input does not show since when.".into(),
    }
}

/// The pod that a line of the controller's log names.
fn logged(text: &str) -> Option<Blocker> {
    let (namespace, name) = details::pod(text)?;
    let pod = format!("{namespace}/{name}");
    Some(Blocker {
        headline: format!("cannot be drained: the pod {pod} cannot be evicted"),
        label: format!("pod {pod}"),
        details: format!(
            "The pod {pod} cannot be evicted. The input does not show what protects it. The controller's log says: {}",
            brief(text, LONGEST_QUOTE)
        ),
        remedy: blocker::FIND_THE_POD,
        commands: Vec::from_iter(blocker::list_budgets(namespace)),
    })
}

fn unknown(drain: &Drain, evidence: &Evidence) -> Blocker {
    let own_pods = format!("/pods/{}.json", drain.node.name());
    let is_needed =
        |path: &str| path.ends_with(&own_pods) || path.ends_with("/poddisruptionbudgets.json");
    let failure = evidence
        .not_collected
        .iter()
        .find(|(path, _)| is_needed(path));
    let left: Vec<_> = drain.pods.iter().map(|(pod, _)| title(pod.0)).collect();
    let mut details = match (left.is_empty(), drain.has_pods) {
        (false, _) => format!(
            "These pods have yet to leave, and no budget in the input protects them: {}.",
            some_of(&left, 5)
        ),
        (true, true) => "No pod in the input has yet to leave, but the input may not have all of the node's pods. A must-gather has only OpenShift's own.".into(),
        (true, false) => "The input does not include the node's pods.".into(),
    };
    if let Some((path, why)) = failure {
        let what = if path.ends_with(&own_pods) {
            "pods"
        } else {
            "disruption budgets"
        };
        details = format!(
            "The {what} could not be read: {}.",
            why.trim_end_matches('.')
        );
    }
    if let Some(text) = drain.messages.first() {
        details += &format!(" The message: {}", brief(text, LONGEST_QUOTE));
    }
    let headline = match drain.is_long {
        true => "has been draining for a long time, and the input does not show why",
        false => "is being drained, and the input does not show whether anything blocks that",
    };
    let budgets = "oc get poddisruptionbudgets --all-namespaces";
    Blocker {
        headline: headline.into(),
        label: "drain, cause unknown".into(),
        details,
        remedy: blocker::FIND_THE_POD,
        commands: vec![Command::new("List the disruption budgets", budgets)],
    }
}

fn general_commands(node: &str) -> impl Iterator<Item = Command> {
    let pods = format!("oc get pods --all-namespaces --field-selector spec.nodeName={node}");
    let pods = is_name(node).then(|| Command::new("List the node's pods", pods));
    pods.into_iter().chain([controller_log()])
}

pub fn controller_log() -> Command {
    let log = format!(
        "oc logs -n {OPERATOR_NAMESPACE} -c machine-config-controller \\\n  --tail=200 deployment/machine-config-controller"
    );
    Command::new("Read the controller's log", log)
}
