//! What a report says it found in each input, and what it could not read.

use serde_json::json;

use crate::harness::*;

#[test]
fn the_two_kinds_called_node_are_counted_apart() {
    let install = Install::new("healthy");
    let nodes = install.json(NODES)["items"].as_array().unwrap().len();
    let config = json!({"apiVersion": "config.openshift.io/v1", "kind": "Node", "metadata": {"name": "cluster", "uid": "1"}});
    let report = install
        .write("cluster/nodes.config.json", config.to_string())
        .diff("cluster");
    let found = &report.0["inputs"][0]["found"];
    assert_eq!(
        [&found["Node (cluster)"], &found["NodeConfig (cluster)"]],
        [nodes, 1]
    );
}

#[test]
fn rendered_names_in_text_are_counted() {
    let install = Install::new("drifted");
    let text = format!("missing MachineConfig {}\n", install.bootstrap_name());
    let report = install.write("error.txt", text.repeat(2)).diff("error.txt");
    assert_eq!(report.0["inputs"][0]["found"]["rendered name in text"], 1);
}

#[test]
fn a_damaged_file_in_a_folder_is_named() {
    let damages: [&[u8]; 4] = [
        b"",
        b"\0\0\0\0",
        b"{\n  \"*installconfig.Install",
        b"{\"a\": [1,",
    ];
    let names = [
        ".openshift_install_state.json",
        "bootstrap.ign",
        "saved.json",
        "must-gather.tar.gz",
    ];
    for damage in damages {
        let install = Install::new("drifted");
        for name in names {
            install.write(&format!("install/{name}"), damage);
        }
        let outcome = install.run("diff cluster nodes install");
        for name in names {
            let warning = format!("warning: install/{name}: ");
            assert!(
                outcome.stderr.contains(&warning),
                "{name}: {}",
                outcome.stderr
            );
        }
    }
}

#[test]
fn a_state_file_that_holds_something_else_is_named() {
    for other in ["{}", "[]", "Permission denied\n"] {
        let install = Install::new("drifted");
        install.write("install/.openshift_install_state.json", other);
        install
            .diff("cluster install")
            .says("inputs", "contains none of the installer's state");
    }
}

#[test]
fn a_link_whose_file_is_gone_is_named() {
    let script = "ln -s gone cluster/proxy.yaml; bootdrift diff cluster --format json";
    Install::new("drifted")
        .shell(script)
        .report()
        .says("inputs", "cluster/proxy.yaml: No such file");
}

#[test]
fn a_list_is_not_whole_without_the_configs_that_it_has_in_other_files() {
    let install = Install::new("healthy");
    let (born, mut list) = (install.bootstrap_name(), install.json(CONFIGS));
    let items = list["items"].as_array_mut().unwrap();
    let at = items
        .iter()
        .position(|item| item["metadata"]["name"] == *born);
    let render = items.remove(at.unwrap());
    list["inOwnFiles"] = json!([born]);
    let report = install.write(CONFIGS, list.to_string()).diff("cluster");
    report.says("inputs", "is missing 1 rendered config");
    assert!(!report.alarms().join(" ").contains("deleted-config"));

    install.write(
        &format!("cluster/machineconfigs/{born}.json"),
        render.to_string(),
    );
    let report = install.diff("cluster");
    assert_eq!(report.0["inputs"][0]["warnings"], json!([]));
    assert_eq!(report.verdict(), "clean");
}
