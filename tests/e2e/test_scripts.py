"""`--dir` and scripts/install-gather, from a drifted install to artifacts that name the cause."""

import base64
import gzip
import json
import shutil
import tarfile

import pytest

from harness import BOOTSTRAP, NO_PROXY_PROVEN, NODES, ROOT, TESTDATA, causes, secrets_in

WRAPPER = ROOT / "scripts/install-gather"


@pytest.fixture
def install_dir(lab, bootdrift):
    folder = bootdrift.folder / "my install"
    machines = {"bootstrap": BOOTSTRAP} | {f"master-{n}": address for n, address in enumerate(NODES)}
    pointer = json.loads((TESTDATA / "drifted/cluster/pointers.json").read_text())["items"][0]["data"]["userData"]
    files = {
        "auth/kubeconfig": lab.api.kubeconfig(),
        "master.ign": base64.b64decode(pointer).decode(),
        ".openshift_install_state.json": json.dumps(
            {"*tls.BootstrapSSHKeyPair": {"Priv": base64.b64encode(lab.key.read_bytes()).decode()}}
        ),
    } | {
        f".clusterapi_output/Machine-guests-demo-{name}.yaml": f"status:\n  addresses:\n  - type: InternalIP\n    address: {address}\n"
        for name, address in machines.items()
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    bootdrift.env["BOOTDRIFT"] = str(bootdrift.binary)
    return folder


def installer(bootdrift, script):
    """Stands in for openshift-install. Its log bundle holds secrets, as a real one does."""
    theirs = bootdrift.folder / "log-bundle-1"
    shutil.copytree(TESTDATA / "drifted/cluster", theirs / "resources")
    (theirs / "bootkube.log.gz").write_bytes(gzip.compress(b"kept, but not FAKE-proxy-7c1d9e40\n"))
    path = bootdrift.folder / "openshift-install"
    path.write_text(f'#!/bin/sh\nprintf "%s|" "$@" >flags\nsleep 0.05\n{script}\n')
    path.chmod(0o755)
    bootdrift.env["OPENSHIFT_INSTALL"] = str(path)


def only_log_bundle(folder):
    [path] = folder.glob("log-bundle-*")
    assert not secrets_in(path.read_bytes())
    with tarfile.open(path) as tar:
        return path, {member.name.split("/", 1)[1]: tar.extractfile(member).read() for member in tar if member.isfile()}


def test_an_install_directory_needs_nothing_else(install_dir, bootdrift):
    bundle = bootdrift.gather("--dir", install_dir)
    assert bundle.errors == {} and len(bundle.sources) == 5
    assert "inputs/1/master.ign" in bundle.files
    report = bootdrift.report()
    assert causes(report) == NO_PROXY_PROVEN
    assert [node["name"] for node in report["pools"][0]["nodes"] if node["born"]] == [
        "master-0",
        "master-1",
        "master-2",
    ]


def test_the_wrapper_adds_to_the_installers_bundle(install_dir, bootdrift):
    installer(bootdrift, 'tar -czf "$4/log-bundle-1.tar.gz" log-bundle-1')
    bootdrift.run("--dir", install_dir, f"--bootstrap={BOOTSTRAP}", "--log-level", "debug", program=WRAPPER)
    assert (
        bootdrift.folder / "flags"
    ).read_text() == f"gather|bootstrap|--dir|{install_dir}|--bootstrap={BOOTSTRAP}|--log-level|debug|"
    path, files = only_log_bundle(install_dir)
    assert gzip.decompress(files["bootkube.log.gz"]).startswith(b"kept, but not REDACTED-")
    assert causes(json.loads(files["bootdrift/bootdrift.json"])) == causes(bootdrift.report(path)) == NO_PROXY_PROVEN


def test_the_wrapper_outlives_the_installers_failure(install_dir, bootdrift):
    installer(bootdrift, "exit 5")
    bootdrift.run(f"--dir={install_dir}", program=WRAPPER, status=5)
    assert b"Proxy/cluster" in only_log_bundle(install_dir)[1]["bootdrift/bootdrift-summary.html"]


def test_the_wrapper_falls_back_on_the_installers_evidence(bootdrift):
    installer(bootdrift, "tar -czf log-bundle-1.tar.gz log-bundle-1; rm -r log-bundle-1")
    bootdrift.env["BOOTDRIFT"] = str(bootdrift.binary)
    bootdrift.run(program=WRAPPER)
    assert json.loads(only_log_bundle(bootdrift.folder)[1]["bootdrift/bootdrift.json"])["verdict"] == "drift"


def test_the_wrapper_keeps_owners_times_and_nested_archives(bootdrift):
    pack = "tar -czf log-bundle-1/inner.tar.gz -C log-bundle-1 resources"
    installer(bootdrift, f"{pack}; tar -czf log-bundle-1.tar.gz --owner=core:1000 --mtime=@86400 log-bundle-1")
    bootdrift.env["BOOTDRIFT"] = str(bootdrift.binary)
    bootdrift.run(program=WRAPPER)
    path = bootdrift.folder / "log-bundle-1.tar.gz"
    assert not secrets_in(path.read_bytes())
    with tarfile.open(path) as tar:
        inner = tar.getmember("log-bundle-1/inner.tar.gz")
        assert (inner.uid, inner.uname, inner.mtime) == (1000, "core", 86400)
        with tarfile.open(fileobj=tar.extractfile(inner)) as nested:
            assert "resources/machineconfigs.json" in nested.getnames()


def test_the_wrapper_leaves_what_it_cannot_redact(bootdrift):
    pack = r"printf 'BZh91AY&SY\377' >log-bundle-1/old.bz2; tar -czf log-bundle-1.tar.gz log-bundle-1"
    installer(bootdrift, f"{pack}; cp log-bundle-1.tar.gz theirs")
    bootdrift.env["BOOTDRIFT"] = str(bootdrift.binary)
    assert "NOT REDACTED" in bootdrift.run("-c", '"$0" 2>&1', WRAPPER, program="sh", status=2)
    assert (bootdrift.folder / "log-bundle-1.tar.gz").read_bytes() == (bootdrift.folder / "theirs").read_bytes()
    assert (bootdrift.folder / "log-bundle-1-bootdrift/bootdrift.json").exists()


def test_the_readmes_examples(install_dir, bootdrift):
    install_dir.rename(bootdrift.folder / "install")
    for name, side in [("must-gather", "cluster"), ("log-bundle-1", "bootstrap")]:
        shutil.make_archive(bootdrift.folder / name, "gztar", TESTDATA / "drifted" / side)
    bootdrift.env["PATH"] += f":{bootdrift.binary.parent}"
    examples = [
        line for line in (ROOT / "README.md").read_text().splitlines() if line.startswith("bootdrift ") and "#" in line
    ]
    before, during, *after = examples
    assert len(after) == 3
    for line in after:
        assert "Proxy/cluster" in bootdrift.run("-c", line, program="sh", status=int(" diff " in line))
    quicker = during.replace("#", "--interval 1 #")
    assert "Proxy/cluster" in bootdrift.run("-c", quicker, program="sh", status=1)
    (bootdrift.folder / "install/openshift").mkdir()
    (bootdrift.folder / "install/openshift/broken.yaml").write_text("metadata: {name: no-kind}\n")
    assert "broken.yaml" in bootdrift.run("-c", before, program="sh", status=1)
