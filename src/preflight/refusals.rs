//! What the bootstrap render refuses in the objects that it has read. If one pool fails, all fail.

mod profiles;

pub use profiles::of_profile;

use super::findings::{Findings, Issue};
use super::location::Location;
use super::os_image::{self, Streams};
use super::render::Rendered;
use super::view::{self, Seen, View};
use mco::api::{Annotation, MachineConfig, ROLE_LABEL};
use mco::draft::{Draft, draft, quote};
use mco::kind::{Kind, ObjectRef};
use mco::release::Release;
use mco::render::{Side, pools};
use mco::render_check::{self, ObjectFault, RenderFault};

/// A render shows one refusal. After this many, the rest wait for the next run.
const MOST_RENDERS: usize = 20;

/// Reports each refusal and removes its file from the view, until the rest renders.
pub fn check(view: &mut View, is_complete: bool, release: Release, findings: &mut Findings) {
    check_objects(view, release, findings);
    os_image::check_layering(view, release, findings);
    for _ in 0..MOST_RENDERS {
        findings.leave_out_failed(view);
        let mut rendered = Rendered::of(view, Side::Bootstrap, release);
        let Some(fault) = rendered.fault.take() else {
            let streams = Streams {
                view,
                release,
                is_complete,
            };
            return streams.check(&rendered, findings);
        };
        let issue = of_render(view, fault, release);
        let can_go_on = !issue.location.is_built_in();
        findings.fail_render(issue);
        if !can_go_on {
            return;
        }
    }
}

fn check_objects(view: &View, release: Release, findings: &mut Findings) {
    let objects = view::objects(view);
    for seen in view {
        for fault in render_check::of_object(seen.id.kind, &seen.object, &objects, release) {
            findings.fail_render(of_object(seen, fault, release));
        }
    }
}

fn of_object(seen: &Seen, fault: ObjectFault, release: Release) -> Issue {
    let (location, lead) = (
        &seen.location,
        draft!("The bootstrap render refuses {}", seen.id),
    );
    match fault {
        ObjectFault::InvalidSelector(problem) => {
            Issue::of_problem("invalid-selector", location, &lead, problem)
        }
        ObjectFault::InvalidSource(problem) => {
            Issue::of_problem("invalid-config", location, &lead, problem)
        }
        ObjectFault::FromAnotherBuild => {
            let summary = draft!(
                "{}: its annotation says that another build of the operator generated it.",
                lead
            );
            let key = Annotation::ControllerVersion.key();
            let remedy = draft!("Remove the annotation `{}`.", key);
            Issue::new("copied-config", location, summary, remedy)
        }
        ObjectFault::NoNodeSetting => {
            let summary = draft!(
                "The bootstrap render of {} refuses {}: it has no setting that this release supports.",
                release,
                seen.id
            );
            Issue::new("refused-input", location, summary, "Delete the file.")
        }
    }
}

fn of_render(view: &View, fault: RenderFault, release: Release) -> Issue {
    let location_of = |is_it: &dyn Fn(&Seen) -> bool| {
        let last = view
            .iter()
            .rfind(|seen| !seen.location.is_built_in() && is_it(seen));
        last.map_or(Location::file(""), |seen| seen.location.clone())
    };
    match fault {
        RenderFault::Input(refusal) => {
            let id = &refusal.object;
            let reason = Draft::from(refusal.reason.trim_end_matches('.').to_owned());
            let summary = draft!("The bootstrap render refuses {}: {}.", id, reason);
            let location = location_of(&|seen| seen.id == *id);
            let remedy = remedy_for(id, view, release);
            Issue::new("refused-input", &location, summary, remedy)
        }
        RenderFault::EmptyPool(pool) => {
            let summary = draft!(
                "The bootstrap render fails, because the {} pool selects no MachineConfig.",
                quote(&pool)
            );
            let remedy = draft!(
                "Add an expression to its `machineConfigSelector`, with `key: {}`, `operator: In` and `values: [worker, {}]`.",
                ROLE_LABEL,
                quote(&pool)
            );
            let location = location_of(&|seen| seen.id.kind == Kind::POOL && seen.id.name == pool);
            Issue::new("empty-pool", &location, summary, remedy)
        }
        RenderFault::Merge { pool, problem } => {
            let location = location_of(&|seen| {
                let extensions = MachineConfig(&seen.object).spec().extensions();
                extensions.contains(&"kernel-devel".into())
            });
            let lead = draft!("The bootstrap render refuses the {} pool", quote(pool));
            Issue::of_problem("invalid-config", &location, &lead, problem)
        }
    }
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
