//! A file or a value is redacted in the same way everywhere, so that redacted inputs render to redacted configs.

use super::*;

const CERTIFICATE: &str = include_str!("../../../testdata/healthy/bootstrap/etc/ssl/mcs/tls.crt");

fn named(name: &str, path: &str, mode: u32, contents: &str) -> Value {
    let mut config = config_with(
        path,
        &format!("data:,{}", data_url::escape(contents.as_bytes())),
    );
    config["kind"] = "MachineConfig".into();
    config["metadata"] = json!({"name": name});
    config["spec"]["config"]["storage"]["files"][0]["mode"] = mode.into();
    config
}

/// What a user's source, the rendered config and a disk show of one file.
fn three_copies(secrecy: Secrecy, path: &str, mode: u32, contents: &str) -> [String; 3] {
    let mut source = named("99-own", path, mode, contents);
    let mut rendered = named(
        &format!("rendered-master-{}", "3f".repeat(16)),
        path,
        0o644,
        contents,
    );
    let redactor = Redactor::knowing(&[&source, &rendered], secrecy).unwrap();
    redactor.value(&mut source);
    redactor.value(&mut rendered);
    let disk = redactor.contents(&format!("nodes/a{path}"), None, contents.as_bytes());
    let disk = disk.map_or_else(
        || contents.to_owned(),
        |bytes| String::from_utf8(bytes).unwrap(),
    );
    [contents_of(&source), contents_of(&rendered), disk]
}

#[test]
fn every_copy_of_a_file_comes_out_the_same() {
    let cases = [
        (
            Secrecy::Usual,
            "/etc/site/a",
            0o644,
            "key 3b7e1f90a4c25d68e0b9f3a17c4d82e6\n",
            "key #\n",
        ),
        (Secrecy::Usual, "/etc/site/a", 0o600, "opensesame\n", "#"),
        (
            Secrecy::Usual,
            "/etc/site/a",
            0o644,
            "opensesame\n",
            "opensesame\n",
        ),
        (Secrecy::Strict, "/etc/site/a", 0o644, "plain words\n", "#"),
        (Secrecy::Strict, "/etc/site/a", 0o644, "", ""),
        (
            Secrecy::Strict,
            "/etc/containers/registries.conf",
            0o644,
            "overridden\n",
            "#",
        ),
    ];
    for (secrecy, path, mode, contents, shown) in cases {
        let [source, rendered, disk] = three_copies(secrecy, path, mode, contents);
        assert_eq!(
            (&source, &source, shape(&source).as_str()),
            (&rendered, &disk, shown)
        );
    }
}

#[test]
fn strict_mode_shows_what_the_operator_made() {
    for path in [
        "/etc/mco/proxy.env",
        "/etc/crio/crio.conf.d/01-ctrcfg-pidsLimit",
        "/etc/crio/policies/a.json",
    ] {
        let mut config = named("00-master", path, 0o644, "readable\n");
        Redactor::knowing(&[&config], Secrecy::Strict)
            .unwrap()
            .value(&mut config);
        assert_eq!(contents_of(&config), "readable\n");
    }
}

#[test]
fn a_value_comes_out_the_same_in_its_object_and_in_its_file() {
    let key = "-----BEGIN PRIVATE KEY-----\nMIIB\n-----END PRIVATE KEY-----\n";
    let cases = [
        (
            "httpProxy",
            "http://me:Summer%402024@proxy.example.com:3128",
            "/etc/mco/proxy.env",
            "HTTP_PROXY=§\n",
        ),
        (
            "mirror",
            "mirror.example.com/q7Xw2LmP9vRt4Yb/ocp",
            "/etc/containers/registries.conf",
            "  location = \"§\"\n",
        ),
        (
            "cloudProviderConfig",
            "[Global]\npassword = two words\n",
            "/etc/kubernetes/cloud.conf",
            "§",
        ),
        (
            "additionalTrustBundle",
            &format!("{CERTIFICATE}{key}"),
            "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt",
            "§",
        ),
    ];
    for (field, value, path, template) in cases {
        let is_encoded = field == "additionalTrustBundle";
        let stored = if is_encoded {
            data_url::to_base64(value.as_bytes())
        } else {
            value.to_owned()
        };
        let mut input = json!({"spec": {field: stored}});
        let mut config = named("00-master", path, 0o644, &template.replace('§', value));
        let redactor = Redactor::knowing(&[&input, &config], Secrecy::Usual).unwrap();
        redactor.value(&mut input);
        redactor.value(&mut config);
        let mut shown = input["spec"][field].text("").to_owned();
        if is_encoded {
            shown = String::from_utf8(data_url::from_base64(shown.as_bytes()).unwrap()).unwrap();
        }
        assert!(masks::has_marker(&shown), "{field}");
        assert_eq!(contents_of(&config), template.replace('§', &shown));
    }
}

#[test]
fn a_kernel_argument_comes_out_as_on_the_command_line() {
    let argument = "rd.iscsi.password=hunter quiet";
    let mut spec = json!({"kernelArguments": [argument]});
    let redactor = redactor();
    redactor.value(&mut spec);
    let shown = spec["kernelArguments"][0].text("");
    assert_eq!(shape(shown), "rd.iscsi.password=# quiet");
    assert_eq!(
        redactor.text(&format!("BOOT_IMAGE=/a {argument} rw")),
        format!("BOOT_IMAGE=/a {shown} rw")
    );
}
