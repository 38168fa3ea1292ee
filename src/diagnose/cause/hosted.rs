//! Two versions of a HyperShift NodePool's config.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::half::Half;
use crate::diagnosis::{Cause, Confidence, Pool, Remedy, Standing, State};
use crate::diff::{self, Trust};
use crate::evidence::{Object, Token};
use common::json::Json;
use mco::entries::Id;
use mco::goyaml::{self, Folding};
use mco::kind::{Kind, ObjectRef};
use mco::merge::{Era, Renderer, Source};
use mco::render::{Objects, pools};
use mco::view::{Body, View};

/// The ignition server renders every NodePool as the worker pool.
const POOL: &str = "worker";

/// Compares the rendered results where both Secrets hold one, and otherwise the merges of their MachineConfigs.
pub fn explain_versions(pool: &mut Pool, node_pool: &Object, running: &Token, target: &Token) {
    let tokens = [running, target];
    let payloads = running.payload.clone().zip(target.payload.clone());
    let has_payloads = payloads.is_some();
    let specs = payloads.map_or_else(|| tokens.map(merged), Into::into);
    let [first, second] = [0, 1].map(|side| Half {
        objects: objects(tokens[side], has_payloads),
        complete: true,
        ..Half::bare(&specs[side], Trust::Unverified)
    });
    super::explain(pool, POOL, &first, &second);
    if !has_payloads {
        // Both specs were merged here from these very manifests, so undoing one could not fail to give the other.
        for cause in pool
            .causes
            .iter_mut()
            .filter(|cause| cause.confidence == Confidence::Proven)
        {
            cause.confidence = Confidence::Likely;
            cause.summary += " That is not proven: what the nodes are served is not at hand.";
        }
    }

    let [before, after] = tokens.map(|token| unrendered(token, node_pool, has_payloads));
    for name in before.keys().chain(after.keys()).sorted().dedup() {
        explain_unrendered(pool, name, [before.get(name), after.get(name)]);
    }
}

fn objects(token: &Token, with_inputs: bool) -> Objects {
    let wanted = token
        .manifests
        .iter()
        .filter(|object| with_inputs || object.kind == Kind::MACHINE_CONFIG);
    wanted
        .map(|object| (object.kind, object.value.clone()))
        .collect()
}

fn merged(token: &Token) -> Value {
    let shape = json!({
        "config": {"ignition": {"version": "3.2.0"}},
        "kernelArguments": [], "extensions": [], "fips": false, "kernelType": "", "osImageURL": "",
    });
    let era = Era::candidates(&shape, None)[0];
    let objects = objects(token, false);
    let configs = pools::sources(objects.all(Kind::MACHINE_CONFIG), &pools::usual(POOL));
    let sources = configs
        .into_iter()
        .map(|config| Source::new(config, era))
        .collect_vec();
    Renderer::like(&shape, era).render(&sources.iter().collect_vec())
}

/// An input whose rendered result is not at hand.
struct Unrendered {
    text: String,
    object: ObjectRef,
    field: Option<&'static str>,
}

/// By the name under which each is shown.
fn unrendered(
    token: &Token,
    node_pool: &Object,
    has_payloads: bool,
) -> BTreeMap<String, Unrendered> {
    let mut inputs = BTreeMap::new();
    for object in token
        .manifests
        .iter()
        .filter(|object| !has_payloads && object.kind != Kind::MACHINE_CONFIG)
    {
        let text = goyaml::emit(&object.value["spec"], Folding::Never);
        inputs.insert(
            object.title(),
            Unrendered {
                text,
                object: object.reference(),
                field: None,
            },
        );
    }
    let hosted = ObjectRef::new(
        Kind::HOSTED_CLUSTER,
        node_pool.value.text("spec.clusterName"),
    );
    for (key, value) in &token.facts {
        let (object, field) = match key.as_str() {
            "pull-secret-hash" => (hosted.clone(), "spec.pullSecret"),
            "additional-trust-bundle-hash" => (hosted.clone(), "spec.additionalTrustBundle"),
            "hc-configuration-hash" => (hosted.clone(), "spec.configuration"),
            _ => (node_pool.reference(), "spec.release.image"),
        };
        inputs.insert(
            key.clone(),
            Unrendered {
                text: format!("{value}\n"),
                object,
                field: Some(field),
            },
        );
    }
    inputs
}

fn explain_unrendered(pool: &mut Pool, name: &str, versions: [Option<&Unrendered>; 2]) {
    let (input, state, standing) = match versions {
        [None, None] => return,
        [None, Some(input)] => (input, State::OnlyCluster, Standing::OnlySecond),
        [Some(input), None] => (input, State::OnlyBootstrap, Standing::OnlyFirst),
        [Some(_), Some(input)] => (input, State::Differs, Standing::Differs),
    };
    let texts = versions.map(|version| version.map_or("", |input| &input.text));
    let views = texts.map(|text| View {
        attributes: BTreeMap::new(),
        body: Body::Bytes(text.into()),
    });
    let Ok(Some(change)) = diff::views_differ(
        &Id::Input(name.to_owned()),
        state,
        &views,
        Trust::Unverified,
        pool.sides,
    ) else {
        return;
    };
    pool.causes.push(Cause {
        object: input.object.clone(),
        about: "",
        standing,
        values: super::contrast::of_texts(texts.map(str::trim_end)).map(Some),
        field: input.field.map(str::to_owned),
        confidence: Confidence::Likely,
        summary: "It differs between the two versions. What it renders to is not at hand.".into(),
        through: Vec::new(),
        explains: vec![change.id.to_string()],
        remedy: Remedy {
            next_install: format!(
                "If the change to {} was not meant, take it back.",
                input.object
            ),
            this_cluster: String::new(),
        },
    });
    pool.changes.push(change);
}
