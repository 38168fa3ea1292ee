//! `preview` and `history`, on the healthy sample.

mod failing;
mod gate;
mod secrets;

use serde_json::{Value, json};

use crate::harness::{CONFIGS, Install, MCO, config, file};

const POOLS: &str = "cluster/machineconfigpools.json";
const POLICIES: &str = "cluster/machineconfigurations.json";
const INPUTS: &str = "cluster/inputs.json";

/// The healthy sample as a cluster of 4.20, which has node disruption policies.
fn cluster() -> Install {
    let install = Install::new("healthy");
    install.items(INPUTS, |items| {
        named(items, "version")["status"]["desired"]["version"] = json!("4.20.0");
    });
    let policy = manifest(
        "operator.openshift.io",
        "MachineConfiguration",
        "cluster",
        json!({"managementState": "Managed"}),
    );
    install.write(POLICIES, listed(policy).to_string());
    install
}

/// An object as the cluster lists it.
fn listed(mut object: Value) -> Value {
    object["metadata"]["uid"] = object["metadata"]["name"].clone();
    json!({"apiVersion": "v1", "kind": "List", "items": [object]})
}

fn named<'a>(items: &'a mut [Value], name: &str) -> &'a mut Value {
    let mut items = items.iter_mut();
    items.find(|it| it["metadata"]["name"] == name).unwrap()
}

fn source(name: &str, role: &str, path: &str) -> Value {
    let mut source = config(name, file(path, "hello\n"));
    source["metadata"]["labels"] = json!({format!("{MCO}/role"): role});
    source
}

fn motd() -> Value {
    source("60-motd", "worker", "/etc/motd")
}

fn manifest(api: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": format!("{api}/v1"), "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn target(install: &Install, pool: &str) -> String {
    let mut pools = install.json(POOLS);
    let pool = named(pools["items"].as_array_mut().unwrap(), pool);
    let name = pool["spec"]["configuration"]["name"].as_str();
    name.unwrap().to_owned()
}

struct Answer {
    status: i32,
    json: Value,
}

impl Answer {
    fn of(install: &Install, arguments: &str) -> Self {
        let outcome = install.run(&format!("{arguments} --format json"));
        Self {
            status: outcome.status,
            json: outcome.report().0,
        }
    }

    fn pool(&self, name: &str) -> &Value {
        let mut pools = self.json["pools"].as_array().unwrap().iter();
        pools.find(|pool| pool["name"] == name).unwrap()
    }

    fn effect(&self, pool: &str) -> (&str, i32) {
        (self.pool(pool)["effect"].as_str().unwrap(), self.status)
    }

    fn checks(&self) -> Vec<&str> {
        column(&self.json["findings"], "check")
    }
}

fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[key].as_str().unwrap()).collect()
}

fn preview(install: &Install, objects: &[Value], flags: &str) -> Answer {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    install.write("change.json", list.to_string());
    Answer::of(
        install,
        &format!("preview cluster --apply change.json {flags}"),
    )
}

#[test]
fn a_proxy_change_reaches_the_nodes_through_its_status() {
    let install = cluster();
    let mut inputs = install.json(INPUTS);
    let mut items = inputs["items"].as_array_mut().unwrap().iter();
    let proxy = items.find(|it| it["kind"] == "Proxy").unwrap();
    let spec = json!({"httpProxy": proxy["status"]["httpProxy"], "noProxy": "zone.example.com"});
    let changed = manifest("config.openshift.io", "Proxy", "cluster", spec);
    let answer = preview(&install, &[changed], "");
    assert_eq!(answer.effect("master"), ("reboot", 0));
    let change = &answer.pool("master")["changes"][0];
    assert_eq!(change["id"], "file:/etc/mco/proxy.env");
    let diff = change["diff"].as_str().unwrap();
    assert!(diff.contains("localhost,zone.example.com"), "{diff}");
}

#[test]
fn putting_a_deleted_config_back_gives_the_name_that_the_cluster_rendered() {
    let install = cluster();
    let original = target(&install, "worker");
    let mut configs = install.json(CONFIGS);
    let chrony = named(configs["items"].as_array_mut().unwrap(), "50-worker-chrony").clone();
    install.write("chrony.json", chrony.to_string());

    let gone = Answer::of(&install, "preview cluster --delete mc/50-worker-chrony");
    assert_eq!(gone.effect("worker"), ("reboot", 0));
    let changes = &gone.pool("worker")["changes"];
    assert_eq!(column(changes, "state"), ["differs", "only-before"]);
    assert!(gone.pool("worker")["to"].is_string() && gone.pool("worker")["to"] != original);
    assert_eq!(gone.pool("master")["to"], target(&install, "master"));

    let both = "preview cluster --delete mc/50-worker-chrony --apply chrony.json";
    let back = Answer::of(&install, both);
    assert_eq!(back.pool("worker")["to"], original);
    assert_eq!(back.effect("worker"), ("none", 0));
}

#[test]
fn the_gate_fails_on_the_file_to_blame_and_passes_under_the_suggested_policy() {
    let install = cluster();
    let gated = preview(&install, &[motd()], "--fail-on reboot");
    assert_eq!(gated.effect("worker"), ("reboot", 1));
    assert_eq!(gated.pool("worker")["forced_by"], "file:/etc/motd");
    assert_eq!(gated.pool("worker")["nodes"], 1);
    assert_eq!(gated.json["findings"][0]["file"], "change.json");

    let spec = json!({"nodeDisruptionPolicy": gated.json["avoiding_policy"]});
    let policy = manifest(
        "operator.openshift.io",
        "MachineConfiguration",
        "cluster",
        spec,
    );
    let spared = preview(&install, &[policy, motd()], "--fail-on reload");
    assert_eq!(spared.effect("worker"), ("none", 0));
    assert_eq!(spared.pool("worker")["to"], gated.pool("worker")["to"]);
    assert_eq!(spared.checks(), ["policies"]);
}

#[test]
fn folders_documents_and_standard_input_give_one_answer() {
    let install = cluster();
    let issue = source("61-issue", "worker", "/etc/issue");
    let expected = preview(&install, &[motd(), issue.clone()], "");
    install
        .write(
            "site/a/motd.yaml",
            format!("\u{feff}{:#}", motd()).replace('\n', "\r\n"),
        )
        .write("site/issue.json", issue.to_string())
        .write("site/README.md", "Not a manifest.")
        .write("both.yaml", format!("---\n{}\n---\n{issue}\n---\n", motd()));
    for way in ["site", "both.yaml", "- < both.yaml"] {
        let answer = Answer::of(&install, &format!("preview cluster --apply {way}"));
        for key in ["to", "effect", "changes", "sources"] {
            assert_eq!(
                answer.pool("worker")[key],
                expected.pool("worker")[key],
                "{way}"
            );
        }
    }
}

#[test]
fn apply_removes_only_what_an_earlier_apply_set() {
    let install = cluster();
    let mut without_arguments = source("50-worker-chrony", "worker", "/etc/chrony.conf");
    without_arguments["status"] = json!({"ignored": true});
    let kept = preview(&install, std::slice::from_ref(&without_arguments), "");
    let changes = column(&kept.pool("worker")["changes"], "id");
    assert_eq!(changes, ["file:/etc/chrony.conf"]);
    assert!(kept.checks().contains(&"merged"));

    install.items(CONFIGS, |items| {
        let chrony = named(items, "50-worker-chrony");
        let applied =
            json!({"kubectl.kubernetes.io/last-applied-configuration": chrony.to_string()});
        chrony["metadata"]["annotations"] = applied;
    });
    let removed = preview(&install, &[without_arguments], "");
    let changes = column(&removed.pool("worker")["changes"], "id");
    assert_eq!(changes, ["field:kernelArguments", "file:/etc/chrony.conf"]);
}

#[test]
fn configs_that_do_nothing_are_pointed_out() {
    let install = cluster();
    for (config, check) in [
        (source("60-motd", "infra", "/etc/motd"), "no-pool"),
        (
            source("40-chrony", "worker", "/etc/chrony.conf"),
            "overridden",
        ),
        (source("00-worker", "worker", "/etc/motd"), "generated"),
    ] {
        let answer = preview(&install, &[config], "");
        assert_eq!(answer.effect("worker"), ("none", 0), "{check}");
        assert_eq!(answer.checks(), [check]);
    }
    let answer = Answer::of(
        &install,
        "preview cluster --delete machineconfigs/00-worker",
    );
    assert_eq!(answer.json["objects"][0]["outcome"], "reverted");
    assert_eq!(answer.pool("worker")["to"], target(&install, "worker"));
}

#[test]
fn a_field_that_an_old_release_drops_is_pointed_out() {
    let install = cluster();
    install.replace(INPUTS, "4.20.0", "4.12.0");
    let mut password = motd();
    let users = json!({"users": [{"name": "core", "passwordHash": "FAKE-hash-3e9a1c7d"}]});
    password["spec"]["config"] = json!({"ignition": {"version": "3.2.0"}, "passwd": users});
    let answer = preview(&install, &[password], "");
    assert_eq!(answer.effect("worker"), ("none", 0));
    assert_eq!(answer.checks(), ["ignored"]);
}

#[test]
fn refusals_exit_with_1_whichever_gate_refuses() {
    let install = cluster();
    let mut directory = motd();
    directory["spec"]["config"]["storage"] = json!({"directories": [{"path": "/var/data"}]});
    for config in [directory, source("60-motd", "worker", "etc/motd")] {
        let answer = preview(&install, &[config], "");
        assert_eq!(answer.effect("worker"), ("refused", 1));
        assert_eq!(answer.pool("worker")["to"], Value::Null);
        assert_eq!(answer.pool("master")["effect"], "none");
    }
    let answer = preview(&install, &[source("60_Motd", "worker", "/etc/motd")], "");
    assert_eq!(answer.json["objects"][0]["outcome"], "rejected");
    assert_eq!(answer.effect("worker"), ("none", 1));

    for (kind, status) in [("MACHINECONFIG", 1), ("MachineConfg", 3)] {
        let mut misspelt = motd();
        misspelt["kind"] = json!(kind);
        assert_eq!(preview(&install, &[misspelt], "").status, status, "{kind}");
    }

    let in_use = format!("preview cluster --delete mc/{}", target(&install, "worker"));
    assert_eq!(Answer::of(&install, &in_use).checks(), ["in-use"]);
}

#[test]
fn deleting_the_config_that_a_pool_refuses_leaves_the_pool_as_it_is() {
    let install = cluster();
    let mut bad = motd();
    bad["metadata"]["uid"] = json!("1");
    bad["spec"]["fips"] = json!(true);
    install.items(CONFIGS, |items| items.push(bad));
    let still = preview(&install, &[source("61-issue", "worker", "/etc/issue")], "");
    assert_eq!(still.effect("worker"), ("refused", 1));

    let fixed = Answer::of(&install, "preview cluster --delete mc/60-motd");
    assert_eq!(fixed.effect("worker"), ("none", 0));
    assert_eq!(fixed.pool("worker")["to"], target(&install, "worker"));
}

#[test]
fn a_new_pool_takes_its_nodes_from_the_workers() {
    let install = cluster();
    let roles =
        json!({"key": format!("{MCO}/role"), "operator": "In", "values": ["worker", "edge"]});
    let spec = json!({
        "machineConfigSelector": {"matchExpressions": [roles]},
        "nodeSelector": {"matchLabels": {"edge": ""}},
    });
    let pool = manifest(MCO, "MachineConfigPool", "edge", spec);
    let alone = preview(&install, std::slice::from_ref(&pool), "");
    let twin = target(&install, "worker").replace("worker", "edge");
    assert_eq!(alone.pool("edge")["to"], twin);

    let own = source("60-motd", "edge", "/etc/motd");
    let empty = preview(&install, &[pool.clone(), own.clone()], "--fail-on reboot");
    assert_eq!(empty.effect("edge"), ("reboot", 0));
    assert_eq!(empty.pool("edge")["nodes"], 0);

    let metadata = json!({"name": "worker-0", "labels": {"edge": ""}});
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata});
    let moved = preview(&install, &[pool, own, node], "--fail-on reboot");
    assert_eq!(moved.effect("edge"), ("reboot", 1));
    assert_eq!(moved.pool("edge")["nodes"], 1);
    assert_eq!(moved.pool("worker")["nodes"], 0);
}

#[test]
fn unpausing_sets_off_what_has_piled_up() {
    let install = cluster();
    let first = target(&install, "worker");
    let next = render_next(&install, "11:00", motd());
    install.items(POOLS, |items| {
        let worker = named(items, "worker");
        worker["spec"]["paused"] = json!(true);
        worker["status"]["configuration"]["name"] = json!(first);
    });
    let waiting = preview(&install, &[source("61-issue", "worker", "/etc/issue")], "");
    assert_eq!(waiting.pool("worker")["paused"], true);
    assert!(waiting.checks().contains(&"pending"));

    let unpause = manifest(MCO, "MachineConfigPool", "worker", json!({"paused": false}));
    let answer = preview(&install, &[unpause], "");
    assert_eq!(answer.effect("worker"), ("reboot", 0));
    assert_eq!(answer.pool("worker")["from"], first);
    assert_eq!(answer.pool("worker")["to"], next);
}

#[test]
fn a_redacted_bundle_gives_the_effect_without_the_name() {
    let install = cluster();
    assert_eq!(install.run("redact cluster -o bundle.tar.gz").status, 0);
    install.write("motd.json", motd().to_string());
    let answer = Answer::of(&install, "preview bundle.tar.gz --apply motd.json");
    assert_eq!(answer.effect("worker"), ("reboot", 0));
    assert_eq!(answer.pool("worker")["to"], Value::Null);
    let changes = column(&answer.pool("worker")["changes"], "id");
    assert_eq!(changes, ["file:/etc/motd"]);
    assert_eq!(answer.pool("master")["to"], target(&install, "master"));
}

#[test]
fn what_cannot_be_followed_is_unknown() {
    let install = cluster();
    let profile = manifest(
        "performance.openshift.io",
        "PerformanceProfile",
        "a",
        json!({}),
    );
    let answer = preview(&install, &[profile], "--fail-on reboot");
    assert_eq!(answer.effect("worker"), ("unknown", 3));
    assert_eq!(answer.pool("worker")["to"], Value::Null);

    let unrelated = preview(
        &install,
        &[manifest("apps", "Deployment", "a", json!({}))],
        "",
    );
    assert_eq!(unrelated.effect("worker"), ("none", 0));

    install.items(CONFIGS, |items| {
        items.retain(|it| it["metadata"]["name"] != "50-worker-chrony");
    });
    let added = preview(&install, &[motd()], "");
    assert_eq!(added.effect("worker"), ("reboot", 0));
    assert_eq!(added.pool("worker")["to"], Value::Null);
    let chrony = source("40-chrony", "worker", "/etc/chrony.conf");
    let maybe_overridden = preview(&install, &[chrony], "");
    assert_eq!(maybe_overridden.effect("worker"), ("unknown", 3));
}

#[test]
fn a_secret_in_the_change_is_in_no_format() {
    let install = cluster();
    let auths = json!({"auths": {"other.example.com": {"auth": "FAKE-new-token-61c0ffee"}}});
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "pull-secret"},
        "stringData": {".dockerconfigjson": auths.to_string()},
    });
    let mut login = motd();
    login["spec"]["config"]["storage"]["files"][0] = file("/etc/a", "password=FAKE-a7d1e9b3\n");
    let answer = preview(&install, &[secret, login], "");
    assert_eq!(answer.effect("master"), ("none", 0));
    let changes = column(&answer.pool("master")["changes"], "id");
    assert_eq!(changes, ["file:/var/lib/kubelet/config.json"]);
    // The harness fails any output that holds one.
    for format in ["text", "markdown", "html", "junit", "github", "gitlab"] {
        let outcome = install.run(&format!(
            "preview cluster --apply change.json --format {format}"
        ));
        assert_eq!(outcome.status, 0, "{format}");
    }
}

#[test]
fn a_request_that_cannot_be_read_names_its_cause() {
    let install = cluster();
    install
        .write("a.bu", "variant: openshift\nversion: 4.20.0\n")
        .write("cut.json", "{\"kind\": ")
        .write("empty.yaml", "# nothing\n");
    for (arguments, cause) in [
        ("cluster --apply - < a.bu", "this is a Butane config"),
        ("cluster --apply cut.json", "cut.json: not valid JSON"),
        ("cluster --apply empty.yaml", "contains no object"),
        ("cluster --apply none.yaml", "reading none.yaml"),
        (
            "cluster --delete mc/none",
            "cannot delete MachineConfig/none",
        ),
        ("- --apply -", "only once"),
        ("cluster/nodes.json --delete mc/a", "no rendered config"),
        ("cluster --base a.bu", "--apply"),
    ] {
        install.run(&format!("preview {arguments}")).refuses(cause);
    }
}

/// Plays the controller: adds a worker source with one file, and the config that it renders to.
fn render_next(install: &Install, time: &str, mut source: Value) -> String {
    let previous = target(install, "worker");
    let answer = preview(install, std::slice::from_ref(&source), "");
    let name = answer.pool("worker")["to"].as_str().unwrap().to_owned();
    install.items(CONFIGS, |items| {
        let mut rendered = named(items, &previous).clone();
        let mut added = source["spec"]["config"]["storage"]["files"][0].clone();
        added["overwrite"] = json!(true);
        let files = &mut rendered["spec"]["config"]["storage"]["files"];
        files.as_array_mut().unwrap().push(added);
        rendered["metadata"]["name"] = json!(name);
        for object in [&mut rendered, &mut source] {
            object["metadata"]["uid"] = object["metadata"]["name"].clone();
            object["metadata"]["creationTimestamp"] = json!(format!("2026-01-15T{time}:00Z"));
        }
        items.extend([rendered, source]);
    });
    point_workers_at(install, &name);
    name
}

fn point_workers_at(install: &Install, name: &str) {
    install.items(POOLS, |items| {
        named(items, "worker")["spec"]["configuration"] = json!({"name": name});
    });
}

/// A cluster in which two configs were added to the workers, and its three rendered names.
fn changed_twice() -> (Install, [String; 3]) {
    let install = cluster();
    let first = target(&install, "worker");
    let second = render_next(&install, "11:00", motd());
    let keys = source("61-keys", "worker", "/etc/containers/registries.d/a.yaml");
    let third = render_next(&install, "12:00", keys);
    (install, [first, second, third])
}

fn steps(install: &Install) -> Value {
    let answer = Answer::of(install, "history cluster --pool worker");
    assert_eq!(answer.status, 0);
    answer.pool("worker")["steps"].clone()
}

#[test]
fn history_gives_each_step_its_cause_and_effect() {
    let (install, names) = changed_twice();
    install.items(CONFIGS, |items| items.reverse());
    let steps = steps(&install);
    assert_eq!(column(&steps, "to"), names);
    assert_eq!(column(&steps, "effect"), ["none", "reboot", "reload"]);
    assert_eq!(steps[0]["from"], Value::Null);
    assert_eq!(column(&steps[1]["changes"], "state"), ["only-after"]);
    let causes = column(&steps[2]["causes"], "object");
    assert_eq!(causes, ["MachineConfig/61-keys"]);
    assert!(
        steps
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["holes"] == json!([]))
    );

    let text = install.run("history cluster").stdout;
    assert!(
        text.contains("the nodes reboot for file:/etc/motd"),
        "{text}"
    );
    install
        .run("history cluster --pool none")
        .refuses("master, worker");
}

#[test]
fn history_shows_a_return_to_an_earlier_name() {
    let (install, [_, second, third]) = changed_twice();
    install.items(CONFIGS, |items| {
        items.retain(|it| it["metadata"]["name"] != "61-keys");
    });
    point_workers_at(&install, &second);
    let last = &steps(&install)[3];
    assert_eq!(
        (&last["from"], &last["to"]),
        (&json!(third), &json!(second))
    );
    assert_eq!(last["returned"], true);
    assert_eq!(column(&last["changes"], "state"), ["only-before"]);
}

#[test]
fn history_says_where_configs_were_pruned() {
    let (install, [first, second, _]) = changed_twice();
    install.items(CONFIGS, |items| {
        items.retain(|it| it["metadata"]["name"] != second);
    });
    let holes = steps(&install)[1]["holes"].to_string();
    assert!(
        holes.contains("MachineConfig/60-motd was created"),
        "{holes}"
    );

    install.items(CONFIGS, |items| {
        items.retain(|it| it["metadata"]["name"] != first);
    });
    install.items(POOLS, |items| {
        named(items, "worker")["metadata"]["creationTimestamp"] = json!("2026-01-01T00:00:00Z");
    });
    let answer = Answer::of(&install, "history cluster --pool worker");
    assert_ne!(answer.pool("worker")["steps"][0]["holes"], json!([]));
    assert_eq!(answer.checks(), ["hole"]);
}

#[test]
fn history_names_an_upgrade_and_a_release_that_left_no_config() {
    let (install, names) = changed_twice();
    install.items(CONFIGS, |items| {
        for (name, version) in names.iter().zip(["4.18.2", "4.18.2", "4.20.0"]) {
            let annotations = json!({format!("{MCO}/release-image-version"): version});
            named(items, name)["metadata"]["annotations"] = annotations;
        }
    });
    install.items(INPUTS, |items| {
        named(items, "version")["status"]["history"] = json!([{
            "version": "4.19.7", "state": "Completed",
            "startedTime": "2026-01-15T11:10:00Z", "completionTime": "2026-01-15T11:40:00Z",
        }]);
    });
    let steps = steps(&install);
    assert_eq!(steps[1]["upgrade"], Value::Null);
    assert_eq!(
        steps[2]["upgrade"],
        json!({"from": "4.18.2", "to": "4.20.0"})
    );
    assert!(steps[2]["holes"].to_string().contains("4.19.7"));
}
