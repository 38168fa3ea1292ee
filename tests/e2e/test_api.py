"""Kubeconfigs, paging, RBAC and an API in trouble. The trouble comes from a relay in front of the real server."""

import json
import socket
import socketserver
import subprocess
import threading
import time
import urllib.error
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import BOOTSTRAP, NO_PROXY_PROVEN, TESTDATA, causes
from lab.apiserver import TOKENS

CONFIGS = "cluster/machineconfiguration.openshift.io/machineconfigs.json"


def saved(bootdrift, text):
    path = bootdrift.folder / "kubeconfig"
    path.write_text(text)
    return ["--kubeconfig", path]


@pytest.fixture
def relay(lab, bootdrift):
    """Call it with `fault(path, tries)`, which gives a status to answer with, or nothing to pass the request on."""
    tries = Counter()

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self):
            tries[self.path] += 1
            status, body = server.fault(self.path, tries[self.path]), b'{"kind": "Status", "message": "made up"}'
            if not status:
                try:
                    status, body = 200, lab.api.request(self.path)
                except urllib.error.HTTPError as error:
                    status, body = error.code, error.read()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 100

    def start(fault):
        server.fault = fault
        return saved(bootdrift, lab.api.kubeconfig(server=f"http://127.0.0.1:{server.server_port}"))

    server = Server(("127.0.0.1", 0), Relay)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield start
    server.shutdown()


def failures(bundle):
    """The relay does not pass `exec` on, so the templates always fail."""
    failed = {path: item["absent"] for path, item in bundle.items.items() if item.get("failed")}
    del failed["cluster/etc/mcc/templates"]
    return failed


def add_configs(lab, count):
    kind = {"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig"}
    lab.api.put(*(kind | {"metadata": {"name": f"60-{n}"}} for n in range(count)))


def test_lists_are_paged_and_begun_again_when_a_token_expires(lab, bootdrift, relay):
    add_configs(lab, 250)
    expired = []

    def fault(path, tries):
        if not path.endswith("continue=") and "continue=" in path and not expired:
            expired.append(path)
            return 410

    items = json.loads(bootdrift.gather(*relay(fault)).files[CONFIGS])["items"]
    assert expired and len(items) == len({item["metadata"]["name"] for item in items}) == 258


def test_a_list_cut_short_never_passes_for_drift(lab, bootdrift, relay):
    lab.load(TESTDATA / "healthy")
    add_configs(lab, 150)
    flags = relay(lambda path, tries: 500 if "machineconfigs?" in path and not path.endswith("continue=") else None)
    bundle = bootdrift.gather(*flags, "--host-timeout=2")
    assert "500" in bundle.items[CONFIGS]["absent"]
    assert len(json.loads(bundle.files[CONFIGS.replace(".json", ".partial.json")])["items"]) == 100
    report = bootdrift.report()
    assert report["verdict"] != "drift" and "cut short" in report["inputs"][0]["warnings"][0]


@pytest.mark.parametrize("status", [429, 500, 503])
def test_passing_trouble_is_waited_out(bootdrift, relay, status):
    bundle = bootdrift.gather(*relay(lambda path, tries: status if tries < 3 and "/log?" not in path else None))
    assert failures(bundle) == {}
    assert bootdrift.report()["verdict"] == "drift"


def test_a_request_that_stalls_costs_only_its_kind(bootdrift, relay):
    bundle = bootdrift.gather(
        *relay(lambda path, tries: time.sleep(10) if "/proxies" in path else None), "--host-timeout=3"
    )
    assert failures(bundle) == {"cluster/config.openshift.io/proxies.json": "no answer for 3 s"}
    assert "proxies.json: no answer" in bootdrift.said


def test_a_kind_that_the_cluster_lacks_is_no_fault(bootdrift, relay):
    lacking = ["imagepolicies", "osimagestreams", "machineconfigurations"]
    bundle = bootdrift.gather(*relay(lambda path, tries: 404 if any(kind in path for kind in lacking) else None))
    assert bundle.items["cluster/config.openshift.io/imagepolicies.json"]["absent"] == "this cluster does not have it"
    assert failures(bundle) == {}


def test_each_list_is_asked_for_once_and_the_configs_after_their_names(lab, bootdrift):
    def config_map(namespace, name):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": name}}

    wanted = [("kube-system", "cluster-config-v1"), ("openshift-config-managed", "kube-cloud-config")]
    lab.api.put(*(config_map(*each) for each in wanted), config_map("kube-system", "other"))
    bundle = bootdrift.gather("--kubeconfig", lab.kubeconfig)
    assert bundle.sources["nodes/master-2"]["route"].startswith("the pod")
    assert {f"cluster/core/{namespace}/configmaps/{name}.json" for namespace, name in wanted} <= set(bundle.files)
    lists = [request.uri.split("?")[0] for request in lab.api.requests() if request.verb == "list"]
    assert len(lists) == len(set(lists))
    assert not {"/api/v1/secrets", "/api/v1/configmaps", "/api/v1/namespaces/kube-system/configmaps"} & set(lists)
    operator = "/apis/machineconfiguration.openshift.io/v1"
    names = max(lists.index("/api/v1/nodes"), lists.index(f"{operator}/machineconfigpools"))
    assert names < lists.index(f"{operator}/machineconfigs")


def test_what_rbac_forbids_is_recorded(lab, bootdrift):
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    rules = [{"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["*"], "verbs": ["list"]}]
    lab.api.request(f"{rbac}/clusterroles", {"metadata": {"name": "viewer"}, "rules": rules})
    binding = {"roleRef": {"kind": "ClusterRole", "name": "viewer"}, "subjects": [{"kind": "User", "name": "viewer"}]}
    lab.api.request(f"{rbac}/clusterrolebindings", {"metadata": {"name": "viewer"}} | binding)
    bundle = bootdrift.gather(*saved(bootdrift, lab.api.kubeconfig(user={"token": TOKENS["viewer"]})))
    assert CONFIGS in bundle.files
    assert "403 Forbidden" in bundle.items["cluster/core/nodes.json"]["absent"]
    assert bootdrift.report()["verdict"] == "inconclusive"


@pytest.mark.parametrize("why", [{"host": "192.0.2.17"}, {"user": {"token": "FAKE-stale-1a2b3c4d"}}])
def test_the_bootstrap_host_stands_in_for_a_kubeconfig_that_fails(lab, bootdrift, why):
    (lab.bootstrap.root / "opt/openshift/auth/kubeconfig").unlink()
    bundle = bootdrift.gather(*saved(bootdrift, lab.api.kubeconfig(**why)), "--bootstrap", BOOTSTRAP, "--key", lab.key)
    assert bundle.sources["cluster"]["route"] == f"the API at localhost:6443 over SSH to core@{BOOTSTRAP}"
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN


def test_a_silent_load_balancer_holds_nothing_else_up(lab, bootdrift):
    lab.bootstrap.write("/opt/openshift/auth/kubeconfig", lab.api.kubeconfig("192.0.2.30"))
    bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key)
    assert bundle.errors == {} and "localhost" in bundle.sources["cluster"]["route"]


def plugin(folder):
    answer = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": {"token": TOKENS["admin"]},
    }
    script = f"touch {folder}/ran; echo '{json.dumps(answer)}'"
    return {
        "exec": {
            "apiVersion": answer["apiVersion"],
            "command": "sh",
            "args": ["-c", script],
            "interactiveMode": "Never",
        }
    }


def test_only_the_users_own_kubeconfig_may_run_a_plugin(lab, bootdrift):
    text = lab.api.kubeconfig(user=plugin(bootdrift.folder))
    for name in ["kubeconfig", "kubeconfig-loopback"]:
        lab.bootstrap.write(f"/opt/openshift/auth/{name}", text)
    assert CONFIGS not in bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key).files
    assert not (bootdrift.folder / "ran").exists()
    bootdrift.env["KUBECONFIG"] = f"/nowhere:{saved(bootdrift, text)[1]}"
    assert CONFIGS in bootdrift.gather().files


def test_a_proxy_in_the_environment_is_used(lab, bootdrift):
    class Proxy(socketserver.StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            while self.rfile.readline().strip():
                continue
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection((BOOTSTRAP, 6443)) as upstream:
                back = subprocess.Popen("cat", stdin=upstream, stdout=self.connection, stderr=subprocess.DEVNULL)
                subprocess.run("cat", check=False, stdin=self.connection, stdout=upstream, stderr=subprocess.DEVNULL)
                back.kill()

    socketserver.ThreadingTCPServer.request_queue_size = 100
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        bootdrift.env["HTTPS_PROXY"] = f"http://me:FAKE-proxy-0a1b2c3d@127.0.0.1:{proxy.server_address[1]}"
        assert CONFIGS in bootdrift.gather(*saved(bootdrift, lab.api.kubeconfig("api.lab.example"))).files
        proxy.shutdown()
