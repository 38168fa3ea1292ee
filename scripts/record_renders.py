#!/usr/bin/env python3
"""Records what one release's real bootstrap render makes of each set of manifests, in testdata/recorded.

It builds and fetches nothing. Build the controller from the release's branch of openshift/machine-config-operator,
without version flags: `go build ./cmd/machine-config-controller`.
"""

import argparse
import base64
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from recorded.objects import Object, base
from recorded.sets import all_sets
from recorded.templates import RECORDED, copy_templates, parse

REFUSED = "refused"
# The exit codes of a fatal log message and of a Go panic.
REFUSING_CODES = (255, 2)
# A run is short, so it is faster without a garbage collector.
GO_SETTINGS = {"GOGC": "off", "GOMAXPROCS": "1"}
PULL_SECRET = {
    "apiVersion": "v1",
    "kind": "Secret",
    "type": "kubernetes.io/dockerconfigjson",
    "data": {".dockerconfigjson": base64.b64encode(b'{"auths":{}}').decode()},
}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def render(controller: Path, templates: Path, objects: list[Object], keep: Path | None) -> tuple[str, str]:
    """The answer, which is the sorted names or REFUSED, and the controller's log."""
    with tempfile.TemporaryDirectory() as scratch:
        work = keep or Path(scratch)
        (work / "manifests").mkdir(parents=True)
        for at, each in enumerate(objects):
            (work / "manifests" / f"{at:03}.json").write_text(compact(each), encoding="utf-8")
        (work / "pull-secret").write_text(compact(PULL_SECRET))
        flags = [f"--templates={templates}", "--manifest-dir=manifests", "--dest-dir=out", "--pull-secret=pull-secret"]
        command = [str(controller), "bootstrap", *flags]
        done = subprocess.run(
            command, check=False, cwd=work, env=GO_SETTINGS, capture_output=True, text=True, timeout=60
        )
        if done.returncode in REFUSING_CODES:
            return REFUSED, done.stderr
        if done.returncode != 0:
            sys.exit(f"the controller ended with code {done.returncode}:\n{done.stderr}")
        return " ".join(sorted(path.stem for path in (work / "out" / "machine-configs").iterdir())), done.stderr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="such as 4.22")
    parser.add_argument("controller", type=Path, help="that release's machine-config-controller")
    parser.add_argument("--show", metavar="SET", help="record nothing, and print the log and the answer of this set")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="with --show: a new folder for its input and output")
    args = parser.parse_args()
    if args.keep and not args.show:
        parser.error("--keep needs --show")
    release = parse(args.release)
    sets = list(all_sets())
    chosen = [each for each in sets if each.since <= release < each.before and args.show in (None, each.name)]
    if not chosen:
        parser.error(f"{args.release} has no set {args.show}")

    answers = []
    with tempfile.TemporaryDirectory() as templates:
        copy_templates(release, Path(templates))
        for each in chosen:
            answer, log = render(args.controller.resolve(), Path(templates), base() + each.objects, args.keep)
            if args.show:
                print(log + answer)
                return
            if answer == REFUSED and not each.objects:
                sys.exit(f"the controller refuses the objects that every set has:\n{log}")
            answers.append(f"{each.name} {answer}\n")

    (RECORDED / "base.json").write_text(json.dumps(base(), indent=1) + "\n")
    lines = [compact({"name": each.name, "objects": each.objects}) + "\n" for each in sets]
    (RECORDED / "sets.jsonl").write_text("".join(lines), encoding="utf-8")
    (RECORDED / "answers").mkdir(exist_ok=True)
    (RECORDED / "answers" / f"{args.release}.txt").write_text("".join(answers))
    refused = sum(answer.endswith(f" {REFUSED}\n") for answer in answers)
    print(f"{args.release}: {len(answers) - refused} sets rendered, {refused} refused")


if __name__ == "__main__":
    main()
