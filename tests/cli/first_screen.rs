//! What a report on a running cluster opens with.

use serde_json::{Value, json};

use crate::harness::{Install, NODES, POOLS, annotate};
use crate::stuck::{edit_workers_pool, refuse_render};

const EDITED: &str = r#"unexpected on-disk state: content mismatch for file "/etc/chrony.conf""#;

/// The healthy sample with more workers, each changed by `edit`.
fn with_workers(count: usize, edit: impl Fn(usize, &mut Value)) -> Install {
    let install = Install::new("healthy");
    install.items(NODES, |nodes| {
        let worker = nodes.pop().unwrap();
        nodes.extend((0..count).map(|at| {
            let mut node = worker.clone();
            node["metadata"]["name"] = format!("worker-{at}").into();
            edit(at, &mut node);
            node
        }));
    });
    install
}

fn degrade(node: &mut Value, reason: &str) {
    annotate(node, "state", "Degraded");
    annotate(node, "reason", reason);
}

#[test]
fn one_sentence_and_the_tables_open_every_format() {
    let install = with_workers(2, |at, node| {
        if at == 0 {
            degrade(node, EDITED)
        }
    });
    let text = install.run("diff cluster").stdout;
    insta::assert_snapshot!(text.split("What to do").next().unwrap());
    assert!(
        !text.contains("clean") && !text.contains("Checks skipped"),
        "{text}"
    );
    assert!(
        install
            .run("diff cluster --verbose")
            .stdout
            .contains("Checks skipped")
    );
    for format in ["markdown", "html"] {
        let report = install
            .run(&format!("diff cluster --format {format}"))
            .stdout
            .to_lowercase();
        let places = [
            "/etc/chrony.conf was edited",
            "pools",
            "nodes that are not well",
            "cordon",
            "what to do",
        ];
        let body = &report[report.find("<body").unwrap_or(0)..];
        assert!(
            places
                .map(|words| body.find(words).expect(words))
                .is_sorted(),
            "{body}"
        );
    }
}

#[test]
fn a_long_path_stays_whole_in_the_table() {
    let reason = EDITED.replace("chrony.conf", "containers/registries.conf.d/mirror.conf");
    let install = with_workers(1, |_, node| degrade(node, &reason));
    let text = install.run("diff cluster").stdout;
    let row = "  no\n    /etc/containers/registries.conf.d/mirror.conf was edited\n";
    assert!(text.contains(row), "{text}");
}

#[test]
fn a_repair_for_two_findings_is_printed_once() {
    let install = with_workers(2, |at, node| match at {
        0 => degrade(node, EDITED),
        _ => degrade(node, &EDITED.replace("chrony.conf", "motd")),
    });
    let text = install.run("diff cluster").stdout;
    assert_eq!(text.matches("Repair (rewrite").count(), 2, "{text}");
    assert_eq!(text.matches("--rewrite-script").count(), 1, "{text}");
    assert!(text.contains("the same repair as above"), "{text}");
}

#[test]
fn five_hundred_nodes_fit_in_forty_lines() {
    let install = with_workers(500, |at, node| {
        node["metadata"]["name"] =
            format!("ip-10-0-{}-{at}.eu-central-1.compute.internal", at % 9).into();
        degrade(
            node,
            &format!(
                r#"content mismatch for file "/etc/systemd/system/a-long-name.service.d/{}.conf""#,
                at % 37
            ),
        );
    });
    install.items(POOLS, |pools| {
        for at in 0..18 {
            let mut pool = pools[1].clone();
            pool["metadata"]["name"] = format!("worker-with-accelerators-{at}").into();
            pool["spec"]["nodeSelector"] = json!({"matchLabels": {"none": ""}});
            pools.push(pool);
        }
    });
    let text = install.run("diff cluster").stdout;
    let screen = text.split("What to do").next().unwrap();
    assert!(
        screen.lines().count() <= 40 && screen.contains("--verbose shows"),
        "{screen}"
    );
    assert_eq!(
        install.diff("cluster").0["status"]["nodes"]
            .as_array()
            .unwrap()
            .len(),
        500
    );
    let findings = install.diff("cluster").0["findings"].take();
    let named = findings
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["nodes"].as_array().unwrap().len());
    assert_eq!(named.sum::<usize>(), 500);
}

#[test]
fn nodes_share_a_finding_only_if_they_say_the_same() {
    let reasons = [
        "a.example.com/os: unauthorized",
        "a.example.com/os: unauthorized",
        "b.example.com/os: no such host",
    ];
    let install = with_workers(3, |at, node| {
        degrade(node, &format!("Error pulling image {}", reasons[at]))
    });
    assert_eq!(
        install.diff("cluster").alarms(),
        [
            "error degraded worker-0, worker-1 (pool worker)",
            "error degraded worker-2 (pool worker)"
        ]
    );
}

#[test]
fn one_pools_error_neither_hides_nor_fails_another() {
    let install = Install::new("healthy");
    refuse_render(&install, "it is broken");
    let next = format!("rendered-master-{}", "1".repeat(32));
    install.items(POOLS, |pools| {
        pools[0]["spec"]["paused"] = json!(true);
        pools[0]["spec"]["configuration"]["name"] = json!(next);
    });
    install.diff("cluster").says("findings", "pool-paused");
    let (status, masters) = install.ask("diff cluster --pool master");
    assert_eq!(
        (status, masters.alarms()),
        (0, vec!["warning degraded pool master".to_owned()])
    );
    assert_eq!(masters.0["status"]["pools"].as_array().unwrap().len(), 1);
    assert_eq!(install.run("diff cluster --pool worker").status, 1);
}

#[test]
fn the_time_is_counted_up_to_when_the_input_was_saved() {
    let install = with_workers(1, |_, node| degrade(node, EDITED));
    install.write("cluster/timestamp", "2026-01-15 12:00:00.1 +0000 UTC\n");
    let condition = json!({"type": "NodeDegraded", "status": "True", "lastTransitionTime": "2026-01-15T11:15:00Z"});
    edit_workers_pool(&install, |pool| {
        pool["status"]["conditions"] = json!([condition])
    });
    let status = install.diff("cluster").0["status"].take();
    assert_eq!(
        (
            &status["pools"][0]["minutes"],
            &status["nodes"][0]["minutes"]
        ),
        (&json!(45), &json!(45))
    );
}
