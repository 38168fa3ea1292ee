"""The OpenShift CI step, run as ci-operator runs it: under `set -eu`."""

import json
import shutil

import pytest

from harness import BOOTSTRAP, ROOT, secrets_in

STEP = ROOT / "scripts/openshift-ci/gather-bootdrift-commands.sh"


@pytest.fixture
def step(bootdrift):
    path = bootdrift.folder / "step.sh"
    path.write_text("#!/bin/bash\nset -eu\n" + STEP.read_text())
    path.chmod(0o755)
    bootdrift.env["BOOTDRIFT"] = str(bootdrift.binary)
    return lambda: bootdrift.run(program=path)


@pytest.fixture
def job(lab, bootdrift):
    for name in ["ARTIFACT_DIR", "SHARED_DIR", "CLUSTER_PROFILE_DIR"]:
        (bootdrift.folder / name).mkdir()
        bootdrift.env[name] = str(bootdrift.folder / name)
    shutil.copy(lab.kubeconfig, bootdrift.folder / "SHARED_DIR/kubeconfig")
    shutil.copy(lab.key, bootdrift.folder / "CLUSTER_PROFILE_DIR/ssh-privatekey")
    bootdrift.env["BOOTDRIFT_BOOTSTRAP"] = BOOTSTRAP
    return bootdrift.folder / "ARTIFACT_DIR"


def test_it_names_the_cause_and_the_signature(job, step):
    lines = step().splitlines()
    artifacts = {path.name: path.read_bytes() for path in job.iterdir()}
    assert len(artifacts) == 4 and not any(map(secrets_in, artifacts.values()))
    signature = json.loads(artifacts["bootdrift.json"])["signature"]
    assert [line for line in lines if line.startswith("error:")] == [f"error: {signature}"]
    assert any(line.startswith("Cause (proven): Proxy/cluster") for line in lines)
    assert b"Proxy/cluster" in artifacts["junit_bootdrift.xml"]


@pytest.mark.parametrize(
    "trouble",
    [
        {"BOOTDRIFT": "/nowhere"},
        {"BOOTDRIFT": "/bin/false", "BOOTDRIFT_TIMEOUT": "2m"},
        {"BOOTDRIFT_BOOTSTRAP": "192.0.2.29", "BOOTDRIFT_TIMEOUT": "2"},
    ],
)
def test_it_never_fails_the_job(job, step, bootdrift, trouble):
    proxy = 'false; echo "$UNSET"; set -eu; export HTTPS_PROXY=http://127.0.0.1:1\n'
    (bootdrift.folder / "SHARED_DIR/proxy-conf.sh").write_text(proxy)
    bootdrift.env |= trouble
    assert "does not fail the job" in step()


def test_it_needs_no_variable(step):
    assert "nothing to gather" in step()


def test_it_gathers_without_the_jobs_folders(lab, step, bootdrift):
    bootdrift.env["BOOTDRIFT_FLAGS"] = f"--kubeconfig {lab.kubeconfig}"
    assert "DRIFT: " in step()
    assert (bootdrift.folder / "artifacts/bootdrift.json").exists()
