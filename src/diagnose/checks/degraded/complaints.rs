//! Which failures still hold. An object speaks for itself; a log and the ClusterOperator give way to it.

use std::collections::BTreeSet;

use super::PoolFacts;
use crate::diagnose::verdict::Progress;
use crate::evidence::{Evidence, Object, Origin, Provenance, Side};
use crate::messages::{self, Fault, FoundMessage, Message, bootkube, details};
use crate::paste::is_healthy_pool;
use common::json::Json;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;

const INPUTS: [Kind; 2] = [Kind::KUBELET_CONFIG, Kind::CONTAINER_RUNTIME_CONFIG];
/// The kinds whose status can report a failure.
pub const SPEAKERS: [Kind; 6] = [
    Kind::NODE,
    Kind::POOL,
    Kind::NODE_POOL,
    INPUTS[0],
    INPUTS[1],
    Kind::CLUSTER_OPERATOR,
];
/// A healthy install's pool is degraded for a minute or two, until its daemons find the first render. In seconds.
pub const FIRST_MINUTES: u64 = 5 * 60;

pub struct Complaint<'a> {
    pub fault: Fault,
    pub text: String,
    pub node: Option<String>,
    pub pool: Option<String>,
    /// The object that says it. None for a log and for loose text.
    pub speaker: Option<&'a Object>,
    /// Its log reported another failure first.
    pub follows_a_failure: bool,
}

impl<'a> Complaint<'a> {
    fn new(said: &FoundMessage, speaker: Option<&'a Object>) -> Option<Self> {
        let (fault, text) = said.failure().filter(|_| !said.outdated)?;
        Some(Self {
            fault,
            text: text.to_owned(),
            node: said.node.clone(),
            pool: said.pool.clone(),
            speaker,
            follows_a_failure: said.follows_a_failure,
        })
    }

    /// The KubeletConfig or ContainerRuntimeConfig that it is about.
    pub fn input(&self) -> Option<&'a Object> {
        self.speaker
            .filter(|speaker| INPUTS.contains(&speaker.kind))
    }

    fn is_hearsay(&self) -> bool {
        self.speaker
            .is_none_or(|speaker| speaker.kind == Kind::CLUSTER_OPERATOR)
    }

    /// Whether the operator says it of a pool, and not of its own pods.
    pub fn is_about_a_pool(&self) -> bool {
        self.pool.is_some() || self.text.contains("Pools")
    }

    pub fn may_be_of(&self, pool: &str) -> bool {
        self.pool.as_deref().is_none_or(|own| own == pool)
    }

    /// Whether it is the end of an OS update's retries, which does not say why the first try failed.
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

    /// Whether a healthy install or update says the same for a while.
    pub fn may_pass(&self, pools: &[PoolFacts]) -> bool {
        let age = self
            .speaker
            .and_then(|pool| pool.value["metadata"]["age"].as_u64());
        let own_pools = || pools.iter().filter(|pool| self.may_be_of(&pool.name));
        match self.fault {
            Fault::PoolNotReady | Fault::ManifestPending => true,
            // The daemons and the controller start before the operator has made all its objects.
            Fault::MissingObject => {
                let has_run = |pool: &PoolFacts| {
                    let counts = pool.is_control_plane() || self.pool.as_ref() == Some(&pool.name);
                    counts && pool.facts.progress == Progress::Completed
                };
                let is_old =
                    |pool: &PoolFacts| age_of(pool).is_some_and(|age| age >= FIRST_MINUTES);
                !pools.iter().any(has_run) && !own_pools().any(is_old)
            }
            Fault::PoolDegraded => age.is_some_and(|age| age < FIRST_MINUTES),
            // The controller tries for an hour before the node counts as degraded.
            Fault::Drain => self.speaker.is_none() && own_pools().any(is_updating_in_peace),
            // The server's trouble with the API passes, and bootstrap's server refuses every worker.
            Fault::ConfigServer => {
                let is_of_the_api =
                    self.text.contains("could not fetch pool") && !self.text.contains("not found");
                is_of_the_api || self.text.contains("GET result")
            }
            // Its own pods are late in a slow install, and while nodes reboot.
            Fault::Operator if self.speaker.is_some_and(is_whole) && !self.is_about_a_pool() => {
                true
            }
            // It learns late that a pool has recovered.
            Fault::Operator => {
                own_pools().any(|pool| pool.object.is_some_and(is_whole) || has_whole_nodes(pool))
            }
            _ => false,
        }
    }
}

/// Every failure that nothing newer contradicts, the objects' own first.
pub fn current<'a>(evidence: &'a Evidence, pools: &[PoolFacts]) -> Vec<Complaint<'a>> {
    let mut all = Vec::new();
    let mut of_objects = BTreeSet::new();
    for object in SPEAKERS
        .iter()
        .flat_map(|kind| evidence.all(Side::Cluster, *kind))
    {
        let said = messages::in_object(&object.value);
        // What such a pool says beside it is only the sum of its nodes' "not found".
        let waits = object.kind == Kind::POOL && said.iter().any(is_not_found);
        let complaints = said
            .iter()
            .filter_map(|said| Complaint::new(said, Some(object)));
        all.extend(complaints.filter(|it| !(waits && it.fault.is_an_echo())));
        of_objects.extend(said);
    }
    let loose = evidence
        .said
        .iter()
        .filter(|said| !of_objects.contains(said));
    all.extend(loose.filter_map(|said| Complaint::new(said, None)));

    let (hearsay, mut current): (Vec<_>, Vec<_>) = all.into_iter().partition(Complaint::is_hearsay);
    let stands = |it: &Complaint| adds_to(it, &current) || !gives_way(it, evidence, pools);
    let provenance: Vec<_> = hearsay.into_iter().filter(stands).collect();
    current.extend(provenance);
    current
}

/// Leaves out a complaint where another, or the verdict, tells more of the same trouble.
pub fn most_telling<'a>(all: &'a [Complaint<'a>], pools: &[PoolFacts]) -> Vec<&'a Complaint<'a>> {
    let tells_more = |other: &Complaint, it: &Complaint| match it.fault {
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
        Fault::Operator => !other.fault.is_an_echo() && other.fault != Fault::MissingObject,
        Fault::ManifestPending => other.fault != Fault::ManifestPending,
        Fault::PoolDegraded => !other.fault.is_an_echo(),
        Fault::PoolNotReady => other.fault != Fault::PoolNotReady,
        _ => false,
    };
    let is_outdone = |it: &Complaint| {
        all.iter()
            .any(|other| tells_more(other, it) && other.may_overlap(it))
    };
    let is_explained = |it: &Complaint| {
        let is_vague = it.fault.is_an_echo()
            || matches!(it.fault, Fault::MissingConfig | Fault::ConfigServer)
            || it.text.is_empty();
        let explains = |pool: &PoolFacts| pool.explains_not_found() && it.may_be_of(&pool.name);
        is_vague && pools.iter().any(explains)
    };
    all.iter()
        .filter(|it| !is_explained(it) && !is_outdone(it))
        .collect()
}

/// In seconds, if a table shows it.
pub fn age_of(pool: &PoolFacts) -> Option<u64> {
    pool.object?.value["metadata"]["age"].as_u64()
}

fn is_not_found(said: &FoundMessage) -> bool {
    matches!(said.message, Message::NotFound(_))
}

/// Whether it was saved from the API, and so shows all of its state.
fn is_whole(object: &Object) -> bool {
    object.provenance != Provenance::Pasted
}

fn has_whole_nodes(pool: &PoolFacts) -> bool {
    pool.nodes.iter().any(|node| {
        node.object.is_some_and(is_whole) && node.annotation(Annotation::State).is_some()
    })
}

fn is_updating_in_peace(pool: &PoolFacts) -> bool {
    has_whole_nodes(pool)
        && !pool.has_degraded_nodes()
        && pool.nodes.iter().any(|node| node.is_updating())
}

/// Whether hearsay gives the details of a trouble that an object reports too.
fn adds_to(hearsay: &Complaint, of_objects: &[Complaint]) -> bool {
    let lacks_details = |it: &Complaint| {
        let is_vague =
            matches!(it.fault, Fault::OnDisk | Fault::PoolDegraded) || it.text.is_empty();
        is_vague
            || (it.fault == Fault::Drain && hearsay.fault == Fault::Drain)
            || (it.hides_its_cause() && hearsay.fault.stops_an_os_update())
    };
    of_objects
        .iter()
        .any(|it| lacks_details(it) && it.may_overlap(hearsay))
}

/// Whether something at hand shows the present state of what hearsay speaks of.
fn gives_way(hearsay: &Complaint, evidence: &Evidence, pools: &[PoolFacts]) -> bool {
    if hearsay.fault.is_of_bootstrap() {
        return bootstrap_got_past(hearsay, evidence, pools);
    }
    let own: Vec<_> = pools
        .iter()
        .filter(|pool| hearsay.may_be_of(&pool.name))
        .collect();
    let is_paused = |pool: &&PoolFacts| {
        pool.object
            .is_some_and(|pool| pool.value.at("spec.paused") == true)
    };
    let got_past_not_found = |pool: &&PoolFacts| {
        !pool.explains_not_found() && pool.hearsay.iter().any(|said| is_not_found(said))
    };
    let has_completed = |pool: &&PoolFacts| pool.facts.progress == Progress::Completed;

    match hearsay.fault {
        Fault::PoolPaused if own.iter().any(is_paused) => return false,
        Fault::Drain if own.iter().any(|pool| is_updating_in_peace(pool)) => return false,
        // No pool or Node speaks for the operator's own pods.
        Fault::Operator if hearsay.speaker.is_some() && !hearsay.is_about_a_pool() => return false,
        Fault::PoolDegraded | Fault::PoolNotReady if own.iter().any(got_past_not_found) => {
            return true;
        }
        Fault::ConfigServer
            if hearsay.text.contains("config ,") && own.iter().any(has_completed) =>
        {
            return true;
        }
        _ => {}
    }
    let node = hearsay.node.as_deref();
    if let Some(node) = node.and_then(|name| evidence.named(Side::Cluster, Kind::NODE, name))
        && is_whole(node)
        && !node.annotation(Annotation::State).is_empty()
    {
        return true;
    }
    let has_all_nodes = evidence
        .whole_lists(Side::Cluster, Kind::NODE)
        .next()
        .is_some();
    let is_shown = |pool: &&PoolFacts| {
        pool.object
            .is_some_and(|pool| is_whole(pool) || is_healthy_pool(&pool.value))
            || (has_whole_nodes(pool) && (has_all_nodes || node.is_none()))
    };
    let is_in_doubt = |pool: &&PoolFacts| pool.object.is_some() && !is_shown(pool);
    own.iter().any(is_shown) && !own.iter().any(is_in_doubt)
}

/// Whether the install went on after the bootstrap host logged this. A pool can complete while a manifest still fails.
fn bootstrap_got_past(logged: &Complaint, evidence: &Evidence, pools: &[PoolFacts]) -> bool {
    let has_pools = pools.iter().any(|pool| pool.object.is_some());
    match logged.fault {
        Fault::BootstrapRender => {
            let mut configs = evidence.configs.iter();
            has_pools || configs.any(|config| config.origin == Origin::BootstrapHost)
        }
        Fault::ManifestPending => has_pools,
        _ => {
            let mut control_plane = pools.iter().filter(|pool| pool.is_control_plane());
            let operators_run =
                control_plane.any(|pool| pool.facts.progress == Progress::Completed);
            let mut updates = evidence
                .all(Side::Cluster, Kind::CLUSTER_VERSION)
                .flat_map(|version| version.value.list("status.history"));
            (operators_run && bootkube::waits_for_openshift(&logged.text))
                || updates.any(|update| update["state"] == "Completed")
        }
    }
}
