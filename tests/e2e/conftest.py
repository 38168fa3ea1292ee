"""End-to-end tests of the binary in $BOOTDRIFT. Run them with scripts/run_lab.py; none is ever skipped."""

import os
from pathlib import Path

import pytest

from harness import TESTDATA, Bootdrift
from lab.lab import Lab


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, help="also gather every install in this corpus from the lab")
    parser.addoption("--shard", default="1/1", metavar="N/OF", help="run only this share of the tests")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--corpus"):
        items[:] = [item for item in items if item.path.name != "test_corpus.py"]
    number, shards = map(int, config.getoption("--shard").split("/"))
    items[:] = items[number - 1 :: shards]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def running_lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def lab(running_lab):
    running_lab.load(TESTDATA / "drifted")
    return running_lab


@pytest.fixture
def bootdrift(tmp_path):
    return Bootdrift(Path(os.environ["BOOTDRIFT"]), tmp_path)
