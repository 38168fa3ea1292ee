use serde_json::{Value, json};

use super::Effect::{self, Drain, None as Nothing, Reboot, Refused, Reload, Unknown};
use super::{Daemon, Release};
use crate::data_url;

fn spec(config: Value) -> Value {
    let mut spec = json!({"config": config, "osImageURL": "os@sha256:1"});
    spec["config"]["ignition"] = json!({"version": "3.2.0"});
    spec
}

fn file(path: &str, text: &str) -> Value {
    let source = format!("data:,{}", data_url::escape(text.as_bytes()));
    spec(json!({"storage": {"files": [{"path": path, "contents": {"source": source}}]}}))
}

fn user(user: Value) -> Value {
    spec(json!({"passwd": {"users": [user]}}))
}

fn units(units: Value) -> Value {
    spec(json!({"systemd": {"units": units}}))
}

fn daemon(minor: u32, configuration: Option<&Value>) -> Daemon<'_> {
    Daemon::new(Some(Release::v4(minor)), configuration)
}

fn effect(minor: u32, before: &Value, after: &Value) -> Effect {
    daemon(minor, None).assess(before, after).effect
}

fn effect_of_editing(daemon: Daemon, path: &str) -> Effect {
    daemon.assess(&file(path, "a"), &file(path, "b")).effect
}

#[test]
fn each_release_has_its_own_exceptions() {
    let ca = "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt";
    for (path, minor, expected) in [
        ("/var/lib/kubelet/config.json", 6, Reboot),
        ("/var/lib/kubelet/config.json", 7, Nothing),
        ("/var/lib/kubelet/config.json", 20, Nothing),
        ("/etc/containers/policy.json", 9, Reboot),
        ("/etc/containers/policy.json", 10, Reload),
        (ca, 13, Reboot),
        (ca, 14, Reload),
        (ca, 20, Reload),
        ("/etc/kubernetes/kubelet-ca.crt", 12, Nothing),
        ("/etc/containers/registries.d/a.yaml", 15, Reboot),
        ("/etc/containers/registries.d/a.yaml", 16, Reload),
        ("/etc/nmstate/openshift/a/b.yml", 16, Reboot),
        ("/etc/nmstate/openshift/a/b.yml", 17, Nothing),
        ("/etc/crio/policies/a.json", 17, Reboot),
        ("/etc/crio/policies/a.json", 18, Reload),
        ("/etc/motd", 20, Reboot),
    ] {
        let found = effect_of_editing(daemon(minor, None), path);
        assert_eq!(found, expected, "{path} in 4.{minor}");
    }
}

#[test]
fn the_longest_policy_wins_and_a_prefix_is_no_folder() {
    let configuration = json!({"spec": {"nodeDisruptionPolicy": {"files": [
        {"path": "/etc/app/", "actions": [{"type": "None"}]},
        {"path": "/etc/app/disks", "actions": [{"type": "Drain"}]},
        {"path": "/var/lib/kubelet/config.json", "actions": [{"type": "Reboot"}]},
    ]}}});
    let with_policies = daemon(19, Some(&configuration));
    for (path, expected) in [
        ("/etc/app/a/b", Nothing),
        ("/etc/app/disks/a", Drain),
        ("/etc/apple", Reboot),
        ("/var/lib/kubelet/config.json", Reboot),
    ] {
        assert_eq!(effect_of_editing(with_policies, path), expected, "{path}");
    }
    let too_old = daemon(16, Some(&configuration));
    assert_eq!(effect_of_editing(too_old, "/etc/app/a"), Reboot);
    let single = Daemon {
        single_node: true,
        ..with_policies
    };
    assert_eq!(effect_of_editing(single, "/etc/app/disks/a"), Nothing);
}

#[test]
fn another_encoding_is_a_change_and_order_counts_only_for_units_before_policies() {
    let mut encoded = file("/etc/motd", "a");
    encoded["config"]["storage"]["files"][0]["contents"]["source"] = json!("data:;base64,YQ==");
    assert_eq!(effect(20, &file("/etc/motd", "a"), &encoded), Reboot);

    let [a, b] = ["a.service", "b.service"].map(|name| json!({"name": name, "enabled": true}));
    let (before, after) = (units(json!([a, b])), units(json!([b, a])));
    assert_eq!(effect(16, &before, &after), Reboot);
    assert_eq!(effect(17, &before, &after), Nothing);

    let [x, y] = ["x.conf", "y.conf"].map(|name| json!({"name": name, "contents": "#"}));
    let with = |dropins| units(json!([{"name": "a.service", "dropins": dropins}]));
    assert_eq!(effect(17, &with([&x, &y]), &with([&y, &x])), Reboot);
}

#[test]
fn only_fields_that_the_daemon_compares_reboot() {
    for (field, value, expected) in [
        ("kernelArguments", json!(["nosmt"]), Reboot),
        ("kernelArguments", json!([]), Nothing),
        ("kernelType", json!("realtime"), Reboot),
        ("kernelType", json!("default"), Nothing),
        ("extensions", json!(["usbguard"]), Reboot),
        ("osImageURL", json!("os@sha256:2"), Reboot),
        ("baseOSExtensionsContainerImage", json!("other"), Nothing),
        ("fips", json!(true), Refused),
    ] {
        let mut after = spec(json!({}));
        after[field] = value;
        assert_eq!(effect(20, &spec(json!({})), &after), expected, "{field}");
    }
}

#[test]
fn users_may_change_as_far_as_the_release_allows() {
    let before = user(json!({"name": "core", "sshAuthorizedKeys": ["a"]}));
    let keys = user(json!({"name": "core", "sshAuthorizedKeys": ["a", "b"]}));
    let hash = user(json!({"name": "core", "sshAuthorizedKeys": ["a"], "passwordHash": "h"}));
    let groups = user(json!({"name": "core", "sshAuthorizedKeys": ["a"], "groups": ["adm"]}));
    let other = user(json!({"name": "admin", "sshAuthorizedKeys": ["a"]}));
    let nobody = spec(json!({}));
    for (after, minor, expected) in [
        (&keys, 6, Reboot),
        (&keys, 12, Nothing),
        (&hash, 12, Refused),
        (&hash, 13, Nothing),
        (&groups, 20, Refused),
        (&other, 20, Refused),
        (&nobody, 13, Refused),
        (&nobody, 14, Nothing),
    ] {
        assert_eq!(effect(minor, &before, after), expected, "{after} 4.{minor}");
    }
}

#[test]
fn what_only_a_first_boot_applies_is_refused() {
    let empty = spec(json!({}));
    let directory = spec(json!({"storage": {"directories": [{"path": "/var/data"}]}}));
    let impact = daemon(20, None).assess(&empty, &directory);
    assert_eq!(impact.effect, Refused);
    assert_eq!(impact.forced_by.unwrap(), "directory:/var/data");

    let link = spec(json!({"storage": {"links": [{"path": "/a", "target": "/b"}]}}));
    assert_eq!(effect(20, &empty, &link), Refused);
    assert_eq!(effect(20, &link, &empty), Nothing);

    let append = json!({"path": "/a", "append": [{"source": "data:,a"}]});
    let append = spec(json!({"storage": {"files": [append]}}));
    assert_eq!(effect(20, &empty, &append), Refused);

    let disk = spec(json!({"storage": {"disks": [{"device": "/dev/sdb"}]}}));
    let waived = json!({"spec": {"irreconcilableValidationOverrides": {"storage": ["Disks"]}}});
    assert_eq!(effect(20, &empty, &disk), Refused);
    let impact = daemon(20, Some(&waived)).assess(&empty, &disk);
    assert_eq!(impact.effect, Nothing);
}

#[test]
fn registries_drain_unless_only_digest_mirrors_or_searches_are_added() {
    let conf = |text: &str| file("/etc/containers/registries.conf", text);
    let entry = "[[registry]]\nlocation = 'a.example'\n";
    let mirror = |name: &str, pull: &str| {
        format!("[[registry.mirror]]\nlocation = '{name}'\npull-from-mirror = '{pull}'\n")
    };
    let digest = format!("{entry}{}", mirror("m", "digest-only"));
    let legacy = format!("{entry}mirror-by-digest-only = true\n{}", mirror("m", ""));
    let second = format!("{digest}{}", mirror("n", "digest-only"));
    let tags = format!("{digest}{}", mirror("n", "tag-only"));
    let blocked = format!("{entry}blocked = true");
    let search = |list: &str| format!("unqualified-search-registries = [{list}]");
    for (before, after, minor, expected) in [
        ("", digest.as_str(), 20, Reload),
        ("", &legacy, 12, Reload),
        ("", &legacy, 7, Drain),
        (&digest, &second, 20, Reload),
        (&second, &digest, 20, Drain),
        (&digest, &tags, 20, Drain),
        (&digest, "", 20, Drain),
        ("", &blocked, 20, Drain),
        (&search("'a'"), &search("'a', 'b'"), 20, Reload),
        (&search("'a'"), &search("'b', 'a'"), 20, Drain),
        ("", "[[", 20, Refused),
        ("", "REDACTED-aaaaaa-0123456789abcdef", 20, Unknown),
    ] {
        let found = effect(minor, &conf(before), &conf(after));
        assert_eq!(found, expected, "4.{minor}: {before} to {after}");
    }
}

#[test]
fn markers_of_one_key_compare_and_what_is_hidden_is_unknown() {
    let secret = |path, key: &str, digit: &str| {
        file(path, &format!("key=REDACTED-{key}-{}", digit.repeat(16)))
    };
    let before = secret("/etc/a", "aaaaaa", "1");
    for (key, digit, expected) in [
        ("aaaaaa", "1", Nothing),
        ("aaaaaa", "2", Reboot),
        ("bbbbbb", "2", Unknown),
    ] {
        assert_eq!(effect(20, &before, &secret("/etc/a", key, digit)), expected);
    }
    let pull = |key| secret("/var/lib/kubelet/config.json", key, "1");
    assert_eq!(effect(20, &pull("aaaaaa"), &pull("bbbbbb")), Nothing);

    let withheld = spec(json!({"storage": {"files": null}}));
    assert_eq!(effect(20, &before, &withheld), Unknown);
    let mut new_kernel = withheld.clone();
    new_kernel["kernelType"] = json!("realtime");
    assert_eq!(effect(20, &withheld, &new_kernel), Reboot);
}

#[test]
fn without_a_release_the_possible_ones_must_agree() {
    let any = Daemon::new(None, None);
    assert_eq!(effect_of_editing(any, "/etc/motd"), Reboot);
    assert_eq!(
        effect_of_editing(any, "/etc/containers/policy.json"),
        Unknown
    );
}

#[test]
fn the_suggested_policy_avoids_the_reboot_and_keeps_the_existing_ones() {
    let kept = json!({"path": "/etc/app", "actions": [{"type": "Drain"}]});
    let configuration = json!({"spec": {"nodeDisruptionPolicy": {"files": [kept]}}});
    let before = spec(json!({}));
    let mut after = file("/etc/chrony.conf", "pool a");
    after["config"]["systemd"] = json!({"units": [{"name": "a.service", "contents": "#"}]});
    let impact = daemon(18, Some(&configuration)).assess(&before, &after);
    let policy = impact.avoiding_policy.unwrap();
    assert_eq!(policy["files"][0], kept);

    let followed = json!({"spec": {"nodeDisruptionPolicy": policy}});
    let impact = daemon(18, Some(&followed)).assess(&before, &after);
    assert_eq!(impact.effect, Reload);

    after["kernelArguments"] = json!(["nosmt"]);
    let impact = daemon(18, None).assess(&before, &after);
    assert!(impact.avoiding_policy.is_none());
}
