"""The printed repairs, run as they stand with a real oc against the real API server.

A thread plays the operators. For the installs made here it renders without bootdrift; for a corpus's, whose sources
are generated, it renders the objects in the API with `bootdrift preview`.
"""

import copy
import json
import subprocess
import threading
import time
from pathlib import Path

import pytest

from harness import secrets_in
from lab.apiserver import OPERATOR, tool
from synth import install
from synth.configs import MCO, file, make, node, pool, render, served, source, to_yaml

CONFIGS = f"/apis/{MCO}/v1/machineconfigs"
POOL = f"/apis/{MCO}/v1/machineconfigpools/master"
FORCE_FILE = "run/machine-config-daemon-force"
NO_PROXY = ",".join(sorted(install.NO_PROXY.split(",")))
CORPUS_CASES = ["kubelet-config-4.20", "registry-mirror-4.12", "tls-profile-4.20", "pull-secret-4.20"]
GENERATED_FROM = [
    f"/apis/{MCO}/v1/kubeletconfigs",
    "/apis/operator.openshift.io/v1alpha1/imagecontentsourcepolicies",
    "/apis/config.openshift.io/v1/apiservers",
    "/api/v1/namespaces/openshift-config/secrets",
]


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        corpus = metafunc.config.getoption("--corpus")
        metafunc.parametrize("case", [*MADE_UP, *(CORPUS_CASES if corpus else [])])


def own(name, text):
    return source(name, "master", {"storage": {"files": [file(f"/etc/{name}", text)]}})


def folder_source(name):
    return source(name, "master", {"storage": {"directories": [{"path": f"/var/{name}"}]}})


def ready_masters(config, count=3):
    masters = [node(f"master-{n}", "master", f"192.0.2.{20 + n}", config, stuck=True) for n in range(count)]
    for master in masters:
        master["status"]["conditions"] = [{"type": "Ready", "status": "True"}]
    return masters


def login(*keys):
    user = {"name": "core", "passwordHash": "$6$FAKE-salt$FAKEhash0123456789", "sshAuthorizedKeys": list(keys)}
    return source("60-login", "master", {"passwd": {"users": [user]}})


# What bootstrap had, and what the cluster has: users' sources, and the entries of NO_PROXY beyond the usual ones.
MADE_UP = {
    "extra": (([], []), ([own("70-a", "it's $(a)\n"), own("70-b", "b\n")], [])),
    "lost": (([own("70-lost", "password=FAKE-lost-91d4c7\n")], []), ([], [])),
    "edited": (([own("70-a", "one\n")], []), ([own("70-a", "two\n")], [])),
    "edited-secret": (
        ([own("70-a", "password=FAKE-one-91d4c7\n")], []),
        ([own("70-a", "password=FAKE-two-2b6e80\n")], []),
    ),
    "key-beside-a-secret": (
        ([login("ssh-ed25519 AAAA a")], []),
        ([login("ssh-ed25519 AAAA a", "ssh-ed25519 AAAA b")], []),
    ),
    "no-proxy": (([], ["only.example.com"]), ([], [])),
}


def no_proxy(more):
    return ",".join(sorted({*NO_PROXY.split(","), *more}))


def sources_of(users, more):
    return [install.sources("master", no_proxy(more))[0], *users]


def make_install(folder, first, second):
    born, made = render("master", sources_of(*first)), render("master", sources_of(*second))
    born_name = born["metadata"]["name"]
    inputs = install.inputs(no_proxy(second[1]), "")
    inputs[1]["spec"] = {"httpProxy": install.PROXY}
    version = {"apiVersion": install.CONFIG, "kind": "ClusterVersion", "metadata": {"name": "version"}}
    cluster = [
        *sources_of(*second),
        made,
        *inputs,
        version | {"status": {"desired": {"version": "4.16.0"}}},
        pool("master", sources_of(*second), made["metadata"]["name"], "", 3),
        *ready_masters(born_name),
    ]
    files = {
        "bootstrap/etc/mcc/bootstrap/all.yaml": "---\n".join(
            map(to_yaml, install.inputs(no_proxy(first[1]), "") + first[0])
        ),
        f"bootstrap/etc/mcs/bootstrap/machine-configs/{born_name}.yaml": to_yaml(born),
        "cluster/all.json": install.as_list(cluster),
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    (folder / "nodes").mkdir()
    return folder


def items(api, path):
    return json.loads(api.request(path))["items"]


def rendered_here(api):
    users = [each for each in items(api, CONFIGS) if each["metadata"]["name"][0] in "67"]
    spec = json.loads(api.request("/apis/config.openshift.io/v1/proxies/cluster"))["spec"]
    more = spec["noProxy"].split(",") if "noProxy" in spec else []
    return render("master", sources_of(users, more))["metadata"]["name"]


def rendered_by_preview(api, bootdrift, folder, before):
    """Renders from the saved cluster, with each input as the API has it now."""
    now = {(each["kind"], each["metadata"]["name"]): each for path in GENERATED_FROM for each in listed(api, path)}
    changed = [as_applied(each, before[key]) for key, each in now.items() if sent(each) != sent(before[key])]
    deleted = [word for kind, name in before.keys() - now.keys() for word in ("--delete", f"{kind}/{name}")]
    if not changed and not deleted:
        return None
    change = bootdrift.folder / "change.json"
    change.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": changed}))
    applied = ["--apply", change] if changed else []
    out = bootdrift.start("preview", folder / "cluster", *applied, *deleted, "--format", "json").communicate()[0]
    return next(each["to"] for each in json.loads(out)["pools"] if each["name"] == "master")


def as_applied(now, before):
    """Applying removes only the fields that are set to null."""
    return now | {"spec": dict.fromkeys(before["spec"]) | now["spec"]} if "spec" in now else now


def listed(api, path):
    answer = json.loads(api.request(path))
    return [{"apiVersion": answer["apiVersion"], "kind": answer["kind"][:-4]} | each for each in answer["items"]]


def sent(each):
    return each.get("spec"), each.get("data")


class Operators(threading.Thread):
    """Renders whenever asked to, and lets the nodes finish once their config has been rendered."""

    def __init__(self, api, render_now, born):
        super().__init__(daemon=True)
        self.api, self.render_now, self.born = api, render_now, born
        self.pool = json.loads(api.request(POOL))
        self.names = [self.pool["spec"]["configuration"]["name"]]
        self.stopped = threading.Event()

    def run(self):
        while not self.stopped.wait(0.2):
            self.sync()

    def sync(self):
        name = self.render_now() or self.names[0]
        if name != self.names[-1]:
            self.names.append(name)
            changed = copy.deepcopy(self.pool)
            changed["spec"]["configuration"]["name"] = name
            changed["status"]["configuration"] = {"name": self.born} if self.born in self.names else {}
            self.api.put(changed)

    def finish(self):
        self.stopped.set()
        self.join()
        self.sync()


def paste(bootdrift, lab, repair):
    path = f"{Path(tool('oc')).parent}:{bootdrift.binary.parent}:/usr/bin"
    env = bootdrift.env | {"KUBECONFIG": str(lab.kubeconfig), "PATH": path}
    script = "\n".join(repair["commands"])
    assert not secrets_in(script.encode())
    done = subprocess.run(
        ["sh"], input=script.encode(), cwd=bootdrift.folder, env=env, capture_output=True, timeout=200, check=False
    )
    print(script, done.stdout.decode(), done.stderr.decode())
    assert not secrets_in(done.stdout + done.stderr)
    bootdrift.said = done.stderr.decode()
    return done.returncode


def repair_of(report, way):
    return next(each for each in report["pools"][0]["repairs"] if each["way"] == way and each["verified"])


def test_converge_renders_bootstraps_name_and_then_the_users_again(running_lab, bootdrift, case, request):
    api = running_lab.api
    made_up = case in MADE_UP
    corpus = request.config.getoption("--corpus")
    folder = (
        make_install(bootdrift.folder / "install", *MADE_UP[case]) if made_up else corpus.resolve() / "cases" / case
    )
    running_lab.load(folder)
    report = bootdrift.report(folder / "bootstrap", folder / "cluster")
    born, first = (report["pools"][0][side]["name"] for side in ("bootstrap", "cluster"))
    before = {(each["kind"], each["metadata"]["name"]): each for path in GENERATED_FROM for each in listed(api, path)}
    # No controller runs here to take a finalizer off.
    api.put(*(each | {"metadata": each["metadata"] | {"finalizers": []}} for each in before.values()))
    operators = Operators(
        api, lambda: rendered_here(api) if made_up else rendered_by_preview(api, bootdrift, folder, before), born
    )
    operators.start()
    status = paste(bootdrift, running_lab, repair_of(report, "converge"))
    operators.finish()
    assert status == 0
    assert born in operators.names
    assert operators.names[-1] == (born if case == "lost" else first)

    api.forget_requests()
    assert paste(bootdrift, running_lab, repair_of(report, "converge")) == 0
    assert {each.verb for each in api.requests()} == {"get"}


def test_restore_from_a_gathered_bundle_and_diff_sees_it_under_way(lab, bootdrift):
    bootdrift.gather("--bootstrap", "192.0.2.10", "--key", lab.key)
    report = bootdrift.report()
    born = report["pools"][0]["bootstrap"]["name"]
    lab.api.put(*map(served, ready_masters(born)))
    for _ in range(2):
        assert paste(bootdrift, lab, repair_of(report, "restore")) == 0
    created = json.loads(lab.api.request(f"{CONFIGS}/{born}"))
    assert created["spec"] == render("master", install.sources("master", install.NO_PROXY))["spec"]
    after = bootdrift.report("--kubeconfig", lab.kubeconfig)
    assert [each["class"] for each in after["findings"] if each["check"] == "repair"] == ["under-way"]


def test_restore_from_a_diff_of_the_live_cluster_alone(lab, bootdrift):
    report = bootdrift.report("--kubeconfig", lab.kubeconfig)
    lab.api.put(*map(served, ready_masters(report["pools"][0]["bootstrap"]["name"])))
    assert paste(bootdrift, lab, repair_of(report, "restore")) == 0
    created = json.loads(lab.api.request(f"{CONFIGS}/{report['pools'][0]['bootstrap']['name']}"))
    assert created["spec"] == render("master", install.sources("master", install.NO_PROXY))["spec"]
    assert not list(bootdrift.folder.glob("bootdrift-repair-*/kubeconfig"))


@pytest.mark.parametrize("way", ["converge", "restore"])
def test_a_repair_changes_nothing_in_another_cluster(lab, bootdrift, way):
    folder = make_install(bootdrift.folder / "install", *MADE_UP["extra"])
    lab.api.put(served(own("70-a", "another cluster's\n")))
    lab.api.forget_requests()
    assert paste(bootdrift, lab, repair_of(bootdrift.report(folder), way)) != 0
    assert {each.verb for each in lab.api.requests()} == {"get"}


class Drift:
    """A cluster that has more sources than bootstrap had, and the report on it."""

    def __init__(self, lab, bootdrift, sources):
        self.lab, self.api, self.bootdrift = lab, lab.api, bootdrift
        folder = make_install(bootdrift.folder / "install", ([], []), (sources, []))
        lab.load(folder)
        self.report = bootdrift.report(folder)
        self.born, self.first = (self.report["pools"][0][side]["name"] for side in ("bootstrap", "cluster"))

    def paste(self, way):
        operators = Operators(self.api, lambda: rendered_here(self.api), self.born)
        operators.start()
        self.api.forget_requests()
        status = paste(self.bootdrift, self.lab, repair_of(self.report, way))
        operators.finish()
        return status

    def stops_unchanged(self, way, words):
        assert self.paste(way) == 1
        assert words in self.bootdrift.said
        assert {each.verb for each in self.api.requests()} <= {"get", "list"}

    def configs(self):
        return {each["metadata"]["name"] for each in items(self.api, CONFIGS)}

    def oc(self, *args):
        subprocess.run([tool("oc"), "--kubeconfig", self.lab.kubeconfig, *args], check=True)


@pytest.fixture
def drift(running_lab, bootdrift):
    return Drift(running_lab, bootdrift, [own("70-a", "a\n")])


@pytest.mark.parametrize("way", ["converge", "restore"])
def test_a_repair_takes_the_force_file_off_every_master(drift, way):
    for master in drift.lab.nodes:
        master.write(f"/{FORCE_FILE}", "")
    assert drift.paste(way) == 0
    assert not [master.name for master in drift.lab.nodes if (master.root / FORCE_FILE).exists()]


@pytest.mark.parametrize("way", ["converge", "restore"])
def test_a_master_that_cannot_be_looked_at_stops_a_repair_until_the_user_has_looked(drift, way):
    drift.oc("delete", "pod", "machine-config-daemon-master-2", "-n", OPERATOR, "--force")
    drift.stops_unchanged(way, f"sudo rm -f /{FORCE_FILE}")
    subprocess.run(drift.bootdrift.said.split(": ")[-1], shell=True, cwd=drift.bootdrift.folder, check=True)
    assert drift.paste(way) == 0


def test_restore_stops_when_a_master_has_gone_since(drift):
    drift.oc("delete", "node", "master-2")
    drift.stops_unchanged("restore", "etcd can lose quorum")


def test_restore_stops_when_the_pool_would_take_two_masters_out(drift):
    drift.oc("patch", "machineconfigpool", "master", "--type=merge", "-p", '{"spec":{"maxUnavailable":"70%"}}')
    drift.stops_unchanged("restore", "several masters at once")


def test_converge_puts_the_change_back_only_when_the_third_master_has_joined(drift):
    drift.oc("delete", "node", "master-2")
    before_joining = []

    def join():
        while not list(drift.bootdrift.folder.glob("bootdrift-repair-*/converged")):
            time.sleep(0.2)
        time.sleep(4)
        before_joining.append(drift.configs())
        drift.api.put(served(ready_masters(drift.born)[2]))

    threading.Thread(target=join, daemon=True).start()
    assert drift.paste("converge") == 0
    assert "70-a" not in before_joining[0]
    assert "70-a" in drift.configs()


@pytest.mark.parametrize("last", [("Failure", "False"), ("Accepted", "False")])
def test_converge_stops_at_a_kubelet_config_that_has_failed_since(drift, last):
    conditions = [{"type": kind, "status": status} for kind, status in [("Success", "True"), last]]
    drift.api.put(served(make(f"{MCO}/v1", "KubeletConfig", "dns", spec={}, status={"conditions": conditions})))
    drift.stops_unchanged("converge", "KubeletConfig/dns has failed")


def test_converge_keeps_a_render_that_a_node_uses(running_lab, bootdrift):
    drift = Drift(running_lab, bootdrift, [folder_source("70-data")])
    drift.oc("annotate", "--overwrite", "node", "master-1", f"{MCO}/desiredConfig={drift.first}")
    drift.stops_unchanged("converge", f"A node uses {drift.first}")
