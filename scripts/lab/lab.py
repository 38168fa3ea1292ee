"""The whole lab. Packets for the nodes go to the bootstrap host, which does not forward them.

here 192.0.2.1 ── 192.0.2.10 bootstrap, API 192.0.2.17 ── 192.0.2.20, .21, .22 master-0, -1, -2
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from .apiserver import OPERATOR, ApiServer, Object, start_etcd
from .host import Host
from .pki import Authority, ssh_key
from .system import ip, is_isolated


class Lab:
    def __init__(self, folder: Path) -> None:
        if not is_isolated():
            raise SystemExit("the lab only runs in namespaces of its own: start it with scripts/run_lab.py")
        self.folder = folder
        self.bootstrap = Host("bootstrap", "192.0.2.10", folder / "bootstrap")
        self.nodes = [Host(f"master-{n}", f"192.0.2.{20 + n}", folder / f"master-{n}") for n in range(3)]
        self.hosts = [self.bootstrap, *self.nodes]
        self.config_server: subprocess.Popen[bytes] | None = None
        self._wire()
        start_etcd(folder)
        self.key = ssh_key(folder / "key")
        self.authority = Authority(folder, "lab-ca")
        for host in self.hosts:
            for kind in ["ed25519", "ecdsa"]:
                ssh_key(host.root / f"lab/host_{kind}", "-t", kind)
        self._start_kubelets()
        self.api = ApiServer(folder, self.authority)
        self.api.define_kinds()
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_text(self.api.kubeconfig())

    def _wire(self) -> None:
        for host in self.hosts:
            ip(f"netns add {host.name}", f"-n {host.name} link set lo up")
        ip(
            "link add out type veth peer name front netns bootstrap",
            "address add 192.0.2.1/28 dev out",
            "address add 2001:db8::1/64 dev out nodad",
            "link set out up",
            "-n bootstrap address add 192.0.2.10/28 dev front",
            "-n bootstrap address add 2001:db8::10/64 dev front nodad",
            "-n bootstrap link set front up",
            "-n bootstrap link add back type bridge",
            "-n bootstrap address add 192.0.2.17/28 dev back",
            "-n bootstrap link set back up",
            # Packets for this address are dropped, as by a firewall.
            "-n bootstrap neighbour add 192.0.2.30 lladdr 02:00:00:00:00:01 dev back",
            "netns exec bootstrap sysctl -q net.ipv4.ip_forward=0",
            "route add 192.0.2.16/28 via 192.0.2.10",
            "route add unreachable 192.0.2.17",
        )
        for node in self.nodes:
            ip(
                f"-n bootstrap link add {node.name} master back up type veth peer name eth0 netns {node.name}",
                f"-n {node.name} address add {node.address}/28 dev eth0",
                f"-n {node.name} link set eth0 up",
            )

    def _start_kubelets(self) -> None:
        identity = self.authority.issue("kubelet", "DNS:kubelet")
        for node in self.nodes:
            self._start_fake(node, "kubelet", node.root, *identity)

    def _start_fake(self, host: Host, module: str, *arguments: Path) -> subprocess.Popen[bytes]:
        command = ["ip", "netns", "exec", host.name, sys.executable, "-m", f"lab.{module}", *map(str, arguments)]
        with (self.folder / f"{host.name}-{module}.log").open("w") as log:
            process = subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, stderr=log)
        if not (process.stdout and process.stdout.readline()):
            raise RuntimeError(f"the {module} of {host.name} did not start")
        return process

    def serve_config(self, rendered: Object) -> None:
        """Runs a config server on the bootstrap host, until the next `load`."""
        self._stop_config_server()
        path = self.folder / "served.json"
        path.write_text(json.dumps(rendered))
        identity = self.authority.issue("config-server", f"DNS:api-int.lab.example,IP:{self.bootstrap.address}")
        self.config_server = self._start_fake(self.bootstrap, "config_server", path, *identity)

    def _stop_config_server(self) -> None:
        if self.config_server:
            self.config_server.kill()
            self.config_server.wait()
        self.config_server = None

    def load(self, install: Path) -> None:
        """Loads a folder with `bootstrap/`, `nodes/NAME[.tar.gz]` and `cluster/*.json`, each optional.

        A node without a disk in the folder gets a copy of the first disk.
        """
        self._stop_config_server()
        disks = sorted(install.glob("nodes/*"))
        for host in self.hosts:
            own = [disk for disk in disks if disk.name.removesuffix(".tar.gz") == host.name]
            candidates = list(install.glob("bootstrap")) if host is self.bootstrap else own + disks
            host.reset(candidates[0] if candidates else None)
            shutil.copy(self.key.with_suffix(".pub"), host.root / "lab/authorized_keys")
            host.start()
        for name, server in [("kubeconfig", "api.lab.example"), ("kubeconfig-loopback", "localhost")]:
            self.bootstrap.write(f"/opt/openshift/auth/{name}", self.api.kubeconfig(server), 0o600)
        self.api.clear()
        self.api.put(*objects_of(install), *(operator_pod(node.name) for node in self.nodes))
        self.api.forget_requests()


def objects_of(install: Path) -> list[Object]:
    lists = [json.loads(path.read_text()) for path in sorted(install.glob("cluster/*.json"))]
    return [item for each in lists for item in each["items"]]


def operator_pod(node: str, name: str = "machine-config-daemon", image: str = "operator") -> Object:
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": f"{name}-{node}", "namespace": OPERATOR, "labels": {"k8s-app": name}},
        "spec": {
            "nodeName": node,
            "containers": [{"name": name, "image": image}, {"name": "kube-rbac-proxy", "image": "proxy"}],
        },
        "status": {"phase": "Running"},
    }
