"""Blocked drains and reboots, read from the real API server. Its own answer to an eviction is the truth."""

import json
import urllib.error
import urllib.request
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import pytest

from harness import TESTDATA, layers
from lab.apiserver import ADDRESS, OPERATOR, TOKENS
from lab.lab import objects_of
from synth.configs import MCO

BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
EVENTS = f"/api/v1/namespaces/{OPERATOR}/events"
# No redactor would notice these.
PRIVATE = [b"quince", b"medlar", b"damson"]


def ago(minutes):
    return (datetime.now(UTC) - timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")


def send(lab, method, path, body=None):
    headers = {"Authorization": f"Bearer {TOKENS['admin']}", "Content-Type": "application/merge-patch+json"}
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(f"https://{ADDRESS}:{lab.api.port}{path}", data, headers, method=method)
    urllib.request.urlopen(request, context=lab.api.tls, timeout=30).close()


@pytest.fixture
def cluster(running_lab):
    running_lab.load(TESTDATA / "healthy")
    yield running_lab
    for path in (BUDGETS, EVENTS):
        send(running_lab, "DELETE", path)


def node(name):
    return next(each for each in objects_of(TESTDATA / "healthy") if each["metadata"]["name"] == name)


def drain(cluster, minutes):
    worker = node("worker-0")
    notes = worker["metadata"]["annotations"]
    notes |= {f"{MCO}/desiredDrain": f"drain-{notes[f'{MCO}/desiredConfig']}", f"{MCO}/state": "Working"}
    taint = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule", "timeAdded": ago(minutes)}
    cluster.api.put(worker | {"spec": {"unschedulable": True, "taints": [taint]}})


def add_pod(cluster, name="ledger-0", on="worker-0", phase="Running", ready="True"):
    container = {"name": "db", "image": "db", "args": ["quince"], "env": [{"name": "A", "value": "medlar"}]}
    metadata = {"name": name, "namespace": "default", "uid": name, "labels": {"app": "ledger"}}
    cluster.api.put(
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": metadata | {"annotations": {"note": "damson"}},
            "spec": {"nodeName": on, "containers": [container]},
            "status": {"phase": phase, "conditions": [{"type": "Ready", "status": ready}]},
        }
    )


def add_budget(cluster, name="keep", healthy=1, counted=1, **spec):
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": "ledger"}}} | spec
    cluster.api.request(BUDGETS, {"metadata": {"name": name}, "spec": spec})
    status = {"desiredHealthy": 1, "currentHealthy": healthy, "expectedPods": 2, "observedGeneration": counted}
    status["disruptionsAllowed"] = max(healthy - 1, 0)
    send(cluster, "PATCH", f"{BUDGETS}/{name}/status", {"status": status})


def is_refused(cluster):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "ledger-0"}}
    try:
        cluster.api.request("/api/v1/namespaces/default/pods/ledger-0/eviction?dryRun=All", eviction)
    except urllib.error.HTTPError as error:
        assert error.code in (429, 500)
        return True
    return False


def drains(report):
    return [each for each in report["findings"] if each["class"] == "drain"]


@pytest.mark.parametrize(
    ("pod", "budgets"),
    [
        ({}, [{}]),
        ({}, [{"healthy": 2}]),
        ({}, [{"healthy": 2, "counted": 0}]),
        ({}, [{"healthy": 2}, {"name": "keep-too", "healthy": 2}]),
        ({}, [{"selector": {}}]),
        ({}, [{"selector": None}]),
        ({}, [{"selector": {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["ledger"]}]}}]),
        ({"phase": "Pending"}, [{}]),
        ({"ready": "False"}, [{}]),
        ({"ready": "False"}, [{"healthy": 0}]),
        ({"ready": "False"}, [{"healthy": 0, "unhealthyPodEvictionPolicy": "AlwaysAllow"}]),
    ],
)
def test_a_pod_blocks_exactly_if_the_server_refuses_to_evict_it(cluster, bootdrift, pod, budgets):
    drain(cluster, 0)
    add_pod(cluster, **pod)
    for budget in budgets:
        add_budget(cluster, **budget)
    found = drains(bootdrift.report("--kubeconfig", cluster.kubeconfig))
    assert len(found) == is_refused(cluster)
    for finding in found:
        assert all(name in json.dumps(finding) for name in ("worker-0", "ledger-0", "keep"))


def test_only_the_draining_nodes_pods_are_read_and_their_own_text_is_not_saved(cluster, bootdrift):
    def pod_lists():
        return [unquote(each.uri) for each in cluster.api.requests() if each.uri.startswith("/api/v1/pods")]

    add_pod(cluster)
    add_pod(cluster, "elsewhere", on="master-0")
    add_budget(cluster)
    bootdrift.gather("--kubeconfig", cluster.kubeconfig)
    assert not pod_lists()

    drain(cluster, 20)
    bundle = bootdrift.gather("--kubeconfig", cluster.kubeconfig, "--keep-secrets")
    assert ["fieldSelector=spec.nodeName=worker-0" in uri for uri in pod_lists()] == [True]
    saved = b"".join(layers(bundle.path.read_bytes()))
    assert [word for word in [b"ledger-0", b"elsewhere", *PRIVATE] if word in saved] == [b"ledger-0"]
    assert "PodDisruptionBudget/keep" in drains(bootdrift.report())[0]["summary"]


@pytest.fixture(scope="module")
def outsider(running_lab, tmp_path_factory):
    """The kubeconfig of a user who may read nodes and configs, but no pods or events."""
    rbac, name = "/apis/rbac.authorization.k8s.io/v1", {"metadata": {"name": "no-pods"}}
    rules = [
        {"apiGroups": ["", MCO], "resources": ["nodes", "machineconfigs", "machineconfigpools"], "verbs": ["list"]}
    ]
    running_lab.api.request(f"{rbac}/clusterroles", name | {"rules": rules})
    binding = {"roleRef": {"kind": "ClusterRole", "name": "no-pods"}, "subjects": [{"kind": "User", "name": "viewer"}]}
    running_lab.api.request(f"{rbac}/clusterrolebindings", name | binding)
    path = tmp_path_factory.mktemp("outsider") / "kubeconfig"
    path.write_text(running_lab.api.kubeconfig(user={"token": TOKENS["viewer"]}))
    yield path
    send(running_lab, "DELETE", f"{rbac}/clusterrolebindings/no-pods")


def test_a_long_drain_with_forbidden_pods_is_an_error(cluster, bootdrift, outsider):
    drain(cluster, 20)
    [finding] = drains(bootdrift.report("--kubeconfig", outsider))
    assert finding["severity"] == "error" and "403 Forbidden" in finding["summary"]


def history(bootdrift, *arguments):
    return json.loads(bootdrift.start("history", "--format", "json", *arguments).communicate()[0])


def test_a_reboot_in_an_event_and_in_a_log_is_listed_once(cluster, bootdrift, outsider):
    config = node("master-1")["metadata"]["annotations"][f"{MCO}/currentConfig"]
    times = [ago(300), ago(30)]
    message = f"Node will reboot into config {config}"
    about = {"kind": "Node", "name": "master-1", "namespace": OPERATOR}
    event = {"metadata": {"name": "master-1.1"}, "involvedObject": about, "reason": "Reboot", "message": message}
    cluster.api.request(EVENTS, event | {"count": 1, "firstTimestamp": times[1], "lastTimestamp": times[1]})
    stamps = [datetime.fromisoformat(time).strftime("I%m%d %H:%M:%S.000001") for time in times]
    log = "".join(f'{stamp} 2871 update.go:2905] "initiating reboot: {message}"\n' for stamp in stamps)
    next(host for host in cluster.nodes if host.name == "master-1").write("/lab/journal", log)

    bundle = bootdrift.gather("--kubeconfig", cluster.kubeconfig)
    for source in (["--kubeconfig", cluster.kubeconfig], [bundle.path]):
        reboots = history(bootdrift, *source, "--node", "master-1")["reboots"]
        assert [(each["time"], each["config"]) for each in reboots] == [(time, config) for time in times]
        assert [each["sources"] for each in reboots] == [["daemon-logs"], ["events", "daemon-logs"]]

    unread = history(bootdrift, "--kubeconfig", outsider)
    assert not any(source["read"] for source in unread["reboot_sources"])
    assert "403 Forbidden" in unread["reboot_sources"][0]["summary"]
    assert "does not show whether nodes rebooted" in unread["summary"]
