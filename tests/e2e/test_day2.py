"""`preview`, `history` and `diff` straight on a cluster, held against what a real `oc` then does to it."""

import json

import pytest

from harness import TESTDATA
from lab.apiserver import TOKENS
from shell import run
from synth.configs import MCO, file, make, render, served, source, to_yaml

MOTD = source("60-worker-motd", "worker", {"storage": {"files": [file("/etc/motd", "Welcome\n")]}})


@pytest.fixture
def cluster(running_lab):
    running_lab.load(TESTDATA / "healthy")
    return running_lab


def shell(cluster, bootdrift, script):
    return run(bootdrift, script, KUBECONFIG=cluster.kubeconfig)


def report(cluster, bootdrift, arguments):
    return json.loads(shell(cluster, bootdrift, f'bootdrift {arguments} --kubeconfig "$KUBECONFIG" --format json'))


def workers(answer):
    return next(pool for pool in answer["pools"] if pool["name"] == "worker")


def rendered_now(cluster):
    configs = json.loads(cluster.api.request(f"/apis/{MCO}/v1/machineconfigs"))["items"]
    own = [each for each in configs if each["metadata"].get("labels", {}).get(f"{MCO}/role") == "worker"]
    return render("worker", own)["metadata"]["name"]


def test_only_reads_are_sent(cluster, bootdrift):
    (bootdrift.folder / "motd.yaml").write_text(to_yaml(MOTD))
    cluster.api.forget_requests()
    preview = report(cluster, bootdrift, "preview --apply motd.yaml --delete mc/50-master-chrony")
    history = report(cluster, bootdrift, "history")
    diff = report(cluster, bootdrift, "diff")
    assert [pool["effect"] for pool in preview["pools"]] == ["reboot", "reboot"]
    assert workers(history)["steps"][0]["to"] == workers(preview)["from"]
    assert diff["verdict"] == "clean"
    requests = cluster.api.requests()
    assert any("machineconfigs" in each.uri for each in requests)
    assert {each.verb for each in requests} <= {"get", "list"}


@pytest.mark.parametrize("applied_before", [False, True])
def test_the_name_is_that_of_what_oc_apply_leaves(cluster, bootdrift, applied_before):
    """The cluster's config has a kernel argument and the new one has none. Only an earlier apply lets it go."""
    if applied_before:
        (bootdrift.folder / "first.yaml").write_text(
            to_yaml(source("50-worker-chrony", "worker", {}, kernelArguments=["nosmt"]))
        )
        shell(cluster, bootdrift, "oc apply -f first.yaml")
    chrony = source("50-worker-chrony", "worker", {"storage": {"files": [file("/etc/chrony.conf", "rtcsync\n")]}})
    (bootdrift.folder / "change.yaml").write_text(to_yaml(chrony) + "---\n" + to_yaml(MOTD))
    preview = workers(report(cluster, bootdrift, "preview --apply change.yaml"))
    shell(cluster, bootdrift, "oc apply -f change.yaml")
    assert preview["to"] == rendered_now(cluster) != preview["from"]
    assert any(change["id"] == "field:kernelArguments" for change in preview["changes"]) == applied_before


def test_the_printed_policy_avoids_the_reboot(cluster, bootdrift):
    version = json.loads(cluster.api.request("/apis/config.openshift.io/v1/clusterversions/version"))
    version["status"]["desired"]["version"] = "4.20.0"
    del version["metadata"]["resourceVersion"]
    policy = {"files": [{"path": "/etc/site", "actions": [{"type": "Drain"}]}]}
    spec = {"nodeDisruptionPolicy": policy}
    cluster.api.put(version, served(make("operator.openshift.io/v1", "MachineConfiguration", "cluster", spec=spec)))
    (bootdrift.folder / "motd.yaml").write_text(to_yaml(MOTD))

    text = shell(cluster, bootdrift, 'bootdrift preview --kubeconfig "$KUBECONFIG" --apply motd.yaml')
    [command] = [line for line in text.splitlines() if line.lstrip().startswith("oc patch")]
    shell(cluster, bootdrift, command)
    assert workers(report(cluster, bootdrift, "preview --apply motd.yaml --fail-on reload"))["effect"] == "none"
    assert "/etc/site" in cluster.api.request("/apis/operator.openshift.io/v1/machineconfigurations").decode()


@pytest.fixture(params=["machineconfigs", "machineconfigpools"])
def forbidden(request, cluster, bootdrift):
    """The one list that the user `viewer` may not read. Roles outlast a test, so this one is removed."""
    own = sorted({"machineconfigs", "machineconfigpools", "controllerconfigs"} - {request.param})
    rules = [
        {"apiGroups": [MCO], "resources": own, "verbs": ["get", "list"]},
        {"apiGroups": ["", "config.openshift.io"], "resources": ["*"], "verbs": ["get", "list"]},
    ]
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "viewer"}}
    binding = {"roleRef": {"kind": "ClusterRole", "name": "viewer"}, "subjects": [{"kind": "User", "name": "viewer"}]}
    objects = [rbac | {"kind": "ClusterRole", "rules": rules}, rbac | {"kind": "ClusterRoleBinding"} | binding]
    (bootdrift.folder / "rbac.json").write_text("".join(json.dumps(each) for each in objects))
    shell(cluster, bootdrift, "oc delete --ignore-not-found -f rbac.json; oc create -f rbac.json")
    yield request.param
    shell(cluster, bootdrift, "oc delete -f rbac.json")


def test_a_forbidden_list_is_shown_as_what_it_is(cluster, bootdrift, forbidden):
    (bootdrift.folder / "viewer").write_text(cluster.api.kubeconfig(user={"token": TOKENS["viewer"]}))
    (bootdrift.folder / "motd.yaml").write_text(to_yaml(MOTD))

    said = bootdrift.run("preview", "--kubeconfig", "viewer", "--apply", "motd.yaml", "--format", "json", status=3)
    reason = workers(json.loads(said))["reason"]
    assert "403 Forbidden" in reason and f"{forbidden}.json" in reason
    assert "--kubeconfig" not in said
