//! Changes in wrappers, and pull requests. `tests/e2e/test_gitops.py` has what needs `oc`, `helm` or `butane`.

use serde_json::{Value, json};

use crate::harness::{CONFIGS, Install, MCO, Report};
use crate::reach::object;
use crate::stuck;

const POLICY: &str = "policy.open-cluster-management.io/v1";

fn motd() -> Value {
    let mut source = stuck::source("60-motd", "/etc/motd");
    source["metadata"].as_object_mut().unwrap().remove("uid");
    source
}

fn policy(action: &str, compliance: &str, inner: &Value) -> Value {
    let templates = json!([{"complianceType": compliance, "objectDefinition": inner}]);
    let inner = object(
        POLICY,
        "ConfigurationPolicy",
        "site",
        json!({"object-templates": templates}),
    );
    object(
        POLICY,
        "Policy",
        "site",
        json!({"remediationAction": action, "policy-templates": [{"objectDefinition": inner}]}),
    )
}

fn preview(install: &Install, object: &Value, flags: &str) -> (i32, Report) {
    install.write("site/a.json", format!("{object:#}"));
    install.ask(&format!("preview cluster --apply site {flags}"))
}

fn workers<'a>(report: &'a Report, key: &str) -> &'a Value {
    &report.named_pool("worker")[key]
}

fn chrony(install: &Install) -> Value {
    let configs = install.json(CONFIGS);
    let mut all = configs["items"].as_array().unwrap().iter();
    let copy = all
        .find(|it| it["metadata"]["name"] == "50-worker-chrony")
        .unwrap();
    let metadata = json!({"name": "50-worker-chrony", "labels": copy["metadata"]["labels"]});
    json!({"apiVersion": copy["apiVersion"], "kind": copy["kind"], "metadata": metadata, "spec": copy["spec"]})
}

#[test]
fn a_wrapped_object_gets_the_answer_of_the_bare_one() {
    let install = Install::new("healthy");
    let expected = workers(&preview(&install, &motd(), "").1, "to").clone();
    assert!(expected.is_string());
    let sync_set = |inner: &Value| {
        object(
            "hive.openshift.io/v1",
            "SelectorSyncSet",
            "site",
            json!({"resources": [inner]}),
        )
    };
    let mut unnamed = motd();
    unnamed["metadata"]["name"] = json!("${NAME}");
    let template = json!({
        "apiVersion": "template.openshift.io/v1", "kind": "Template", "metadata": {"name": "site"},
        "objects": [sync_set(&unnamed)], "parameters": [{"name": "NAME", "required": true}],
    });
    let hosted = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "site", "namespace": "clusters"}, "data": {"config": motd().to_string()}});
    let wrapped = [
        policy("enforce", "musthave", &motd()),
        policy("enforce", "mustonlyhave", &motd()),
        sync_set(&motd()),
        template.clone(),
        hosted,
    ];
    for wrapper in wrapped {
        let (status, report) = preview(&install, &wrapper, "--param NAME=60-motd");
        assert_eq!(
            (status, workers(&report, "to")),
            (0, &expected),
            "{wrapper}"
        );
        assert_eq!(*workers(&report, "files"), json!(["site/a.json"]));
    }
    let (status, report) = preview(&install, &template, "");
    assert_eq!(status, 3);
    report.says("findings", "--param");
}

#[test]
fn a_policy_may_delete_only_inform_or_need_its_hub() {
    let install = Install::new("healthy");
    let deleted = install
        .ask("preview cluster --delete mc/50-worker-chrony")
        .1;
    let (_, report) = preview(
        &install,
        &policy("enforce", "mustnothave", &chrony(&install)),
        "",
    );
    assert_eq!(workers(&report, "to"), workers(&deleted, "to"));

    preview(&install, &policy("inform", "musthave", &motd()), "")
        .1
        .says("findings", "inform");

    let mut open = motd();
    open["spec"]["kernelArguments"] = json!(["{{hub .ManagedClusterName hub}}"]);
    let (status, report) = preview(&install, &policy("enforce", "musthave", &open), "");
    assert_eq!(
        (status, &report.named_pool("master")["effect"]),
        (3, &json!("none"))
    );
    report.says("findings", "template-resolver");
}

#[test]
fn a_missing_program_is_named_and_leaves_the_answer_unknown() {
    for (file, text, program) in [
        ("kustomization.yaml", "resources: []\n", "oc"),
        (
            "Chart.yaml",
            "apiVersion: v2\nname: site\nversion: 1.0.0\n",
            "helm",
        ),
        ("a.bu", "variant: openshift\nversion: 4.16.0\n", "butane"),
    ] {
        let install = Install::new("healthy");
        install.write(&format!("site/{file}"), text);
        let outcome = install.shell(r#"program=$(command -v bootdrift); PATH=/none "$program" preview cluster --apply site --format json"#);
        assert_eq!(outcome.status, 3);
        outcome.report().says("findings", &format!("`{program}"));
    }
}

#[test]
fn the_base_shows_what_was_deleted_and_hides_what_is_the_same() {
    let install = Install::new("healthy");
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}).to_string();
    install
        .write("old/shop.json", &namespace)
        .write("new/shop.json", &namespace);
    install.write("old/chrony.json", chrony(&install).to_string());
    let (_, report) = install.ask("preview cluster --apply new --base old");
    let objects = report.0["objects"].as_array().unwrap();
    assert_eq!(
        (objects.len(), &objects[0]["outcome"]),
        (1, &json!("deleted"))
    );
    assert_eq!(*workers(&report, "effect"), "reboot");
}

#[test]
fn the_comment_on_a_pull_request_is_one_screen() {
    let install = Install::new("healthy");
    for at in 0..30 {
        let mut source = stuck::source(&format!("60-file-{at}"), &format!("/etc/file-{at}"));
        source["spec"]["config"]["storage"]["files"][0]["misspelled"] = json!(true);
        install.write(&format!("site/{at:02}.json"), source.to_string());
    }
    let comment = install
        .run("preview cluster --apply site --fail-on reboot --format markdown")
        .stdout;
    let (mut depth, mut shown) = (0, Vec::new());
    for line in comment.lines() {
        shown.extend((depth == 0).then_some(line));
        depth += line.matches("<details").count();
        depth -= line.matches("</details>").count();
    }
    assert!(shown.len() <= 24, "{shown:#?}");
    assert!(
        shown.iter().any(|line| ["worker", "reboot", "site/00.json"]
            .iter()
            .all(|it| line.contains(it))),
        "{shown:#?}"
    );
}

fn preflight(install: &Install, flags: &str) -> (String, Report) {
    let (_, report) = install.ask(&format!("preflight extra --release 4.20 {flags}"));
    (report.0["outcome"].as_str().unwrap().to_owned(), report)
}

#[test]
fn extra_manifests_are_judged_for_the_installer_that_reads_them() {
    let install = Install::empty();
    install
        .write("extra/motd.yaml", motd().to_string())
        .write("extra/README.md", "Our site.");
    assert_eq!(preflight(&install, "").0, "installs");

    let mut second = motd();
    second["metadata"] = json!({"name": "61-second", "labels": {format!("{MCO}/role"): "master"}});
    install.write(
        "extra/motd.yaml",
        format!("---\n{}\n---\n{second}\n", motd()),
    );
    let (outcome, report) = preflight(&install, "--installer openshift-install");
    assert_eq!(outcome, "drifts");
    assert_eq!(
        (
            &report.0["findings"][0]["file"],
            &report.0["findings"][0]["line"]
        ),
        (&json!("extra/motd.yaml"), &json!(2))
    );
    assert_eq!(preflight(&install, "--installer ztp").0, "installs");
    let (outcome, report) = preflight(&install, "");
    assert_eq!(outcome, "unknown");
    report.says("findings", "--installer");

    install.write(
        "extra/with space.yaml",
        second.to_string().replace("61-", "62-"),
    );
    assert_eq!(
        preflight(&install, "--installer assisted").0,
        "creation fails"
    );
}

#[test]
fn no_installer_unwraps_a_policy() {
    let install = Install::empty();
    install.write(
        "extra/a.yaml",
        policy("enforce", "musthave", &motd()).to_string(),
    );
    assert_eq!(preflight(&install, "").0, "unknown");
    let mut bad = motd();
    bad["spec"]["kernelType"] = json!("none");
    install.write(
        "extra/a.yaml",
        policy("enforce", "musthave", &bad).to_string(),
    );
    assert_eq!(preflight(&install, "").0, "render fails");
}
