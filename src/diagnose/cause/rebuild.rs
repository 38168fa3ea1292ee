//! Renders bootstrap's inputs with the release's templates, as the bootstrap host did. The result counts only if it has
//! the name that the nodes wait for. So a missing input may be borrowed from the cluster.

use itertools::Itertools;
use serde_json::{Value, json};

use super::bootstrap_inputs;
use crate::diagnose::pools;
use crate::evidence::{CompleteList, Config, Evidence, Object, Origin, Provenance, Search, Side};
use mco::api::{Annotation, Pool, Resource};
use mco::kind::Kind;
use mco::masks;
use mco::name;
use mco::release::Release;
use mco::render::{Objects, RenderedPools, Rendering, render_with};
use mco::template::{Failure, Templates};

/// The file of an object that no input has.
const REBUILT: &str = "the rebuilt inputs of bootstrap";

/// Adds each needed config that the templates give, and the inputs that it was rendered from. `of_directories` are the
/// objects that a bootstrap host makes of each install directory. Returns why each other lost config was not rebuilt.
pub fn rebuild(
    evidence: &mut Evidence,
    of_directories: &[Result<Objects, Failure>],
) -> Vec<Search> {
    let needed = pools::needed_configs(evidence);
    if needed.is_empty() {
        return Vec::new();
    }
    let renders = renders(evidence, of_directories);
    let mut failures = Vec::new();
    for wanted in needed {
        let is_lost = !evidence.has_as_rendered(&wanted);
        let mut rendered = renders.iter().flatten();
        match rendered.find_map(|all| Some((all, matching(evidence, all, &wanted)?))) {
            Some((all, rendering)) => {
                if is_lost {
                    add_config(evidence, &wanted, rendering);
                }
                add_inputs(evidence, &all.objects, &wanted, rendering);
            }
            None if is_lost => {
                failures.extend(why_not(evidence, &renders, &wanted).map(|account| Search {
                    name: wanted,
                    found: false,
                    account,
                }));
            }
            None => {}
        }
    }
    failures
}

/// Every version of bootstrap's inputs with every set of templates, the most likely first.
fn renders(
    evidence: &Evidence,
    of_directories: &[Result<Objects, Failure>],
) -> Vec<Result<RenderedPools, Failure>> {
    let given = evidence.payload.as_ref();
    let given = given.map(|it| (&it.templates, it.release().or(evidence.release())));
    let clusters = evidence.templates.iter().map(|it| (it, evidence.release()));
    let all = given.into_iter().chain(clusters);
    let render = |(templates, release): (&Templates, Option<Release>)| {
        let Some(release) = release else {
            let reason = "neither the input nor the payload says which release this is";
            return vec![Err(Failure::Unknown(reason.into()))];
        };
        let versions = bootstrap_inputs::versions(evidence, of_directories, release);
        let render = |objects: Objects| render_with(&objects, templates, Side::Bootstrap, release);
        versions.into_iter().map(|it| it.and_then(render)).collect()
    };
    all.dedup().flat_map(render).collect()
}

/// A render of redacted inputs has no valid checksum, but it can equal a copy that was redacted with them.
fn matching<'a>(evidence: &Evidence, all: &'a RenderedPools, name: &str) -> Option<&'a Rendering> {
    let rendering = all.pools.get(name::pool_of(name)?)?;
    let copy = evidence
        .config(name)
        .filter(|_| evidence.has_as_rendered(name));
    let is_it = name::folding_of(name, &rendering.spec).is_some()
        || copy.is_some_and(|copy| *copy.spec() == rendering.spec);
    is_it.then_some(rendering)
}

fn add_config(evidence: &mut Evidence, name: &str, rendering: &Rendering) {
    let configs = evidence.configs.iter();
    let own =
        configs.filter(|it| it.origin == Origin::Cluster && Some(it.pool()) == name::pool_of(name));
    let annotations = match (own.min_by_key(|it| it.created()), evidence.version()) {
        (Some(first), _) => first.object.annotations().clone(),
        (None, Some(version)) => json!({Annotation::ReleaseVersion.key(): version}),
        (None, None) => json!({}),
    };
    let object =
        json!({"metadata": {"name": name, "annotations": annotations}, "spec": rendering.spec});
    evidence
        .configs
        .push(Config::new(object, Origin::Recovered, ""));
    evidence.searches.push(Search {
        name: name.to_owned(),
        found: true,
        account: "Bootstrap's inputs render to that name with the release's templates.".into(),
    });
}

/// Gives the search for causes what the bootstrap host would have had.
fn add_inputs(evidence: &mut Evidence, objects: &Objects, name: &str, rendering: &Rendering) {
    let pool = name::pool_of(name).unwrap_or_default();
    let known = evidence.named(Side::Bootstrap, Kind::POOL, pool);
    if known.is_none_or(|it| Pool(&it.value).target_sources().is_empty()) {
        let sources = rendering.sources.iter().map(|it| json!({"name": it.name}));
        let mut value = mco::render::pools::definition(objects, pool);
        value["spec"]["configuration"] = json!({"source": sources.collect_vec()});
        put(evidence, Kind::POOL, value);
    }
    if evidence
        .all(Side::Bootstrap, Kind::CONTROLLER_CONFIG)
        .next()
        .is_some()
    {
        return;
    }
    if let Some(config) = objects.only(Kind::CONTROLLER_CONFIG) {
        put(evidence, Kind::CONTROLLER_CONFIG, config.clone());
    }
    // A folder may also have manifests that the installer never read.
    if let Some(sources) = evidence
        .objects
        .get_mut(&(Kind::MACHINE_CONFIG, Side::Bootstrap))
    {
        sources.retain(
            |_, source| match objects.named(Kind::MACHINE_CONFIG, source.name()) {
                Some(rendered) => {
                    source.value = rendered.clone();
                    true
                }
                None => false,
            },
        );
    }
    evidence.lists.push(CompleteList {
        side: Side::Bootstrap,
        kind: Kind::MACHINE_CONFIG,
        namespace: String::new(),
        revision: None,
    });
}

fn put(evidence: &mut Evidence, kind: Kind, value: Value) {
    let of_kind = evidence.objects.entry((kind, Side::Bootstrap)).or_default();
    let key = (String::new(), value.name().to_owned());
    let object = Object {
        kind,
        side: Side::Bootstrap,
        provenance: Provenance::Manifest,
        file: REBUILT.into(),
        messages: Vec::new(),
        applied_keys: Value::Null,
        value,
    };
    of_kind.insert(key, object);
}

/// None if nothing was tried, and the user did not ask for it.
fn why_not(
    evidence: &Evidence,
    renders: &[Result<RenderedPools, Failure>],
    wanted: &str,
) -> Option<String> {
    let pool = name::pool_of(wanted)?;
    let best = renders.iter().find(|it| it.is_ok()).or(renders.first());
    let reason = match best {
        None => {
            evidence.payload.as_ref()?;
            "the input has neither the install directory nor the bootstrap host's /etc/mcc/bootstrap".into()
        }
        Some(Err(failure)) => failure.reason().to_owned(),
        Some(Ok(all)) => {
            let (spec, name) = (&all.pools.get(pool)?.spec, all.name(pool)?);
            match (all.refusals.first(), all.unknown.values().next()) {
                (Some(refusal), _) => {
                    format!("the bootstrap render would refuse {}", refusal.object)
                }
                (None, Some(unknown)) => unknown.clone(),
                _ if masks::has_marker(&spec.to_string()) => {
                    "bootstrap's inputs are redacted; add the install directory".into()
                }
                _ => format!(
                    "bootstrap's inputs render to {name} instead. {}",
                    what_to_check(evidence)
                ),
            }
        }
    };
    Some(format!("It was not rebuilt from the templates: {reason}."))
}

fn what_to_check(evidence: &Evidence) -> String {
    let references = evidence
        .payload
        .as_ref()
        .and_then(|it| it.references.as_ref());
    match references.map(|it| it.version()).zip(evidence.version()) {
        Some((given, clusters)) if given != clusters => {
            format!("The payload is of {given}, and the cluster is of {clusters}")
        }
        _ => "Either the installer used another release image, or the manifests have changed since"
            .into(),
    }
}
