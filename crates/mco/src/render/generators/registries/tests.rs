use serde_json::{Value, json};

use super::super::fixture::Cluster;
use super::conf::PATH as CONF;
use super::{ATTACHMENTS, GENERATOR, SEARCH};
use crate::kind::Kind;
use crate::release::Release;
use crate::render::generator::Fit;
use common::json::Json;

const POLICY: &str = "/etc/containers/policy.json";
const DIGESTS: Kind = Kind::IMAGE_DIGEST_MIRROR_SET;

fn with_sources(cluster: Cluster, sources: Value) -> Cluster {
    cluster.with(Kind::IMAGE, "cluster", json!({"registrySources": sources}))
}

fn with_mirrors(cluster: Cluster, kind: Kind, item: Value) -> Cluster {
    let list = match kind {
        DIGESTS => "imageDigestMirrors",
        Kind::IMAGE_TAG_MIRROR_SET => "imageTagMirrors",
        _ => "repositoryDigestMirrors",
    };
    cluster.with(kind, "mirrors", json!({list: [item]}))
}

fn signing(minor: u32) -> Cluster {
    Cluster::of(minor).with_gates(&["SigstoreImageVerification"], &[])
}

fn by_key(scopes: &[&str], key: &str) -> Value {
    json!({"scopes": scopes, "policy": {"rootOfTrust": {"policyType": "PublicKey", "publicKey": {"keyData": key}}}})
}

fn with_namespace_policy(cluster: Cluster, namespace: &str, spec: Value) -> Cluster {
    cluster.with_object(
        Kind::IMAGE_POLICY,
        json!({"metadata": {"name": "own", "namespace": namespace}, "spec": spec}),
    )
}

fn parsed(cluster: &Cluster, path: &str) -> Value {
    let text = cluster.file(&GENERATOR, path);
    match path {
        CONF => toml::from_str(&text).unwrap(),
        _ => crate::document::first(&text).unwrap(),
    }
}

#[test]
fn mirrors_and_flags_make_one_entry_for_each_scope() {
    let digests = json!({"source": "s.example/app", "mirrors": ["m.lab/app"], "mirrorSourcePolicy": "NeverContactSource"});
    let tags = json!({"source": "s.example/app", "mirrors": ["t.example"], "mirrorSourcePolicy": "NeverContactSource"});
    let cluster = with_mirrors(
        with_mirrors(Cluster::of(20), DIGESTS, digests),
        Kind::IMAGE_TAG_MIRROR_SET,
        tags,
    );
    let cluster = with_sources(
        cluster,
        json!({"insecureRegistries": ["*.lab"], "blockedRegistries": ["s.example/app/old"]}),
    );
    let expected = r#"unqualified-search-registries = ["a.example", "b.example"]
short-name-mode = ""
additional-layer-store-auth-helper = ""

[[registry]]
  prefix = ""
  location = "s.example/app"
  blocked = true

  [[registry.mirror]]
    location = "m.lab/app"
    insecure = true
    pull-from-mirror = "digest-only"

  [[registry.mirror]]
    location = "t.example"
    pull-from-mirror = "tag-only"

[[registry]]
  prefix = ""
  location = "s.example/app/old"
  blocked = true

  [[registry.mirror]]
    location = "m.lab/app/old"
    insecure = true
    pull-from-mirror = "digest-only"

  [[registry.mirror]]
    location = "t.example/old"
    pull-from-mirror = "tag-only"

[[registry]]
  prefix = "*.lab"
  insecure = true
"#;
    assert_eq!(cluster.file(&GENERATOR, CONF), expected);
}

#[test]
fn before_4_13_the_registry_says_that_its_mirrors_are_for_digests() {
    let item = json!({"source": "s.example", "mirrors": ["m.example"]});
    let cluster = with_mirrors(
        Cluster::of(8),
        Kind::IMAGE_CONTENT_SOURCE_POLICY,
        item.clone(),
    );
    let expected = r#"unqualified-search-registries = ["a.example", "b.example"]

[[registry]]
  prefix = ""
  location = "s.example"
  mirror-by-digest-only = true

  [[registry.mirror]]
    location = "m.example"
"#;
    assert_eq!(cluster.file(&GENERATOR, CONF), expected);
    assert!(
        with_mirrors(Cluster::of(12), DIGESTS, item)
            .paths(&GENERATOR)
            .is_empty()
    );
}

#[test]
fn the_source_is_named_as_its_release_and_side_do() {
    let names = |cluster| with_sources(cluster, json!({})).names(&GENERATOR).concat();
    assert_eq!(names(Cluster::of(6)), "99-worker-generated-registries");
    assert_eq!(
        names(Cluster::of(3)),
        "99-worker-0f0f0f0f-0000-4000-8000-0f0f0f0f0f0f-registries"
    );
    assert_eq!(
        names(Cluster::of(3).at_bootstrap()),
        "99-worker--registries"
    );
    assert_eq!(names(Cluster::of(20).for_pool("infra")), "");
    assert_eq!(
        names(Cluster::of(20).for_pool("infra").at_bootstrap()),
        "99-infra-generated-registries"
    );
}

#[test]
fn allowed_registries_reject_all_others() {
    let allowing = |minor| {
        with_sources(
            Cluster::of(minor),
            json!({"allowedRegistries": ["ok.example", "x.example/a/b/c"]}),
        )
    };
    let accept = r#"[{"type":"insecureAcceptAnything"}]"#;
    let expected = format!(
        r#"{{"default":[{{"type":"reject"}}],"transports":{{"atomic":{{"ok.example":{accept}}},"dir":{{"":[{{"type":"reject"}}]}},"docker":{{"ok.example":{accept},"x.example/a/b/c":{accept}}}}}}}"#
    );
    assert_eq!(allowing(16).paths(&GENERATOR), [POLICY]);
    assert_eq!(allowing(16).file(&GENERATOR, POLICY), expected);
    assert_eq!(
        parsed(&allowing(13), POLICY)
            .members("transports.atomic")
            .count(),
        2
    );
    assert!(
        allowing(17)
            .file(&GENERATOR, POLICY)
            .starts_with("{\n  \"default\": [\n    {\n")
    );
}

#[test]
fn the_releases_registry_is_blocked_only_where_it_has_a_mirror() {
    let blocking = |cluster| {
        with_sources(
            cluster,
            json!({"blockedRegistries": ["releases.example.com"]}),
        )
    };
    assert!(blocking(Cluster::of(20)).paths(&GENERATOR).is_empty());
    assert!(blocking(Cluster::of(10)).paths(&GENERATOR).is_empty());

    let mirrored = blocking(with_mirrors(
        Cluster::of(20),
        DIGESTS,
        json!({"source": "releases.example.com/ocp", "mirrors": ["m.example"]}),
    ));
    assert!(
        parsed(&mirrored, CONF)
            .list("registry")
            .iter()
            .all(|entry| entry["blocked"] == true)
    );
    let scopes = json!({"releases.example.com": [{"type": "reject"}], "releases.example.com/ocp/release": [{"type": "insecureAcceptAnything"}]});
    assert_eq!(*parsed(&mirrored, POLICY).at("transports.docker"), scopes);

    let mut unnamed = mirrored;
    unnamed
        .objects
        .retain(|reference, _| reference.kind != Kind::CLUSTER_VERSION);
    assert!(unnamed.is_unknown(&GENERATOR));
}

#[test]
fn search_registries_get_a_drop_in() {
    let cluster = with_sources(
        Cluster::of(16),
        json!({"containerRuntimeSearchRegistries": ["x.example"], "insecureRegistries": []}),
    );
    assert_eq!(cluster.paths(&GENERATOR), [CONF, SEARCH]);
    assert_eq!(
        cluster.file(&GENERATOR, SEARCH),
        "unqualified-search-registries = [\"x.example\"]\nshort-name-mode = \"\"\n"
    );
}

#[test]
fn refuses_what_the_controller_refuses() {
    let image = |sources| with_sources(Cluster::of(20), sources).refusal(&GENERATOR);
    assert!(
        image(json!({"allowedRegistries": ["a.example"], "blockedRegistries": ["b.example"]}))
            .starts_with("Image/cluster: only one")
    );
    assert!(image(json!({"insecureRegistries": ["*.example/path"]})).contains("*.domain"));

    let never = json!({"source": "s.example", "mirrors": ["m.example"], "mirrorSourcePolicy": "NeverContactSource"});
    let strict = with_mirrors(Cluster::of(20), DIGESTS, never);
    for (item, word) in [
        (
            json!({"source": "s.example", "mirrors": ["n.example"]}),
            "mirrorSourcePolicy",
        ),
        (
            json!({"source": "t.example/app:1", "mirrors": ["n.example"]}),
            "valid source",
        ),
        (
            json!({"source": "t.example", "mirrors": ["https://n.example"]}),
            "valid mirror",
        ),
    ] {
        let refusal = with_mirrors(strict.clone(), Kind::IMAGE_CONTENT_SOURCE_POLICY, item)
            .refusal(&GENERATOR);
        assert!(
            refusal.starts_with("ImageContentSourcePolicy/mirrors") && refusal.contains(word),
            "{refusal}"
        );
    }

    let blocked = with_sources(signing(20), json!({"blockedRegistries": ["b.example"]}));
    let signed = blocked.with(
        Kind::CLUSTER_IMAGE_POLICY,
        "signed",
        by_key(&["b.example/app"], "a2V5"),
    );
    assert!(
        signed
            .refusal(&GENERATOR)
            .starts_with("ClusterImagePolicy/signed")
    );
}

#[test]
fn a_requirement_keeps_gos_order() {
    let fulcio = json!({"fulcioCAData": "Y2E=", "rekorKeyData": "cms=", "fulcioSubject": {"signedEmail": "e", "oidcIssuer": "i"}});
    let identity = json!({"matchPolicy": "RemapIdentity", "remapIdentity": {"prefix": "p", "signedPrefix": "s"}});
    let policy = json!({"rootOfTrust": {"policyType": "FulcioCAWithRekor", "fulcioCAWithRekor": fulcio}, "signedIdentity": identity});
    let spec = json!({"scopes": ["app.example", "releases.example.com"], "policy": policy});
    let cluster = signing(16).with(Kind::CLUSTER_IMAGE_POLICY, "signed", spec);
    let expected = r#""docker":{"app.example":[{"type":"sigstoreSigned","fulcio":{"caData":"Y2E=","oidcIssuer":"i","subjectEmail":"e"},"rekorPublicKeyData":"cms=","signedIdentity":{"type":"remapIdentity","prefix":"p","signedPrefix":"s"}}]}"#;
    assert!(cluster.file(&GENERATOR, POLICY).contains(expected));
    assert_eq!(
        cluster.file(&GENERATOR, ATTACHMENTS),
        "docker:\n  app.example:\n    use-sigstore-attachments: true\n"
    );
    assert!(
        cluster
            .with_gates(&[], &["SigstoreImageVerification"])
            .paths(&GENERATOR)
            .is_empty()
    );
}

#[test]
fn signatures_are_looked_for_at_mirrors_too() {
    let wider = json!({"source": "s.example", "mirrors": ["m.example/all"]});
    let narrower = json!({"source": "one.wild.example", "mirrors": ["t.example"]});
    let cluster = with_mirrors(
        with_mirrors(signing(20), DIGESTS, wider),
        Kind::IMAGE_TAG_MIRROR_SET,
        narrower,
    )
    .with(
        Kind::CLUSTER_IMAGE_POLICY,
        "signed",
        by_key(&["s.example/app:1", "*.wild.example"], "a2V5"),
    );
    let file = parsed(&cluster, ATTACHMENTS);
    let places: Vec<_> = file.members("docker").map(|(place, _)| place).collect();
    assert_eq!(
        places,
        [
            "*.wild.example",
            "m.example/all/app",
            "one.wild.example",
            "s.example/app",
            "s.example/app:1",
            "t.example"
        ]
    );
}

#[test]
fn a_namespace_adds_to_the_clusters_policy_and_cannot_override_it() {
    let cluster = |minor| {
        let cluster = signing(minor).with(
            Kind::CLUSTER_IMAGE_POLICY,
            "signed",
            by_key(&["c.example"], "Y2x1"),
        );
        with_namespace_policy(
            cluster,
            "team",
            by_key(&["c.example/app", "n.example"], "b3du"),
        )
    };
    let own = "/etc/crio/policies/team.json";
    assert_eq!(cluster(20).paths(&GENERATOR), [POLICY, ATTACHMENTS, own]);
    let file = parsed(&cluster(20), own);
    let keys: Vec<_> = file
        .members("transports.docker")
        .map(|(scope, list)| (scope.as_str(), list[0].text("keyData")))
        .collect();
    assert_eq!(keys, [("c.example", "Y2x1"), ("n.example", "b3du")]);
    assert!(
        cluster(18)
            .file(&GENERATOR, own)
            .starts_with("{\n \"default\"")
    );
    assert_eq!(cluster(17).paths(&GENERATOR), [POLICY, ATTACHMENTS]);
}

#[test]
fn says_unknown_where_the_controllers_order_is_random() {
    let first = signing(20).with(
        Kind::CLUSTER_IMAGE_POLICY,
        "a",
        by_key(&["c.example"], "b25l"),
    );
    assert!(
        first
            .with(
                Kind::CLUSTER_IMAGE_POLICY,
                "b",
                by_key(&["c.example"], "dHdv")
            )
            .is_unknown(&GENERATOR)
    );
    let two = |minor| {
        ["a", "b"]
            .into_iter()
            .fold(signing(minor), |cluster, name| {
                with_namespace_policy(cluster, name, by_key(&["n.example"], "b3du"))
            })
    };
    assert!(two(19).is_unknown(&GENERATOR));
    assert_eq!(two(20).paths(&GENERATOR).len(), 4);
}

#[test]
fn a_source_without_files_is_no_proof_of_fit() {
    let fit = |sources| {
        with_sources(Cluster::of(21), sources)
            .reconciled(&GENERATOR)
            .fit(&GENERATOR)
    };
    assert_eq!(fit(json!({})), Fit::Untried(Release::v4(21)));
    assert_eq!(
        fit(json!({"blockedRegistries": ["b.example"]})),
        Fit::Reproduces(Release::v4(21))
    );
}
