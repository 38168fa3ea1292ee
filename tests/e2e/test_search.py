"""The search for a lost config comes after the bundle is safe, and only ever adds to it."""

import json
import signal

import pytest

from harness import TESTDATA, Bundle, secrets_in
from lab.lab import objects_of
from lab.system import until
from synth.configs import MCO, file, pool, render, served, source


def lose_the_config(lab, added):
    """A cluster that has `added` sources more than bootstrap had, and no host with bootstrap's config."""
    lab.load(TESTDATA / "healthy")
    for node in lab.nodes:
        node.reset(None)
    role = {f"{MCO}/role": "master"}
    sources = [each for each in objects_of(TESTDATA / "healthy") if each["metadata"].get("labels") == role]
    for n in range(added):
        ignition = {"storage": {"files": [file(f"/etc/added/{n}.conf", f"setting {n}\n" * 500)]}}
        sources.append(source(f"60-added-{n:02}", "master", ignition))
    sources.sort(key=lambda each: each["metadata"]["name"])
    rendered = render("master", sources)
    stuck = [each for each in objects_of(TESTDATA / "drifted") if "rendered-master" in str(each["metadata"])]
    lab.api.clear()
    lab.api.put(
        *(each for each in stuck if each["kind"] == "Node"),
        *map(served, [*sources, rendered, pool("master", sources, rendered["metadata"]["name"], "", 3)]),
    )
    return ["--kubeconfig", lab.kubeconfig]


def searches(bundle):
    return [search["found"] for search in json.loads(bundle.files["settled.json"])["searches"]]


def test_what_the_search_finds_replaces_the_bundle(running_lab, bootdrift):
    bootdrift.run("gather", "-o", bootdrift.output, *lose_the_config(running_lab, added=1))
    assert searches(Bundle(bootdrift.output)) == [True]
    assert not secrets_in(bootdrift.output.read_bytes())
    assert bootdrift.report()["pools"][0]["bootstrap"]["origin"] == "recovered"
    assert list(bootdrift.folder.iterdir()) == [bootdrift.output]


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_search_that_is_stopped_leaves_the_bundle(running_lab, bootdrift, stop, status):
    process = bootdrift.start("gather", "-o", bootdrift.output, *lose_the_config(running_lab, added=60))
    until(bootdrift.output.exists, running_lab.api.log)
    first = Bundle(bootdrift.output)
    process.send_signal(stop)
    assert process.wait(120) == status
    assert searches(first) == []
    assert "cluster/machineconfiguration.openshift.io/machineconfigs.json" in Bundle(bootdrift.output).files
    assert bootdrift.report()["verdict"] == "drift"
