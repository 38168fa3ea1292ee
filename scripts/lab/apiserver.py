"""A real kube-apiserver on a real etcd, with a CRD that takes any object for each OpenShift kind."""

import base64
import json
import os
import shutil
import ssl
import subprocess
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from .pki import Authority
from .system import until

Object = dict[str, Any]

ADDRESS = "192.0.2.10"
ETCD = f"http://{ADDRESS}:2379"
# A kind with * is namespaced. ImagePolicy is left out, so that there is a kind which this cluster lacks.
GROUPS = {
    "machineconfiguration.openshift.io/v1": "MachineConfig MachineConfigPool ControllerConfig KubeletConfig ContainerRuntimeConfig",
    "config.openshift.io/v1": "APIServer ClusterVersion ClusterOperator DNS FeatureGate Image ImageDigestMirrorSet "
    "ImageTagMirrorSet Infrastructure Network Node Proxy ClusterImagePolicy",
    "operator.openshift.io/v1alpha1": "ImageContentSourcePolicy",
    "machine.openshift.io/v1beta1": "MachineSet*",
    "hypershift.openshift.io/v1beta1": "HostedCluster* HostedControlPlane* NodePool*",
}
TOKENS = {"admin": "FAKE-admin-3e5f7a91", "viewer": "FAKE-viewer-b2c4d6e8"}


def plural(kind: str) -> str:
    name = kind.lower()
    return name[:-1] + "ies" if name.endswith("y") else name + ("es" if name.endswith("s") else "s")


def tool(name: str) -> str:
    path = os.pathsep.join([os.environ.get("BOOTDRIFT_LAB_TOOLS", ""), os.environ["PATH"]])
    if not (found := shutil.which(name, path=path)):
        raise SystemExit(f"{name} is neither in $BOOTDRIFT_LAB_TOOLS nor on the PATH")
    return found


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


class ApiServer:
    """It runs in the bootstrap host's network. Several can share one etcd."""

    def __init__(self, folder: Path, authority: Authority, port: int = 6443) -> None:
        self.folder, self.authority, self.port = folder, authority, port
        self.prefix = f"/api-{port}"
        self.keys: list[str] = []
        self.tls = ssl.create_default_context(cafile=authority.certificate)
        self.client = authority.issue(f"admin-{port}", "DNS:admin", "system:masters")
        certificate, key = authority.issue(
            f"api-{port}", f"DNS:api.lab.example,DNS:localhost,IP:{ADDRESS},IP:192.0.2.17"
        )
        tokens = folder / "tokens.csv"
        tokens.write_text(f"{TOKENS['admin']},admin,1,system:masters\n{TOKENS['viewer']},viewer,2\n")
        flags = f"""--etcd-servers={ETCD} --etcd-prefix={self.prefix} --watch-cache=false --secure-port={port}
            --advertise-address={ADDRESS} --endpoint-reconciler-type=none --service-cluster-ip-range=172.30.0.0/24
            --tls-cert-file={certificate} --tls-private-key-file={key} --client-ca-file={authority.certificate}
            --token-auth-file={tokens} --authorization-mode=RBAC --service-account-issuer=lab
            --service-account-key-file={certificate} --service-account-signing-key-file={key}
            --kubelet-preferred-address-types=InternalIP --feature-gates=TranslateStreamCloseWebsocketRequests=false"""
        self.log = folder / f"api-{port}.log"
        _start(self.log, tool("kube-apiserver"), *flags.split())
        until(lambda: self._answers("/readyz"), self.log)

    def define_kinds(self) -> None:
        lists = []
        for api, kinds in GROUPS.items():
            group, version = api.split("/")
            for kind in kinds.split():
                names = {"kind": kind.rstrip("*"), "plural": plural(kind.rstrip("*"))}
                schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
                versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
                spec = {
                    "group": group,
                    "names": names,
                    "scope": "Namespaced" if "*" in kind else "Cluster",
                    "versions": versions,
                }
                definition = {"metadata": {"name": f"{names['plural']}.{group}"}, "spec": spec}
                self.request("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
                lists.append(f"/apis/{api}/{names['plural']}")
        until(lambda: all(map(self._answers, lists)), self.log)

    def request(self, path: str, body: Object | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {TOKENS['admin']}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"https://{ADDRESS}:{self.port}{path}", data, headers)
        with urllib.request.urlopen(request, context=self.tls, timeout=30) as answer:
            return bytes(answer.read())

    def _answers(self, path: str) -> bool:
        try:
            return bool(self.request(path))
        except OSError:
            return False

    def put(self, stored: Object) -> None:
        """Straight into etcd, so that an object keeps its UID and its creation time."""
        metadata = {key: value for key, value in stored["metadata"].items() if key != "resourceVersion"}
        group = stored["apiVersion"].split("/")[0] if stored["apiVersion"] in GROUPS else ""
        folder = "minions" if (group, stored["kind"]) == ("", "Node") else plural(stored["kind"])
        key = "/".join(filter(None, [self.prefix, group, folder, metadata.get("namespace"), metadata["name"]]))
        _etcd("put", key=key, value=json.dumps(stored | {"metadata": metadata}))
        self.keys.append(key)

    def clear(self) -> None:
        while self.keys:
            _etcd("deleterange", key=self.keys.pop())
        for group in (api.split("/")[0] for api in GROUPS):
            _etcd("deleterange", key=f"{self.prefix}/{group}/", range_end=f"{self.prefix}/{group}0")

    def kubeconfig(self, host: str = ADDRESS, user: Object | None = None, **cluster: str) -> str:
        """With the admin's client certificate, unless another `user` is given."""
        certificate, key = (_encoded(path.read_bytes()) for path in self.client)
        trust = _encoded(self.authority.certificate.read_bytes())
        server = {"server": f"https://{host}:{self.port}", "certificate-authority-data": trust} | cluster
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "clusters": [{"name": "lab", "cluster": server}],
            "users": [
                {"name": "lab", "user": user or {"client-certificate-data": certificate, "client-key-data": key}}
            ],
        }
        return json.dumps(config, indent=1)


def start_etcd(folder: Path) -> None:
    flags = [f"--data-dir={folder / 'etcd'}", f"--listen-client-urls={ETCD}", f"--advertise-client-urls={ETCD}"]
    _start(folder / "etcd.log", tool("etcd"), *flags)


def _start(log: Path, *command: str) -> None:
    with log.open("w") as out:
        subprocess.Popen(["ip", "netns", "exec", "bootstrap", *command], stdout=out, stderr=out)


def _etcd(verb: str, **fields: str) -> None:
    body = json.dumps({name: _encoded(value.encode()) for name, value in fields.items()}).encode()
    urllib.request.urlopen(f"{ETCD}/v3/kv/{verb}", body, timeout=30).close()
