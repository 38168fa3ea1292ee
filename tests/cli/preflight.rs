//! `preflight` on each stage of an install directory. The model's own cases are unit tests in `src/preflight/`.

mod secrets;

use serde_json::{Value, json};

use crate::harness::*;

const STATE: &str = ".openshift_install_state.json";

fn motd(role: &str, version: &str) -> String {
    format!(
        "apiVersion: {MCO}/v1\nkind: MachineConfig\nmetadata: {{name: 50-{role}-motd, labels: {{{MCO}/role: {role}}}}}\n\
         spec: {{config: {{ignition: {{version: {version}}}, storage: {{files: [{{path: /etc/motd}}]}}}}}}\n"
    )
}

fn two_documents() -> String {
    format!(
        "{}---\n{}",
        motd("worker", "3.2.0"),
        motd("master", "3.2.0")
    )
}

fn forecast(install: &Install, arguments: &str) -> (i32, Value) {
    let done = install.run(&format!("preflight {arguments} --format json"));
    (
        done.status,
        serde_json::from_str(&done.stdout).expect(&done.stderr),
    )
}

/// The exit code, the outcome, the release and the first finding's file.
fn told(install: &Install, arguments: &str) -> String {
    let (status, report) = forecast(install, arguments);
    let parts = [
        &report["outcome"],
        &report["release"],
        &report["findings"][0]["file"],
    ];
    format!(
        "{status}: {}",
        parts.map(|part| part.as_str().unwrap_or("-")).join(", ")
    )
}

/// Moves the manifests into a bootstrap config, as `create ignition-configs` does.
fn consume(install: &Install) -> Value {
    let members = install.members("manifests openshift", "/opt/openshift/");
    let mut files: Vec<Value> = members
        .iter()
        .map(|(path, bytes)| file(path, bytes))
        .collect();
    files.push(file("/opt/openshift/tls/admin.key", "FAKE-private-key"));
    assert_eq!(install.shell("rm -r manifests openshift").status, 0);
    json!({"ignition": {"version": "3.2.0"}, "storage": {"files": files}})
}

fn state_with(bootstrap: Value) -> String {
    let key = json!({"Priv": base64("FAKE-ssh-key")});
    json!({"*bootstrap.Bootstrap": {"Config": bootstrap}, "*tls.BootstrapSSHKeyPair": key})
        .to_string()
}

#[test]
fn the_file_to_blame_is_a_path_from_the_current_folder() {
    let install = Install::new("install");
    assert_eq!(told(&install, "."), "0: installs, 4.16, -");
    install.write("openshift/motd.yaml", two_documents());
    assert_eq!(told(&install, "."), "1: drifts, 4.16, openshift/motd.yaml");
    install.shell("mkdir ocp && mv manifests openshift ocp");
    assert_eq!(
        told(&install, "./ocp/"),
        "1: drifts, 4.16, ocp/openshift/motd.yaml"
    );
    let annotated = install.run("preflight ocp --format github").stdout;
    assert!(
        annotated.contains("::error file=ocp/openshift/motd.yaml"),
        "{annotated}"
    );
}

#[test]
fn the_flag_overrides_the_installers_version_and_that_the_channel() {
    let install = Install::new("install");
    install.write("openshift/motd.yaml", motd("master", "3.5.0"));
    assert_eq!(
        told(&install, "."),
        "1: render fails, 4.16, openshift/motd.yaml"
    );
    let record = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: openshift-install-manifests, namespace: openshift-config}\ndata: {version: v4.19.2}\n";
    install.write("openshift/openshift-install-manifests.yaml", record);
    assert_eq!(told(&install, "."), "0: installs, 4.19, -");
    assert_eq!(
        told(&install, ". --release 4.18"),
        "1: render fails, 4.18, openshift/motd.yaml"
    );
    assert_eq!(told(&install, ". --release 6.0"), "3: unknown, 6.0, -");
    install
        .run("preflight . --release latest")
        .refuses("expected a release");
}

#[test]
fn without_a_release_an_outcome_stands_only_if_all_give_it() {
    let install = Install::new("install");
    install.remove("manifests/cvo-overrides.yaml");
    assert_eq!(told(&install, "."), "0: installs, -, -");
    install.write("openshift/motd.yaml", motd("master", "3.4.0"));
    let (status, report) = forecast(&install, ".");
    assert_eq!((status, &report["outcome"]), (3, &json!("unknown")));
    assert!(
        report["findings"][0]["remedy"]
            .to_string()
            .contains("--release")
    );
    install.write(
        ".openshift_install.log",
        "level=debug msg=\"OpenShift Installer 4.14.1\"\n",
    );
    assert_eq!(told(&install, "."), "0: installs, 4.14, -");
}

#[test]
fn consumed_manifests_are_read_from_the_ignition_config_or_the_state_file() {
    let install = Install::new("install");
    install.write("openshift/motd.yaml", two_documents());
    let bootstrap = consume(&install);
    install.write("bootstrap.ign", bootstrap.to_string());
    assert_eq!(told(&install, "."), "1: drifts, 4.16, openshift/motd.yaml");
    install
        .remove("bootstrap.ign")
        .write(STATE, state_with(bootstrap));
    assert_eq!(told(&install, "."), "1: drifts, 4.16, openshift/motd.yaml");
}

#[test]
fn a_file_that_came_after_the_ignition_config_is_a_warning() {
    let install = Install::new("install");
    install.write("bootstrap.ign", consume(&install).to_string());
    install.write("openshift/late.yaml", motd("master", "3.2.0"));
    assert_eq!(
        told(&install, "."),
        "0: installs, 4.16, openshift/late.yaml"
    );
}

#[test]
fn an_agent_install_gives_each_document_a_file() {
    let install = Install::new("install");
    install.write("agent/agent-config.yaml", "rendezvousIP: 192.0.2.7\n");
    install.write("agent/openshift/motd.yaml", two_documents());
    assert_eq!(told(&install, "agent"), "0: installs, -, -");

    let extra =
        json!([{"Filename": "openshift/motd.yaml", "Data": base64(motd("master", "3.5.0"))}]);
    let state = json!({
        "*agentconfig.AgentConfig": {},
        "*manifests.ClusterImageSet": {"Config": {"metadata": {"name": "openshift-4.18.3"}}},
        "*manifests.ExtraManifests": {"FileList": extra},
    });
    install.write(&format!("consumed/{STATE}"), state.to_string());
    assert_eq!(
        told(&install, "consumed"),
        "1: render fails, 4.18, consumed/openshift/motd.yaml"
    );
}

#[test]
fn an_agent_install_renames_files_and_refuses_some() {
    let install = Install::new("install");
    install.write("agent/agent-config.yaml", "rendezvousIP: 192.0.2.7\n");
    install.shell(
        "mkdir agent/openshift && cp manifests/cluster-proxy-01-config.yaml agent/openshift",
    );
    let (status, report) = forecast(&install, "agent");
    assert_eq!(
        (status, &report["findings"][0]["check"]),
        (3, &json!("doubled-name"))
    );
    install.remove("agent/openshift/cluster-proxy-01-config.yaml");

    let large = motd("master", "3.2.0").replace(
        "/etc/motd",
        &format!(
            "/etc/motd, contents: {{source: 'data:,{}'}}",
            "a".repeat(1 << 20)
        ),
    );
    for (name, text) in [
        ("my motd.yaml", motd("master", "3.2.0")),
        (".motd.yaml", motd("master", "3.2.0")),
        ("large.yaml", large),
    ] {
        let path = format!("agent/openshift/{name}");
        install.write(&path, text);
        assert_eq!(
            told(&install, "agent --release 4.20"),
            format!("1: creation fails, 4.20, {path}")
        );
        install.remove(&path);
    }

    install.write("agent/openshift/site/motd.yaml", motd("master", "3.2.0"));
    let (status, report) = forecast(&install, "agent");
    assert_eq!(status, 3, "nothing was judged");
    assert!(
        !report["findings"].to_string().contains("manifests/"),
        "{report}"
    );
}

#[test]
fn every_file_is_accounted_for_and_butane_must_be_translated() {
    let install = Install::new("install");
    install.write("metadata.json", "{}");
    install.write("openshift/a/b/README.md", "Notes");
    install.write(
        "sources/motd.bu",
        "variant: openshift\nversion: 4.16.0\nmetadata: {name: 50-master-motd}\n",
    );
    assert_eq!(told(&install, "."), "3: unknown, 4.16, sources/motd.bu");

    install.write("openshift/motd.yaml", motd("master", "3.2.0"));
    let (status, report) = forecast(&install, ".");
    assert_eq!(status, 0);
    let judgement_of = |path: &str| {
        let mut files = report["files"].as_array().unwrap().iter();
        files.find(|entry| entry["file"] == path).expect(path)["judgement"].clone()
    };
    for path in install
        .shell("find manifests openshift -type f")
        .stdout
        .lines()
    {
        assert_ne!(judgement_of(path), "not-judged");
    }
    assert_eq!(judgement_of("openshift/motd.yaml"), "judged");
    assert_eq!(judgement_of("sources/motd.bu"), "unrelated");
    assert_eq!(judgement_of("metadata.json"), "unrelated");
}

#[test]
fn the_command_to_run_keeps_a_temporary_folder_in_its_path() {
    let install = Install::new("install");
    let directory = "tmp.Xk9qZ2vB7wQp4TzR8mJf/ocp";
    install.write(
        &format!("{directory}/install-config.yaml"),
        "baseDomain: example.test\n",
    );
    let (_, report) = forecast(&install, directory);
    let remedy = report["findings"][0]["remedy"].to_string();
    assert!(remedy.contains(&format!("--dir {directory}`")), "{remedy}");
}

#[test]
fn a_directory_without_manifests_is_told_what_to_run() {
    let install = Install::new("install");
    install.write("new dir/install-config.yaml", "baseDomain: example.test\n");
    let (status, report) = forecast(&install, "'new dir'");
    let remedy = report["findings"][0]["remedy"].to_string();
    assert_eq!(status, 3);
    assert!(
        remedy.contains("openshift-install create manifests --dir 'new dir'"),
        "{remedy}"
    );
    install.write("notes/README.md", "Nothing.");
    install
        .run("preflight notes")
        .refuses("is not an install directory");
    install.run("preflight nowhere").refuses("nowhere");
    install.write("cut/bootstrap.ign", "{\"ignition\": {");
    install.run("preflight cut").refuses("bootstrap.ign");
}

/// The harness fails any run that prints a planted secret.
#[test]
fn no_format_shows_a_secret() {
    let install = Install::new("install");
    let proxy = "manifests/cluster-proxy-01-config.yaml";
    install.replace(
        proxy,
        "FAKE-proxy-password@proxy.example.test:3128\n  noProxy: wiki",
        "FAKE-other@proxy.example.test:3128\n  noProxy: wiki",
    );
    install.write("openshift/broken.yaml", "password: [FAKE-in-broken-yaml\n");
    install.write(
        "openshift/url.yaml",
        motd("master", "3.2.0").replace(
            "path: /etc/motd",
            "path: /a, contents: {source: 'data:,FAKE-in-a-url x'}",
        ),
    );
    for format in [
        "text", "json", "markdown", "html", "junit", "github", "gitlab",
    ] {
        let done = install.run(&format!("preflight . --format {format}"));
        assert_eq!(done.status, 1, "{format}");
        assert!(
            done.stdout.contains("httpProxy") && done.stdout.contains("url.yaml"),
            "{}",
            done.stdout
        );
    }
}

#[test]
fn diff_takes_the_manifests_out_of_the_state_file_and_no_key() {
    let source = Install::new("install");
    let install = Install::new("drifted");
    install.write(&format!("dir/{STATE}"), state_with(consume(&source)));
    let report = install
        .run("diff dir nodes cluster --artifacts out --format json")
        .stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(
        report["inputs"][0]["found"].to_string().contains("Proxy"),
        "{}",
        report["inputs"][0]
    );
    let listed = install.shell("tar -tzf out/*.tar.gz; tar -xzOf out/*.tar.gz | grep -ac -e BootstrapSSHKeyPair -e admin.key").stdout;
    assert!(
        listed.contains("cluster-proxy-01-config.yaml") && listed.ends_with("\n0\n"),
        "{listed}"
    );
}

#[test]
fn a_state_file_that_is_cut_short_stays_out_of_the_bundle() {
    let install = Install::new("drifted");
    let state = state_with(json!({}));
    install.write(&format!("dir/{STATE}"), &state[..state.len() - 2]);
    let done = install.run("diff dir nodes cluster --artifacts out");
    assert_eq!(done.status, 1, "{}", done.stderr);
    let found = install.shell("tar -xzOf out/*.tar.gz | grep -ac BootstrapSSHKeyPair");
    assert_eq!((found.stdout.as_str(), found.stderr.as_str()), ("0\n", ""));
}
