#!/usr/bin/env python3
"""Writes testdata/drifted, testdata/healthy and testdata/hosted again."""

import shutil
import tempfile
from pathlib import Path

from lab.pki import Authority
from synth.hosted import hosted
from synth.install import DOMAIN, install

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        authority = Authority(Path(scratch), "root-ca")
        server, _ = authority.issue("machine-config-server", f"DNS:api-int.{DOMAIN}")
        certificates = authority.certificate.read_text(), server.read_text()
    samples = {"drifted": install(True, *certificates), "healthy": install(False, *certificates), "hosted": hosted()}
    for sample, files in samples.items():
        shutil.rmtree(TESTDATA / sample, ignore_errors=True)
        for name, text in files.items():
            path = TESTDATA / sample / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755 if text.startswith("#!") else 0o644)


if __name__ == "__main__":
    main()
