#!/usr/bin/env python3
"""Records what one release's real operator and controller make of each install directory, in testdata/recorded.

It builds and fetches nothing. The folder must have that release's machine-config-operator and
machine-config-controller, built without version flags.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from record_renders import GO_SETTINGS, REFUSED, REFUSING_CODES, compact
from recorded import installs
from recorded.objects import DIGEST, RELEASE_REPOSITORY
from recorded.templates import RECORDED, copy_install_templates, parse

GATES_IN_STATUS = (4, 14)
OPERATOR_FLAGS = {
    "config-file": installs.INSTALL_CONFIG,
    "infra-config-file": installs.INFRASTRUCTURE,
    "network-config-file": installs.NETWORK,
    "proxy-config-file": installs.PROXY,
    "dns-config-file": installs.DNS,
    "cloud-config-file": installs.CLOUD,
    "additional-trust-bundle-config-file": installs.TRUST,
    "pull-secret": installs.PULL_SECRET,
    "root-ca": "ca.crt",
    "kube-ca": "ca.crt",
    "image-references": "image-references",
    "release-image": RELEASE_REPOSITORY + DIGEST,
    "dest-dir": "operator",
}
CONTROLLER_FLAGS = {
    "templates": "templates",
    "manifest-dir": "mcc",
    "dest-dir": "out",
    "pull-secret": "mcc/machineconfigcontroller-pull-secret",
}


def command(program: Path, flags: dict[str, str]) -> list[str]:
    return [str(program), "bootstrap", *(f"--{name}={value}" for name, value in flags.items())]


def succeeds(words: list[str], work: Path) -> bool:
    done = subprocess.run(words, check=False, cwd=work, env=GO_SETTINGS, capture_output=True, text=True, timeout=60)
    if done.returncode not in (0, *REFUSING_CODES):
        sys.exit(f"{words[0]} ended with code {done.returncode}:\n{done.stderr}")
    return done.returncode == 0


def prepare_host(programs: Path, release: str, files: installs.Files, work: Path) -> bool:
    """Does what the bootstrap host does before the render, which then reads `mcc`. False if the operator refuses."""
    if parse(release) >= GATES_IN_STATUS:
        files = files | {installs.FEATURE_GATE: installs.default_gates()}
    for name, each in (files | {"image-references": installs.image_references(release)}).items():
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text(compact(each))
    (work / "ca.crt").write_text(installs.CERTIFICATE)
    # The installer gives the host the cloud's CA as a file too.
    has_cloud_ca = "ca-bundle.pem" in files.get(installs.CLOUD, {}).get("data", {})
    flags = OPERATOR_FLAGS | ({"cloud-provider-ca-file": "ca.crt"} if has_cloud_ca else {})
    if not succeeds(command(programs / "machine-config-operator", flags), work):
        return False
    for folder in ["operator/bootstrap/manifests", "manifests", "openshift"]:
        shutil.copytree(work / folder, work / "mcc", dirs_exist_ok=True)
    return True


def render(programs: Path, release: str, files: installs.Files) -> str:
    """The sorted names, or REFUSED."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        copy_install_templates(parse(release), work / "templates")
        controller = command(programs / "machine-config-controller", CONTROLLER_FLAGS)
        if not (prepare_host(programs, release, files, work) and succeeds(controller, work)):
            return REFUSED
        return " ".join(sorted(path.stem for path in (work / "out/machine-configs").iterdir()))


def save(name: str, text: str) -> None:
    (RECORDED / name).parent.mkdir(exist_ok=True)
    (RECORDED / name).write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="such as 4.22")
    parser.add_argument("programs", type=lambda path: Path(path).resolve(), help="the folder with the two programs")
    args = parser.parse_args()
    every = list(installs.all_installs())
    chosen = [each for each in every if each.since <= parse(args.release)]
    answers = {each.name: render(args.programs, args.release, installs.base() | each.files) for each in chosen}
    if answers["plain"] == REFUSED:
        sys.exit("the programs refuse the files that every install has")

    payload = {
        "image-references": installs.image_references(args.release),
        "featureGate-Default.yaml": installs.default_gates(""),
    }
    save(f"payloads/{args.release}.json", compact(payload) + "\n")
    save("install-base.json", json.dumps(installs.base(), indent=1) + "\n")
    save("installs.jsonl", "".join(compact({"name": each.name, "files": each.files}) + "\n" for each in every))
    save(f"install-answers/{args.release}.txt", "".join(f"{name} {names}\n" for name, names in answers.items()))
    refused = [name for name, names in answers.items() if names == REFUSED]
    print(f"{args.release}: {len(answers) - len(refused)} installs rendered; refused: {', '.join(refused)}")


if __name__ == "__main__":
    main()
