"""`--payload IMAGE`, with a real oc and a real registry on loopback."""

import gzip
import hashlib
import io
import json
import subprocess
import tarfile
import urllib.request

import pytest

from lab.system import until
from recorded import installs
from recorded.templates import RECORDED, copy_install_templates
from shell import run, write
from synth import install as samples
from synth.configs import MCO, checksum, make, node, pool, render, served

RELEASE = "4.20"
REGISTRY = "127.0.0.1:5000"
IMAGE = f"{REGISTRY}/product/release:{RELEASE}.0"
PAYLOAD = f"--payload {IMAGE} --insecure-registry"
SCHEMA_2 = "application/vnd.docker.distribution.manifest.v2+json"


def request(method, url, data=None, **headers):
    return urllib.request.urlopen(urllib.request.Request(url, data, headers, method=method), timeout=30)


def digest_of(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def push(repository, tag, files):
    """An image of one layer. Gives its name by digest."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as tar:
        for name, data in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            tar.addfile(header, io.BytesIO(data))
    rootfs = {"type": "layers", "diff_ids": [digest_of(layer.getvalue())]}
    config = {"architecture": "amd64", "os": "linux", "config": {}, "rootfs": rootfs}
    base = f"http://{REGISTRY}/v2/{repository}"

    def blob(data, kind):
        place = request("POST", f"{base}/blobs/uploads/").headers["Location"]
        request("PUT", f"{place}&digest={digest_of(data)}", data, **{"Content-Type": "application/octet-stream"})
        return {"mediaType": f"application/vnd.docker.{kind}", "size": len(data), "digest": digest_of(data)}

    manifest = {
        "schemaVersion": 2,
        "mediaType": SCHEMA_2,
        "config": blob(json.dumps(config).encode(), "container.image.v1+json"),
        "layers": [blob(gzip.compress(layer.getvalue()), "image.rootfs.diff.tar.gzip")],
    }
    answer = request("PUT", f"{base}/manifests/{tag}", json.dumps(manifest).encode(), **{"Content-Type": SCHEMA_2})
    return f"{REGISTRY}/{repository}@{answer.headers['Docker-Content-Digest']}"


def answers():
    try:
        return bool(request("GET", f"http://{REGISTRY}/v2/"))
    except OSError:
        return False


@pytest.fixture
def registry(tmp_path):
    """A mirror with the release, and the operator's image beside it. Gives its process and the release by digest."""
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(tmp_path / "registry")}},
        "http": {"addr": REGISTRY},
    }
    (tmp_path / "registry.yaml").write_text(json.dumps(config))
    log = tmp_path / "registry.log"
    with log.open("w") as out:
        process = subprocess.Popen(["docker-registry", "serve", tmp_path / "registry.yaml"], stdout=out, stderr=out)
    try:
        until(answers, log)
        folder = tmp_path / "templates"
        copy_install_templates((4, 20), folder)
        files = [path for path in folder.rglob("*") if path.is_file()]
        operator = push(
            "product/release",
            "operator",
            {f"etc/mcc/templates/{it.relative_to(folder)}": it.read_bytes() for it in files},
        )
        manifests = json.loads((RECORDED / f"payloads/{RELEASE}.json").read_text())
        # No template has the operator's own image, so the recorded names still hold.
        manifests["image-references"]["spec"]["tags"][0]["from"]["name"] = (
            "origin.invalid/parts@" + operator.split("@")[1]
        )
        manifests["0000_50_featureGate-Default.yaml"] = manifests.pop("featureGate-Default.yaml")
        files = {f"release-manifests/{name}": json.dumps(each).encode() for name, each in manifests.items()}
        yield process, push("product/release", f"{RELEASE}.0", files)
    finally:
        process.kill()
        process.wait()


def install_directory(bootdrift, name):
    """Gives the name that the real operator and controller rendered for its masters."""
    own = next(each.files for each in installs.all_installs() if each.name == name)
    write(bootdrift.folder / "ocp", {path: json.dumps(each) for path, each in (installs.base() | own).items()})
    lines = (RECORDED / f"install-answers/{RELEASE}.txt").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.split()[0] == name)


def test_an_image_by_digest_is_downloaded_once(registry, bootdrift):
    process, by_digest = registry
    name = install_directory(bootdrift, "baremetal")
    first = run(bootdrift, f"bootdrift render ocp {PAYLOAD} 2>&1")
    assert name in first and "which has the templates" in first
    process.kill()
    process.wait()
    assert name in run(bootdrift, f"bootdrift render ocp --payload {by_digest}")
    assert "`oc` failed" in run(bootdrift, f"bootdrift render ocp {PAYLOAD} 2>&1", status=2)


def test_a_lost_config_is_rebuilt_and_restored(registry, running_lab, bootdrift):
    """The bootstrap host is gone, and no node can be read. The cluster rendered something else."""
    lost = install_directory(bootdrift, "proxy")
    sources = samples.sources("master", samples.NO_PROXY)
    made = render("master", sources)
    masters = [node(f"master-{n}", "master", f"192.0.2.{20 + n}", lost, stuck=True) for n in range(3)]
    version = make(samples.CONFIG, "ClusterVersion", "version", status={"desired": {"version": f"{RELEASE}.0"}})
    objects = [*sources, made, pool("master", sources, made["metadata"]["name"], "", 3), *masters, version]
    for master in masters:
        master["status"]["conditions"] = [{"type": "Ready", "status": "True"}]
    write(bootdrift.folder, {"lab/cluster/all.json": json.dumps({"items": [served(each) for each in objects]})})
    running_lab.load(bootdrift.folder / "lab")

    def diff(flags):
        command = f'bootdrift diff ocp --kubeconfig "$KUBECONFIG" --format json {flags}'
        return json.loads(run(bootdrift, command, status=1, KUBECONFIG=running_lab.kubeconfig))["pools"][0]

    assert diff("")["bootstrap"]["origin"] == "absent"
    masters = diff(PAYLOAD)
    assert [masters["bootstrap"][key] for key in ["name", "origin", "checksum"]] == [lost, "recovered", "ok"]
    [restore] = [repair for repair in masters["repairs"] if repair["way"] == "restore"]
    assert restore["verified"]
    run(bootdrift, "\n".join(restore["commands"]), KUBECONFIG=running_lab.kubeconfig)
    restored = json.loads(running_lab.api.request(f"/apis/{MCO}/v1/machineconfigs/{lost}"))
    assert lost.endswith(checksum(restored["spec"]))
