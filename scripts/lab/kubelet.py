"""A fake kubelet that serves pod logs and `exec`. A real one would need a container runtime.

Usage: python3 -m lab.kubelet ROOT CERTIFICATE KEY
"""

import base64
import hashlib
import json
import struct
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from .host import CONTAINER, PATH, inside
from .system import serve_https

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
NORMAL_CLOSE = b"\x88\x02\x03\xe8"
BINARY_FRAME = 2
END_OF_INPUT = b"\xff\x00"


class Kubelet(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if self.path.startswith("/exec/"):
            query = parse_qs(urlsplit(self.path).query)
            self.execute(query["command"], has_input="input" in query)
            return
        journal = Path(sys.argv[1], "lab/journal")
        log = journal.read_bytes() if journal.exists() else b"started\n"
        self.send_response(200)
        self.send_header("Content-Length", str(len(log)))
        self.end_headers()
        self.wfile.write(log)

    def execute(self, command: list[str], has_input: bool) -> None:
        accept = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode()).digest()
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "websocket")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(accept).decode())
        # Versions 4 and 5 differ only in how standard input is closed.
        self.send_header("Sec-WebSocket-Protocol", self.headers["Sec-WebSocket-Protocol"].split(",")[0])
        self.end_headers()
        # `oc` discards a reply that comes before it has opened its streams. A real container never starts that fast.
        time.sleep(0.3)
        # Only a command that enters the node's disk sees it.
        root = Path(sys.argv[1], "." if command[:2] == ["chroot", "/rootfs"] else CONTAINER)
        given = self.read_input() if has_input else b""
        done = subprocess.run(inside(root, *command), input=given, env={"PATH": PATH}, check=False, capture_output=True)
        for channel, data in enumerate([done.stdout, done.stderr, status(done.returncode)], 1):
            for at in range(0, len(data), 32000):
                frame = bytes([channel]) + data[at : at + 32000]
                length = bytes([len(frame)]) if len(frame) < 126 else struct.pack("!BH", 126, len(frame))
                self.wfile.write(b"\x82" + length + frame)
        self.wfile.write(NORMAL_CLOSE)
        self.close_connection = True

    def read_input(self) -> bytes:
        stream, message = b"", b""
        while True:
            first, second = self.rfile.read(2)
            length = second & 0x7F
            if length >= 126:
                length = int.from_bytes(self.rfile.read(2 if length == 126 else 8))
            mask = self.rfile.read(4)
            payload = bytes(byte ^ mask[at % 4] for at, byte in enumerate(self.rfile.read(length)))
            if first & 0x0F > BINARY_FRAME:
                continue
            message += payload
            if message == END_OF_INPUT:
                return stream
            if first & 0x80:
                stream, message = stream + message[1:], b""


def status(code: int) -> bytes:
    details = {"causes": [{"reason": "ExitCode", "message": str(code)}]}
    failure = {"status": "Failure", "reason": "NonZeroExitCode", "details": details}
    return json.dumps({"metadata": {}} | (failure if code else {"status": "Success"})).encode()


if __name__ == "__main__":
    serve_https(10250, Kubelet, sys.argv[2], sys.argv[3])
