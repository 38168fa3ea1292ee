"""A user's shell, with bootdrift and the lab's `oc` and `helm` on its PATH."""

import subprocess
from pathlib import Path

from harness import secrets_in
from lab.apiserver import tool


def run(bootdrift, script, status=0, **variables):
    """What the script prints on standard output. A folder `bin` comes first on the PATH."""
    folders = [bootdrift.folder / "bin", bootdrift.binary.parent, Path(tool("oc")).parent, "/usr/bin", "/bin"]
    env = bootdrift.env | {"PATH": ":".join(map(str, folders))} | {key: str(it) for key, it in variables.items()}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=bootdrift.folder, env=env, capture_output=True, text=True, check=False, timeout=180
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert not secrets_in((done.stdout + done.stderr).encode())
    return done.stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def stand_in(bootdrift, name, script):
    write(bootdrift.folder, {f"bin/{name}": f"#!/bin/sh\n{script}\n"})
    (bootdrift.folder / "bin" / name).chmod(0o755)
