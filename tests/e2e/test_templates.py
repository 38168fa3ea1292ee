"""The operator's templates, from its pods into a bundle."""

import pytest

from harness import TESTDATA, Bundle
from lab.apiserver import TOKENS
from lab.host import CONTAINER
from lab.lab import operator_pod

TEMPLATES = TESTDATA / "recorded/templates"
IN_BUNDLE = "cluster/etc/mcc/templates"


@pytest.fixture
def cluster(running_lab):
    """Each node's pods have templates, with one that names the node and an empty one."""
    running_lab.load(TESTDATA / "healthy")
    for node in running_lab.nodes:
        folder = node.give_templates(TEMPLATES)
        (folder / "master/OWNERS").write_text(node.name)
        (folder / "worker/00-worker/_base/files/left-out.yaml").touch()
    return running_lab


def gathered(lab, bootdrift):
    (bootdrift.folder / "api.toml").write_text("[cluster]\ntemplates = true\n")
    return bootdrift.gather("--kubeconfig", lab.kubeconfig, "--profile", "api.toml")


def templates_in(bundle):
    parts = {path.partition(IN_BUNDLE + "/")[2]: contents for path, contents in bundle.files.items()}
    return {path: contents for path, contents in parts.items() if path}


def test_they_come_from_the_container_and_stay_as_they_are(cluster, bootdrift):
    cluster.nodes[0].write("/etc/mcc/templates/master/on-the-host.yaml", "no")
    folder = cluster.nodes[0].root / CONTAINER / "etc/mcc/templates"
    expected = {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    assert templates_in(bootdrift.gather("--kubeconfig", cluster.kubeconfig)) == expected
    assert bootdrift.report()["inputs"][0]["found"]["template"] == len(expected)
    bootdrift.run("redact", bootdrift.output, "-o", "again.tar.gz")
    assert templates_in(Bundle(bootdrift.folder / "again.tar.gz")) == expected
    assert bootdrift.report("--kubeconfig", cluster.kubeconfig)["inputs"][0]["found"]["template"] == len(expected)


def test_another_pod_is_tried_and_nothing_is_kept_of_a_failed_one(cluster, bootdrift):
    cluster.nodes[0].write(f"{CONTAINER}/lab/bin/tar", '#!/bin/sh\n/usr/bin/tar "$@" | head -c 5000; exit 2\n')
    assert templates_in(gathered(cluster, bootdrift))["master/OWNERS"] == b"master-1"


@pytest.mark.parametrize(("old_daemons", "chosen"), [(["master-2"], b"master-2"), ([], b"master-1")])
def test_during_an_upgrade_they_are_the_controllers(cluster, bootdrift, old_daemons, chosen):
    cluster.api.put(operator_pod("master-1", "machine-config-controller", "old"))
    cluster.api.put(*(operator_pod(node, image="old") for node in old_daemons))
    assert templates_in(gathered(cluster, bootdrift))["master/OWNERS"] == chosen


def test_a_secret_in_a_template_is_redacted(cluster, bootdrift):
    path = "master/00-master/_base/files/agent.yaml"
    template = "path: /etc/agent.conf\ncontents:\n  inline: |\n    host={{.Host}}\n    password=FAKE-template-5e6f7a\n"
    cluster.nodes[0].write(f"{CONTAINER}/etc/mcc/templates/{path}", template)
    assert b"host={{.Host}}\n    password=REDACTED-" in templates_in(gathered(cluster, bootdrift))[path]


def test_a_user_who_may_not_exec_gets_the_same_report(cluster, bootdrift):
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    groups = ["config", "operator", "machine", "machineconfiguration"]
    rules = [
        {"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]},
        {"apiGroups": [f"{group}.openshift.io" for group in groups], "resources": ["*"], "verbs": ["get"]},
        {"apiGroups": [""], "resources": ["secrets", "configmaps", "pods/log"], "verbs": ["get"]},
    ]
    cluster.api.request(f"{rbac}/clusterroles", {"metadata": {"name": "no-exec"}, "rules": rules})
    binding = {"roleRef": {"kind": "ClusterRole", "name": "no-exec"}, "subjects": [{"kind": "User", "name": "reader"}]}
    cluster.api.request(f"{rbac}/clusterrolebindings", {"metadata": {"name": "no-exec"}} | binding)
    limited = bootdrift.folder / "limited"
    limited.write_text(cluster.api.kubeconfig(user={"token": TOKENS["reader"]}))
    reports = [bootdrift.report("--kubeconfig", kubeconfig) for kubeconfig in [cluster.kubeconfig, limited]]
    assert ["template" in report["inputs"][0]["found"] for report in reports] == [True, False]
    assert all(reports[0][key] == reports[1][key] for key in ["verdict", "findings", "missing"])
    (bootdrift.folder / "api.toml").write_text('[cluster]\ntemplates = true\nobjects = [{api="v1", plural="nodes"}]\n')
    item = bootdrift.gather("--kubeconfig", limited, "--profile", "api.toml").items[IN_BUNDLE]
    assert item["failed"] and "403" in item["absent"]
