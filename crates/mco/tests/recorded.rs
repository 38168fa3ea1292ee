//! Holds the render to the answers of the real operator, which are in testdata/recorded.

use itertools::Itertools;
use mco::api::Resource;
use mco::kind::Kind;
use mco::release::{Checked, Release, fact};
use mco::render::{self, Model, Objects, RenderedPools, Side};
use mco::{name, render_check, validate};
use serde_json::Value;

use testing::recorded::{self, Answer, REFUSED};

/// A release needs this many sets that render, to be marked `Recorded`.
const LEAST_RENDERED: usize = 100;
/// For this many of a release's sets the render may say that it does not know.
const MOST_UNKNOWN: usize = 3;

fn render(manifests: &[Value], templates: &[Value], side: Side, release: Release) -> RenderedPools {
    let objects = recorded::objects(manifests);
    let (mut templates, read) = (templates.to_vec(), render::read_by(&objects, side, release));
    // The templates are filled for the default of everything but the gates, which they do not read.
    let mut defaults = read.clone();
    defaults.retain(|object, _| object.kind != Kind::API_SERVER);
    let doubts = render::refill(&mut templates, &defaults, &read, release);
    assert!(doubts.is_empty());
    render::render_pools(&objects, &templates, side, release)
}

/// Our answer in the form of the recorded ones. An error if it is unknown.
fn our_answer(set: &str, templates: &[Value], release: Release) -> Result<String, String> {
    let manifests = recorded::manifests(set);
    if manifests
        .iter()
        .any(|it| !validate::decoding(it).is_empty())
    {
        return Ok(REFUSED.to_owned());
    }
    let rendered = render(manifests, templates, Side::Bootstrap, release);
    let has_fault = rendered.objects.iter().any(|(reference, object)| {
        !render_check::of_object(reference.kind, object, &rendered.objects, release).is_empty()
    });
    if has_fault || render_check::of_render(&rendered).is_some() {
        return Ok(REFUSED.to_owned());
    }
    if let Some(reason) = rendered.unknown.values().next() {
        return Err(reason.clone());
    }
    let names = rendered.pools.iter().map(|(pool, rendering)| {
        let hash = name::hash(&rendering.spec, name::usual_folding(release));
        format!("rendered-{pool}-{hash}")
    });
    Ok(names.sorted().join(" "))
}

#[test]
fn the_bootstrap_render_gives_every_recorded_answer() {
    let mut wrong = Vec::new();
    for (release, answers) in recorded::answers() {
        let templates = recorded::template_sources(release);
        let mut unknown = Vec::new();
        for Answer { set, names } in answers {
            match our_answer(&set, &templates, release) {
                Ok(ours) if ours == names => {}
                Ok(ours) => wrong.push(format!("{release} {set}: {names}, not {ours}")),
                Err(why) => unknown.push(format!("{release} {set} is unknown: {why}")),
            }
        }
        println!("{}", unknown.join("\n"));
        if unknown.len() > MOST_UNKNOWN {
            wrong.extend(unknown);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_table_marks_exactly_the_releases_that_have_answers() {
    let answers = recorded::answers();
    let has_enough = |release: &&Release| {
        let rendered = answers[release].iter().filter(|it| it.names != REFUSED);
        rendered.count() >= LEAST_RENDERED
    };
    let marked = Release::known().filter(|release| release.checked() == Checked::Recorded);
    assert_eq!(
        marked.collect_vec(),
        answers.keys().filter(has_enough).copied().collect_vec()
    );
}

/// Whether a cluster makes of these manifests what an install does.
fn is_alike_in_a_cluster(manifests: &[Value], release: Release) -> bool {
    // Before the templates have a TLS profile, a cluster adds the default one, which ours do not hold.
    let gets_default_profile = |object: &Value| {
        object.kind_name() == Kind::KUBELET_CONFIG.name
            && object["spec"]["tlsSecurityProfile"].is_null()
            && !release.has(fact::TLS_PROFILE_IN_TEMPLATES)
    };
    !manifests.iter().any(gets_default_profile)
}

/// This is the way of `preview`: a model of a cluster that has no such input, and then the input.
#[test]
fn a_cluster_gets_the_recorded_name_for_its_first_input_of_a_kind() {
    for (release, answers) in recorded::answers() {
        let templates = recorded::template_sources(release);
        let installed = render(&[], &templates, Side::Cluster, release);
        let mut cluster = installed.objects.clone();
        for source in &installed.generated {
            cluster.put(Kind::MACHINE_CONFIG, source.clone());
        }
        let spec = &installed.pools["worker"].spec;
        let model = Model::fit(&cluster, "worker", spec, Some(release));
        for group in ["mirrors/", "runtime-configs/", "kubelet-configs/"] {
            let mut checked = 0;
            for Answer { set, names } in answers.iter().filter(|it| it.set.starts_with(group)) {
                let manifests = recorded::manifests(set);
                if names != REFUSED && is_alike_in_a_cluster(manifests, release) {
                    let name = name_after(&model, &cluster, manifests);
                    assert!(names.ends_with(&name), "{release} {set}: {name}");
                    checked += 1;
                }
            }
            assert!(checked > 0, "{release} has no set in {group}");
        }
    }
}

fn name_after(model: &Model, cluster: &Objects, manifests: &[Value]) -> String {
    let mut objects = cluster.clone();
    for object in manifests {
        objects.put(Kind::of(object).unwrap(), object.clone());
    }
    let rendering = model.render(&objects, Side::Cluster).unwrap();
    let hash = name::hash(&rendering.spec, name::usual_folding(model.release));
    match rendering.doubts.first() {
        Some(doubt) => doubt.reason.clone(),
        None => format!("rendered-worker-{hash}"),
    }
}
