"""A fake machine config server. It answers like `pkg/server` in release 4.16 of the operator.

Usage: python3 -m lab.config_server RENDERED_CONFIG CERTIFICATE KEY
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import quote

from .system import serve_https

PORT = 22623
KUBECONFIG = "apiVersion: v1\nkind: Config\nusers:\n- name: kubelet\n  user:\n    token: FAKE-kubelet-6d0e2f41\n"


def ignition_for(accept: str) -> str:
    config = json.loads(Path(sys.argv[1]).read_text())
    asked = re.search(r"vnd\.coreos\.ignition\+json; ?version=(3\.\d)", accept)
    version = f"{min(asked[1], '3.4')}.0" if asked else "2.2.0"
    added = {
        "/etc/kubernetes/kubeconfig": KUBECONFIG,
        "/etc/mcs-machine-config-content.json": json.dumps(config, indent=4),
    }
    own = config["spec"]["config"]
    files = own["storage"]["files"] + [
        {"path": path, "contents": {"source": "data:," + quote(text)}} for path, text in added.items()
    ]
    return json.dumps(own | {"ignition": {"version": version}, "storage": {"files": files}})


class ConfigServer(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = ignition_for(self.headers.get("Accept", "")).encode() if self.path == "/config/master" else b""
        self.send_response(200 if body else 500)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    serve_https(PORT, ConfigServer, sys.argv[2], sys.argv[3])
