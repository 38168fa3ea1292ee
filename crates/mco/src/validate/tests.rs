use serde_json::{Value, json};

use super::*;
use crate::document;
use crate::release::Release;

fn object(kind: &str, spec: &str) -> Value {
    let kind = Kind::all()
        .find(|known| known.name == kind && !known.group.is_empty())
        .unwrap();
    let spec = document::parse(spec).unwrap().remove(0);
    json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": {"name": "a"}, "spec": spec})
}

fn with_ignition(version: &str, rest: &str) -> Value {
    object(
        "MachineConfig",
        &format!("config: {{ignition: {{version: {version}}}, {rest}}}"),
    )
}

fn with_file(file: &str) -> Value {
    with_ignition("3.2.0", &format!("storage: {{files: [{{{file}}}]}}"))
}

/// The last part of the first refused field, or "".
fn refused(problems: Vec<Problem>) -> String {
    let field = problems.first().map_or("", |problem| &problem.field);
    field.rsplit('.').next().unwrap_or_default().to_owned()
}

fn at_render(config: &Value, minor: u32) -> String {
    refused(source(&decoded(config), Release::v4(minor)))
}

#[test]
fn each_release_reads_its_own_ignition_versions() {
    for (version, minor, field) in [
        ("3.2.0", 12, ""),
        ("3.4.0", 12, "version"),
        ("3.4.0", 13, ""),
        ("3.5.0", 18, "version"),
        ("3.5.0", 19, ""),
        ("2.2.0", 20, ""),
        ("2.3.0", 20, "version"),
        ("3.2", 20, "version"),
        ("3.2.1", 20, "version"),
        ("null", 20, "version"),
    ] {
        assert_eq!(
            at_render(&with_ignition(version, ""), minor),
            field,
            "{version} in 4.{minor}"
        );
    }
    assert_eq!(at_render(&object("MachineConfig", "fips: true"), 20), "");
}

#[test]
fn files_follow_ignitions_rules() {
    for (file, field) in [
        ("path: /a, mode: 0644, filesystem: root", ""),
        ("Path: /a", ""),
        ("path: a", "path"),
        ("path: /a/", "path"),
        ("path: /a//b", "path"),
        ("path: /a, mode: 644", ""),
        ("path: /a, mode: 010000", "mode"),
        ("path: /a, mode: '0644'", "mode"),
        ("path: /a, overwrite: true", "source"),
        ("path: /a, append: true", "append"),
        ("path: /a, user: {id: 0, name: root}", "user"),
        (
            "path: /a, contents: {source: 'data:,', compression: xz}",
            "compression",
        ),
        (
            "path: /a, contents: {source: 'data:,', verification: {hash: md5-0}}",
            "hash",
        ),
        ("path: /a}, {path: /a", "files[1]"),
    ] {
        assert_eq!(at_render(&with_file(file), 16), field, "{file}");
    }
    let problems = source(&with_file("path: /a, mode: 644"), Release::v4(12));
    assert!(problems[0].remedy.unredacted().contains("write 420"));
    let newer = with_ignition("3.4.0", "storage: {files: [{path: /a, mode: 04755}]}");
    assert_eq!(at_render(&newer, 16), "mode");
}

#[test]
fn data_urls_are_read_strictly() {
    for (url, valid) in [
        ("data:,a%20b=c;d,e/f", true),
        ("data:;base64,YQo=", true),
        ("data:text/plain;charset=utf-8;base64,YR==", true),
        ("https://files.test/a", true),
        ("", true),
        ("data:;base64,YQo", false),
        ("data:;base64,YQ o=", false),
        ("data:;base64,YQo=\n", false),
        ("data:base64,YQo=", false),
        ("data:text/plain; charset=utf-8,a", false),
        ("data:,a b", false),
        ("data:,[a]", false),
        ("data:,100%", false),
        ("file:///a", false),
        ("YQo=", false),
    ] {
        assert_eq!(url::problem("", url, (3, 2)).is_none(), valid, "{url}");
    }
}

#[test]
fn units_are_read_as_go_systemd_reads_them() {
    let long = format!("[Service]\nA={}\n", "a".repeat(3000));
    for (text, line) in [
        ("stray\n[Unit]\n# c\n; c\nA=b \\\n  c\n\n[Install]\n", None),
        ("[Unit]\r\nA=b\r\n", None),
        ("[Unit]\n# c \\\n  more\n", None),
        ("[Unit] A=b [Service] C=d", Some(1)),
        ("[Unit]\nA=b\nc\n", Some(3)),
        ("[Unit]\nA=b \\ \n  c\n", Some(3)),
        ("[Unit\nA=b\n", Some(1)),
        (&long, Some(2)),
    ] {
        assert_eq!(
            unit::first_error(text).map(|error| error.0),
            line,
            "{text:?}"
        );
    }
    let of = |unit| {
        at_render(
            &with_ignition("3.2.0", &format!("systemd: {{units: [{unit}]}}")),
            20,
        )
    };
    assert_eq!(of("{name: a}"), "name");
    assert_eq!(of("{name: a.service, dropins: [{name: b}]}"), "name");
    assert_eq!(of("{name: a.service}, {name: a.service}"), "units[1]");
}

#[test]
fn spec_2_needs_a_filesystem_and_may_repeat_itself() {
    let of = |files| {
        at_render(
            &with_ignition("2.2.0", &format!("storage: {{files: [{files}]}}")),
            16,
        )
    };
    assert_eq!(of("{path: /a}"), "filesystem");
    assert_eq!(
        of("{path: /a, filesystem: root}, {path: /a, filesystem: root}"),
        ""
    );
}

#[test]
fn kernels_and_extensions_follow_the_release() {
    let pages = object("MachineConfig", "kernelType: 64k-pages");
    assert_eq!(
        [at_render(&pages, 14), at_render(&pages, 15)],
        ["kernelType", ""]
    );
    let mut odd = with_ignition("3.2.0", "");
    odd["spec"]["extensions"] = json!(["usbgard"]);
    assert_eq!(
        [at_render(&odd, 12), at_render(&odd, 16)],
        ["", "extensions"]
    );
    assert_eq!(refused(at_boot(&odd, Release::v4(12))), "extensions");
    assert!(merged(&json!({"kernelType": "realtime", "extensions": ["kernel-devel"]})).is_some());
    assert!(merged(&json!({"kernelType": "default", "extensions": ["kernel-devel"]})).is_none());
}

#[test]
fn the_api_server_refuses_more_than_go_does() {
    let mirror = |source| {
        format!("imageDigestMirrors: [{{source: '{source}', mirrors: ['m.test:5000/a_b']}}]")
    };
    for (kind, spec, by_go, by_api) in [
        (
            "MachineConfig",
            "kernelArguments: quiet".to_owned(),
            "kernelArguments",
            "kernelArguments",
        ),
        ("ImageDigestMirrorSet", mirror("*.a.test"), "", ""),
        (
            "ImageDigestMirrorSet",
            mirror("https://a.test"),
            "",
            "source",
        ),
        ("ImageDigestMirrorSet", mirror("a.test/b:1"), "", "source"),
        (
            "APIServer",
            "tlsSecurityProfile: {type: old}".to_owned(),
            "",
            "type",
        ),
        ("Node", "cgroupMode: v1".to_owned(), "", "cgroupMode"),
        (
            "ContainerRuntimeConfig",
            "containerRuntimeConfig: {defaultRuntime: ''}".to_owned(),
            "",
            "defaultRuntime",
        ),
        (
            "ContainerRuntimeConfig",
            "containerRuntimeConfig: {overlaySize: 8GB}".to_owned(),
            "overlaySize",
            "overlaySize",
        ),
    ] {
        let object = object(kind, &spec);
        assert_eq!(refused(decoding(&object)), by_go, "{spec}");
        assert_eq!(
            refused(admission(&object, Release::v4(20))),
            by_api,
            "{spec}"
        );
    }
}

#[test]
fn names_and_labels_are_kubernetes_own() {
    let of = |version: &str, metadata: Value| {
        admission(
            &json!({"apiVersion": version, "kind": "A", "metadata": metadata}),
            Release::v4(20),
        )
    };
    assert_eq!(
        of("a.test/v1", json!({"name": "99_Master"}))[0]
            .remedy
            .unredacted(),
        "Name it 99-master."
    );
    let owned = json!({"name": "a", "ownerReferences": [{"apiVersion": "v1", "kind": "A", "name": "a", "uid": ""}]});
    assert_eq!(refused(of("a.test/v1", owned)), "ownerReferences");
    assert_eq!(
        of("rbac.authorization.k8s.io/v1", json!({"name": "system:a"})),
        []
    );
    assert_eq!(
        refused(of(
            "a.test/v1",
            json!({"name": "a", "labels": {"role": "a,b"}})
        )),
        "labels"
    );
}

#[test]
fn the_api_server_drops_what_go_keeps() {
    let user = with_ignition("3.2.0", "passwd: {users: [{name: core, passwordHash: h}]}");
    assert_ne!(stored(&user, Release::v4(12)), decoded(&user));
    assert_eq!(stored(&user, Release::v4(13)), decoded(&user));
    let bare = object(
        "KubeletConfig",
        "machineConfigPoolSelector: {matchLabels: {a: null}}",
    );
    let labels = |object: Value| {
        object
            .at("spec.machineConfigPoolSelector.matchLabels")
            .clone()
    };
    assert_eq!(labels(decoded(&bare)), json!({"a": ""}));
    assert_eq!(labels(stored(&bare, Release::v4(20))), json!({}));
}

#[test]
fn only_a_stray_field_that_says_something_is_reported() {
    assert_eq!(
        refused(ignored(&with_file("path: /a, contents: {inline: b}"))),
        "inline"
    );
    assert_eq!(
        refused(ignored(&object("MachineConfig", "kernelArgs: [a]"))),
        "kernelArgs"
    );
    assert_eq!(
        ignored(&with_ignition("3.2.0", "networkd: {}, other: {}")),
        []
    );
}

#[test]
fn a_merged_config_must_fit_into_etcd_as_go_writes_it() {
    let with_unit = |text: String| json!({"config": {"systemd": {"units": [{"contents": text}]}}});
    assert_eq!(merged(&with_unit("a".repeat(1_570_000))), None);
    assert!(merged(&with_unit("a".repeat(1_573_000))).is_some());
    assert!(merged(&with_unit("&".repeat(263_000))).is_some());
}

#[test]
fn a_node_cannot_write_outside_its_writable_folders() {
    let is_refused =
        |path: &str| !at_boot(&with_file(&format!("path: {path}")), Release::v4(18)).is_empty();
    for path in [
        "/usr/bin/tool",
        "/lib/modules/a.ko",
        "/tool",
        "/data/tool",
        "/boot/a",
        "/usr/localized/a",
        "/etc/../usr/a",
    ] {
        assert!(is_refused(path), "{path}");
    }
    for path in ["/usr/local/bin/tool", "/etc/a", "/opt/a/b", "/root/.a"] {
        assert!(!is_refused(path), "{path}");
    }
}
