//! Each kind of input as a cause: proven, recovered from its name alone, and repaired.

use serde_json::{Value, json};

use super::world::*;
use crate::diagnose::step;
use crate::diagnosis::{CauseKind, Effect, Origin, Pool, Repair, Way};
use mco::api::{Annotation, Resource};
use mco::data_url;
use mco::kind::Kind;

const LATER: &str = "2026-01-15T11:00:00Z";

fn spec(kind: Kind, name: &str, spec: Value) -> Value {
    object(kind, name, json!({"spec": spec}))
}

fn for_masters(kind: Kind, mut settings: Value) -> Value {
    settings["machineConfigPoolSelector"] =
        json!({"matchLabels": {"pools.operator.machineconfiguration.openshift.io/master": ""}});
    spec(kind, "own", settings)
}

fn mirrors(kind: Kind, name: &str, list: &str, mirrors: &[&str]) -> Value {
    spec(
        kind,
        name,
        json!({list: [{"source": "source.example.com/a", "mirrors": mirrors}]}),
    )
}

fn digest_mirrors(name: &str, hosts: &[&str]) -> Value {
    mirrors(
        Kind::IMAGE_DIGEST_MIRROR_SET,
        name,
        "imageDigestMirrors",
        hosts,
    )
}

fn proxy(own: &str, all: &str) -> Value {
    let url = "http://proxy.example.com:3128";
    let parts = json!({"spec": {"httpProxy": url, "noProxy": own}, "status": {"httpProxy": url, "noProxy": all}});
    object(Kind::PROXY, "cluster", parts)
}

fn pull_secret(registries: &[&str]) -> Value {
    let auths: Value = registries
        .iter()
        .map(|name| {
            (
                *name,
                json!({"auth": data_url::to_base64(format!("me:FAKE-{name}-71c9").as_bytes())}),
            )
        })
        .collect();
    in_config(
        Kind::SECRET,
        "pull-secret",
        json!({".dockerconfigjson": data_url::to_base64(json!({"auths": auths}).to_string().as_bytes())}),
    )
}

fn bundle(certificates: usize) -> Value {
    let certificate = include_str!("../../../../testdata/healthy/bootstrap/etc/ssl/mcs/tls.crt");
    in_config(
        Kind::CONFIG_MAP,
        "user-ca-bundle",
        json!({"ca-bundle.crt": certificate.repeat(certificates)}),
    )
}

fn keys(keys: &[&str]) -> Value {
    let mut config = source("99-master-ssh", &[]);
    config["spec"]["config"]["passwd"] = json!({"users": [{"name": "core", "passwordHash": "$6$FAKE-salt$FAKEhash0123", "sshAuthorizedKeys": keys}]});
    config
}

fn repair(pool: &Pool, way: Way) -> Option<&Repair> {
    pool.repairs.iter().find(|repair| repair.way == way)
}

fn created(mut object: Value, time: &str) -> Value {
    object["metadata"]["creationTimestamp"] = time.into();
    object
}

/// Bootstrap's version, if it had one, and the cluster's. The cluster has something more in each.
fn additions() -> Vec<(Option<Value>, Value)> {
    let gates = |enabled: &[&str], disabled: &[&str]| {
        let named = |names: &[&str]| {
            names
                .iter()
                .map(|name| json!({"name": name}))
                .collect::<Value>()
        };
        let listed =
            json!([{"version": "4.16.0", "enabled": named(enabled), "disabled": named(disabled)}]);
        object(
            Kind::FEATURE_GATE,
            "cluster",
            json!({"spec": {}, "status": {"featureGates": listed}}),
        )
    };
    let image = |sources: Value| spec(Kind::IMAGE, "cluster", json!({"registrySources": sources}));
    let node = |settings: Value| spec(Kind::NODE_CONFIG, "cluster", settings);
    let icsp = |hosts: &[&str]| {
        mirrors(
            Kind::IMAGE_CONTENT_SOURCE_POLICY,
            "own",
            "repositoryDigestMirrors",
            hosts,
        )
    };
    vec![
        (
            None,
            for_masters(
                Kind::KUBELET_CONFIG,
                json!({"kubeletConfig": {"maxPods": 500}}),
            ),
        ),
        (
            None,
            for_masters(
                Kind::CONTAINER_RUNTIME_CONFIG,
                json!({"containerRuntimeConfig": {"logLevel": "debug"}}),
            ),
        ),
        (Some(gates(&["One"], &["Two"])), gates(&["One", "Two"], &[])),
        (Some(node(json!({}))), node(json!({"cgroupMode": "v1"}))),
        (
            Some(image(json!({"insecureRegistries": ["a.example.com"]}))),
            image(json!({"insecureRegistries": ["a.example.com", "b.example.com"]})),
        ),
        (
            Some(icsp(&["a.example.com/a"])),
            icsp(&["a.example.com/a", "b.example.com/a"]),
        ),
        (
            Some(digest_mirrors("own", &["a.example.com/a"])),
            digest_mirrors(
                "own",
                &["a.example.com/a", "b.example.com/a", "c.example.com/a"],
            ),
        ),
        (
            None,
            mirrors(
                Kind::IMAGE_TAG_MIRROR_SET,
                "own",
                "imageTagMirrors",
                &["a.example.com/a"],
            ),
        ),
        (
            Some(proxy("", ".svc,localhost")),
            proxy("", ".internal,.svc,localhost"),
        ),
        (
            Some(pull_secret(&["a.example.com"])),
            pull_secret(&["a.example.com", "b.example.com"]),
        ),
        (Some(bundle(1)), bundle(2)),
        (
            Some(keys(&["ssh-ed25519 AAAA one"])),
            keys(&["ssh-ed25519 AAAA one", "ssh-ed25519 AAAA two"]),
        ),
    ]
}

#[test]
fn each_input_is_proven_with_or_without_bootstraps_side() {
    for (theirs, ours) in additions() {
        let expected = [format!("proven {}/{}", ours.kind_name(), ours.name())];
        for given in [Given::Everything, Given::RenderedOnly, Given::NameOnly] {
            let own = source("50-own", &[("/etc/own", "x")]);
            let inputs: Vec<_> = theirs.iter().chain([&own]).cloned().collect();
            let pool = diagnosed(&inputs, rendered(&[ours.clone(), own]), given);
            assert_eq!(causes(&pool), expected, "{given:?}: {}", json!(pool.causes));
            assert_eq!(
                pool.bootstrap.origin == Origin::Recovered,
                given == Given::NameOnly
            );
            assert!(
                pool.unexplained.is_empty() && pool.causes[0].values[0] != pool.causes[0].values[1]
            );
        }
    }
}

#[test]
fn values_that_templates_copy_are_proven_and_show_both_sides() {
    let address = |address: &str| {
        object(
            Kind::INFRASTRUCTURE,
            "cluster",
            json!({"status": {"platformStatus": {"baremetal": {"apiServerInternalIP": address}}}}),
        )
    };
    let domain = |domain: &str| spec(Kind::DNS, "cluster", json!({"baseDomain": domain}));
    let services = |cidr: &str| spec(Kind::NETWORK, "cluster", json!({"serviceNetwork": [cidr]}));
    let cloud = |text: &str| {
        in_config(
            Kind::CONFIG_MAP,
            "cloud-provider-config",
            json!({"config": text}),
        )
    };
    for (theirs, ours, field, values) in [
        (
            address("192.0.2.5"),
            address("192.0.2.7"),
            "status.platformStatus.baremetal.apiServerInternalIP",
            ["192.0.2.5", "192.0.2.7"],
        ),
        (
            domain("a.example.com"),
            domain("b.example.com"),
            "spec.baseDomain",
            ["a.example.com", "b.example.com"],
        ),
        (
            services("172.30.0.0/16"),
            services("172.31.0.0/16"),
            "spec.serviceNetwork",
            ["172.30.0.10", "172.31.0.10"],
        ),
        (
            cloud("zone = a"),
            cloud("zone = b"),
            "data.config",
            ["zone = a", "zone = b"],
        ),
    ] {
        let pool = diagnosed(
            &[theirs],
            rendered(std::slice::from_ref(&ours)),
            Given::Everything,
        );
        assert_eq!(
            causes(&pool),
            [format!("proven {}/{}", ours.kind_name(), ours.name())]
        );
        assert_eq!(
            (
                pool.causes[0].field.as_deref(),
                pool.causes[0].values.clone()
            ),
            (Some(field), values.map(|value| Some(value.into())))
        );
    }
}

#[test]
fn two_changes_that_give_the_same_bytes_are_both_named_and_neither_proven() {
    let mut sources = [
        source("50-a", &[("/etc/a", "a")]),
        source("50-b", &[("/etc/b", "b")]),
    ];
    sources[0]["spec"]["kernelArguments"] = json!(["nosmt"]);
    let at_bootstrap = sources.clone();
    sources[1]["spec"]["kernelArguments"] = json!(["nosmt"]);
    let pool = diagnosed(&at_bootstrap, rendered(&sources), Given::NameOnly);
    assert_eq!(
        causes(&pool),
        ["likely MachineConfig/50-a", "likely MachineConfig/50-b"]
    );
    assert!(
        pool.causes[0]
            .summary
            .contains("MachineConfig/50-b gives the same bytes")
    );
    assert_eq!(
        causes(&diagnosed(
            &at_bootstrap,
            rendered(&sources),
            Given::Everything
        )),
        ["proven MachineConfig/50-b"]
    );
}

#[test]
fn a_generator_that_does_not_fit_the_cluster_proves_nothing_and_says_so() {
    let mut cluster = rendered(&[digest_mirrors(
        "own",
        &["a.example.com/a", "b.example.com/a"],
    )]);
    cluster.pop();
    // As a later release might, this cluster's controller writes one more field.
    let registries = cluster
        .iter_mut()
        .find(|object| object.name().ends_with("-registries"))
        .unwrap();
    registries["spec"]["config"]["storage"]["files"][0]["user"] = json!({"name": "root"});
    cluster.push(merged(&cluster));
    let pool = diagnosed(
        &[digest_mirrors("own", &["a.example.com/a"])],
        cluster,
        Given::Everything,
    );
    assert_eq!(causes(&pool), ["likely ImageDigestMirrorSet/own"]);
    assert!(
        pool.causes[0]
            .summary
            .contains("does not reproduce 99-master-generated-registries"),
        "{}",
        pool.causes[0].summary
    );
    assert!(repair(&pool, Way::Converge).is_none());
}

#[test]
fn a_change_of_order_names_the_config_that_moved() {
    let own = |name: &str| source(name, &[("/etc/a", "a")]);
    let others = [
        source("50-b", &[("/etc/b", "b")]),
        source("60-c", &[("/etc/c", "c")]),
    ];
    let cluster = rendered(&[&others[..], &[own("70-a")]].concat());
    let pool = diagnosed(
        &[&others[..], &[own("40-a")]].concat(),
        cluster,
        Given::RenderedOnly,
    );
    assert_eq!(
        (causes(&pool), pool.causes[0].standing),
        (
            vec!["likely MachineConfig/70-a".into()],
            CauseKind::Reordered
        )
    );
}

/// The cluster after it rendered `first`, and an hour later `then`.
fn changed_later(first: &[Value], then: &[Value]) -> Vec<Value> {
    let mut cluster = rendered(then);
    let newest = created(cluster.pop().unwrap(), LATER);
    cluster.extend([rendered(first).pop().unwrap(), newest]);
    cluster
}

#[test]
fn a_later_change_is_no_cause_but_is_part_of_the_repair() {
    let (own, extra) = (
        source("50-own", &[("/etc/own", "x")]),
        source("60-extra", &[("/etc/extra", "x")]),
    );
    let then = [
        source("50-own", &[("/etc/own", "edited")]),
        extra.clone(),
        created(digest_mirrors("late", &["a.example.com/a"]), LATER),
    ];
    let pool = diagnosed(
        std::slice::from_ref(&own),
        changed_later(&[own.clone(), extra], &then),
        Given::Everything,
    );
    assert_eq!(causes(&pool), ["proven MachineConfig/60-extra"]);
    let script = &repair(&pool, Way::Converge).unwrap().commands[0];
    for command in [
        "oc delete machineconfig/60-extra",
        "oc delete imagedigestmirrorsets.config.openshift.io/late",
        "oc patch machineconfig/50-own",
    ] {
        assert!(script.contains(command), "{script}");
    }
}

#[test]
fn a_config_that_a_controller_manages_is_never_deleted() {
    let mut managed = source("80-ipsec", &[("/etc/ipsec.conf", "x")]);
    managed["metadata"]["ownerReferences"] = json!([{"kind": "Network", "name": "cluster"}]);
    let pool = diagnosed(
        &[source("50-own", &[])],
        rendered(&[source("50-own", &[]), managed]),
        Given::Everything,
    );
    assert!(
        pool.repairs
            .iter()
            .flat_map(|repair| &repair.commands)
            .all(|script| !script.contains("oc delete"))
    );
    assert!(
        pool.causes[0]
            .remedy
            .next_install
            .contains("Network/cluster")
    );
    assert!(repair(&pool, Way::Restore).unwrap().verified);
}

#[test]
fn a_step_that_the_daemon_refuses_is_not_promised() {
    let mut directory = source("60-directory", &[]);
    directory["spec"]["config"]["storage"]["directories"] = json!([{"path": "/etc/own.d"}]);
    let pool = diagnosed(
        &[source("50-own", &[])],
        rendered(&[source("50-own", &[]), directory]),
        Given::Everything,
    );
    let (restore, converge) = (
        repair(&pool, Way::Restore).unwrap(),
        repair(&pool, Way::Converge).unwrap(),
    );
    assert_eq!(
        (restore.verified, restore.effect, restore.commands.len()),
        (false, Effect::Refused, 0)
    );
    assert!(converge.verified && !converge.commands[0].contains("oc create"));
}

#[test]
fn no_proxy_is_changed_in_the_spec_and_only_where_the_operator_would_follow() {
    let (fewer, more) = (
        proxy("own.example", ".svc,own.example"),
        proxy("own.example", ".internal,.svc,own.example"),
    );
    let pool = diagnosed(
        std::slice::from_ref(&more),
        rendered(std::slice::from_ref(&fewer)),
        Given::Everything,
    );
    assert!(
        repair(&pool, Way::Converge).unwrap().commands[0]
            .contains(r#"'{"spec":{"noProxy":"own.example,.internal"}}'"#)
    );
    let pool = diagnosed(&[fewer], rendered(&[more]), Given::Everything);
    assert!(repair(&pool, Way::Converge).is_none());
    assert!(
        repair(&pool, Way::Reinstall).unwrap().commands[0]
            .contains("proxy:\n  noProxy: own.example,.internal\n")
    );
}

#[test]
fn a_reinstall_is_verified_only_with_bootstraps_manifests() {
    let inputs = [
        source("50-own", &[("/etc/own", "x")]),
        source("60-extra", &[("/etc/extra", "x")]),
    ];
    for (given, verified) in [(Given::Everything, true), (Given::RenderedOnly, false)] {
        let pool = diagnosed(&inputs[..1], rendered(&inputs), given);
        let reinstall = repair(&pool, Way::Reinstall).unwrap();
        assert_eq!(reinstall.verified, verified);
        assert!(
            reinstall.commands[0].contains("path: /etc/extra")
                && reinstall.summary.contains("openshift/")
        );
    }
}

#[test]
fn a_past_step_is_blamed_on_its_own_object_or_on_the_upgrade() {
    let blamed = |cluster: Vec<Value>| {
        let folder = tempfile::tempdir().unwrap();
        let evidence = read_with_cluster(folder.path(), cluster);
        let at = |time: &str| {
            evidence
                .configs
                .iter()
                .find(|it| it.created() == time)
                .unwrap()
        };
        causes(&step(&evidence, at(INSTALLED), at(LATER)))
    };
    let first = digest_mirrors("first", &["a.example.com/a"]);
    let second = created(digest_mirrors("second", &["b.example.com/a"]), LATER);
    assert_eq!(
        blamed(changed_later(
            std::slice::from_ref(&first),
            &[first.clone(), second]
        )),
        ["proven ImageDigestMirrorSet/second"]
    );

    let mut upgraded = changed_later(&[], &[]);
    let at = upgraded.len() - 2;
    let mut old = upgraded[..at].to_vec();
    let template = old.iter_mut().find(|it| it.name() == "00-master");
    template.unwrap()["spec"]["config"]["storage"]["files"][4]["mode"] = 384.into();
    upgraded[at] = merged(&old);
    assert_eq!(blamed(upgraded.clone()), ["likely MachineConfig/00-master"]);
    for (config, version) in upgraded[at..].iter_mut().zip(["4.16.0", "4.16.1"]) {
        config["metadata"]["annotations"][Annotation::ReleaseVersion.key()] = version.into();
    }
    assert_eq!(blamed(upgraded), ["likely ClusterVersion/version"]);
}
