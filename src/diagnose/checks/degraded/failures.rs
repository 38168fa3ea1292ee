//! Which reported failures still apply. An object's own status overrides logs and the ClusterOperator.

use std::collections::BTreeSet;

use super::PoolFacts;
use crate::diagnose::cluster;
use crate::evidence::{Evidence, Object, Origin, Provenance, Side};
use crate::messages::{self, Fault, FoundMessage, Message, bootkube, details};
use crate::paste::is_healthy_pool;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;

const INPUTS: [Kind; 2] = [Kind::KUBELET_CONFIG, Kind::CONTAINER_RUNTIME_CONFIG];
/// The kinds whose status can report a failure.
pub const REPORTERS: [Kind; 6] = [
    Kind::NODE,
    Kind::POOL,
    Kind::NODE_POOL,
    INPUTS[0],
    INPUTS[1],
    Kind::CLUSTER_OPERATOR,
];
/// A healthy install's pool is degraded for a minute or two, until its daemons find the first render. In seconds.
pub const FIRST_MINUTES: u64 = 5 * 60;

pub struct ReportedFailure<'a> {
    pub fault: Fault,
    pub text: String,
    pub node: Option<String>,
    pub pool: Option<String>,
    /// The object that reports it. None for a log and for pasted text.
    pub reporter: Option<&'a Object>,
    /// Its log reported another failure first.
    pub follows_a_failure: bool,
}

impl<'a> ReportedFailure<'a> {
    fn new(logged: &FoundMessage, reporter: Option<&'a Object>) -> Option<Self> {
        let (fault, text) = logged.failure().filter(|_| !logged.outdated)?;
        Some(Self {
            fault,
            text: text.to_owned(),
            node: logged.node.clone(),
            pool: logged.pool.clone(),
            reporter,
            follows_a_failure: logged.follows_a_failure,
        })
    }

    /// The KubeletConfig or ContainerRuntimeConfig that it is about.
    pub fn input(&self) -> Option<&'a Object> {
        self.reporter
            .filter(|reporter| INPUTS.contains(&reporter.kind))
    }

    /// Whether it comes from a log or the ClusterOperator, which may be out of date.
    fn is_indirect(&self) -> bool {
        self.reporter
            .is_none_or(|reporter| reporter.kind == Kind::CLUSTER_OPERATOR)
    }

    /// Whether the operator reports it about a pool, and not about its own pods.
    pub fn is_about_a_pool(&self) -> bool {
        self.pool.is_some() || self.text.contains("Pools")
    }

    pub fn may_be_of(&self, pool: &str) -> bool {
        self.pool.as_deref().is_none_or(|own| own == pool)
    }

    /// Whether it is the last message of an OS update's retries. That does not say why the first try failed.
    pub fn hides_its_cause(&self) -> bool {
        self.fault.stops_an_os_update() && details::is_left_by_a_retry(&self.text)
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        let may_be_same =
            |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        self.fault.is_of_bootstrap() == other.fault.is_of_bootstrap()
            && may_be_same(&self.pool, &other.pool)
            && may_be_same(&self.node, &other.node)
    }

    /// Whether a healthy install or update reports the same for a short time.
    pub fn may_be_temporary(&self, pools: &[PoolFacts]) -> bool {
        let own_pools = || pools.iter().filter(|pool| self.may_be_of(&pool.name));
        match self.fault {
            Fault::PoolNotReady | Fault::ManifestPending => true,
            // The daemons and the controller start before the operator has made all its objects.
            Fault::MissingObject => {
                let has_run = |pool: &PoolFacts| {
                    let counts = pool.is_control_plane() || self.pool.as_ref() == Some(&pool.name);
                    counts && pool.has_run()
                };
                let is_old = |pool: &PoolFacts| {
                    pool.object
                        .and_then(age)
                        .is_some_and(|age| age >= FIRST_MINUTES)
                };
                !pools.iter().any(has_run) && !own_pools().any(is_old)
            }
            Fault::PoolDegraded => self
                .reporter
                .and_then(age)
                .is_some_and(|age| age < FIRST_MINUTES),
            // The controller tries for an hour before the node counts as degraded.
            Fault::Drain => self.reporter.is_none() && own_pools().any(is_updating_normally),
            // API errors are temporary, and bootstrap's config server refuses every worker.
            Fault::ConfigServer => {
                let is_api_error =
                    self.text.contains("could not fetch pool") && !self.text.contains("not found");
                is_api_error || self.text.contains("GET result")
            }
            // The operator's own pods start late in a slow install, and while nodes reboot.
            Fault::Operator
                if self.reporter.is_some_and(is_from_api) && !self.is_about_a_pool() =>
            {
                true
            }
            // The operator is slow to notice that a pool has recovered.
            Fault::Operator => {
                own_pools().any(|pool| pool.object.is_some_and(is_from_api) || has_api_nodes(pool))
            }
            _ => false,
        }
    }
}

/// Every failure that nothing newer contradicts. Those that objects report come first.
pub fn current<'a>(evidence: &'a Evidence, pools: &[PoolFacts]) -> Vec<ReportedFailure<'a>> {
    let mut all = Vec::new();
    let mut of_objects = BTreeSet::new();
    for object in REPORTERS
        .iter()
        .flat_map(|kind| evidence.all(Side::Cluster, *kind))
    {
        let logged = messages::in_object(&object.value);
        // The other messages of such a pool only repeat its nodes' "not found".
        let waits = object.kind == Kind::POOL && logged.iter().any(is_not_found);
        let only_quotes_its_nodes = object.kind == Kind::POOL
            && pools
                .iter()
                .any(|pool| pool.name == object.name() && pool.nodes_give_every_reason());
        let failures = logged
            .iter()
            .filter(|logged| !(only_quotes_its_nodes && logged.node.is_some()))
            .filter_map(|logged| ReportedFailure::new(logged, Some(object)));
        all.extend(failures.filter(|it| !(waits && it.fault.is_symptom())));
        of_objects.extend(logged);
    }
    let loose = evidence
        .messages
        .iter()
        .filter(|logged| !of_objects.contains(logged));
    all.extend(loose.filter_map(|logged| ReportedFailure::new(logged, None)));

    let (mut indirect, mut current): (Vec<_>, Vec<_>) =
        all.into_iter().partition(ReportedFailure::is_indirect);
    indirect.retain(|it| adds_details(it, &current) || !is_overridden(it, evidence, pools));
    current.extend(indirect);
    current
}

/// Leaves out a failure if another one, or the verdict, says more about the same problem.
pub fn most_specific<'a>(
    all: &'a [ReportedFailure<'a>],
    pools: &[PoolFacts],
) -> Vec<&'a ReportedFailure<'a>> {
    let says_more = |other: &ReportedFailure, it: &ReportedFailure| match it.fault {
        Fault::OnDisk => other.fault.is_on_disk() && other.fault != Fault::OnDisk,
        Fault::Render => {
            other.node.is_none() && other.fault < Fault::Render && other.pool.is_some()
        }
        Fault::Unknown => {
            it.text.is_empty() && other.fault <= Fault::Unknown && !other.text.is_empty()
        }
        Fault::Operator if it.text.is_empty() => {
            other.fault <= Fault::PoolDegraded && other.fault != Fault::Operator
        }
        // An object that is not found may be only a warning, and the operator's error must not be lost for it.
        Fault::Operator => !other.fault.is_symptom() && other.fault != Fault::MissingObject,
        Fault::ManifestPending => other.fault != Fault::ManifestPending,
        Fault::PoolDegraded => !other.fault.is_symptom(),
        Fault::PoolNotReady => other.fault != Fault::PoolNotReady,
        _ => false,
    };
    let is_superseded = |it: &ReportedFailure| {
        all.iter()
            .any(|other| says_more(other, it) && other.may_overlap(it))
    };
    let is_explained = |it: &ReportedFailure| {
        let is_vague = it.fault.is_symptom()
            || matches!(it.fault, Fault::MissingConfig | Fault::ConfigServer)
            || it.text.is_empty();
        let explains = |pool: &PoolFacts| pool.explains_not_found() && it.may_be_of(&pool.name);
        is_vague && pools.iter().any(explains)
    };
    all.iter()
        .filter(|it| !is_explained(it) && !is_superseded(it))
        .collect()
}

/// In seconds. Only an object from a pasted table has this field.
pub fn age(object: &Object) -> Option<u64> {
    object.value["metadata"]["age"].as_u64()
}

fn is_not_found(logged: &FoundMessage) -> bool {
    matches!(logged.message, Message::NotFound(_))
}

/// Whether it was saved from the API, and so shows all of its state.
fn is_from_api(object: &Object) -> bool {
    object.provenance != Provenance::Pasted
}

fn has_api_nodes(pool: &PoolFacts) -> bool {
    pool.nodes.iter().any(|node| {
        node.object.is_some_and(is_from_api) && node.annotation(Annotation::State).is_some()
    })
}

fn is_updating_normally(pool: &PoolFacts) -> bool {
    has_api_nodes(pool)
        && !pool.has_degraded_nodes()
        && pool.nodes.iter().any(|node| node.is_updating())
}

/// Whether an indirect report gives details of a problem that an object reports too.
fn adds_details(indirect: &ReportedFailure, of_objects: &[ReportedFailure]) -> bool {
    let has_no_details = |it: &ReportedFailure| {
        let is_vague =
            matches!(it.fault, Fault::OnDisk | Fault::PoolDegraded) || it.text.is_empty();
        is_vague
            || (it.fault == Fault::Drain && indirect.fault == Fault::Drain)
            || (it.hides_its_cause() && indirect.fault.stops_an_os_update())
    };
    of_objects
        .iter()
        .any(|it| has_no_details(it) && it.may_overlap(indirect))
}

/// Whether the input shows the current state of what an indirect report is about.
fn is_overridden(indirect: &ReportedFailure, evidence: &Evidence, pools: &[PoolFacts]) -> bool {
    if indirect.fault.is_of_bootstrap() {
        return bootstrap_got_past(indirect, evidence, pools);
    }
    let own: Vec<_> = pools
        .iter()
        .filter(|pool| indirect.may_be_of(&pool.name))
        .collect();
    let is_paused = |pool: &&PoolFacts| pool.is_paused();
    let got_past_not_found = |pool: &&PoolFacts| {
        !pool.explains_not_found() && pool.log_messages.iter().any(|logged| is_not_found(logged))
    };
    let has_completed = |pool: &&PoolFacts| pool.has_run();

    match indirect.fault {
        Fault::PoolPaused if own.iter().any(is_paused) => return false,
        Fault::Drain if own.iter().any(|pool| is_updating_normally(pool)) => return false,
        // No pool or Node shows the state of the operator's own pods.
        Fault::Operator if indirect.reporter.is_some() && !indirect.is_about_a_pool() => {
            return false;
        }
        Fault::PoolDegraded | Fault::PoolNotReady if own.iter().any(got_past_not_found) => {
            return true;
        }
        Fault::ConfigServer
            if indirect.text.contains("config ,") && own.iter().any(has_completed) =>
        {
            return true;
        }
        _ => {}
    }
    let node = indirect.node.as_deref();
    if let Some(node) = node.and_then(|name| evidence.named(Side::Cluster, Kind::NODE, name))
        && is_from_api(node)
        && !node.annotation(Annotation::State).is_empty()
    {
        return true;
    }
    let has_all_nodes = evidence.has_complete_list(Side::Cluster, Kind::NODE);
    let is_shown = |pool: &&PoolFacts| {
        pool.object
            .is_some_and(|pool| is_from_api(pool) || is_healthy_pool(&pool.value))
            || (has_api_nodes(pool) && (has_all_nodes || node.is_none()))
    };
    let is_in_doubt = |pool: &&PoolFacts| pool.object.is_some() && !is_shown(pool);
    own.iter().any(is_shown) && !own.iter().any(is_in_doubt)
}

/// Whether the install continued after the bootstrap host logged this.
/// A pool can finish a rollout while a manifest still fails.
fn bootstrap_got_past(logged: &ReportedFailure, evidence: &Evidence, pools: &[PoolFacts]) -> bool {
    let has_pools = pools.iter().any(|pool| pool.object.is_some());
    match logged.fault {
        Fault::BootstrapRender => {
            let mut configs = evidence.configs.iter();
            has_pools || configs.any(|config| config.origin == Origin::BootstrapHost)
        }
        Fault::ManifestPending => has_pools,
        _ => {
            let mut control_plane = pools.iter().filter(|pool| pool.is_control_plane());
            let operators_run = control_plane.any(|pool| pool.has_run());
            (operators_run && bootkube::waits_for_openshift(&logged.text))
                || cluster::has_completed_a_version(evidence)
        }
    }
}
