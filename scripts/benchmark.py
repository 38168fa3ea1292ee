#!/usr/bin/env python3
"""Measures bootdrift beside other tools, on inputs that it generates, and prints the table of docs/benchmarks.md.

Needs root and the lab's tools, pigz, GNU time, o-must-gather's omg, and 5 GB in the temporary folder.
The exit code is 1 if a target is missed.
"""

import argparse
import gzip
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lab.apiserver import tool
from lab.lab import Lab
from lab.system import is_isolated, run_isolated
from record_installs import CONTROLLER_FLAGS, command, prepare_host
from recorded import installs
from synth import bulk
from synth.configs import file, make, render, source, to_yaml

ROOT = Path(__file__).resolve().parent.parent
TOP = "must-gather/image"


@dataclass
class Cost:
    seconds: float
    mebibytes: float


@dataclass
class Row:
    work: str
    measure: str
    value: float
    target: float
    detail: str = ""


def timed(words: list[str], status: int) -> tuple[float, str]:
    """The seconds that a command takes, and its standard error. It has to exit with `status`."""
    start = time.perf_counter()
    done = subprocess.run(words, check=False, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != status:
        raise SystemExit(f"{shlex.join(words)} gave {done.returncode}: {done.stderr}")
    return seconds, done.stderr


def costs(*commands: tuple[str, int], rounds: int = 5) -> list[Cost]:
    """For each command and the exit code that it has to give: the median time, and the memory.

    The commands take turns. The first round warms the page cache, and measures the memory.
    """
    # Otherwise the kernel would write the inputs out on one of the cores meanwhile.
    os.sync()
    parsed = [(shlex.split(line), status) for line, status in commands]
    kibibytes = [int(timed(["time", "-qf%M", *words], status)[1].split()[-1]) for words, status in parsed]
    seconds = [[timed(words, status)[0] for words, status in parsed] for _ in range(rounds)]
    return [Cost(statistics.median(turn[at] for turn in seconds), kibibytes[at] / 1024) for at in range(len(parsed))]


def ratio(work: str, measure: str, ours: Cost, theirs: Cost, target: float) -> Row:
    return Row(
        work, measure, ours.seconds / theirs.seconds, target, f"{ours.seconds:.3g} s against {theirs.seconds:.3g} s"
    )


def packed(members: Iterable[tuple[str, bytes]], path: Path) -> bytes:
    """Part of a tar.gz without its end, so that such parts can be joined."""
    with path.open("wb") as out, subprocess.Popen(["pigz"], stdin=subprocess.PIPE, stdout=out) as pigz:
        assert pigz.stdin
        for name, data in members:
            header = tarfile.TarInfo(f"{TOP}/{name}")
            header.size = len(data)
            pigz.stdin.write(header.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % 512))
    return path.read_bytes()


def unpack(members: Iterable[tuple[str, bytes]], folder: Path) -> Path:
    for name, data in members:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def archives(binary: str, work: Path) -> Iterator[Row]:
    objects = packed(bulk.must_gather(bulk.cluster(6, 2, 4, 5)).items(), work / "part")
    logs = packed(bulk.logs(2 << 30), work / "part")
    small, large = work / "small.tar.gz", work / "large.tar.gz"
    for path, copies in [(small, 1), (large, 10)]:
        with path.open("wb") as out:
            out.writelines([objects, *[logs] * copies, gzip.compress(bytes(1024))])
    ours, tar, pigz = costs((f"{binary} diff {small}", 0), (f"tar -xzOf {small}", 0), (f"pigz -t {small}", 0))
    name = "`diff` of a tar.gz that inflates to 2 GiB"
    yield ratio(name, "time / `tar -xzOf`", ours, tar, 0.5)
    yield ratio(name, "time / `pigz -t`", ours, pigz, 1.15)
    yield Row(name, "memory, MiB", ours.mebibytes, 150)
    ours, tenfold = costs((f"{binary} diff {small}", 0), (f"{binary} diff {large}", 0), rounds=3)
    name = "the same with ten times the logs"
    yield ratio(name, "time / the above", tenfold, ours, 11)
    yield Row(name, "memory / the above", tenfold.mebibytes / ours.mebibytes, 1.2)


def unpacked(binary: str, work: Path) -> Iterator[Row]:
    """bootdrift finds bootstrap's config in a degraded node's copy. omg needs it among the cluster's."""
    at_bootstrap = render("master", bulk.sources("master", 4))
    first = at_bootstrap["metadata"]["name"]
    objects = bulk.cluster(6, 2, 2, 5, first)
    second = next(name for each in objects if (name := each["metadata"]["name"]).startswith("rendered-master"))
    copy = ("machine_config_ondisk/master-0/mcs-machine-config-content.json", json.dumps(at_bootstrap).encode())
    ours = unpack([*bulk.must_gather(objects).items(), copy, *bulk.logs(512 << 20)], work / "ours")
    theirs = unpack([*bulk.must_gather([*objects, at_bootstrap]).items(), *bulk.logs(512 << 20)], work / "theirs")
    omg = f"env HOME={work} omg"
    subprocess.run(shlex.split(f"{omg} use {theirs}"), check=True, stdout=subprocess.DEVNULL)
    both = costs((f"{binary} diff {ours}", 1), (f"{omg} machine-config compare {first} {second}", 0), rounds=51)
    yield ratio("`diff` of an unpacked must-gather", "time / `omg machine-config compare`", both[0], both[1], 0.25)


def scale(binary: str, work: Path) -> Iterator[Row]:
    sizes = {"full": (500, 20, 300), "tenth": (50, 2, 30)}
    folders = [unpack(bulk.must_gather(bulk.cluster(*size)).items(), work / name) for name, size in sizes.items()]
    full, tenth = costs(*((f"{binary} diff {folder}", 0) for folder in folders))
    name = "500 nodes, 20 pools, 300 rendered configs"
    yield ratio(name, "time / a tenth of that", full, tenth, 12)
    yield Row(name, "memory, MiB", full.mebibytes, 500)


def recovery(binary: str, work: Path) -> Iterator[Row]:
    folder = unpack(bulk.must_gather(bulk.cluster(3, 1, 1, 39, "rendered-master-" + "0" * 32)).items(), work)
    report = json.loads(
        subprocess.run([binary, "diff", "--format=json", folder], check=False, capture_output=True).stdout
    )
    [miss] = costs((f"{binary} diff {folder}", 1))
    yield Row(
        "a search among 40 sources that finds nothing",
        "seconds",
        miss.seconds,
        5,
        report["pools"][0]["search"]["account"].split(" has ")[0].lower(),
    )


def fleet(binary: str, work: Path) -> Iterator[Row]:
    """Bundles of a healthy install and of a drifted one, in turn."""
    at_bootstrap = render("master", bulk.sources("master", 4))
    copy = {"machine_config_ondisk/master-0/mcs-machine-config-content.json": json.dumps(at_bootstrap).encode()}
    kinds = [
        bulk.must_gather(bulk.cluster(6, 2, 2, 5)),
        bulk.must_gather(bulk.cluster(6, 2, 2, 5, at_bootstrap["metadata"]["name"])) | copy,
    ]
    for number, members in enumerate(kinds):
        folder = unpack(members.items(), work / f"install-{number}")
        subprocess.run([binary, "redact", folder, "-o", f"{folder}.tar.gz"], check=True, capture_output=True)
    bundles = [str(work / f"job-{number:04}.tar.gz") for number in range(1000)]
    for number, bundle in enumerate(bundles):
        shutil.copy(work / f"install-{number % 2}.tar.gz", bundle)
    (work / "loop.sh").write_text(f'for bundle; do {binary} diff "$bundle" 2>/dev/null; done\n')
    ours, loop, tenth = costs(
        (f"taskset -c 0,1 {binary} triage {shlex.join(bundles)}", 1),
        (f"taskset -c 0,1 sh {work}/loop.sh {shlex.join(bundles)}", 1),
        (f"taskset -c 0,1 {binary} triage {shlex.join(bundles[:100])}", 1),
        rounds=1,
    )
    name = "`triage` of 1,000 bundles on two cores"
    yield ratio(name, "time / a shell loop over `diff`", ours, loop, 0.6)
    detail = f"{ours.mebibytes:.0f} MiB against {tenth.mebibytes:.0f} MiB"
    yield Row(name, "memory / 100 bundles", ours.mebibytes / tenth.mebibytes, 1.2, detail)


def gather(binary: str, work: Path) -> Iterator[Row]:
    at_bootstrap = render("master", bulk.sources("master", 4))
    name = at_bootstrap["metadata"]["name"]
    objects = bulk.cluster(6, 2, 2, 5, name)
    for number, node in enumerate(each for each in objects if each["metadata"]["name"].startswith("master-")):
        node["status"]["addresses"][0]["address"] = f"192.0.2.{20 + number}"
    files = {
        "cluster/all.json": json.dumps({"items": objects}),
        f"bootstrap/etc/mcs/bootstrap/machine-configs/{name}.yaml": to_yaml(at_bootstrap),
        "nodes/master-0/etc/mcs-machine-config-content.json": json.dumps(at_bootstrap),
    }
    lab = Lab(work)
    lab.load(unpack(((path, text.encode()) for path, text in files.items()), work / "install"))
    profile = tomllib.loads((ROOT / "profiles/default.toml").read_text())
    (work / "ssh_config").write_text(
        f"User core\nIdentityFile {lab.key}\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n"
    )
    lines = []
    for host in lab.hosts:
        section, jump = ("bootstrap", "") if host is lab.bootstrap else ("node", f"-J {lab.bootstrap.address}")
        tar = f"sudo tar -cf - --ignore-failed-read {' '.join(profile[section]['files'])}"
        lines.append(f"ssh -F {work}/ssh_config {jump} {host.address} '{tar}' || exit")
    for kind in profile["cluster"]["objects"]:
        resource = ".".join([kind["plural"], *kind["api"].split("/")[:-1]])
        lines.append(
            f"{tool('kubectl')} get {resource} {kind.get('name', '')} -n {kind.get('namespace', 'default')} -o json"
        )
    (work / "by-hand.sh").write_text("\n".join(lines) + "\n")
    ours, by_hand = costs(
        (
            f"{binary} gather --bootstrap {lab.bootstrap.address} --key {lab.key} --kubeconfig {lab.kubeconfig} -o {work}/out.tar.gz --force",
            0,
        ),
        (f"env HOME={work} KUBECONFIG={lab.kubeconfig} sh {work}/by-hand.sh", 0),
    )
    yield ratio("`gather` from the lab", "time / `ssh … tar` and `kubectl get`, one by one", ours, by_hand, 0.5)


def repository(binary: str, work: Path) -> Iterator[Row]:
    """Fifty applications, each with a kustomization. One manifest in a hundred is a MachineConfig."""
    cluster = unpack(bulk.must_gather(bulk.cluster(6, 2, 2, 5)).items(), work / "cluster")
    files = {"kustomization.yaml": to_yaml({"resources": [f"app-{app}" for app in range(50)]})}
    for app in range(50):
        objects = [source(f"60-app-{app}", "worker", {"storage": {"files": [file(f"/etc/app-{app}", "on\n")]}})]
        for n in range(33):
            container = {"name": "main", "image": f"registry.example.com/app-{app}:{n}", "args": bulk.WORDS}
            objects += [
                make(
                    "apps/v1",
                    "Deployment",
                    f"part-{n}",
                    f"app-{app}",
                    spec={"template": {"spec": {"containers": [container]}}},
                ),
                make("v1", "Service", f"part-{n}", f"app-{app}", spec={"ports": [{"port": 8080}]}),
                make("v1", "ConfigMap", f"part-{n}", f"app-{app}", data={word: f"{word} {n}" for word in bulk.WORDS}),
            ]
        files |= {f"app-{app}/{n}.yaml": to_yaml(each) for n, each in enumerate(objects)}
        files[f"app-{app}/kustomization.yaml"] = to_yaml({"resources": [f"{n}.yaml" for n in range(len(objects))]})
    site = unpack(((name, text.encode()) for name, text in files.items()), work / "site")
    path = shlex.quote(f"PATH={Path(tool('oc')).parent}:{os.environ['PATH']}")
    ours, theirs = costs(
        (f"env {path} {binary} preview {cluster} --apply {site}", 0), (f"{tool('oc')} kustomize {site}", 0), rounds=1
    )
    name = "`preview` of a repository with 5,000 manifests"
    yield ratio(name, "time / `oc kustomize`", ours, theirs, 2)
    yield Row(name, "memory of bootdrift or `oc`, MiB", ours.mebibytes, 300)


def templates(operator: Path, release: str, binary: str, work: Path) -> Iterator[Row]:
    """A bare metal install, on the release's real templates."""
    own = next(each.files for each in installs.all_installs() if each.name == "baremetal")
    if not prepare_host(operator, release, installs.base() | own, work):
        raise SystemExit("the operator refuses the install")
    shutil.copytree(operator / "templates", work / "templates")
    shutil.copy(work / installs.FEATURE_GATE, work / "featureGate-Default.yaml")
    controller = shlex.join(command(operator / "machine-config-controller", CONTROLLER_FLAGS))
    ours, theirs = costs(
        (f"env -C {work} {Path(binary).resolve()} render . --payload .", 0),
        (f"env -C {work} {controller}", 0),
        rounds=11,
    )
    name = f"`render` of an install directory of {release}"
    yield ratio(name, "time / `machine-config-controller bootstrap`", ours, theirs, 0.1)
    yield Row(name, "memory, MiB", ours.mebibytes, 100)


def main() -> int:
    parts: dict[str, Callable[[str, Path], Iterator[Row]]] = {
        part.__name__: part for part in [archives, unpacked, scale, recovery, fleet, gather, repository]
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--only", choices=[*parts, "templates"], action="append")
    parser.add_argument(
        "--operator",
        nargs=2,
        metavar=("DIR", "RELEASE"),
        help="for the part `templates`: a folder with that release's templates/, machine-config-operator and machine-config-controller",
    )
    args = parser.parse_args()
    if args.operator:
        parts["templates"] = partial(templates, Path(args.operator[0]).resolve(), args.operator[1])
    elif "templates" in (args.only or []):
        parser.error("the part `templates` needs --operator")
    if not is_isolated():
        run_isolated([sys.executable, *sys.argv])
    missed = False
    print("| work | measure | result | at most | |\n|---|---|--:|--:|---|")
    for name in args.only or parts:
        work = Path(tempfile.mkdtemp(prefix="bootdrift-benchmark-"))
        try:
            for row in parts[name](args.binary, work):
                print(f"| {row.work} | {row.measure} | {row.value:.3g} | {row.target:g} | {row.detail} |", flush=True)
                missed |= row.value > row.target
        finally:
            shutil.rmtree(work, ignore_errors=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
