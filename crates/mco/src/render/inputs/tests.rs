use itertools::Itertools;
use serde_json::{Value, json};

use super::INPUTS;
use crate::entries::Id;
use crate::kind::Kind;
use crate::release::Release;
use crate::render::{DoubtKind, Input, Model, Objects, Side};

fn row(input: &Input) -> String {
    let since = match input.at_bootstrap.first() {
        None => "never".to_owned(),
        Some(release) if release == Release::v4(0) => "always".to_owned(),
        Some(release) => release.to_string(),
    };
    let mut ways = input
        .generators
        .iter()
        .map(|generator| generator.name)
        .collect_vec();
    if input.refill.is_some() || input.supplies.is_some() {
        ways.push("the templates");
    }
    let ways = if ways.is_empty() {
        "not followed".to_owned()
    } else {
        ways.join(", ")
    };
    let fields = input
        .fields
        .iter()
        .map(|field| format!("`{field}`"))
        .join(", ");
    format!(
        "| {} | {} | {fields} | {since} | {ways} |",
        input.kind, input.about
    )
}

#[test]
fn the_manual_lists_every_input() {
    let manual = include_str!("../../../../../docs/render.md");
    let table = manual
        .lines()
        .skip_while(|line| !line.starts_with("| kind |"))
        .skip(2);
    let listed = table.take_while(|line| line.starts_with('|')).join("\n");
    let expected = INPUTS.iter().map(|input| row(input)).join("\n");
    assert!(
        listed == expected,
        "the table in docs/render.md should be:\n{expected}"
    );
}

#[test]
fn every_input_has_entries_and_a_remedy() {
    for input in INPUTS {
        assert!(input.upstream.ends_with(".go"), "{}", input.kind);
        assert!(
            !input.feeds.is_empty() && input.remedy.ends_with('.'),
            "{}",
            input.kind
        );
    }
}

#[test]
fn a_change_of_an_input_without_a_generator_is_unknown() {
    let rendered = json!({"config": {"ignition": {"version": "3.5.0"}}, "osImageURL": ""});
    let model = Model::fit(
        &Objects::default(),
        "worker",
        &rendered,
        Some(Release::v5(0)),
    );
    let image = || Id::Field("osImageURL".into());
    for (kind, fed) in [
        (Kind::OS_IMAGE_STREAM, image()),
        (Kind::MACHINE_OS_CONFIG, image()),
        (
            Kind::INTERNAL_RELEASE_IMAGE,
            Id::Unit("iri-registry.service".into()),
        ),
        (
            Kind::CRIO_CREDENTIAL_PROVIDER_CONFIG,
            Id::File("/etc/kubernetes/credential-providers/generic.yaml".into()),
        ),
    ] {
        let objects = [(kind, json!({"metadata": {"name": "cluster"}, "spec": {}}))]
            .into_iter()
            .collect();
        let doubts = model.render(&objects, Side::Cluster).ok().unwrap().doubts;
        assert!(
            doubts
                .iter()
                .any(|doubt| doubt.why == DoubtKind::Unknown && doubt.reaches(&fed)),
            "{kind}"
        );
    }
}

/// What each variant has at `path`.
fn varied(kind: Kind, object: Value, path: &str) -> Value {
    let variants = (Input::find(kind).unwrap().variants)(&object);
    variants
        .iter()
        .map(|variant| json!(variant.pointer(path)))
        .collect()
}

#[test]
fn variants_change_one_thing_each() {
    let node =
        json!({"spec": {"cgroupMode": "v1", "workerLatencyProfile": "LowUpdateSlowReaction"}});
    assert_eq!(
        varied(Kind::NODE_CONFIG, node, "/spec/cgroupMode"),
        json!([null, "v2", "v1", "v1"])
    );
    assert_eq!(
        varied(Kind::API_SERVER, json!({}), "/spec/tlsSecurityProfile/type"),
        json!(["Old", "Modern"])
    );
    assert_eq!(
        varied(
            Kind::KUBELET_CONFIG,
            json!({"spec": {"kubeletConfig": {"a": 1, "b": 2}}}),
            "/spec/kubeletConfig"
        ),
        json!([{"b": 2}, {"a": 1}])
    );
    let gates = json!({"status": {"featureGates": [{"enabled": [{"name": "A"}], "disabled": [{"name": "B"}]}]}});
    assert_eq!(
        varied(Kind::FEATURE_GATE, gates, "/status/featureGates/0/enabled"),
        json!([[], [{"name": "A"}, {"name": "B"}]])
    );
}
