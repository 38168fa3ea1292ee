//! What the bootstrap render refuses in the objects that it has read. If one pool fails, all fail.

use super::findings::{Findings, Issue};
use super::location::Location;
use super::os_image::{self, Streams};
use super::render::Rendered;
use super::view::{self, Seen, View};
use mco::api::{Annotation, MachineConfig, ROLE_LABEL, Resource};
use mco::draft::{Draft, draft, quote};
use mco::kind::{Kind, ObjectRef};
use mco::release::{Release, fact};
use mco::render::{Side, pools};
use mco::{render_check, validate};

/// A render shows one refusal. After this many, the rest wait for the next run.
const MOST_RENDERS: usize = 20;

/// Reports each refusal and removes its file from the view, until the rest renders.
pub fn check(view: &mut View, is_complete: bool, release: Release, findings: &mut Findings) {
    check_selectors(view, release, findings);
    check_sources(view, release, findings);
    check_node_config(view, release, findings);
    os_image::check_layering(view, release, findings);
    for _ in 0..MOST_RENDERS {
        findings.leave_out_failed(view);
        let rendered = Rendered::of(view, Side::Bootstrap, release);
        let Some(issue) = of_render(view, &rendered, release) else {
            let streams = Streams {
                view,
                release,
                is_complete,
            };
            return streams.check(&rendered, findings);
        };
        let can_go_on = !issue.location.is_built_in();
        findings.fail_render(issue);
        if !can_go_on {
            return;
        }
    }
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
        let lead = draft!("The bootstrap render refuses {}", seen.id);
        for problem in validate::selector(&seen.object, field) {
            findings.fail_render(Issue::of_problem(
                "invalid-selector",
                &seen.location,
                &lead,
                problem,
            ));
        }
    }
}

/// A config is validated only when a pool selects it.
fn check_sources(view: &View, release: Release, findings: &mut Findings) {
    for seen in view::of_kind(view, Kind::MACHINE_CONFIG) {
        if !view::of_kind(view, Kind::POOL).any(|pool| pools::selects(&pool.object, &seen.object)) {
            continue;
        }
        let lead = draft!("The bootstrap render refuses {}", seen.id);
        for problem in validate::source(&seen.object, release) {
            findings.fail_render(Issue::of_problem(
                "invalid-config",
                &seen.location,
                &lead,
                problem,
            ));
        }
        let is_stamped = !seen
            .object
            .annotation(Annotation::ControllerVersion)
            .is_empty();
        if is_stamped && release.has(fact::BOOTSTRAP_CHECKS_CONTROLLER_VERSION) {
            let summary = draft!(
                "{}: its annotation says that another build of the operator generated it.",
                lead
            );
            let remedy = draft!(
                "Remove the annotation `{}`.",
                Annotation::ControllerVersion.key()
            );
            findings.fail_render(Issue::new("copied-config", &seen.location, summary, remedy));
        }
    }
}

/// The first two releases that read the node settings at bootstrap can fail if there are none.
fn check_node_config(view: &View, release: Release, findings: &mut Findings) {
    let Some(seen) = view::of_kind(view, Kind::NODE_CONFIG).rfind(|seen| seen.id.name == "cluster")
    else {
        return;
    };
    if render_check::is_too_empty(&view::objects(view), release) {
        let summary = draft!(
            "The bootstrap render of {} refuses {}: it has no setting that this release supports.",
            release,
            seen.id
        );
        findings.fail_render(Issue::new(
            "refused-input",
            &seen.location,
            summary,
            "Delete the file.",
        ));
    }
}

/// The first thing that a generator or the merge refuses.
fn of_render(view: &View, rendered: &Rendered, release: Release) -> Option<Issue> {
    let location_of = |is_it: &dyn Fn(&Seen) -> bool| {
        let last = view
            .iter()
            .rfind(|seen| !seen.location.is_built_in() && is_it(seen));
        last.map_or(Location::file(""), |seen| seen.location.clone())
    };
    if let Some(refusal) = rendered.refusals.first() {
        let id = &refusal.object;
        let reason = Draft::from(refusal.reason.trim_end_matches('.').to_owned());
        let summary = draft!("The bootstrap render refuses {}: {}.", id, reason);
        let location = location_of(&|seen| seen.id == *id);
        return Some(Issue::new(
            "refused-input",
            &location,
            summary,
            remedy_for(id, view, release),
        ));
    }
    if let Some(pool) = rendered.empty.first() {
        let summary = draft!(
            "The bootstrap render fails, because the {} pool selects no MachineConfig.",
            quote(pool)
        );
        let remedy = draft!(
            "Add an expression to its `machineConfigSelector`, with `key: {}`, `operator: In` and `values: [worker, {}]`.",
            ROLE_LABEL,
            quote(pool)
        );
        let location = location_of(&|seen| seen.id.kind == Kind::POOL && seen.id.name == *pool);
        return Some(Issue::new("empty-pool", &location, summary, remedy));
    }
    let mut merged = rendered.pools.iter();
    let (pool, problem) =
        merged.find_map(|(pool, spec)| Some((pool, validate::kernel_conflict(spec)?)))?;
    let location = location_of(&|seen| {
        let extensions = MachineConfig(&seen.object).spec().extensions();
        extensions.contains(&"kernel-devel".into())
    });
    let lead = draft!("The bootstrap render refuses the {} pool", quote(pool));
    Some(Issue::of_problem(
        "invalid-config",
        &location,
        &lead,
        problem,
    ))
}

/// If the object renders when it is the only one of its kind, the cause is a conflict with another one.
fn remedy_for(id: &ObjectRef, view: &View, release: Release) -> &'static str {
    let mut alone = view.clone();
    let last = view
        .iter()
        .rfind(|seen| seen.id == *id)
        .map(|seen| &seen.location);
    alone.retain(|seen| seen.id.kind != id.kind || Some(&seen.location) == last);
    match Rendered::of(&alone, Side::Bootstrap, release).refusal_of(id) {
        None if pools::OWNERS.contains(&id.kind) => {
            "Move its settings into the pool's other object of this kind, and delete it."
        }
        _ => "Fix that setting, or remove it.",
    }
}
