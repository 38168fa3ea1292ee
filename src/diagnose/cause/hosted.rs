//! Two versions of a HyperShift NodePool's config.

use serde_json::json;

use super::Half;
use super::inputs::Inputs;
use super::sources::Render;
use crate::diagnosis::{Cause, Confidence, Pool, Remedy, State};
use crate::diff::{self, Trust};
use crate::evidence::{Object, Token};
use crate::json::Json;
use crate::mco::entries::Id;
use crate::mco::goyaml::{self, Folding};
use crate::mco::kind::{Kind, ObjectRef};
use crate::mco::merge::{Era, Renderer, Source};
use crate::mco::view::{Body, View};

/// The rendered result where both Secrets hold one, and otherwise the merge of their MachineConfigs.
pub fn explain_versions(pool: &mut Pool, node_pool: &Object, running: &Token, target: &Token) {
    let payloads = running.payload.as_ref().zip(target.payload.as_ref());
    let spec = |token: &Token| {
        let shape = json!({"config": {"ignition": {"version": "3.2.0"}}, "kernelArguments": [], "extensions": [], "fips": false, "kernelType": "", "osImageURL": ""});
        let sources: Vec<_> = Inputs::exactly(&token.manifests, "worker")
            .sources()
            .map(|source| Source::new(&source.value, Era::V20))
            .collect();
        Renderer::like(&shape, Era::V20).render(&sources.iter().collect::<Vec<_>>())
    };
    let specs = payloads.map_or_else(
        || [spec(running), spec(target)],
        |(a, b)| [a.clone(), b.clone()],
    );
    let [first, second] = [(&specs[0], running), (&specs[1], target)].map(|(spec, token)| Half {
        spec,
        inputs: Inputs::exactly(&token.manifests, "worker"),
        trust: Trust::Unverified,
    });
    let render = Render::reconstruct(
        &second.inputs,
        second.spec,
        "",
        payloads
            .is_none()
            .then_some(crate::mco::release::Release::v4(20)),
    );
    super::explain(pool, &first, &second, &render);

    // What the ignition server would render further is shown as the input that it is.
    let texts = [running, target].map(|token| {
        let manifests = token
            .manifests
            .iter()
            .filter(|object| payloads.is_none() && object.kind != Kind::MACHINE_CONFIG);
        let facts = token
            .facts
            .iter()
            .map(|(key, value)| (key.clone(), format!("{value}\n")));
        manifests
            .map(|object| {
                (
                    object.title(),
                    goyaml::emit(&object.value["spec"], Folding::Never),
                )
            })
            .chain(facts)
            .collect::<std::collections::BTreeMap<_, _>>()
    });
    for name in texts
        .iter()
        .flat_map(|texts| texts.keys())
        .collect::<std::collections::BTreeSet<_>>()
    {
        let [a, b] = texts.each_ref().map(|texts| texts.get(name));
        let state = if a.is_none() {
            State::OnlyCluster
        } else if b.is_none() {
            State::OnlyBootstrap
        } else {
            State::Differs
        };
        let views = [a, b].map(|text| View {
            attributes: Default::default(),
            body: Body::Bytes(text.cloned().unwrap_or_default().into_bytes()),
        });
        let Ok(Some(change)) = diff::views_differ(
            &Id::Input(name.clone()),
            state,
            &views,
            Trust::Unverified,
            pool.sides,
        ) else {
            continue;
        };
        let (object, field) = match name.as_str() {
            title
                if let Some(object) = [running, target]
                    .into_iter()
                    .flat_map(|token| &token.manifests)
                    .find(|object| object.title() == title) =>
            {
                (object.reference(), None)
            }
            key => upstream(key, node_pool),
        };
        pool.causes.push(Cause {
            summary: "It differs between the two versions. What it renders to is not at hand.".into(),
            confidence: Confidence::Likely,
            through: Vec::new(),
            explains: vec![change.id.to_string()],
            remedy: Remedy {
                next_install: format!("If the change to {object} was not meant, take it back."),
                this_cluster: "Let the rollout finish; the NodePool's conditions say what holds it up."
                    .into(),
            },
            object,
            field,
            about: "", standing: crate::diagnosis::Standing::Differs,
            values: [None, None],
        });
        pool.changes.push(change);
    }
}

/// The object behind one of a token Secret's own keys.
fn upstream(key: &str, node_pool: &Object) -> (ObjectRef, Option<String>) {
    let hosted = |field: &str| {
        (
            ObjectRef::new(
                Kind::HOSTED_CLUSTER,
                node_pool.value.text("spec.clusterName"),
            ),
            Some(field.to_owned()),
        )
    };
    match key {
        "pull-secret-hash" => hosted("spec.pullSecret"),
        "additional-trust-bundle-hash" => hosted("spec.additionalTrustBundle"),
        "hc-configuration-hash" => hosted("spec.configuration"),
        _ => (node_pool.reference(), Some("spec.release.image".into())),
    }
}
