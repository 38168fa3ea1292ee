"""The JSON report against the published schema."""

import json
import shutil

import pytest
from jsonschema import Draft202012Validator

from harness import ROOT, SERVED, TESTDATA

SCHEMA = Draft202012Validator(json.loads((ROOT / "docs/report.schema.json").read_text()))


@pytest.mark.parametrize(
    "command",
    [
        "diff drifted",
        "diff drifted/cluster",
        "diff drifted/nodes",
        "diff hosted",
        "diff healthy",
        f"compare drifted/cluster healthy/nodes/master-0/{SERVED}",
    ],
)
def test_a_report_fits_the_schema(bootdrift, command):
    shutil.copytree(TESTDATA, bootdrift.folder, dirs_exist_ok=True)
    (bootdrift.folder / "healthy/nodes/master-0/etc/chrony.conf").write_text("")
    report = json.loads(bootdrift.start(*command.split(), "--format", "json").communicate()[0])
    SCHEMA.validate(report)
    assert not SCHEMA.is_valid(report | {"verdict": "fine"})
