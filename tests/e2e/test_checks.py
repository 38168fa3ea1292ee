"""Each check, from a bundle gathered in the lab. `gather` fails the test if that bundle holds a secret."""

import base64
import json

import pytest

from harness import BOOTSTRAP, TESTDATA, alarms, causes
from lab.apiserver import ApiServer

DISK = ["--profile", "node-disk"]


@pytest.fixture
def healthy(running_lab):
    running_lab.load(TESTDATA / "healthy")
    return running_lab


def objects(sample, file):
    return json.loads((TESTDATA / sample / file).read_text())["items"]


def gathered(lab, bootdrift, *flags):
    bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key, *flags)
    assert bundle.errors == {}
    return bundle, bootdrift.report()


def edit(host, path, old, new):
    text = (host.root / path).read_text()
    assert old in text
    host.write(path, text.replace(old, new))


def boot(node, cmdline, image):
    node.write("/run/ostree-booted", "")
    node.write("/proc/cmdline", cmdline)
    deployment = {"booted": True, "container-image-reference": f"ostree-unverified-registry:{image}"}
    node.write("/lab/rpm-ostree-status.json", json.dumps({"deployments": [deployment]}))


def test_a_healthy_install_runs_every_check_and_raises_nothing(healthy, bootdrift):
    boot(healthy.nodes[0], "ro nosmt\n", objects("healthy", "cluster/machineconfigs.json")[-1]["spec"]["osImageURL"])
    bundle, report = gathered(healthy, bootdrift, *DISK)
    assert (report["verdict"], report["findings"]) == ("clean", [])
    assert [check for check in report["checks"] if check["skipped"]] == []
    assert "nodes/master-0/etc/chrony.conf" not in bundle.files


def test_deleted_config(healthy, bootdrift):
    node = objects("healthy", "cluster/nodes.json")[0]
    gone = "rendered-master-" + "d" * 32
    stuck = {"desiredConfig": gone, "state": "Degraded", "reason": f"missing MachineConfig {gone}"}
    for key, value in stuck.items():
        node["metadata"]["annotations"][f"machineconfiguration.openshift.io/{key}"] = value
    healthy.api.put(node)
    _, report = gathered(healthy, bootdrift)
    assert (report["verdict"], alarms(report)) == ("clean", [("deleted-config", gone)])


def test_node_state(healthy, bootdrift):
    healthy.nodes[0].write("/run/machine-config-daemon-force", "")
    boot(healthy.nodes[1], "ro password=FAKE-karg-5e6f7a8b\n", "registry.example.com/other@sha256:0")
    _, report = gathered(healthy, bootdrift)
    assert sorted(alarms(report)) == [
        ("node-state", "master-0"),
        ("node-state", "master-1"),
        ("node-state", "master-1"),
    ]


def test_on_disk(healthy, bootdrift):
    node = healthy.nodes[1]
    edit(node, "etc/mco/proxy.env", "7c1d9e40", "00000000")
    edit(node, "etc/chrony.conf", "rtcsync", "rtcsync\nmakestep 1 3")
    (node.root / "usr/local/bin/node-ip.sh").chmod(0o644)
    (node.root / "etc/systemd/system/kubelet.service").unlink()
    bundle, report = gathered(healthy, bootdrift, *DISK)
    found = {each["subject"].removeprefix("master-1:"): each for each in report["findings"]}
    assert {path: each["summary"].split(": ")[1] for path, each in found.items()} == {
        "/etc/chrony.conf": "1 line changed.",
        "/etc/mco/proxy.env": "only a secret differs.",
        "/etc/systemd/system/kubelet.service": "it is missing.",
        "/usr/local/bin/node-ip.sh": "its mode is 0644, not 0755.",
    }
    assert "+makestep 1 3" in found["/etc/chrony.conf"]["diff"]
    assert "nodes/master-1/usr/local/bin/node-ip.sh" not in bundle.files


def test_pointer_config(healthy, bootdrift):
    secret = objects("healthy", "cluster/pointers.json")[1]
    pointer = base64.b64decode(secret["data"]["userData"]).replace(b"3.2.0", b"2.2.0")
    healthy.api.put(secret | {"data": {"userData": base64.b64encode(pointer).decode()}})
    assert alarms(gathered(healthy, bootdrift)[1]) == [("pointer-config", "worker-user-data")]


def test_image_references(healthy, bootdrift):
    edit(healthy.bootstrap, "etc/mcc/bootstrap/manifests.yaml", "corednsImage: ", "corednsImage: tbd #")
    assert alarms(gathered(healthy, bootdrift)[1]) == [("image-references", "coredns")]


def test_static_pods(healthy, bootdrift):
    edit(healthy.bootstrap, "etc/kubernetes/manifests/keepalived.yaml", "192.0.2.5", "192.0.2.7")
    assert alarms(gathered(healthy, bootdrift)[1]) == [("static-pods", "keepalived")]


def test_a_hosted_cluster(running_lab, bootdrift):
    lab = running_lab
    lab.load(TESTDATA / "hosted")
    flags = ["--kubeconfig", lab.kubeconfig, "--hosted-cluster", "clusters/demo"]
    assert list(bootdrift.gather(*flags).errors) == ["guest"]
    assert causes(bootdrift.report()) == [("MachineConfig/50-chrony", "likely")]

    guest = ApiServer(lab.folder, lab.authority, 7443)
    for node in objects("hosted", "guest/nodes.json"):
        guest.put(node)
    metadata = {"name": "demo-admin-kubeconfig", "namespace": "clusters"}
    data = {"kubeconfig": base64.b64encode(guest.kubeconfig().encode()).decode()}
    lab.api.put({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
    deployment = objects("hosted", "cluster/objects.json")[2]
    deployment["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"] = "tbd"
    lab.api.put(deployment)
    assert bootdrift.gather(*flags).errors == {}
    report = bootdrift.report()
    assert [node["name"] for node in report["pools"][0]["nodes"] if node["stuck"]] == ["demo-workers-1"]
    assert alarms(report) == [("image-references", "multus")]
