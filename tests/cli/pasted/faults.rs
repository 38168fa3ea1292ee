//! What a report opens with, which message it quotes, and what it advises.

use serde_json::json;

use super::{
    LOG, NODES, NONE, classes, degrade_node, degraded, healthy, not_found, pasted, stuck_pool,
};
use crate::harness::{Install, MCO, Report};

const EDITED: &str =
    "Node worker-7 is reporting: \"content mismatch for file \\\"/etc/issue\\\"\"\n";
const RETRY: &str = "W0302 10:00:00.000000 2044 update.go:9] Failed to update OS to r.example/os (will retry): \
                     error running rpm-ostree rebase r.example/os: error: ";
const GAVE_UP: &str =
    "Failed to update OS to r.example/os after retries: timed out waiting for the condition";

fn shown(text: &str, format: &str) -> String {
    let arguments = format!("diff pasted.txt --format {format}");
    healthy().write("pasted.txt", text).run(&arguments).stdout
}

fn first<'a>(report: &'a Report, field: &str) -> &'a str {
    degraded(report)[0][field].as_str().unwrap()
}

#[test]
fn a_fault_on_a_worker_opens_the_report() {
    assert!(
        shown(EDITED, "text").starts_with("ERROR: worker-7 is degraded: /etc/issue was edited.")
    );
    let masters = "cp-0   Ready   master   9d   v1.31.2\nworker  False True True 2 1 1 1 9d\n";
    for text in [EDITED.to_owned(), format!("{masters}\n{EDITED}")] {
        for format in ["text", "markdown", "html", "junit", "github", "gitlab"] {
            let report = shown(&text, format).to_lowercase();
            assert!(report.contains("/etc/issue differs"), "{report}");
            assert!(!report.contains("inconclusive"), "{report}");
        }
    }
    assert_eq!(pasted(EDITED).verdict(), "inconclusive");
}

#[test]
fn the_verdict_opens_the_report_while_an_install_is_in_question() {
    for age in ["70s", "2h"] {
        let text = format!("{}{LOG}{}\n", stuck_pool(age), not_found());
        assert!(shown(&text, "text").starts_with("INCONCLUSIVE: "));
    }
}

#[test]
fn the_first_error_of_a_retry_comes_first() {
    let gave_up = format!("{LOG}{GAVE_UP:?}\n");
    let (cause, result) = ("Writing the tree: broken", "Old and new refs are equal");
    for errors in [[cause, result], [result, cause], [cause, "Another error"]] {
        let tries = errors.map(|error| format!("{RETRY}{error}\n: exit status 1\n"));
        let report = pasted(&format!("{}{gave_up}", tries.concat().repeat(2)));
        assert_eq!(classes(&report), ["error os-update a node"]);
        assert!(first(&report, "summary").starts_with(&format!("The OS update failed: {cause}.")));
    }

    let install = healthy();
    install.write(
        "daemon.log",
        format!("{LOG}zero\n{LOG}after that\n{LOG}zero\n"),
    );
    install.run("redact daemon.log -o log.tar.gz");
    for input in ["daemon.log", "log.tar.gz"] {
        assert!(first(&install.diff(input), "summary").ends_with("zero"));
    }
}

#[test]
fn a_log_tells_why_a_node_ran_out_of_tries() {
    let install = healthy();
    degrade_node(&install, GAVE_UP);
    install.write(
        "daemon.log",
        format!("{RETRY}pinging container registry r.example: timeout\n"),
    );
    assert_eq!(
        classes(&install.diff("cluster daemon.log")),
        ["error image-pull master-0 (pool master)"]
    );
}

#[test]
fn a_missing_controller_config_is_an_error_only_after_the_install() {
    let reason = format!("controllerconfig.{MCO} \"machine-config-controller\" not found");
    let early = format!("{}{LOG}{reason}\n", stuck_pool("70s"));
    assert_eq!(classes(&pasted(&early)), ["warning missing-object a node"]);
    let late = early.replace("70s", "2h");
    assert_eq!(classes(&pasted(&late)), ["error missing-object a node"]);

    let install = healthy();
    degrade_node(&install, &reason);
    assert_eq!(
        classes(&install.diff("cluster")),
        ["error missing-object master-0 (pool master)"]
    );
}

#[test]
fn a_long_journal_names_the_manifest_that_is_never_created() {
    let stamp = "Mar 02 10:00:00 boot bootkube.sh[9]:";
    let lacks = |file: &str| {
        format!(
            "{stamp} \"{file}\": failed to create configmaps.v1./a -n site: namespaces \"site\" not found\n"
        )
    };
    let round = |number| {
        let files = lacks("a.yaml") + &lacks("b.yaml");
        format!("{stamp} [#{number}] failed to create some manifests:\n{files}")
    };
    let created = |file: &str| format!("{stamp} Created \"{file}\" configmaps.v1./a -n site\n");
    let journal = (1..2000).map(round).collect::<String>() + &created("a.yaml");

    let install = healthy();
    install.write("logs/bootstrap/journals/bootkube.log", &journal);
    for inputs in ["logs", "logs cluster/machineconfigpools.json"] {
        let report = install.diff(inputs);
        assert_eq!(classes(&report), ["error manifest b.yaml"]);
        assert!(first(&report, "summary").ends_with("namespaces \"site\" not found"));
    }
    assert_eq!(pasted(&(journal + &created("b.yaml"))).alarms(), NONE);
    assert_eq!(
        classes(&pasted(&round(3))),
        ["warning manifest-pending a.yaml, b.yaml"]
    );
}

#[test]
fn a_node_whose_daemon_never_ran_is_named_unless_it_needs_none() {
    let install = healthy();
    let findings_for = |os: &str| {
        install.items(NODES, |nodes| {
            nodes[0]["metadata"]["annotations"] = json!({});
            nodes[0]["metadata"]["creationTimestamp"] = json!("2020-01-01T00:00:00Z");
            nodes[0]["metadata"]["labels"]["kubernetes.io/os"] = json!(os);
        });
        classes(&install.diff("cluster"))
    };
    assert_eq!(findings_for("linux"), ["warning no-daemon master-0"]);
    assert_eq!(findings_for("windows"), NONE);

    let described = "Name:  w-1\nRoles:  worker\nLabels:  kubernetes.io/os=linux\n\
                     Annotations:  example.io/a: b\nCreationTimestamp:  Mon\n";
    assert_eq!(classes(&pasted(described)), ["warning no-daemon w-1"]);
    for (shown, other) in [
        ("linux", "windows"),
        ("a: b", "a: b\n  ..."),
        ("Annotations", "Taints"),
    ] {
        assert_eq!(
            classes(&pasted(&described.replace(shown, other))),
            NONE,
            "{other}"
        );
    }
}

fn os_image_remedy(install: &Install, version: Option<&str>) -> String {
    let text = format!("{LOG}expected target osImageURL \"r.example/a\", have \"r.example/b\"\n");
    let cluster_version = json!({
        "apiVersion": "config.openshift.io/v1",
        "kind": "ClusterVersion",
        "metadata": {"name": "version", "uid": "1"},
        "status": {"desired": {"version": version}},
    });
    install
        .write("daemon.log", text)
        .write("version.json", cluster_version.to_string());
    first(&install.diff("daemon.log version.json"), "remedy").to_owned()
}

#[test]
fn the_way_to_repeat_an_os_update_follows_the_release() {
    let install = healthy();
    for (version, ways) in [
        (Some("4.14.0"), [true, false, false]),
        (Some("4.13.9"), [false, true, false]),
        (Some("4.10.3"), [false, false, true]),
        (None, [true, true, true]),
    ] {
        let remedy = os_image_remedy(&install, version);
        let named = ["try the update again", "rpm-ostree rebase", "pivot IMAGE"];
        assert_eq!(named.map(|way| remedy.contains(way)), ways, "{remedy}");
        assert!(remedy.contains("one node at a time"));
    }
}

#[test]
fn a_remedy_that_reboots_is_careful() {
    for reason in [
        "content mismatch for file /etc/a",
        "could not stat file /etc/a",
    ] {
        let report = pasted(&format!("{LOG}{reason}\n"));
        assert!(first(&report, "remedy").contains("one node at a time"));
    }
    let report = pasted("Node w-1 is reporting: \"missing expected kernel arguments: [nosmt]\"\n");
    let (before, _) = first(&report, "remedy").split_once("--append").unwrap();
    assert!(before.contains("rpm-ostree status") && before.contains("add nothing"));
    let commands = degraded(&report)[0]["commands"].to_string();
    assert!(commands.contains("rpm-ostree status") && !commands.contains("--append"));
}
