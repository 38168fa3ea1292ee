"""Large clusters, within 512 MiB."""

import json
import os
import pty
import tarfile

from harness import TESTDATA
from lab.lab import objects_of
from synth import bulk
from synth.configs import file, node, pool, render, served, source

LOST = "rendered-master-0123456789abcdef0123456789abcdef"


def capped(bootdrift, *args, status=0):
    """Gives standard output. The data limit counts what is allocated, and not address space that is only reserved."""
    process = bootdrift.start(f"--data={512 << 20}", bootdrift.binary, *args, program="prlimit")
    out, err = process.communicate(timeout=900)
    assert process.returncode == status, err
    return out


def listed(path, objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return path


def stuck_cluster(sources, wanted):
    rendered = render("master", sources)
    nodes = [node(f"master-{n}", "master", f"10.0.0.{n}", wanted, stuck=True) for n in range(3)]
    master = pool("master", sources, rendered["metadata"]["name"], "", 3)
    return [served(each) for each in [*sources, rendered, master, *nodes]]


def test_each_of_400_differing_sources_is_proven(bootdrift):
    base = bulk.sources("master", 0)
    files = [file(f"/etc/audit/rules.d/{n}.rules", f"-w /etc/{n}\n") for n in range(400)]
    rules = [source(f"75-rule-{n:03}", "master", {"storage": {"files": [each]}}) for n, each in enumerate(files)]
    born = render("master", base)
    cluster = listed(bootdrift.folder / "cluster.json", stuck_cluster(base + rules, born["metadata"]["name"]))
    said = capped(bootdrift, "diff", cluster, listed(bootdrift.folder / "born.json", [born]), "--format=json", status=1)
    [master] = json.loads(said)["pools"]
    assert [cause["confidence"] for cause in master["causes"]] == ["proven"] * 400


def test_a_long_search_shows_a_bar_on_a_terminal_only(bootdrift):
    cluster = listed(bootdrift.folder / "cluster.json", stuck_cluster(bulk.sources("master", 300), LOST))
    bootdrift.env |= {"BOOTDRIFT_SEARCH_SECONDS": "2", "TERM": "xterm"}
    out, err = bootdrift.start("diff", cluster).communicate(timeout=120)
    assert "ended at its time limit of 2 s" in " ".join(out.split()) and "searching" not in err
    ours, theirs = pty.openpty()
    process = bootdrift.start("diff", cluster, stderr=theirs)
    assert b"searching for a lost config" in os.read(ours, 4096)
    process.communicate(timeout=120)


def test_500_rendered_configs_are_gathered_and_previewed(running_lab, bootdrift):
    objects = bulk.cluster(nodes=20, pools=20, renders=500)
    renders = {name for each in objects if (name := each["metadata"]["name"]).startswith("rendered-")}
    assert len(renders) == 500 and len(json.dumps(objects)) > 100e6
    running_lab.load(TESTDATA / "healthy")
    running_lab.api.clear()
    inputs = [each for each in objects_of(TESTDATA / "healthy") if each["kind"] in ["ClusterVersion", "Secret"]]
    for start in range(0, len(objects), 50):
        running_lab.api.put(*objects[start : start + 50], *inputs)
    live = ["--kubeconfig", running_lab.kubeconfig]

    capped(bootdrift, "gather", *live, "-o", bootdrift.output, "--host-timeout=120")
    with tarfile.open(bootdrift.output) as tar:
        saved = {json.load(tar.extractfile(each))["metadata"]["name"] for each in tar if "/rendered-" in each.name}
    assert saved == renders
    report = json.loads(capped(bootdrift, "diff", bootdrift.output, "--format=json"))
    [bundle] = report["inputs"]
    assert (bundle["found"]["rendered config (cluster)"], bundle["warnings"]) == (500, [])
    assert {each["cluster"]["checksum"] for each in report["pools"]} == {"ok"}

    added = source("60-motd", "worker", {"storage": {"files": [file("/etc/motd", "hello\n")]}})
    change = listed(bootdrift.folder / "change.json", [added])
    preview = json.loads(capped(bootdrift, "preview", *live, "--apply", change, "--format=json"))
    merged = [each for each in objects if each["metadata"].get("labels") == added["metadata"]["labels"]]
    [worker] = [each for each in preview["pools"] if each["name"] == "worker"]
    assert worker["to"] == render("worker", [*merged, added])["metadata"]["name"]
