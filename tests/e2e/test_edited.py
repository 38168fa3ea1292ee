"""A node that is degraded by a changed file: it is read through its daemon's pod, and the repair is pasted."""

import json
import subprocess
import threading
from pathlib import Path

import pytest

from harness import TESTDATA, alarms, secrets_in
from lab.apiserver import tool
from lab.system import until
from synth.configs import file, render, source

MCO = "machineconfiguration.openshift.io"
PROXY = "etc/mco/proxy.env"
UNIT = "etc/systemd/system/kubelet.service"
DROPIN = f"{UNIT}.d/10-proxy.conf"
FORCE_FILE = "run/machine-config-daemon-force"
SCRIPT = "usr/local/bin/node-ip.sh"


@pytest.fixture
def healthy(running_lab):
    running_lab.load(TESTDATA / "healthy")
    return running_lab


def set_state(lab, number, state, reason="", role="master"):
    node = json.loads((TESTDATA / "healthy/cluster/nodes.json").read_text())["items"][number]
    node["metadata"]["annotations"] |= {f"{MCO}/state": state, f"{MCO}/reason": reason}
    node["metadata"]["labels"] = {f"node-role.kubernetes.io/{role}": ""}
    lab.api.put(node)


def edit_and_degrade(lab, role="master"):
    node = lab.nodes[1]
    node.write(PROXY, (node.root / PROXY).read_text() + "MINE=1\nAPI_TOKEN=FAKE-edit-4d5e6f70\n")
    node.write(DROPIN, "[Service]\nNice=1\n")
    (node.root / SCRIPT).chmod(0o700)
    (node.root / UNIT).unlink()
    set_state(lab, 1, "Degraded", f'content mismatch for file "/{PROXY}"', role)


def state_of(node):
    paths = [node.root / path for path in [PROXY, UNIT, DROPIN, SCRIPT]]
    return [path.exists() and (path.read_bytes(), path.stat().st_mode) for path in paths]


def shows_every_change(report):
    first, *others = report["findings"]
    assert first["check"] == "degraded" and "+MINE=1\n+API_TOKEN=REDACTED-" in first["diff"]
    assert sorted(each["subject"] for each in others) == [f"master-1:/{path}" for path in [UNIT, DROPIN, SCRIPT]]


def test_a_live_diff_shows_every_change(healthy, bootdrift):
    edit_and_degrade(healthy)
    healthy.api.forget_requests()
    shows_every_change(bootdrift.report("--kubeconfig", healthy.kubeconfig))
    assert "+MINE=1" in bootdrift.run("diff", "--kubeconfig", healthy.kubeconfig, status=1)
    on_nodes = [each.uri for each in healthy.api.requests() if "rootfs" in each.uri]
    assert on_nodes and all("daemon-master-1/" in uri for uri in on_nodes)


@pytest.mark.parametrize("role", ["master", "worker"])
def test_gather_reads_such_a_node_whatever_its_role(healthy, bootdrift, role):
    edit_and_degrade(healthy, role)
    bundle = bootdrift.gather("--kubeconfig", healthy.kubeconfig, "--host-timeout=4")
    assert [path for path in bundle.files if "survey" in path] == ["nodes/master-1/disk-survey.json"]
    shows_every_change(bootdrift.report())


def test_node_disk_reads_every_degraded_node(healthy, bootdrift):
    set_state(healthy, 1, "Degraded", "failed to drain node", "worker")
    set_state(healthy, 2, "Done", role="worker")
    bundle = bootdrift.gather("--kubeconfig", healthy.kubeconfig, "--profile", "node-disk", "--host-timeout=4")
    assert [path.split("/")[1] for path in bundle.files if "survey" in path] == ["master-0", "master-1"]


@pytest.mark.parametrize("path", ["/var/lib/site/a.conf", "/var/usrlocal/bin/a", "/etc/site.json"])
def test_a_file_is_shown_wherever_it_is(healthy, bootdrift, path):
    config = render("master", [source("70-site", "master", {"storage": {"files": [file(path, "one\n")]}})])
    healthy.nodes[1].write("etc/machine-config-daemon/currentconfig", json.dumps(config))
    healthy.nodes[1].write(path, "two\n")
    set_state(healthy, 1, "Degraded", f'content mismatch for file "{path}"')
    findings = bootdrift.report("--kubeconfig", healthy.kubeconfig)["findings"]
    assert any("-one\n+two" in finding["diff"] for finding in findings)


def test_a_pod_that_fails_costs_only_the_diff(healthy, bootdrift):
    edit_and_degrade(healthy)
    healthy.nodes[1].write("lab/bin/tar", "#!/bin/sh\nexit 9\n")
    report = bootdrift.report("--kubeconfig", healthy.kubeconfig)
    assert [check for check, _ in alarms(report)] == ["degraded"] and report["missing"] == []
    assert report["findings"][0]["repairs"][0]["verified"]


def paste(lab, bootdrift, report):
    (repair,) = report["findings"][0]["repairs"]
    assert (repair["way"], repair["verified"], repair["effect"]) == ("rewrite", True, "none")
    path = f"{Path(tool('oc')).parent}:{bootdrift.binary.parent}:/usr/bin"
    env = bootdrift.env | {"KUBECONFIG": str(lab.kubeconfig), "PATH": path}
    script = "\n".join(repair["commands"]).encode()
    done = subprocess.run(
        ["sh"], input=script, cwd=bootdrift.folder, env=env, capture_output=True, timeout=200, check=False
    )
    print(script.decode(), done.stdout.decode(), done.stderr.decode())
    assert not secrets_in(script + done.stdout + done.stderr)
    return done


def test_rewrite_from_a_redacted_bundle_saves_the_edit_and_puts_the_real_files_back(healthy, bootdrift):
    node = healthy.nodes[1]
    before = state_of(node)
    edit_and_degrade(healthy)
    edited = (node.root / PROXY).read_bytes()
    node.write(FORCE_FILE, "")
    bootdrift.gather("--kubeconfig", healthy.kubeconfig, "--host-timeout=4")

    def daemon():
        until(lambda: state_of(node) == before, node.log, 120)
        set_state(healthy, 1, "Done")

    threading.Thread(target=daemon, daemon=True).start()
    assert paste(healthy, bootdrift, bootdrift.report()).returncode == 0
    assert state_of(node) == before and not (node.root / FORCE_FILE).exists()
    assert "daemon-reload" in (node.root / "tmp/systemctl.log").read_text()
    (folder,) = bootdrift.folder.glob("bootdrift-repair-*")
    assert [copy.read_bytes() for copy in folder.glob(f"master-1.*/{PROXY}")] == [edited]
    (manifest,) = folder.glob("*.yaml")
    preview = bootdrift.run("preview", "--kubeconfig", healthy.kubeconfig, "--apply", manifest, "--format=json")
    changes = json.JSONDecoder().raw_decode(preview)[0]["pools"][0]["changes"]
    assert {each["id"] for each in changes} == {
        f"file:/{PROXY}",
        f"file:/{SCRIPT}",
        "dropin:kubelet.service/10-proxy.conf",
    }


@pytest.mark.parametrize("since", ["updates", "runs another config"])
def test_rewrite_changes_nothing_on_a_node_that_has_moved_on(healthy, bootdrift, since):
    node = healthy.nodes[1]
    edit_and_degrade(healthy)
    edited = state_of(node)
    report = bootdrift.report("--kubeconfig", healthy.kubeconfig)
    if since == "updates":
        set_state(healthy, 1, "Working")
    else:
        node.write("etc/machine-config-daemon/currentconfig", '{"metadata": {"name": "rendered-master-0"}}')
    done = paste(healthy, bootdrift, report)
    assert done.returncode == 1 and b"Run bootdrift diff again" in done.stderr
    assert state_of(node) == edited
