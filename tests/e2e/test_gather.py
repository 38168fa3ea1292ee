"""What a bundle holds when every source answers."""

import hashlib
import json
import os
import pty
import shutil
import subprocess
import tarfile

from harness import BOOTSTRAP, NO_PROXY_PROVEN, NODES, SERVED, TESTDATA, Bundle, causes, layers, secrets_in
from lab.apiserver import tool


def snapshot(lab):
    listing = "find . -xdev -not -path './run*' -printf '%p %s %m %T@\n' | sort"
    return [subprocess.check_output(listing, shell=True, cwd=host.root) for host in lab.hosts]


def test_the_bootstrap_host_alone_leads_to_everything(lab, bootdrift):
    before = snapshot(lab)
    bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key)
    assert snapshot(lab) == before
    assert bundle.errors == {}
    assert list(bundle.sources) == ["bootstrap", "cluster", *(f"nodes/master-{n}" for n in range(3))]
    assert bundle.sources["nodes/master-1"]["route"] == f"SSH to core@{NODES[1]} through {BOOTSTRAP}"
    assert "over SSH" in bundle.sources["cluster"]["route"]
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN
    assert "Cause (proven): Proxy/cluster" in bootdrift.said
    assert bundle.path.stat().st_mode & 0o777 == 0o600


def test_the_manifest_accounts_for_every_item(lab, bootdrift):
    bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key)
    present = {path: (item["size"], item["sha256"]) for path, item in bundle.items.items() if "size" in item}
    del bundle.files["manifest.json"]
    assert present == {path: (len(data), hashlib.sha256(data).hexdigest()) for path, data in bundle.files.items()}
    assert bundle.items["nodes/master-0/run/machine-config-daemon-force"]["absent"] == "no such file"
    assert not any(item.get("failed") for item in bundle.items.values())


def test_secrets_are_hidden_wherever_they_stand(lab, bootdrift):
    for host in lab.hosts:
        host.write("/lab/journal", "proxy said no to FAKE-proxy-7c1d9e40\nAuthorization: Bearer FAKE-token-11aa22bb\n")
    lab.bootstrap.write("/etc/mcs/kubeconfig", lab.api.kubeconfig())
    lab.bootstrap.write("/etc/kubernetes/static-pod-resources/etcd/peer.pem", lab.key.read_text())
    clear = bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key, "--keep-secrets")
    assert len(secrets_in(clear.path.read_bytes())) == 5
    assert "NOT REDACTED" in bootdrift.said
    bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key)
    assert bundle.files["bootstrap/commands/bootkube.log"].startswith(b"proxy said no to REDACTED-")


def test_strict_hides_the_users_own_files_and_keeps_the_cause(lab, bootdrift):
    def shows_chrony(*flags):
        bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key, *flags)
        return any(b"ntp.example.com" in layer for layer in layers(bundle.path.read_bytes()))

    assert shows_chrony() and not shows_chrony("--strict")
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN


def test_a_single_node_has_bootstraps_inputs_in_its_log_bundle(lab, bootdrift):
    packed = lab.nodes[0].root / "var/log/log-bundle-bootstrap.tar.gz"
    packed.parent.mkdir(parents=True)
    with tarfile.open(packed, "w:gz") as tar:
        inside = "log-bundle-bootstrap/rendered-assets/openshift"
        tar.add(TESTDATA / "drifted/bootstrap/etc/mcc/bootstrap", f"{inside}/manifests")
        tar.add(lab.key, f"{inside}/tls/admin.key")
    bundle = bootdrift.gather("--local", "--root", lab.nodes[0].root, "--kubeconfig", lab.kubeconfig)
    unpacked = [path for path in bundle.files if "log-bundle" in path]
    assert unpacked == [f"nodes/master-0/var/log/log-bundle-bootstrap/{inside}/manifests/manifests.yaml"]
    report = bootdrift.report()
    assert "installer log bundle" in report["inputs"][0]["layouts"]
    assert causes(report) == NO_PROXY_PROVEN


def test_a_bundle_is_not_overwritten_unasked(lab, bootdrift):
    bootdrift.output.write_text("mine")
    assert "--force" in bootdrift.run("gather", "--kubeconfig", lab.kubeconfig, "-o", bootdrift.output, status=2)
    assert bootdrift.output.read_text() == "mine"


def test_a_profile_extends_the_default(lab, bootdrift):
    odd = "/etc/it's $(reboot) odd/a\nb.conf"
    lab.bootstrap.write(odd, "kept")
    profile = bootdrift.folder / "own.toml"
    profile.write_text(
        """extends = ["default"]\n[bootstrap]\nfiles = ["/etc/it's $(reboot)*"]\ncommands = { who = "id -u" }"""
    )
    bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key, "--profile", profile)
    assert (bundle.files[f"bootstrap{odd}"], bundle.files["bootstrap/commands/who"]) == (b"kept", b"0\n")
    assert f"nodes/master-0/{SERVED}" in bundle.files


def test_local_reads_a_bootstrap_host_or_a_node(lab, bootdrift):
    lab.bootstrap.write("/opt/openshift/auth/kubeconfig", lab.api.kubeconfig())
    assert bootdrift.gather("--local", "--root", lab.bootstrap.root).sources["bootstrap"]["route"] == "the local disk"
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN
    assert list(bootdrift.gather("--local", "--root", lab.nodes[1].root).sources) == ["nodes/master-1"]
    assert bootdrift.report()["verdict"] == "inconclusive"


def test_the_printed_script_needs_no_binary(lab, bootdrift):
    script = bootdrift.run("gather", "--print-script")
    subprocess.run(["shellcheck", "-"], input=script, text=True, check=True)
    lab.bootstrap.write("/etc/mcs/kubeconfig", lab.api.kubeconfig())
    lab.bootstrap.write("/etc/kubernetes/static-pod-resources/tls.key", lab.key.read_text())
    lab.bootstrap.write("/lab/journal", "bootkube ran\n")
    shutil.copy(tool("kubectl"), lab.bootstrap.root / "lab/bin/oc")
    ssh = [
        "ssh",
        "-F",
        "none",
        "-i",
        lab.key,
        "-oStrictHostKeyChecking=no",
        "-oUserKnownHostsFile=/dev/null",
        f"core@{BOOTSTRAP}",
    ]
    done = subprocess.run([*ssh, "sudo sh -s -- -"], input=script.encode(), capture_output=True, check=True)
    assert b"NOT REDACTED" in done.stderr
    assert secrets_in(done.stdout) == {b"FAKE-proxy", b"FAKE-pull"}
    raw = bootdrift.folder / "raw.tar.gz"
    raw.write_bytes(done.stdout)
    assert b"bootstrap/commands/bootkube.log" in subprocess.check_output(["tar", "-tf", raw])
    bootdrift.run("redact", raw, "-o", bootdrift.output)
    assert not secrets_in(bootdrift.output.read_bytes())
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN


def test_a_terminal_gets_a_progress_line_for_each_source(lab, bootdrift):
    ours, theirs = pty.openpty()
    command = [bootdrift.binary, "gather", "--bootstrap", BOOTSTRAP, "--key", lab.key, "-o", bootdrift.output]
    process = subprocess.Popen(command, env=bootdrift.env | {"TERM": "xterm"}, stdout=subprocess.DEVNULL, stderr=theirs)
    os.close(theirs)
    shown = subprocess.run("cat", check=False, stdin=ours, capture_output=True).stdout
    assert process.wait() == 0
    assert b"\x1b[" in shown and b"nodes/master-2 " in shown and b"nodes/master-2:" not in shown


def test_the_api_accepts_what_restore_writes(lab, bootdrift):
    bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key)
    assert "--keep-secrets" in bootdrift.run("restore", bootdrift.output, status=2)
    bootdrift.run("restore", bootdrift.output, "--kubeconfig", lab.kubeconfig, "-o", "missing.yaml")
    create = [tool("kubectl"), "--kubeconfig", lab.kubeconfig, "create", "-f", "missing.yaml"]
    subprocess.run(create, cwd=bootdrift.folder, env=bootdrift.env, check=True)
    bootdrift.gather("--kubeconfig", lab.kubeconfig)
    report = bootdrift.report()
    wanted = json.loads((TESTDATA / "drifted/nodes/master-0" / SERVED).read_text())["metadata"]["name"]
    assert report["verdict"] == "clean"
    assert [report["pools"][0]["cluster"][key] for key in ["name", "checksum"]] == [wanted, "ok"]


def test_artifacts_have_the_names_that_prow_shows(lab, bootdrift):
    bootdrift.run("gather", "--kubeconfig", lab.kubeconfig, "--artifacts", "out")
    folder = bootdrift.folder / "out"
    names = ["bootdrift-bundle.tar.gz", "bootdrift-summary.html", "bootdrift.json", "junit_bootdrift.xml"]
    assert sorted(path.name for path in folder.iterdir()) == names
    assert Bundle(folder / names[0]).manifest["redacted"]
    assert causes(json.loads((folder / names[2]).read_text())) == NO_PROXY_PROVEN
