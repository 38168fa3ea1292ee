//! `render` and `preflight --payload`, held against what the real operator and controller made of the same files.

use itertools::Itertools;
use mco::release::{Release, fact};
use rayon::prelude::*;
use serde_json::{Value, json};
use testing::recorded::{self, Answer, REFUSED};

use crate::harness::{Install, MCO, Report, config, file};

pub const RELEASE: Release = Release::v4(20);
const RENDER: &str = "render ocp --payload payload";

pub fn recorded_install(name: &str, release: Release) -> Install {
    let install = Install::empty();
    install.write_all("payload", recorded::payload(release));
    let files = recorded::install(name);
    if release.has(fact::GATES_IN_STATUS) && release.minor > 14 {
        install.write_all("ocp", files);
    } else {
        // These releases render a CA that is only in the bootstrap host's Ignition config.
        let ca = (
            "tls/kube-apiserver-complete-client-ca-bundle.crt".to_owned(),
            recorded::certificate(),
        );
        let files = files.into_iter().chain([ca]);
        let files = files.map(|(name, text)| file(&format!("/opt/openshift/{name}"), text));
        let ignition =
            json!({"ignition": {"version": "3.2.0"}, "storage": {"files": files.collect_vec()}});
        install.write("ocp/bootstrap.ign", ignition.to_string());
    }
    install
}

/// The real name of a pool's config.
pub fn real_name(install: &str, release: Release, pool: &str) -> String {
    let answers = recorded::install_answers().remove(&release).unwrap();
    let answer = answers.into_iter().find(|it| it.set == install).unwrap();
    let mut names = answer.names.split(' ');
    names
        .find(|name| mco::name::pool_of(name) == Some(pool))
        .unwrap()
        .to_owned()
}

fn names(report: &Report) -> String {
    let pools = report.0["pools"].as_array().unwrap().iter();
    pools
        .map(|pool| pool["config"].as_str().unwrap_or("unknown"))
        .sorted()
        .join(" ")
}

#[test]
fn every_recorded_install_gets_the_real_answer() {
    let answers = recorded::install_answers();
    assert_eq!(
        answers.keys().collect_vec(),
        recorded::answers().keys().collect_vec()
    );
    let all = answers
        .iter()
        .flat_map(|(release, all)| all.iter().map(|it| (*release, it)));
    let wrong = |(release, Answer { set, names: real }): (Release, &Answer)| {
        let (status, report) = recorded_install(set, release).ask(RENDER);
        let ours = if status == 1 {
            REFUSED.into()
        } else {
            names(&report)
        };
        (ours != *real).then(|| {
            format!(
                "{release} {set}: {ours}, and not {real}: {}",
                report.0["findings"]
            )
        })
    };
    let wrong: Vec<_> = all
        .collect_vec()
        .into_par_iter()
        .filter_map(wrong)
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_written_configs_are_redacted_unless_asked_and_can_be_shown() {
    let install = recorded_install("proxy", RELEASE);
    let name = real_name("proxy", RELEASE, "master");
    let pull_secret = |folder: &str| {
        let show =
            format!("show {folder}/{name}.yaml --file /var/lib/kubelet/config.json --show-secrets");
        install.run(&show).stdout
    };
    assert_eq!(install.run(&format!("{RENDER} -o shared")).status, 0);
    assert!(pull_secret("shared").contains("REDACTED"));
    install
        .run(&format!("{RENDER} -o shared"))
        .refuses("--force");
    assert_eq!(
        install
            .run(&format!("{RENDER} -o own --keep-secrets"))
            .status,
        0
    );
    assert!(pull_secret("own").starts_with(r#"{"auths":{"release.example.com":{"auth":"c2Ft"#));
}

#[test]
fn what_a_template_needs_and_bootdrift_lacks_is_named() {
    const TEMPLATE: &str = "payload/templates/common/_base/files/new.yaml";
    for (action, name) in [
        ("{{newFunction .}}", "newFunction"),
        ("{{.NewField}}", "NewField"),
    ] {
        let install = recorded_install("plain", RELEASE);
        install.write(
            TEMPLATE,
            format!("path: /etc/new\ncontents:\n  inline: {action}\n"),
        );
        let (status, report) = install.ask(RENDER);
        assert_eq!((status, names(&report).as_str()), (3, "unknown unknown"));
        report.says("findings", name).says("findings", "new.yaml");
    }
}

#[test]
fn a_missing_piece_leaves_the_names_unknown() {
    for (piece, words) in [
        ("payload/featureGate-Default.yaml", "feature gates"),
        (
            "ocp/manifests/kube-system-configmap-root-ca.yaml",
            "root CA",
        ),
        (
            "ocp/manifests/openshift-config-secret-pull-secret.yaml",
            "Secret",
        ),
    ] {
        let (status, report) = recorded_install("plain", RELEASE).remove(piece).ask(RENDER);
        assert_ne!(status, 0, "{piece}");
        assert_eq!(names(&report), "unknown unknown");
        report.says("findings", words);
    }
    let install = recorded_install("plain", RELEASE);
    install.run("render ocp").refuses("--payload");
    let (status, report) = install.ask(&format!("{RENDER} --release 4.19"));
    assert_eq!(status, 3);
    report.says("findings", "not compared with the real render of 4.19");
    let (status, report) = install
        .remove("payload/image-references")
        .ask(&format!("{RENDER} --release 4.20"));
    assert_eq!(status, 3);
    report.says("findings", "image-references");
}

#[test]
fn preflight_gives_both_names_and_the_diff_of_a_drift() {
    let install = recorded_install("plain", RELEASE);
    let name = real_name("plain", RELEASE, "master");
    let sides = |report: &Report| {
        ["bootstrap", "cluster"].map(|side| report.named_pool("master")[side]["name"].clone())
    };
    let (status, report) = install.ask("preflight ocp --payload payload");
    assert_eq!((status, sides(&report)), (0, [json!(name), json!(name)]));

    // Only bootstrap reads a file's second document.
    let mut second = config("99-master-motd", file("/etc/motd", "hello\n"));
    second["metadata"]["labels"] = json!({format!("{MCO}/role"): "master"});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    install.write(
        "ocp/openshift/two.yaml",
        format!("---\n{namespace}\n---\n{second}\n"),
    );
    let (status, report) = install.ask("preflight ocp --payload payload");
    let [bootstrap, cluster] = sides(&report);
    assert_eq!((status, &report.0["outcome"]), (1, &json!("drifts")));
    assert!(cluster == name && bootstrap != name && bootstrap != Value::Null);
    let change = &report.named_pool("master")["changes"][0];
    assert_eq!(
        (&change["id"], &change["state"]),
        (&json!("file:/etc/motd"), &json!("only-bootstrap"))
    );
    assert_eq!(report.0["findings"][0]["line"], 2);
}
