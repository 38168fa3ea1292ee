"""Installs played in time. Each step waits for what `watch` says or asks, never for the clock."""

import base64
import copy
import json
import shutil
import signal
from pathlib import Path

import pytest

from harness import BOOTSTRAP, NO_PROXY_PROVEN, NODES, SERVED, TESTDATA, Bundle, born, causes, secrets_in
from lab.lab import objects_of
from lab.pki import ssh_key
from lab.system import ip, until

# The API's address, which the bootstrap host has first and a master later.
VIP = "192.0.2.11"
# Packets for these would vanish, and each look would wait for them.
REFUSED = [VIP, *NODES]
STATE = "machineconfiguration.openshift.io/"


class Watch:
    def __init__(self, lab, bootdrift, *flags, interval):
        self.lab, self.bundle = lab, bootdrift.output
        self.log, self.heard = bootdrift.folder / "watch.log", 0
        usual = ["-o", self.bundle, "--format=json", f"--interval={interval}", "--timeout=300"]
        with self.log.open("w") as log:
            self.process = bootdrift.start("watch", *usual, *flags, stderr=log)

    def says(self, text):
        """Waits until it says this, after the last thing waited for."""
        until(lambda: text in self.log.read_text()[self.heard :] or self.process.poll() is not None, self.log, 120)
        assert text in self.log.read_text()[self.heard :]
        self.heard = self.log.read_text().index(text, self.heard)

    def asked_for(self, plural):
        return sum(f"/{plural}?" in request.uri for request in self.lab.api.requests())

    def goes_on(self, looks):
        enough = self.asked_for("machineconfigpools") + looks
        until(lambda: self.asked_for("machineconfigpools") >= enough or self.process.poll() is not None, self.log, 120)
        assert self.process.poll() is None

    def ends(self, status):
        out, _ = self.process.communicate(timeout=120)
        assert self.process.returncode == status
        assert not secrets_in((out + self.log.read_text()).encode())
        assert not self.bundle.exists() or not secrets_in(self.bundle.read_bytes())
        return json.loads(out)


@pytest.fixture
def watch(running_lab, bootdrift):
    started = []

    def start(*flags, interval=0.2):
        started.append(Watch(running_lab, bootdrift, *flags, interval=interval))
        return started[-1]

    ip(f"-n bootstrap address add {VIP}/32 dev front", *(f"route add unreachable {host}" for host in REFUSED))
    yield start
    for each in started:
        each.process.kill()
        print(each.log.read_text())
    ip(
        f"-n bootstrap address del {VIP}/32 dev front",
        "route flush type unreachable",
        "route add unreachable 192.0.2.17",
    )


def answer_at_vip(answers):
    ip(f"route {'del' if answers else 'add'} unreachable {VIP}")


class Install:
    """A sample, taken apart into the moments that lead to it."""

    def __init__(self, lab, sample):
        self.lab, self.sample = lab, TESTDATA / sample
        self.objects = objects_of(self.sample)
        self.born = born(sample)["metadata"]["name"]

    def of(self, kind):
        return [copy.deepcopy(each) for each in self.objects if each["kind"] == kind]

    def pool(self, target):
        """The master pool before any node has reached a config."""
        pool = next(each for each in self.of("MachineConfigPool") if each["metadata"]["name"] == "master")
        pool["spec"]["configuration"] = {"name": target} if target else {}
        return pool | {"status": {"configuration": {}, "machineCount": 3, "degradedMachineCount": 3}}

    def waiting_nodes(self):
        nodes = [node for node in self.of("Node") if node["metadata"]["name"].startswith("master")]
        for node in nodes:
            node["metadata"]["annotations"] |= {
                f"{STATE}state": "Degraded",
                f"{STATE}reason": f'machineconfig.machineconfiguration.openshift.io "{self.born}" not found',
            }
        return nodes

    def render(self):
        """The cluster's own render, which the nodes have not noticed yet."""
        target = next(each for each in self.of("MachineConfigPool") if each["metadata"]["name"] == "master")
        others = [each for each in self.objects if each["kind"] not in ["Node", "MachineConfigPool"]]
        self.lab.api.put(*others, self.pool(target["spec"]["configuration"]["name"]))

    def write_directory(self, folder):
        machine = {"status": {"addresses": [{"type": "ExternalIP", "address": BOOTSTRAP}]}}
        key = {"*tls.BootstrapSSHKeyPair": {"Priv": base64.b64encode(self.lab.key.read_bytes()).decode()}}
        files = {
            "auth/kubeconfig": self.lab.api.kubeconfig(VIP, **{"tls-server-name": "localhost"}),
            ".openshift_install_state.json": json.dumps(key),
            ".clusterapi_output/Machine-openshift-cluster-api-guests-demo-bootstrap.yaml": json.dumps(machine),
        }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)


def play_until_the_first_render(lab, bootdrift, watch, sample):
    install, folder = Install(lab, sample), bootdrift.folder / "install"
    lab.load(install.sample)
    lab.api.clear()
    lab.bootstrap.stop()
    lab.bootstrap.reset(None)
    lab.bootstrap.write("/lab/journal", "bootkube has started\n")
    watching = watch("--dir", folder, "--host-timeout=5")
    watching.says("waiting for an address or a kubeconfig")

    install.write_directory(folder)
    watching.says("Connection refused")
    lab.bootstrap.start()
    until(watching.bundle.exists, watching.log, 120)

    # The host reboots with a new key, and renders.
    lab.bootstrap.drop_connections()
    for old in (lab.bootstrap.root / "lab").glob("host_ed25519*"):
        old.unlink()
    ssh_key(lab.bootstrap.root / "lab/host_ed25519")
    shutil.copytree(install.sample / "bootstrap", lab.bootstrap.root, dirs_exist_ok=True)
    lab.bootstrap.start()
    watching.says("bootstrap's files are saved")
    assert f"bootstrap/etc/mcs/bootstrap/machine-configs/{install.born}.yaml" in Bundle(watching.bundle).files

    answer_at_vip(True)
    watching.says("waiting for the master pool")
    lab.api.put(*install.waiting_nodes(), install.pool(None))
    watching.says("with 3 control-plane nodes; waiting for the first render")
    watching.goes_on(looks=6)

    # The API moves to the masters, and the bootstrap host is destroyed while the laptop sleeps.
    answer_at_vip(False)
    watching.says("waiting for the API")
    watching.process.send_signal(signal.SIGSTOP)
    lab.bootstrap.drop_connections()
    answer_at_vip(True)
    watching.process.send_signal(signal.SIGCONT)
    watching.says("waiting for the first render")
    assert len(list(Path(f"/proc/{watching.process.pid}/fd").iterdir())) < 60
    return install, watching


def assert_bootstraps_side(install, watching, report):
    bundle = Bundle(watching.bundle)
    assert "bootstrap" not in bundle.errors and "bootstrap/etc/mcc/bootstrap/manifests.yaml" in bundle.files
    side = report["pools"][0]["bootstrap"]
    assert [side[key] for key in ["name", "origin", "checksum"]] == [install.born, "bootstrap-host", "ok"]


def test_a_healthy_install(running_lab, bootdrift, watch):
    install, watching = play_until_the_first_render(running_lab, bootdrift, watch, "healthy")
    install.render()
    watching.says(f"the cluster rendered {install.born}")
    watching.goes_on(looks=6)
    running_lab.api.put(*install.objects)
    report = watching.ends(0)
    assert report["verdict"] == bootdrift.report()["verdict"] == "clean"
    assert "drift" not in watching.log.read_text().replace("bootdrift", "").lower()
    assert_bootstraps_side(install, watching, report)


def test_a_drifting_install(running_lab, bootdrift, watch):
    install, watching = play_until_the_first_render(running_lab, bootdrift, watch, "drifted")
    install.render()
    report = watching.ends(1)
    assert (report["verdict"], causes(report)) == ("drift", NO_PROXY_PROVEN)
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN
    assert_bootstraps_side(install, watching, report)


def rendering_another_name_first(lab, watch):
    """A healthy install whose controller has rendered before its last input arrived."""
    install = Install(lab, "healthy")
    lab.load(install.sample)
    lab.api.clear()
    other = next(each for each in Install(lab, "drifted").of("MachineConfig") if "rendered-master" in str(each))
    lab.api.put(*install.waiting_nodes(), other, install.pool(other["metadata"]["name"]))
    watching = watch("--bootstrap", BOOTSTRAP, "--key", lab.key, "--kubeconfig", lab.kubeconfig, interval=1)
    watching.says("to see whether the cluster renders again")
    watching.process.send_signal(signal.SIGSTOP)
    return install, watching


def test_a_first_render_that_the_cluster_replaces_is_not_drift(running_lab, watch):
    install, watching = rendering_another_name_first(running_lab, watch)
    running_lab.api.put(*install.objects)
    watching.process.send_signal(signal.SIGCONT)
    assert watching.ends(0)["verdict"] == "clean"


def test_interrupted_before_it_is_certain_it_does_not_say_drift(running_lab, watch):
    _, watching = rendering_another_name_first(running_lab, watch)
    watching.process.send_signal(signal.SIGINT)
    watching.process.send_signal(signal.SIGCONT)
    report = watching.ends(3)
    assert "drift" not in [report["verdict"], *(pool["verdict"] for pool in report["pools"])]
    assert f"nodes/master-0/{SERVED}" in Bundle(watching.bundle).files


def test_an_install_that_stands_still_is_polled_gently_and_kept(lab, watch):
    install = Install(lab, "healthy")
    lab.api.clear()
    lab.api.put(*install.waiting_nodes(), install.pool(None))
    watching = watch("--bootstrap", BOOTSTRAP, "--key", lab.key, "--kubeconfig", lab.kubeconfig)
    watching.goes_on(looks=4)
    lab.api.forget_requests()
    logins = lab.bootstrap.log.read_text().count("Accepted")
    watching.process.send_signal(signal.SIGHUP)
    watching.goes_on(looks=8)
    asked = {request.uri.split("?")[0].split("/")[-1] for request in lab.api.requests()}
    assert asked == {"api", "nodes", "machineconfigpools"}
    assert lab.bootstrap.log.read_text().count("Accepted") == logins
    watching.process.send_signal(signal.SIGTERM)
    assert watching.ends(3)["verdict"] == "inconclusive"
    assert {"bootstrap", "cluster", "nodes/master-0"} <= set(Bundle(watching.bundle).sources)


def test_without_ssh_the_config_server_gives_bootstraps_side(lab, watch):
    lab.bootstrap.stop()
    lab.serve_config(born("drifted"))
    watching = watch("--bootstrap", BOOTSTRAP, "--kubeconfig", lab.kubeconfig)
    watching.says("bootstrap's files are saved")
    assert watching.ends(1)["pools"][0]["bootstrap"]["origin"] == "bootstrap-host"


def test_a_directory_that_never_appears_runs_out_of_time(bootdrift):
    said = bootdrift.run("watch", "--dir", "nowhere", "--timeout=1", status=3)
    assert "INCONCLUSIVE" in said and "there is no bundle" in said
    assert list(bootdrift.folder.iterdir()) == []


def test_what_waiting_cannot_mend_fails_at_once(bootdrift):
    assert "nothing to watch" in bootdrift.run("watch", status=2)
    assert "reading the key" in bootdrift.run("watch", "--dir", "nowhere", "--key", "missing", status=2)
    assert "creating" in bootdrift.run("watch", "--dir", "nowhere", "-o", "no/folder/b.tar.gz", status=2)


def watching_into_a_folder_that_goes(lab, bootdrift, watch):
    """A healthy install, which completes after the bundle's folder is gone."""
    install = Install(lab, "healthy")
    lab.load(install.sample)
    lab.api.clear()
    lab.api.put(*install.waiting_nodes(), install.pool(None))
    folder = bootdrift.folder / "out"
    folder.mkdir()
    bootdrift.output = folder / "bundle.tar.gz"
    watching = watch("--bootstrap", BOOTSTRAP, "--key", lab.key, "--kubeconfig", lab.kubeconfig)
    watching.says("waiting for the first render")
    watching.goes_on(looks=3)
    shutil.rmtree(folder)
    return install, watching


def test_a_bundle_whose_place_is_gone_goes_to_another(running_lab, bootdrift, watch):
    install, watching = watching_into_a_folder_that_goes(running_lab, bootdrift, watch)
    running_lab.api.put(*install.objects)
    report = watching.ends(0)
    [watching.bundle] = bootdrift.folder.glob("bootdrift-*.tar.gz")
    assert f"the bundle is in {watching.bundle}" in watching.log.read_text()
    assert report["inputs"][0]["path"] == str(watching.bundle)
    assert_bootstraps_side(install, watching, report)


@pytest.mark.parametrize("command", ["watch", "gather"])
def test_a_bundle_that_no_place_takes_is_an_error(lab, bootdrift, command):
    lab.load(TESTDATA / "healthy")
    limited = ["--fsize=1000", bootdrift.binary, command, "--kubeconfig", lab.kubeconfig, "-o", bootdrift.output]
    assert "is NOT saved" in " ".join(bootdrift.run(*limited, program="prlimit", status=2).split())
    assert list(bootdrift.folder.iterdir()) == []
