"""With --corpus: each install of a corpus goes into the lab, and its bundle goes through the corpus's own check."""

import json
import subprocess
import sys

from harness import BOOTSTRAP, causes


def pytest_generate_tests(metafunc):
    corpus = metafunc.config.getoption("--corpus")
    metafunc.parametrize("case", sorted(corpus.resolve().glob("cases/*")) if corpus else [], ids=lambda case: case.name)


def test_a_bundle_gives_the_expected_answer(running_lab, bootdrift, case):
    views = json.loads((case / "expected.json").read_text())["views"]
    view = next(view for view in views if sorted(view["inputs"]) == ["bootstrap", "cluster", "nodes"])
    running_lab.load(case)
    bootdrift.output = bootdrift.folder / "cases" / case.name / "bootstrap"
    bootdrift.output.parent.mkdir(parents=True)
    (bootdrift.output.parent / "expected.json").write_text(json.dumps({"views": [view | {"inputs": ["bootstrap"]}]}))
    # Only a tarball keeps a whole disk with its modes.
    profile = "node-disk" if any(case.glob("nodes/*.tar.gz")) else "default"
    bootdrift.run(
        "gather", "--bootstrap", BOOTSTRAP, "--key", running_lab.key, "--profile", profile, "-o", bootdrift.output
    )
    check = [sys.executable, case.parents[1] / "check"]
    subprocess.run([*check, bootdrift.binary, "--cases", bootdrift.folder / "cases"], check=True)
    subprocess.run([*check, "--leaks", bootdrift.output], check=True)
    assert causes(bootdrift.report()) == causes(bootdrift.report(*(case / name for name in view["inputs"])))
