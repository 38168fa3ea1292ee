//! What the bootstrap render refuses of the objects that it has read. The failure of any pool is that of all.

use super::findings::{Fault, Findings, Outcome, Place};
use super::os_image::{self, Streams};
use super::render::Rendered;
use super::view::{self, Seen, View};
use common::json::{Json, is_blank};
use mco::kind::{Kind, ObjectRef};
use mco::release::{Release, fact};
use mco::render::{Side, pools};
use mco::{PREFIX, validate};

/// A render shows one refusal. After this many, the rest wait for the next run.
const MOST_RENDERS: usize = 20;

/// Reports each refusal and takes its file out of the view, until the rest renders.
pub fn check(view: &mut View, is_whole: bool, release: Release, findings: &mut Findings) {
    check_selectors(view, release, findings);
    check_sources(view, release, findings);
    check_node_config(view, release, findings);
    os_image::check_layering(view, release, findings);
    for _ in 0..MOST_RENDERS {
        findings.leave_out_failed(view);
        let rendered = Rendered::of(view, Side::Bootstrap, release);
        let Some(fault) = of_render(view, &rendered, release) else {
            let streams = Streams {
                view,
                release,
                is_whole,
            };
            return streams.check(&rendered, findings);
        };
        let can_go_on = !fault.place.is_built_in();
        fail(findings, fault);
        if !can_go_on {
            return;
        }
    }
}

fn fail(findings: &mut Findings, fault: Fault) {
    findings.fail(Outcome::RenderFails, fault);
}

fn check_selectors(view: &View, release: Release, findings: &mut Findings) {
    for seen in view {
        let field = match seen.id.kind {
            Kind::POOL => "spec.machineConfigSelector",
            kind if pools::OWNERS.contains(&kind)
                && release.has(fact::BOOTSTRAP_READS_POOL_SETTINGS) =>
            {
                "spec.machineConfigPoolSelector"
            }
            _ => continue,
        };
        let lead = format!("The bootstrap render refuses {}", seen.id);
        for problem in validate::selector(&seen.object, field) {
            fail(
                findings,
                Fault::of_problem("invalid-selector", &seen.place, &lead, problem),
            );
        }
    }
}

/// A config is validated only when a pool takes it.
fn check_sources(view: &View, release: Release, findings: &mut Findings) {
    for seen in view::of_kind(view, Kind::MACHINE_CONFIG) {
        if !view::of_kind(view, Kind::POOL).any(|pool| pools::selects(&pool.object, &seen.object)) {
            continue;
        }
        let lead = format!("The bootstrap render refuses {}", seen.id);
        for problem in validate::source(&seen.object, release) {
            fail(
                findings,
                Fault::of_problem("invalid-config", &seen.place, &lead, problem),
            );
        }
        let stamp = format!("{PREFIX}generated-by-controller-version");
        let is_stamped = !seen.object["metadata"]["annotations"][&stamp]
            .text("")
            .is_empty();
        if is_stamped && release.has(fact::BOOTSTRAP_CHECKS_CONTROLLER_VERSION) {
            let summary = format!(
                "{lead}: its annotation says that another build of the operator generated it."
            );
            let remedy = format!("Remove the annotation `{stamp}`.");
            fail(
                findings,
                Fault::new("copied-config", &seen.place, summary, remedy),
            );
        }
    }
}

/// The first two releases that read the node settings at bootstrap insist on finding some.
fn check_node_config(view: &View, release: Release, findings: &mut Findings) {
    let Some(seen) = view::of_kind(view, Kind::NODE_CONFIG).rfind(|seen| seen.id.name == "cluster")
    else {
        return;
    };
    let says_too_little = if release.has(fact::BOOTSTRAP_NEEDS_LATENCY_PROFILE) {
        seen.object.text("spec.workerLatencyProfile").is_empty()
    } else {
        release.has(fact::BOOTSTRAP_NEEDS_NODE_SETTINGS) && is_blank(&seen.object["spec"])
    };
    if says_too_little {
        let summary = format!(
            "The bootstrap render of {release} refuses {}: it has no setting that the release applies.",
            seen.id
        );
        fail(
            findings,
            Fault::new("refused-input", &seen.place, summary, "Delete the file."),
        );
    }
}

/// The first thing that a generator or the merge refuses.
fn of_render(view: &View, rendered: &Rendered, release: Release) -> Option<Fault> {
    let place_of = |is_it: &dyn Fn(&Seen) -> bool| {
        let last = view
            .iter()
            .rfind(|seen| !seen.place.is_built_in() && is_it(seen));
        last.map_or(Place::file(""), |seen| seen.place.clone())
    };
    if let Some(refusal) = rendered.refusals.first() {
        let (id, reason) = (&refusal.object, refusal.reason.trim_end_matches('.'));
        let summary = format!("The bootstrap render refuses {id}: {reason}.");
        let place = place_of(&|seen| seen.id == *id);
        return Some(Fault::new(
            "refused-input",
            &place,
            summary,
            remedy_for(id, view, release),
        ));
    }
    if let Some(pool) = rendered.empty.first() {
        let summary = format!(
            "The bootstrap render fails, because the pool {pool} selects no MachineConfig."
        );
        let remedy = format!(
            "Give its `machineConfigSelector` the expression `{{key: {PREFIX}role, operator: In, values: [worker, {pool}]}}`."
        );
        let place = place_of(&|seen| seen.id.kind == Kind::POOL && seen.id.name == *pool);
        return Some(Fault::new("empty-pool", &place, summary, remedy));
    }
    // The one problem of the whole spec is its size, which only the cluster minds.
    let refused = |spec| validate::merged(spec).filter(|it| it.field != "spec");
    let mut merged = rendered.pools.iter();
    let (pool, problem) = merged.find_map(|(pool, spec)| Some((pool, refused(spec)?)))?;
    let place = place_of(&|seen| {
        seen.object
            .list("spec.extensions")
            .contains(&"kernel-devel".into())
    });
    let lead = format!("The bootstrap render refuses the pool {pool}");
    Some(Fault::of_problem("invalid-config", &place, &lead, problem))
}

/// An object that renders when it is the only one of its kind was refused for its company.
fn remedy_for(id: &ObjectRef, view: &View, release: Release) -> &'static str {
    let mut alone = view.clone();
    let last = view
        .iter()
        .rfind(|seen| seen.id == *id)
        .map(|seen| &seen.place);
    alone.retain(|seen| seen.id.kind != id.kind || Some(&seen.place) == last);
    match Rendered::of(&alone, Side::Bootstrap, release).refusal_of(id) {
        None if pools::OWNERS.contains(&id.kind) => {
            "Move its settings into the pool's other object of this kind, and delete it."
        }
        _ => "Fix that setting, or remove it.",
    }
}
