//! Tests of what the generators share: the templates' refills, and that no input makes one panic.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::fixture::{Cluster, template};
use super::kubelet::CONF;
use super::{gates, source, tls};
use crate::kind::Kind;
use crate::release::Release;
use crate::render::{INPUTS, Objects, generators};

const PROXY: &str = "/etc/kubernetes/manifests/criometricsproxy.yaml";

fn one(kind: Kind, mut object: Value) -> Objects {
    object["metadata"] = json!({"name": "cluster"});
    [(kind, object)].into_iter().collect()
}

fn custom(version: &str, ciphers: &[&str]) -> Value {
    json!({"type": "Custom", "custom": {"minTLSVersion": version, "ciphers": ciphers}})
}

fn refilled(minor: u32, path: &str, text: &str, profiles: [Value; 2]) -> Result<String, String> {
    let [from, to] = profiles.map(|profile| {
        one(
            Kind::API_SERVER,
            json!({"spec": {"tlsSecurityProfile": profile}}),
        )
    });
    let mut source = template(path, text);
    tls::refill(&mut source["spec"], &from, &to, Release::v4(minor))?;
    Ok(source::text_of(&source, path).unwrap())
}

#[test]
fn a_tls_profile_is_replaced_in_both_templates() {
    let profiles = || {
        [
            custom("VersionTLS11", &["AES128-SHA", "DHE-RSA-AES128-SHA256"]),
            json!({"type": "Modern"}),
        ]
    };
    let modern = [
        "TLS_AES_128_GCM_SHA256",
        "TLS_AES_256_GCM_SHA384",
        "TLS_CHACHA20_POLY1305_SHA256",
    ];
    let kubelet =
        "tlsMinVersion: VersionTLS11\ntlsCipherSuites:\n    - TLS_RSA_WITH_AES_128_CBC_SHA\n";
    assert_eq!(
        refilled(20, CONF, kubelet, profiles()).unwrap(),
        format!(
            "tlsMinVersion: VersionTLS13\ntlsCipherSuites:\n    - {}\n",
            modern.join("\n    - ")
        )
    );
    assert_eq!(
        refilled(17, CONF, kubelet, profiles()).unwrap(),
        "tlsMinVersion: VersionTLS13\ntlsCipherSuites:\n"
    );
    assert_eq!(refilled(16, CONF, kubelet, profiles()).unwrap(), kubelet);

    let proxy =
        "- --tls-cipher-suites=TLS_RSA_WITH_AES_128_CBC_SHA \n- --tls-min-version=VersionTLS11\n";
    assert_eq!(
        refilled(20, PROXY, proxy, profiles()).unwrap(),
        format!(
            "- --tls-cipher-suites={} \n- --tls-min-version=VersionTLS13\n",
            modern.join(",")
        )
    );
}

#[test]
fn the_template_shows_whether_a_build_names_the_ciphers_of_tls_1_3() {
    let early = "tlsMinVersion: VersionTLS13\ntlsCipherSuites:\n";
    let text = refilled(18, CONF, early, [json!({"type": "Modern"}), Value::Null]).unwrap();
    assert_eq!(
        (
            text.matches("- TLS_ECDHE").count(),
            text.matches("- TLS_").count()
        ),
        (6, 6)
    );
}

#[test]
fn a_template_that_holds_another_profile_is_not_refilled() {
    let profiles = || [custom("VersionTLS11", &["AES128-SHA"]), Value::Null];
    for ciphers in [
        "TLS_RSA_WITH_AES_128_CBC_SHA256",
        "TLS_RSA_WITH_AES_128_CBC_SHA\n    - TLS_MORE",
    ] {
        let text = format!("tlsMinVersion: VersionTLS11\ntlsCipherSuites:\n    - {ciphers}\n");
        assert!(refilled(20, CONF, &text, profiles()).is_err());
    }
}

#[test]
fn a_change_of_gates_is_unknown_where_more_than_the_kubelets_list_would_change() {
    let refill = |minor, flag: &str, to: Value| {
        let unit =
            json!({"name": "kubelet.service", "contents": format!("--cloud-provider={flag} \\\n")});
        let mut spec = json!({"config": {"systemd": {"units": [unit]}}});
        let from = one(
            Kind::FEATURE_GATE,
            json!({"status": {"featureGates": [{}]}}),
        );
        gates::refill(
            &mut spec,
            &from,
            &one(Kind::FEATURE_GATE, to),
            Release::v4(minor),
        )
        .is_ok()
    };
    let preview =
        json!({"spec": {"featureSet": "TechPreviewNoUpgrade"}, "status": {"featureGates": [{}]}});
    let external =
        json!({"status": {"featureGates": [{"enabled": [{"name": "ExternalCloudProviderGCP"}]}]}});
    assert!(!refill(12, "aws", preview.clone()) && refill(12, "", preview.clone()));
    assert!(!refill(20, "", preview));
    assert!(!refill(15, "gce", external.clone()) && refill(16, "gce", external));
}

#[test]
fn without_the_templates_the_result_is_unknown() {
    let mut bare = Cluster::of(20)
        .with(
            Kind::IMAGE,
            "cluster",
            json!({"registrySources": {"allowedRegistries": ["a.example"]}}),
        )
        .with_selecting(
            Kind::CONTAINER_RUNTIME_CONFIG,
            "big",
            json!({"containerRuntimeConfig": {"overlaySize": "9G"}}),
        );
    bare.base.clear();
    assert!(generators().all(|generator| bare.is_unknown(generator)));
}

/// JSON of any shape, made of words that the generators look for.
fn hostile() -> impl Strategy<Value = Value> {
    const KEYS: &str = "kubeletConfig|systemReserved|cpu|logging|featureGates|tracing|reservedMemory|limits|logLevel\
        |tlsSecurityProfile|type|custom|ciphers|containerRuntimeConfig|overlaySize|registrySources|blockedRegistries\
        |allowedRegistries|imageDigestMirrors|source|mirrors|scopes|policy|cgroupMode|featureSet|customNoUpgrade|enabled";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        r"(Custom|CustomNoUpgrade|v2|\*|\.|a|/|:|@|é|-|9{20}|Ei|h){0,4}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 60, 8, |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => prop::collection::vec((KEYS, inner), 0..10).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(testing::seeded(150))]

    #[test]
    fn whatever_the_inputs_a_generator_makes_only_sources_that_it_owns(spec in hostile(), minor in 1..25_u32) {
        for input in INPUTS.iter().filter(|input| !input.generators.is_empty()) {
            let cluster = match &spec {
                Value::Object(_) => Cluster::of(minor).with_selecting(input.kind, "cluster", spec.clone()),
                _ => Cluster::of(minor).with(input.kind, "cluster", spec.clone()),
            };
            let object = cluster.objects.only(input.kind).unwrap();
            prop_assert!((input.variants)(object).iter().all(|variant| variant != object));
            for generator in input.generators {
                for source in cluster.run(generator).unwrap_or_default() {
                    prop_assert!((generator.owns)(source["metadata"]["name"].as_str().unwrap(), "worker"));
                }
            }
        }
    }
}
