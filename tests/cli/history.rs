//! What past changes did to the nodes.

use serde_json::{Value, json};

use crate::harness::{CONFIGS, Install, MCO, POOLS, config, file};

const LOGS: &str = "cluster/namespaces/openshift-machine-config-operator";

/// The healthy sample, in which the workers got one more file at 11:00. It is saved at 18:00.
struct Cluster {
    install: Install,
    old: String,
    new: String,
}

fn at(time: &str) -> String {
    format!("2026-01-15T{time}:00Z")
}

fn named<'a>(items: &'a mut [Value], name: &str) -> &'a mut Value {
    let mut items = items.iter_mut();
    items.find(|it| it["metadata"]["name"] == name).unwrap()
}

fn column(list: &Value, key: &str) -> Vec<Value> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[key].clone()).collect()
}

fn write(manager: &str, time: &str, fields: Value) -> Value {
    json!({"manager": manager, "time": at(time), "fieldsV1": fields})
}

fn event(kind: &str, name: &str, reason: &str, message: String, time: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Event",
        "metadata": {"name": format!("{name}.{reason}.{time}"), "namespace": "default", "uid": time},
        "involvedObject": {"kind": kind, "name": name}, "reason": reason, "message": message,
        "count": 1, "firstTimestamp": at(time), "lastTimestamp": at(time),
    })
}

fn reboot(config: &str, time: &str) -> Value {
    let message = format!("Node will reboot into config {config}");
    event("Node", "worker-0", "Reboot", message, time)
}

fn noticed(boot: &str, time: &str) -> Value {
    let message = format!("Node worker-0 has been rebooted, boot id: {boot}");
    event("Node", "worker-0", "Rebooted", message, time)
}

fn targeted(config: &str, time: &str) -> Value {
    let message = format!("Targeted node worker-0 to MachineConfig: {config}");
    event(
        "MachineConfigPool",
        "worker",
        "SetDesiredConfig",
        message,
        time,
    )
}

fn repeated(mut event: Value, count: u32, last: &str) -> Value {
    (event["count"], event["lastTimestamp"]) = (json!(count), json!(at(last)));
    event
}

fn logged(time: &str, text: &str) -> String {
    format!("I0115 {time}:00.400000    2871 update.go:2905] \"{text}\"\n")
}

fn request(config: &str, time: &str) -> String {
    logged(
        time,
        &format!("initiating reboot: Node will reboot into config {config}"),
    )
}

impl Cluster {
    fn new() -> Self {
        let install = Install::new("healthy");
        install.write("cluster/timestamp", "2026-01-15 18:00:00.1 +0000 UTC\n");
        let mut source = config("60-motd", file("/etc/motd", "hello\n"));
        source["metadata"]["labels"] = json!({format!("{MCO}/role"): "worker"});
        install.write("change.json", source.to_string());
        let preview = install.run("preview cluster --apply change.json --format json");
        let preview = preview.report().0;
        let mut pools = preview["pools"].as_array().unwrap().iter();
        let pool = pools.find(|it| it["name"] == "worker").unwrap();
        let [old, new] = ["from", "to"].map(|key| pool[key].as_str().unwrap().to_owned());
        install.items(CONFIGS, |items| {
            let mut rendered = named(items, &old).clone();
            let mut added = source["spec"]["config"]["storage"]["files"][0].clone();
            added["overwrite"] = json!(true);
            let files = &mut rendered["spec"]["config"]["storage"]["files"];
            files.as_array_mut().unwrap().push(added);
            rendered["metadata"]["name"] = json!(new);
            for object in [&mut rendered, &mut source] {
                object["metadata"]["uid"] = object["metadata"]["name"].clone();
                object["metadata"]["creationTimestamp"] = json!(at("11:00"));
            }
            items.extend([rendered, source]);
        });
        let cluster = Self { install, old, new };
        cluster.target(&cluster.new, &[]);
        cluster
    }

    fn target(&self, name: &str, writes: &[Value]) {
        self.install.items(POOLS, |items| {
            let pool = named(items, "worker");
            pool["spec"]["configuration"] = json!({"name": name});
            pool["metadata"]["managedFields"] = json!(writes);
        });
    }

    fn save(&self, plural: &str, items: &[Value]) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        self.install
            .write(&format!("cluster/{plural}.json"), list.to_string());
    }

    fn log(&self, lines: &[String]) {
        let path = format!(
            "{LOGS}/pods/machine-config-daemon-x/machine-config-daemon/machine-config-daemon/logs/previous.log"
        );
        self.install.write(&path, lines.concat());
    }

    fn history(&self, flags: &str) -> Value {
        let arguments = format!("history cluster --pool worker --format json {flags}");
        self.install.run(&arguments).report().0
    }

    /// Each as its time of day and `old`, `new` or `-`.
    fn brief(&self, list: &Value, config: &str) -> Vec<String> {
        let line = |it: &Value| {
            let names = [(&self.old, "old"), (&self.new, "new")];
            let name = names.iter().find(|(name, _)| it[config] == **name);
            let time = it["time"].as_str().map_or("?", |time| &time[11..16]);
            format!("{time} {}", name.map_or("-", |(_, short)| short))
        };
        list.as_array().unwrap().iter().map(line).collect()
    }

    fn reboots(&self) -> Vec<String> {
        self.brief(&self.history("")["reboots"], "config")
    }

    fn changes(&self) -> Vec<String> {
        self.brief(&self.history("")["pools"][0]["steps"], "to")
            .split_off(1)
    }
}

#[test]
fn a_render_is_no_reboot_and_what_was_not_read_is_not_denied() {
    let cluster = Cluster::new();
    let history = cluster.history("");
    assert_eq!(history["pools"][0]["steps"][1]["effect"], "reboot");
    assert_eq!(history["reboots"], json!([]));
    assert_eq!(column(&history["reboot_sources"], "read"), [false; 3]);
    assert!(
        history["summary"]
            .to_string()
            .contains("does not show whether nodes rebooted")
    );

    cluster.save("events", &[]);
    let history = cluster.history("");
    assert_eq!(
        column(&history["reboot_sources"], "read"),
        [true, false, false]
    );
    assert!(
        history["summary"]
            .to_string()
            .contains("do not cover all times")
    );
}

#[test]
fn all_records_of_one_reboot_give_one_reboot_also_in_a_bundle() {
    let cluster = Cluster::new();
    let events = [
        reboot(&cluster.new, "11:05"),
        noticed("b1", "11:09"),
        noticed("b1", "11:10"),
    ];
    cluster.save("events", &events);
    let boot = |number: i32, time: &str| {
        format!(
            "{number:3} {:032x} Thu 2026-01-15 {time}:00 UTC Thu 2026-01-15 17:00:00 UTC\n",
            number + 9
        )
    };
    cluster.log(&[
        logged(
            "09:55",
            "initiating reboot: Completing firstboot provisioning to rendered-worker-1",
        ),
        logged("10:01", "Starting to manage node: worker-0"),
        request(&cluster.new, "11:05"),
        boot(-2, "09:50") + &boot(-1, "09:56") + &boot(0, "11:07"),
    ]);
    let message = format!("Action during update to {}: Node has rebooted", cluster.new);
    let rebooted = json!({"type": "RebootedNode", "status": "False", "message": message, "lastTransitionTime": at("11:12")});
    let node = json!({
        "apiVersion": format!("{MCO}/v1"), "kind": "MachineConfigNode",
        "metadata": {"name": "worker-0", "uid": "1"}, "status": {"conditions": [rebooted]},
    });
    cluster.save("machineconfignodes", &[node]);

    assert_eq!(cluster.reboots(), ["11:05 new"]);
    let history = cluster.history("");
    let sources = json!(["events", "daemon-logs", "machine-config-nodes"]);
    assert_eq!(history["reboots"][0]["sources"], sources);
    assert_eq!(
        history["pools"][0]["steps"][1]["rebooted"],
        json!(["worker-0"])
    );
    let reach = [json!(at("11:05")), json!(at("09:50")), Value::Null];
    assert_eq!(column(&history["reboot_sources"], "since"), reach);

    assert_eq!(
        cluster.install.run("redact cluster -o out.tar.gz").status,
        0
    );
    let again = cluster.install.run("history out.tar.gz --format json");
    assert_eq!(again.report().0["reboots"], history["reboots"]);

    // The events expire, and then the log is lost.
    cluster.save("events", &[]);
    assert_eq!(cluster.reboots(), ["11:05 new"]);
    cluster.log(&[]);
    assert_eq!(cluster.reboots(), ["11:12 new"]);
}

#[test]
fn a_reboot_that_the_daemon_did_not_cause_has_no_config() {
    let cluster = Cluster::new();
    let events = [
        reboot(&cluster.new, "11:05"),
        noticed("b1", "11:09"),
        noticed("b2", "11:30"),
    ];
    cluster.save("events", &events);
    assert_eq!(cluster.reboots(), ["11:05 new", "11:30 -"]);
}

#[test]
fn an_event_with_a_count_is_several_reboots_unless_they_are_retries() {
    let cluster = Cluster::new();
    cluster.save(
        "events",
        &[repeated(reboot(&cluster.new, "11:05"), 3, "13:05")],
    );
    assert_eq!(cluster.reboots(), ["11:05 new", "13:05 new", "13:05 new"]);
    cluster.log(&[
        logged("10:01", "Starting to manage node: worker-0"),
        request(&cluster.new, "12:00"),
    ]);
    assert_eq!(cluster.reboots(), ["11:05 new", "12:00 new", "13:05 new"]);

    cluster.log(&[]);
    cluster.save(
        "events",
        &[repeated(reboot(&cluster.new, "11:05"), 9, "11:08")],
    );
    assert_eq!(cluster.reboots(), ["11:08 new"]);
}

#[test]
fn a_reboot_that_failed_did_not_happen() {
    let cluster = Cluster::new();
    cluster.save("events", &[reboot(&cluster.new, "11:05")]);
    cluster.log(&[
        logged("10:01", "Starting to manage node: worker-0"),
        request(&cluster.new, "11:05"),
        logged("11:05", "failed to run reboot: exit status 1"),
    ]);
    assert_eq!(cluster.reboots(), [""; 0]);
}

#[test]
fn a_log_without_its_start_gets_its_node_from_the_journal_or_the_pod() {
    let cluster = Cluster::new();
    let filler = logged("10:30", "nothing of note").repeat(10_000);
    cluster.log(&[filler, request(&cluster.new, "11:05")]);
    assert_eq!(cluster.reboots(), [""; 0]);
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": "worker-0"},
        "metadata": {"name": "machine-config-daemon-x", "namespace": "openshift-machine-config-operator", "uid": "1"},
    });
    cluster.save("pods", &[pod]);
    assert_eq!(cluster.reboots(), ["11:05 new"]);

    let line = "worker-0.example.com systemd[1]: Started machine-config-daemon: Node will reboot into config";
    let journal = format!(
        "Jan 15 11:05:01 {line} {}.\r\nJan 15 14:00:00 {line} {}.\r\n",
        cluster.new, cluster.old
    );
    cluster.install.write("cluster/node.txt", journal);
    assert_eq!(cluster.reboots(), ["11:05 new", "14:00 old"]);
}

#[test]
fn a_rollback_is_dated_by_the_write_of_the_pools_target() {
    let cluster = Cluster::new();
    cluster.target(&cluster.old, &[]);
    assert_eq!(cluster.changes(), ["11:00 new", "? old"]);
    let writes = [
        write(
            "machine-config-controller",
            "12:30",
            json!({"f:spec": {"f:configuration": {}}}),
        ),
        write(
            "machine-config-controller",
            "13:10",
            json!({"f:status": {"f:configuration": {}}}),
        ),
        write(
            "kubectl-patch",
            "14:00",
            json!({"f:spec": {"f:paused": {}}}),
        ),
    ];
    cluster.target(&cluster.old, &writes);
    assert_eq!(cluster.changes(), ["11:00 new", "12:30 old"]);
}

#[test]
fn events_and_reboots_show_the_rollbacks_in_between() {
    let cluster = Cluster::new();
    let (old, new) = (&cluster.old, &cluster.new);
    let turns = [
        (new, "11"),
        (old, "12"),
        (new, "13"),
        (old, "14"),
        (new, "15"),
    ];
    let reboots = turns.map(|(config, hour)| reboot(config, &format!("{hour}:05")));
    let targets = [
        repeated(targeted(new, "11:01"), 3, "15:01"),
        repeated(targeted(old, "12:01"), 2, "14:01"),
    ];
    cluster.save("events", &[&reboots[..], &targets].concat());
    assert_eq!(cluster.reboots().len(), 5);
    let changes = [
        "11:00 new",
        "12:01 old",
        "13:05 new",
        "14:01 old",
        "15:01 new",
    ];
    assert_eq!(cluster.changes(), changes);
}

#[test]
fn a_node_that_finishes_an_older_update_is_no_rollback() {
    let cluster = Cluster::new();
    cluster.save(
        "events",
        &[reboot(&cluster.old, "11:02"), reboot(&cluster.new, "11:10")],
    );
    assert_eq!(cluster.changes(), ["11:00 new"]);
}

#[test]
fn the_writer_is_the_manager_of_the_changed_field() {
    let cluster = Cluster::new();
    let files = json!({"f:spec": {"f:config": {"f:storage": {"f:files": {}}}}});
    let summary_with = |time: &str| {
        cluster.install.items(CONFIGS, |items| {
            named(items, "60-motd")["metadata"]["managedFields"] = json!([
                write("argocd-controller", time, files.clone()),
                write("tuner", "11:00", json!({"f:spec": {"f:kernelType": {}}})),
                write(
                    "labeller",
                    "15:00",
                    json!({"f:metadata": {"f:labels": {"f:team": {}}}})
                ),
            ]);
        });
        cluster.history("")["pools"][0]["steps"][1]["causes"][0]["summary"].to_string()
    };
    let summary = summary_with("10:59");
    assert!(
        summary.contains("written by argocd-controller at 2026-01-15T10:59:00Z"),
        "{summary}"
    );
    let summary = summary_with("16:00");
    assert!(
        summary.contains("after this change") && !summary.contains("labeller"),
        "{summary}"
    );
}

#[test]
fn text_is_newest_first_and_can_be_narrowed() {
    let cluster = Cluster::new();
    cluster.save(
        "events",
        &[reboot(&cluster.new, "11:05"), noticed("b2", "17:00")],
    );
    let text = cluster.install.run("history cluster --pool worker").stdout;
    let places = ["17:00", "11:05", "11:00"].map(|time| text.find(&at(time)).unwrap());
    assert!(places.is_sorted(), "{text}");

    for since in ["2h", "2026-01-15T16:00:00Z", "2026-01-15T16:00"] {
        let history = cluster.history(&format!("--since {since}"));
        assert_eq!(history["since"], at("16:00"));
        assert_eq!(cluster.brief(&history["reboots"], "config"), ["17:00 -"]);
        assert_eq!(history["pools"][0]["steps"], json!([]));
    }
    let of_master = cluster
        .install
        .run("history cluster --node master-0 --format json");
    let of_master = of_master.report().0;
    assert_eq!(column(&of_master["pools"], "name"), ["master"]);
    assert_eq!(of_master["reboots"], json!([]));
    cluster
        .install
        .run("history cluster --node nobody")
        .refuses("worker-0");
    cluster
        .install
        .run("history cluster --since soon")
        .refuses("such as 90m");
}
