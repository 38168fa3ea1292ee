"""Processes, ports and the namespaces that hold the lab."""

import os
import ssl
import subprocess
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NoReturn

MARK = "BOOTDRIFT_LAB_ISOLATED"


def is_isolated() -> bool:
    return MARK in os.environ


def run_isolated(command: list[str]) -> NoReturn:
    """Replaces this process with `command`, in an isolated network. Its child processes end with it."""
    if os.geteuid() != 0:
        raise SystemExit("the lab needs root, to make namespaces")
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    setup = 'ip link set lo up && mount -t tmpfs lab /run && "$@"; exit $?'
    namespaces = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    os.execvpe("unshare", [*namespaces, "sh", "-c", setup, "sh", *command], inherited | {MARK: "1"})


def ip(*lines: str) -> None:
    for line in lines:
        subprocess.run(["ip", *line.split()], check=True)


def until(ready: Callable[[], bool], log: Path, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"not ready; {log.name} ends:\n{log.read_text()[-2000:]}")
        time.sleep(0.05)


def serve_https(port: int, handler: type[BaseHTTPRequestHandler], certificate: str, key: str) -> None:
    """Prints one line once it listens."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = ThreadingHTTPServer(("", port), handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    print("listening", flush=True)
    server.serve_forever()
