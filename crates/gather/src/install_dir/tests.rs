use serde_json::{Value, json};

use super::ClusterAccess;
use super::state::NAME as STATE;

const BOOTSTRAP_MACHINE: &str = ".clusterapi_output/Machine-ns-a-bootstrap.yaml";
const INTERNAL: &str = "status: {addresses: [{type: InternalIP, address: 192.0.2.1}]}";

fn read(files: &[(&str, &str)]) -> ClusterAccess {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    ClusterAccess::read(folder.path()).unwrap()
}

/// The bootstrap host, or "-", and then the control plane.
fn hosts(files: &[(&str, &str)]) -> String {
    let dir = read(files);
    let bootstrap = dir.bootstrap.map_or("-".to_owned(), |address| address.host);
    let masters = dir.masters.into_iter().map(|address| address.host);
    Vec::from_iter([bootstrap].into_iter().chain(masters)).join(" ")
}

fn state(mut config: Value) -> String {
    config["metadata"] = json!({"name": "a"});
    config["baseDomain"] = "b.test".into();
    config["networking"] = json!({"machineNetwork": [{"cidr": "192.0.2.0/24"}]});
    json!({"*installconfig.InstallConfig": {"config": config}}).to_string()
}

#[test]
fn a_machines_external_address_comes_first() {
    let machine = "status:\n  addresses:\n  - {type: InternalIP, address: 192.0.2.1}\n  \
                   - {type: ExternalIP, address: 'fe80::1'}\n  - {type: ExternalIP, address: 192.0.2.2}";
    let dir = read(&[
        (BOOTSTRAP_MACHINE, machine),
        (".clusterapi_output/Machine-ns-a-master-0.yaml", "{"),
    ]);
    assert_eq!(dir.bootstrap.unwrap().host, "192.0.2.2");
    assert!(dir.warnings[0].contains("master-0.yaml"));
    assert_eq!(dir.advice, None);
}

#[test]
fn a_machine_may_be_copied_from_a_terminal() {
    let machine = format!("$ oc get machine -o yaml\n{INTERNAL}\n$ ");
    assert_eq!(hosts(&[(BOOTSTRAP_MACHINE, &machine)]), "192.0.2.1");
}

#[test]
fn older_installs_have_terraform_outputs() {
    let files = [
        ("bootstrap.tfvars.json", r#"{"bootstrap_ip": "192.0.2.1"}"#),
        (
            "cluster.tfvars.json",
            r#"{"control_plane_ips": ["192.0.2.2", "192.0.2.3"]}"#,
        ),
    ];
    assert_eq!(hosts(&files), "192.0.2.1 192.0.2.2 192.0.2.3");
}

#[test]
fn the_state_file_has_the_key_and_the_pointer() {
    let state = r#"{"*tls.BootstrapSSHKeyPair": {"Priv": "UEVN"}, "*machine.Master": {"Config": {"a": 1}}}"#;
    let dir = read(&[(STATE, state)]);
    assert_eq!(
        (dir.key.as_deref(), dir.pointer),
        (Some("PEM"), Some(json!({"a": 1})))
    );
    let edited = read(&[(STATE, state), ("master.ign", r#"{"a": 2}"#)]);
    assert_eq!(edited.pointer, Some(json!({"a": 2})));
}

#[test]
fn azure_is_reached_through_its_load_balancer_unless_private() {
    let of = |config| {
        let balancer = (
            "openshift/openshift-lb-config.yaml",
            "data: {external-api-lb-ips: 198.51.100.1}",
        );
        hosts(&[
            (STATE, &state(config)),
            (BOOTSTRAP_MACHINE, INTERNAL),
            balancer,
        ])
    };
    assert_eq!(of(json!({"platform": {"azure": {}}})), "api.a.b.test");
    assert_eq!(
        of(json!({"platform": {"azure": {}}, "publish": "Internal"})),
        "192.0.2.1"
    );
    assert_eq!(
        of(json!({"platform": {"azure": {"userProvisionedDNS": "Enabled"}}})),
        "198.51.100.1"
    );
}

#[test]
fn bare_metal_hosts_are_taken_on_the_machine_network() {
    let state =
        state(json!({"platform": {"baremetal": {"bootstrapProvisioningIP": "198.51.100.2"}}}));
    let nics = json!([{"ip": "198.51.100.9"}, {"ip": "192.0.2.9"}]);
    let inspected = json!({"m-0": {"status": {"hardware": {"nics": nics}}}, "m-1": {}}).to_string();
    let outputs = json!({"control_plane_interfaces": [nics]}).to_string();
    for file in [
        (".masters.json", inspected.as_str()),
        ("masters.tfvars.json", &outputs),
    ] {
        assert_eq!(hosts(&[(STATE, &state), file]), "198.51.100.2 192.0.2.9");
    }
}

#[test]
fn vsphere_may_have_static_addresses() {
    let host = |role, address| json!({"role": role, "networkDevice": {"ipAddrs": [address]}});
    let all = [
        host("control-plane", "192.0.2.5/24"),
        host("bootstrap", "192.0.2.4/24"),
        host("compute", "192.0.2.6/24"),
    ];
    assert_eq!(
        hosts(&[(
            STATE,
            &state(json!({"platform": {"vsphere": {"hosts": all}}}))
        )]),
        "192.0.2.4 192.0.2.5"
    );
}

#[test]
fn one_host_is_bootstrap_and_master_in_agent_and_single_node_installs() {
    assert_eq!(
        hosts(&[("agent-config.yaml", "rendezvousIP: 192.0.2.7")]),
        "192.0.2.7 192.0.2.7"
    );
    let consumed = r#"{"*agentconfig.AgentConfig": {"Config": {"rendezvousIP": "2001:db8::7"}}}"#;
    assert_eq!(hosts(&[(STATE, consumed)]), "2001:db8::7 2001:db8::7");
    let single = state(json!({"bootstrapInPlace": {"installationDisk": "/dev/sda"}}));
    assert_eq!(hosts(&[(STATE, &single)]), "api.a.b.test api.a.b.test");
}

#[test]
fn without_an_address_it_names_the_flag() {
    let advice = read(&[(STATE, &state(json!({"platform": {"none": {}}})))])
        .advice
        .unwrap();
    assert!(
        advice.ends_with("user-provisioned install: add --bootstrap HOST"),
        "{advice}"
    );
    let incomplete = read(&[(STATE, r#"{"*installconfig.Inst"#)]);
    assert_eq!(
        (incomplete.warnings.len(), incomplete.advice.is_some()),
        (1, true)
    );
}
