"""The repairs of a stuck pool, pasted with a real oc. A thread plays the controller and the daemon."""

import json
import threading

import pytest

from harness import TESTDATA
from lab.lab import objects_of
from shell import run
from synth.configs import MCO, file, render, served, source

NODE = "/api/v1/nodes/worker-0"
CONFIGS = f"/apis/{MCO}/v1/machineconfigs"
TOOL = file("/usr/bin/tool", "#!/bin/sh\n")


class Cluster:
    def __init__(self, lab):
        lab.load(TESTDATA / "healthy")
        self.lab, self.api = lab, lab.api
        self.objects = {each["metadata"]["name"]: each for each in objects_of(TESTDATA / "healthy")}
        self.good = self.objects["worker"]["spec"]["configuration"]["name"]

    def get(self, path):
        return json.loads(self.api.request(path))

    def render(self):
        sources = [
            each
            for each in self.get(CONFIGS)["items"]
            if each["metadata"].get("labels", {}).get(f"{MCO}/role") == "worker"
        ]
        config = render("worker", sources)
        name = config["metadata"]["name"]
        self.objects["worker"]["spec"]["configuration"] = {
            "name": name,
            "source": [{"name": each["metadata"]["name"]} for each in sources],
        }
        self.api.put(self.objects["worker"], *([] if name == self.good else [served(config)]))
        return name

    def report(self, **notes):
        node = self.get(NODE)
        node["metadata"]["annotations"] |= {f"{MCO}/{key}": value for key, value in notes.items()}
        self.api.put(node)

    def break_with(self, bad):
        self.api.put(served(bad))
        self.report(
            desiredConfig=self.render(), state="Degraded", reason="open /usr/bin/.tool27169: read-only file system"
        )

    def play(self, stop):
        while not stop.wait(0.3):
            self.render()
            if self.get(NODE)["metadata"]["annotations"][f"{MCO}/desiredConfig"] == self.good:
                self.report(state="Done", reason="")

    def repair(self, bootdrift):
        report = json.loads(run(bootdrift, "bootdrift diff --format json", 1, KUBECONFIG=self.lab.kubeconfig))
        repair = report["findings"][0]["repairs"][0]
        assert repair["verified"], repair["summary"]
        return repair["way"], "\n".join(repair["commands"])

    def paste(self, bootdrift, block, status=0):
        stop = threading.Event()
        operators = threading.Thread(target=self.play, args=[stop])
        operators.start()
        try:
            run(bootdrift, block, status, KUBECONFIG=self.lab.kubeconfig)
        finally:
            stop.set()
            operators.join()


@pytest.fixture
def cluster(running_lab):
    return Cluster(running_lab)


@pytest.mark.parametrize("way", ["remove", "revert"])
def test_the_node_heals_and_a_second_paste_changes_nothing(cluster, bootdrift, way):
    bad = source("99-tool", "worker", {"storage": {"files": [TOOL]}})
    if way == "revert":
        bad = cluster.objects["50-worker-chrony"]
        bad["spec"]["config"]["storage"]["files"].append(TOOL)
    cluster.break_with(bad)
    offered, block = cluster.repair(bootdrift)
    assert offered == way

    # No daemon answers on this node, so the block stops and says how to go on.
    cluster.paste(bootdrift, block, status=1)
    assert cluster.get(NODE)["metadata"]["annotations"][f"{MCO}/state"] == "Degraded"
    [folder] = bootdrift.folder.glob("bootdrift-repair-*")
    (folder / "checked-worker-0").touch()
    for _ in range(2):
        cluster.paste(bootdrift, block)
    assert "/usr/bin/tool" in next(folder.glob("machineconfig-*.yaml")).read_text()
    assert cluster.render() == cluster.good
    run(bootdrift, "bootdrift diff", KUBECONFIG=cluster.lab.kubeconfig)


def test_the_block_stops_if_the_source_was_edited_since(cluster, bootdrift):
    bad = source("99-tool", "worker", {"storage": {"files": [TOOL]}})
    bad["metadata"]["generation"] = 1
    cluster.break_with(bad)
    _, block = cluster.repair(bootdrift)
    bad["metadata"]["generation"] = 2
    cluster.api.put(served(bad))
    assert "has changed" in run(bootdrift, f"{block} 2>&1", 1, KUBECONFIG=cluster.lab.kubeconfig)
    assert cluster.get(f"{CONFIGS}/99-tool")
