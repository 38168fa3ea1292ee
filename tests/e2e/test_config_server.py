"""Bootstrap's side from port 22623, when SSH fails. `gather` fails the test if the kubelet's token is in the bundle."""

import base64
import json

import pytest

from harness import BOOTSTRAP, born, secrets_in
from lab.pki import Authority


@pytest.fixture
def locked(lab):
    """No host takes any key, and no node has a copy of its config."""
    lab.bootstrap.stop()
    for node in lab.nodes:
        node.reset(None)
    lab.serve_config(born("drifted"))
    return lab


def install_dir(lab, bootdrift, host, authority):
    trusted = {"source": "data:;base64," + base64.b64encode(authority.certificate.read_bytes()).decode()}
    ignition = {
        "version": "3.2.0",
        "config": {"merge": [{"source": f"https://{host}:22623/config/master"}]},
        "security": {"tls": {"certificateAuthorities": [trusted]}},
    }
    folder = bootdrift.folder / "install"
    folder.mkdir(exist_ok=True)
    (folder / "master.ign").write_text(json.dumps({"ignition": ignition}))
    return ["--dir", folder, "--kubeconfig", lab.kubeconfig]


def test_the_server_stands_in_for_ssh(locked, bootdrift):
    flags = ["--bootstrap", BOOTSTRAP, "--kubeconfig", locked.kubeconfig]
    bundle = bootdrift.gather(*flags)
    assert list(bundle.errors) == ["bootstrap"]
    assert bundle.sources["config-server"]["route"] == f"HTTPS to {BOOTSTRAP}:22623, unverified"
    master = bootdrift.report()["pools"][0]
    assert master["verdict"] == "drift"
    assert [master["bootstrap"][key] for key in ["origin", "checksum"]] == ["bootstrap-host", "ok"]
    assert [change["id"] for change in master["changes"]] == ["file:/etc/mco/proxy.env"]
    assert b"FAKE-kubelet" not in secrets_in(bootdrift.gather(*flags, "--keep-secrets").path.read_bytes())


def test_the_pointer_config_gives_the_address_and_the_authority(locked, bootdrift):
    verified = f"HTTPS to {BOOTSTRAP}:22623"
    bundle = bootdrift.gather(*install_dir(locked, bootdrift, BOOTSTRAP, locked.authority))
    assert bundle.sources["config-server"]["route"] == verified
    assert "add --bootstrap" in bootdrift.said
    # This name resolves nowhere, but it is the one on the certificate.
    flags = install_dir(locked, bootdrift, "api-int.lab.example", locked.authority)
    assert bootdrift.gather(*flags, "--bootstrap", BOOTSTRAP).sources["config-server"]["route"] == verified
    other = install_dir(locked, bootdrift, BOOTSTRAP, Authority(bootdrift.folder, "other-ca"))
    assert "certificate" in bootdrift.gather(*other).errors["config-server"]


def test_what_the_cluster_serves_is_not_bootstraps_side(locked, bootdrift):
    configs = json.loads(locked.api.request("/apis/machineconfiguration.openshift.io/v1/machineconfigs"))["items"]
    locked.serve_config(next(each for each in configs if each["metadata"]["name"].startswith("rendered-master-")))
    bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--kubeconfig", locked.kubeconfig)
    assert "the cluster answers there now" in bundle.errors["config-server"]
    assert not [path for path in bundle.files if path.startswith("config-server/")]
    assert bootdrift.report()["verdict"] == "drift"


def test_the_server_is_left_alone_when_ssh_works(lab, bootdrift):
    lab.serve_config(born("drifted"))
    assert "config-server" not in bootdrift.gather("--bootstrap", BOOTSTRAP, "--key", lab.key).sources
    assert (lab.folder / "bootstrap-config_server.log").read_text() == ""
