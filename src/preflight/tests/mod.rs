//! Each test changes a directory that installs, and where it then does not, follows the remedy.

mod newer_releases;
mod not_judged;
mod spelling;

use std::path::Path;

use super::findings::Findings;
use super::*;
use crate::finding::Severity;
use gather::install_dir::{Directory, File};
use mco::release::Release;

const PROXY: &str = "manifests/cluster-proxy-01-config.yaml";
const MASTERS: &str = "machineConfigPoolSelector: {matchLabels: {pools.operator.machineconfiguration.openshift.io/master: ''}}";

#[derive(Clone)]
struct Install(Vec<File>);

fn install() -> Install {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/install");
    Install(Directory::read(&sample).unwrap().files)
}

impl Install {
    fn with(self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        let mut changed = self.without(path);
        changed.0.push(File {
            path: path.to_owned(),
            bytes: bytes.as_ref().to_vec(),
        });
        changed
    }

    fn without(mut self, path: &str) -> Self {
        self.0.retain(|file| file.path != path);
        self
    }

    fn text(&self, path: &str) -> String {
        let file = self.0.iter().find(|file| file.path == path).unwrap();
        String::from_utf8(file.bytes.clone()).unwrap()
    }

    fn replace(self, path: &str, old: &str, new: &str) -> Self {
        let text = self.text(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.with(path, text.replacen(old, new, 1))
    }

    fn judged(&self, minor: u32) -> Findings {
        judge(&self.0, Release::v4(minor))
    }

    /// The outcome, and each finding that is more than a note: "drifts; error doubled-name a.yaml".
    fn result(&self, minor: u32) -> String {
        self.result_in(Release::v4(minor))
    }

    fn result_in(&self, release: Release) -> String {
        let findings = judge(&self.0, release);
        let serious = findings
            .list
            .iter()
            .filter(|finding| finding.severity != Severity::Note);
        let lines = serious.map(|finding| {
            assert!(
                !finding.remedy.is_empty(),
                "{}",
                finding.summary.unredacted()
            );
            let file = finding
                .file
                .as_deref()
                .and_then(|path| path.rsplit('/').next());
            format!(
                "; {} {} {}",
                finding.severity,
                finding.check,
                file.unwrap_or("-")
            )
        });
        format!("{}{}", findings.outcome, lines.collect::<String>())
    }
}

fn one(text: impl AsRef<[u8]>) -> Install {
    install().with("openshift/a.yaml", text)
}

fn two(a: &str, b: &str) -> Install {
    one(a).with("openshift/b.yaml", b)
}

fn object(api_version: &str, kind: &str, metadata: &str, spec: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\nspec: {{{spec}}}\n")
}

fn mco(kind: &str, name: &str, spec: &str) -> String {
    object(
        "machineconfiguration.openshift.io/v1",
        kind,
        &format!("name: {name}"),
        spec,
    )
}

fn cluster_wide(kind: &str, name: &str, spec: &str) -> String {
    object(
        "config.openshift.io/v1",
        kind,
        &format!("name: {name}"),
        spec,
    )
}

fn config(name: &str, role: &str, spec: &str) -> String {
    let name = format!("{name}, labels: {{machineconfiguration.openshift.io/role: {role}}}");
    mco("MachineConfig", &name, spec)
}

fn ignition(rest: &str) -> String {
    format!("config: {{ignition: {{version: 3.2.0}}, {rest}}}")
}

fn motd(role: &str, text: &str) -> String {
    let files =
        format!("storage: {{files: [{{path: /etc/motd, contents: {{source: 'data:,{text}'}}}}]}}");
    config(&format!("50-{role}-motd"), role, &ignition(&files))
}

fn pods(name: &str, selector: &str) -> String {
    mco(
        "KubeletConfig",
        name,
        &format!("kubeletConfig: {{maxPods: 300}}, {selector}"),
    )
}

fn blocking(name: &str, registry: &str) -> String {
    cluster_wide(
        "Image",
        name,
        &format!("registrySources: {{blockedRegistries: [{registry}]}}"),
    )
}

#[test]
fn ordinary_additions_give_no_warning_in_any_release() {
    let infra = "machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker, infra]}]}";
    let runtime =
        format!("containerRuntimeConfig: {{pidsLimit: 4096, overlaySize: 8G}}, {MASTERS}");
    let ordinary = install()
        .with(
            "openshift/a.yaml",
            format!("# a comment\n---\n{}---\n", motd("master", "a")),
        )
        .with(
            "openshift/b.yml",
            format!("\u{feff}{}", motd("worker", "a").replace('\n', "\r\n")),
        )
        .with("manifests/c.yaml", pods("pods", MASTERS))
        .with(
            "openshift/d.yaml",
            mco("ContainerRuntimeConfig", "pids", &runtime),
        )
        .with("openshift/e.yaml", blocking("cluster", "bad.test"))
        .with("openshift/f.yaml", mco("MachineConfigPool", "infra", infra))
        .with("openshift/g.yaml", motd("infra", "b"))
        .with(
            "openshift/h.yaml",
            cluster_wide(
                "Node",
                "cluster",
                "workerLatencyProfile: MediumUpdateAverageReaction",
            ),
        )
        .with("openshift/a.yaml.bak", motd("master", "old"))
        .with("openshift/README.md", "Notes: [see the wiki");
    for minor in 12..=23 {
        assert_eq!(install().result(minor), "installs", "4.{minor}");
        assert_eq!(ordinary.result(minor), "installs", "4.{minor}");
    }
}

#[test]
fn a_second_document_drifts_only_if_the_control_plane_takes_it() {
    let (master, worker) = (motd("master", "a"), motd("worker", "a"));
    assert_eq!(
        one(format!("{worker}---\n{master}")).result(16),
        "drifts; error second-document a.yaml"
    );
    assert_eq!(
        one(format!("{master}---\n{worker}")).result(16),
        "installs; warning second-document a.yaml"
    );
    assert_eq!(two(&worker, &master).result(16), "installs");
}

#[test]
fn only_the_discrepancy_that_matters_is_an_error() {
    let (master, worker) = (motd("master", "a"), motd("worker", "a"));
    let both = two(
        &format!("{}---\n{worker}", pods("pods", MASTERS)),
        &format!("{}---\n{master}", blocking("cluster", "a.test")),
    );
    assert_eq!(
        both.result(20),
        "drifts; warning second-document a.yaml; error second-document b.yaml"
    );
}

#[test]
fn a_doubled_config_drifts_if_merging_it_twice_shows() {
    assert_eq!(
        two(&motd("master", "a"), &motd("master", "b")).result(16),
        "drifts; error doubled-name b.yaml"
    );
    assert_eq!(
        two(&motd("master", "a"), &motd("master", "a")).result(16),
        "installs; warning doubled-name b.yaml"
    );
    let quiet = config("50-quiet", "master", "kernelArguments: [quiet]");
    assert_eq!(
        two(&quiet, &quiet).result(12),
        "installs; warning doubled-name b.yaml"
    );
    assert_eq!(
        two(&quiet, &quiet).result(16),
        "drifts; error doubled-name b.yaml"
    );
}

#[test]
fn of_single_inputs_bootstrap_takes_the_last() {
    let images = two(
        &blocking("cluster", "a.test"),
        &blocking("cluster", "b.test"),
    );
    assert_eq!(images.result(20), "drifts; error doubled-name b.yaml");
    let gates = one(cluster_wide(
        "FeatureGate",
        "cluster",
        "featureSet: TechPreviewNoUpgrade",
    ));
    for minor in [12, 16, 20] {
        assert_eq!(
            gates.result(minor),
            "drifts; error doubled-name a.yaml",
            "4.{minor}"
        );
        assert_eq!(
            gates
                .clone()
                .without("openshift/99_feature-gate.yaml")
                .result(minor),
            "installs"
        );
    }
}

#[test]
fn an_image_config_under_another_name_reaches_only_bootstrap() {
    assert_eq!(
        one(blocking("site", "a.test")).result(16),
        "drifts; error only-bootstrap a.yaml"
    );
    let node = one(cluster_wide("Node", "site", "cgroupMode: v2"));
    assert_eq!(node.result(16), "installs; warning reaches-no-node a.yaml");
}

#[test]
fn a_kind_that_bootstrap_ignores_drifts_only_if_the_cluster_renders_it() {
    let old = cluster_wide(
        "APIServer",
        "cluster",
        "tlsSecurityProfile: {type: Old, old: {}}",
    );
    assert_eq!(one(&old).result(16), "installs");
    assert_eq!(
        two(&old, &pods("pods", MASTERS)).result(16),
        "drifts; error only-cluster a.yaml"
    );
    assert_eq!(two(&old, &pods("pods", MASTERS)).result(17), "installs");
    assert_eq!(
        one(pods("pods", MASTERS)).result(9),
        "drifts; error only-cluster a.yaml"
    );
}

#[test]
fn the_cluster_overwrites_a_config_with_a_generated_name() {
    for name in ["01-master-kubelet", "99-master-generated-registries"] {
        let named = motd("master", "a").replace("50-master-motd", name);
        assert_eq!(
            one(named).result(16),
            "drifts; error generated-name a.yaml",
            "{name}"
        );
    }
}

#[test]
fn a_second_master_pool_doubles_what_bootstrap_generates_for_it() {
    let selector =
        "machineConfigSelector: {matchLabels: {machineconfiguration.openshift.io/role: master}}";
    let pool = mco("MachineConfigPool", "master, labels: {size: big}", selector);
    assert_eq!(one(&pool).result(16), "drifts; error doubled-name a.yaml");
    let replacing = install().with("manifests/master.machineconfigpool.yaml", pool);
    assert_eq!(replacing.result(16), "installs");
}

#[test]
fn the_proxys_remedy_fixes_it() {
    let remedy = |install: &Install| install.judged(16).list.remove(0).remedy.unredacted();
    let edited = install().replace(PROXY, "noProxy: wiki", "noProxy: .lab.test,wiki");
    assert_eq!(
        edited.result(16),
        "drifts; error proxy cluster-proxy-01-config.yaml"
    );
    assert_eq!(
        remedy(&edited),
        "In `status.noProxy`, add `.lab.test` after `.cluster.local`."
    );
    let unsorted = edited
        .clone()
        .replace(PROXY, ",localhost", ",localhost,.lab.test");
    let fixed = edited.replace(PROXY, ".cluster.local,", ".cluster.local,.lab.test,");
    assert_eq!(fixed.result(16), "installs");

    let complete = remedy(&unsorted);
    let list = complete.split('`').nth(3).unwrap();
    assert!(fixed.text(PROXY).ends_with(&format!("noProxy: {list}\n")));
}

#[test]
fn whatever_feeds_no_proxy_must_agree_with_the_status() {
    let drifts = "drifts; error proxy cluster-proxy-01-config.yaml";
    assert_eq!(
        install().replace(PROXY, ":3128", ":8080").result(16),
        drifts
    );
    assert_eq!(
        install()
            .replace(
                "manifests/cluster-network-02-config.yml",
                "10.128",
                "10.132"
            )
            .result(16),
        drifts
    );
    let everything = install()
        .replace(
            "manifests/cluster-config.yaml",
            "198.51.100.0/24",
            "0.0.0.0/0",
        )
        .replace(PROXY, "198.51.100.0/24,", "")
        .replace(PROXY, ".svc,", ".svc,0.0.0.0/0,");
    assert_eq!(
        (
            everything.result(12).as_str(),
            everything.result(14).as_str()
        ),
        ("installs", drifts)
    );
    let wildcard = install().replace(PROXY, "noProxy: wiki", "noProxy: a.test,*.wiki");
    assert_eq!(
        wildcard.result(16),
        "unknown; warning proxy cluster-proxy-01-config.yaml"
    );
}

#[test]
fn bootstrap_reads_some_objects_only_from_the_installers_files() {
    let other = install().text(PROXY).replace(":3128", ":8080");
    assert_eq!(one(&other).result(16), "drifts; error doubled-name a.yaml");
    assert_eq!(
        install().with("openshift/z.yaml", &other).result(16),
        "installs; warning doubled-name z.yaml"
    );
    assert_eq!(
        install().without(PROXY).result(16),
        "render fails; error missing-manifest cluster-proxy-01-config.yaml"
    );

    let bundle = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: user-ca-bundle, namespace: openshift-config}\ndata: {ca-bundle.crt: PEM}\n";
    assert_eq!(one(bundle).result(16), "drifts; error only-cluster a.yaml");
    assert_eq!(
        install()
            .with("manifests/user-ca-bundle-config.yaml", bundle)
            .result(16),
        "installs"
    );
    let trusting =
        one(bundle.replace("user-ca-bundle", "own")).replace(PROXY, "name: \"\"", "name: own");
    assert_eq!(trusting.result(16), "drifts; error only-cluster a.yaml");
    assert_eq!(
        trusting.without("openshift/a.yaml").result(16),
        "drifts; error proxy cluster-proxy-01-config.yaml"
    );
}

#[test]
fn what_the_api_server_drops_is_drift() {
    let password = one(config(
        "50-password",
        "master",
        &ignition("passwd: {users: [{name: core, passwordHash: h}]}"),
    ));
    assert_eq!(password.result(12), "drifts; error altered-object a.yaml");
    assert_eq!(password.result(13), "installs");
    let bare_label = one(pods("pods", &MASTERS.replace("''", "null")));
    assert_eq!(bare_label.result(16), "drifts; error empty-selector a.yaml");
    assert_eq!(bare_label.result(12), "drifts; error altered-object a.yaml");
}

#[test]
fn the_render_fails_for_any_pool_but_not_for_a_config_without_one() {
    let kernel = |role| one(config("50-kernel", role, "kernelType: rt")).result(16);
    assert_eq!(
        kernel("worker"),
        "render fails; error invalid-config a.yaml"
    );
    assert_eq!(
        kernel("workers"),
        "installs; warning reaches-no-node a.yaml"
    );
}

#[test]
fn what_fails_the_render() {
    let stamp = "annotations: {machineconfiguration.openshift.io/generated-by-controller-version: abc}, labels";
    let utf16: Vec<u8> = format!("\u{feff}{}", motd("master", "a"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (text, check) in [
        (
            "variant: openshift\nversion: 4.16.0\n".to_owned(),
            "not-an-object",
        ),
        ("$ cat a.yaml\nkind: A\n".to_owned(), "unreadable-manifest"),
        (
            format!("{}--- b\n", motd("master", "a")),
            "unreadable-manifest",
        ),
        (
            "{\"apiVersion\": \"v1\", \"kind\": \"Namespace\", \"metadata\": {\"name\": \"a\"},}"
                .to_owned(),
            "unreadable-manifest",
        ),
        (config("50-a", "none", "fips: 'true'"), "wrong-type"),
        (
            cluster_wide("Scheduler", "cluster", "mastersSchedulable: 'false'"),
            "wrong-type",
        ),
        (motd("master", "a b"), "invalid-config"),
        (
            motd("master", "a").replace("labels", stamp),
            "copied-config",
        ),
        (
            config(
                "50-a",
                "master",
                "kernelType: realtime, extensions: [kernel-devel]",
            ),
            "invalid-config",
        ),
        (
            pods("pods", MASTERS).replace("maxPods: 300", "clusterDomain: a.test"),
            "refused-input",
        ),
        (
            pods(
                "pods",
                "machineConfigPoolSelector: {matchExpressions: [{key: a, operator: in}]}",
            ),
            "invalid-selector",
        ),
        (
            mco("MachineConfigPool", "infra", "paused: true"),
            "empty-pool",
        ),
    ] {
        assert_eq!(
            one(&text).result(16),
            format!("render fails; error {check} a.yaml"),
            "{text}"
        );
    }
    assert_eq!(
        one(utf16).result(16),
        "render fails; error unreadable-manifest a.yaml"
    );
    assert_eq!(
        two(&pods("a", MASTERS), &pods("b", MASTERS)).result(20),
        "render fails; error refused-input b.yaml"
    );
}

#[test]
fn the_render_fails_before_the_api_server_can_refuse() {
    let both = cluster_wide(
        "Image",
        "cluster",
        "registrySources: {allowedRegistries: [a.test], blockedRegistries: [b.test]}",
    );
    assert_eq!(
        one(both).result(20),
        "render fails; error refused-input a.yaml"
    );
    let empty = one(cluster_wide("Node", "cluster", ""));
    assert_eq!(empty.result(11), "render fails; error refused-input a.yaml");
    assert_eq!(empty.result(12), "installs");
}

#[test]
fn a_second_kubelet_config_is_told_to_join_the_first() {
    let remedy = |second: String| {
        two(&pods("a", MASTERS), &second)
            .judged(16)
            .list
            .remove(0)
            .remedy
            .unredacted()
    };
    assert!(remedy(pods("b", MASTERS)).starts_with("Move its settings"));
    assert!(
        remedy(pods("b", MASTERS).replace("maxPods: 300", "cgroupDriver: a")).starts_with("Fix")
    );
}

#[test]
fn a_syntax_error_has_the_line_of_the_file() {
    let findings = one(format!("{}---\na: 1\nb: c: d\n", motd("master", "a"))).judged(16);
    assert!(
        findings.list[0].summary.unredacted().contains("line 7"),
        "{}",
        findings.list[0].summary.unredacted()
    );
}

#[test]
fn what_fails_the_creation() {
    let map = |metadata| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{{metadata}}}\n");
    for (text, check) in [
        ("# nothing yet\n".to_owned(), "empty-manifest"),
        (
            format!("---\n---\n{}", motd("master", "a")),
            "empty-manifest",
        ),
        ("apiVersion: v1\nkind: List\nitems: []\n".to_owned(), "list"),
        (
            motd("master", "a").replace("50-master-motd", "50_motd"),
            "refused-object",
        ),
        (
            motd("master", "a").replace("labels", "resourceVersion: '7', labels"),
            "copied-config",
        ),
        (
            motd("master", "a").replace("kind: MachineConfig", "kind: Machineconfig"),
            "unknown-kind",
        ),
        (
            motd("master", "a").replace("openshift.io/v1", "openshift.io/v2"),
            "unknown-kind",
        ),
        (
            object("nmstate.io/v1", "NMState", "name: a", ""),
            "unknown-kind",
        ),
        (
            cluster_wide("ImageDigestMirrorSet", "a", ""),
            "unknown-kind",
        ),
        (
            mco(
                "ContainerRuntimeConfig",
                "a",
                "containerRuntimeConfig: {defaultRuntime: crun}",
            ),
            "refused-object",
        ),
        (map("name: a"), "no-namespace"),
        (map("name: a, namespace: site"), "no-namespace"),
    ] {
        assert_eq!(
            one(&text).result(12),
            format!("creation fails; error {check} a.yaml"),
            "{text}"
        );
    }
    let namespace = object("v1", "Namespace", "name: site", "");
    assert_eq!(
        two(&map("name: a, namespace: site"), &namespace).result(12),
        "installs"
    );
}

#[test]
fn a_kind_may_be_brought_by_another_manifest() {
    let custom = object("site.test/v1", "Site", "name: a", "");
    let crd = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "name: sites.site.test",
        "group: site.test, names: {kind: Site}",
    );
    let operator = object(
        "operators.coreos.com/v1alpha1",
        "Subscription",
        "name: a, namespace: openshift-operators",
        "",
    );
    assert_eq!(
        two(&custom, &crd).result(20),
        "unknown; warning not-judged a.yaml"
    );
    assert_eq!(
        two(&custom, &operator).result(20),
        "unknown; warning unknown-kind a.yaml; warning not-judged b.yaml"
    );
}

#[test]
fn what_is_lost_in_silence_is_a_warning() {
    let master = motd("master", "a");
    for (path, text, check) in [
        ("openshift/a.txt", master.clone(), "unread-file"),
        ("openshift/site/a.yaml", master.clone(), "unread-file"),
        (
            "manifests/99_feature-gate.yaml",
            master.clone(),
            "unread-file",
        ),
        (
            "openshift/a.yaml",
            format!("{}{master}", motd("worker", "a")),
            "run-together",
        ),
        (
            "openshift/a.yaml",
            config("50-a", "master", "kernelArgs: [quiet]"),
            "ignored-field",
        ),
        (
            "openshift/a.yaml",
            mco("MachineConfig", "50-a", "fips: false"),
            "reaches-no-node",
        ),
        (
            "openshift/a.yaml",
            pods("a", "machineConfigPoolSelector: {matchLabels: {size: big}}"),
            "reaches-no-node",
        ),
    ] {
        let file = path.rsplit('/').next().unwrap();
        assert_eq!(
            install().with(path, text).result(20),
            format!("installs; warning {check} {file}"),
            "{path}"
        );
    }
}

#[test]
fn every_failure_is_told_at_once_and_the_earliest_decides() {
    let all = two(&motd("master", "a"), &motd("master", "b"))
        .with("openshift/c.yaml", "")
        .with(
            "openshift/d.yaml",
            config("50-kernel", "master", "kernelType: rt"),
        );
    assert_eq!(
        all.result(20),
        "render fails; error invalid-config d.yaml; error empty-manifest c.yaml; error doubled-name b.yaml"
    );
}

#[test]
fn without_the_installers_manifests_an_object_that_it_writes_too_is_a_doubt() {
    let alone = |text: &str| {
        Install(Vec::new())
            .with("openshift/a.yaml", text)
            .result(20)
    };
    assert_eq!(alone(&motd("master", "a")), "installs");
    assert_eq!(
        alone(&install().text(PROXY)),
        "unknown; warning doubled-name a.yaml"
    );
    assert_eq!(
        alone(&cluster_wide(
            "FeatureGate",
            "cluster",
            "featureSet: TechPreviewNoUpgrade"
        )),
        "unknown; warning doubled-name a.yaml"
    );
}
