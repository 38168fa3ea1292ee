//! Two versions of a HyperShift NodePool's config.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use super::render_side::RenderSide;
use crate::diagnosis::{Cause, CauseKind, Confidence, Pool, Remedy, State};
use crate::diff::{self, Trust};
use crate::evidence::{Object, Token};
use common::json::Json;
use mco::entries::Id;
use mco::goyaml::{self, Folding};
use mco::kind::{Kind, ObjectRef};
use mco::release::{Release, Spec};
use mco::render::{Objects, Side, pools, render_pools};
use mco::view::{Body, EntryView};

/// The ignition server renders every NodePool as the worker pool.
const POOL: &str = "worker";

/// Compares the rendered results where both Secrets hold one, and otherwise the merges of their MachineConfigs.
pub fn explain_versions(pool: &mut Pool, node_pool: &Object, running: &Token, target: &Token) {
    let tokens = [running, target];
    let payloads = running.payload.clone().zip(target.payload.clone());
    let has_payloads = payloads.is_some();
    let specs = payloads.map_or_else(|| tokens.map(merged), Into::into);
    let [first, second] = [0, 1].map(|side| RenderSide {
        objects: objects(tokens[side], has_payloads),
        complete: true,
        ..RenderSide::bare(&specs[side], Trust::Unverified)
    });
    super::explain::explain(pool, POOL, &first, &second);
    if !has_payloads {
        // bootdrift merged both specs from these manifests. So undoing a change always gives the other spec.
        for cause in pool
            .causes
            .iter_mut()
            .filter(|cause| cause.confidence == Confidence::Proven)
        {
            cause.confidence = Confidence::Likely;
            cause.summary +=
                " This is not proven: the input does not include the config that the nodes get.";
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

/// The merge of a version's MachineConfigs, without templates. Both versions use the rules of one release, so only
/// their own configs can differ.
fn merged(token: &Token) -> Value {
    let release = Release::assumed(Some(Spec(3, 2)), false);
    let mut objects = objects(token, false);
    objects.push(Kind::POOL, pools::usual(POOL));
    let rendered = render_pools(&objects, &[], Side::Bootstrap, release);
    rendered.pools[POOL].spec.clone()
}

/// An input that bootdrift does not render.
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
        [None, Some(input)] => (input, State::OnlyCluster, CauseKind::OnlySecond),
        [Some(input), None] => (input, State::OnlyBootstrap, CauseKind::OnlyFirst),
        [Some(_), Some(input)] => (input, State::Differs, CauseKind::Differs),
    };
    let texts = versions.map(|version| version.map_or("", |input| &input.text));
    let views = texts.map(|text| EntryView {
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
        values: super::object_diff::excerpts(texts.map(str::trim_end)).map(Some),
        field: input.field.map(str::to_owned),
        confidence: Confidence::Likely,
        summary:
            "It differs between the two versions. The input does not include its rendered result."
                .into(),
        through: Vec::new(),
        explains: vec![change.id.to_string()],
        remedy: Remedy {
            next_install: format!(
                "If the change to {} was a mistake, revert it.",
                input.object
            ),
            this_cluster: String::new(),
        },
    });
    pool.changes.push(change);
}
