#!/usr/bin/env python3
"""Runs a command in its own namespaces, with no outside network. Needs root."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.lab import Lab
from lab.system import is_isolated, run_isolated


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--load",
        type=Path,
        metavar="FOLDER",
        help="start the lab with this install, and set $LAB_KEY and $LAB_KUBECONFIG",
    )
    parser.add_argument("command", nargs="*", default=["bash"])
    args = parser.parse_args()
    if not is_isolated():
        run_isolated([sys.executable, *sys.argv])
    with tempfile.TemporaryDirectory(prefix="bootdrift-lab-", ignore_cleanup_errors=True) as folder:
        if args.load:
            lab = Lab(Path(folder))
            lab.load(args.load)
            os.environ.update(LAB_KEY=str(lab.key), LAB_KUBECONFIG=str(lab.kubeconfig))
        return subprocess.run(args.command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
