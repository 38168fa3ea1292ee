"""A real kube-apiserver on a real etcd, with a CRD that takes any object for each OpenShift kind."""

import base64
import json
import os
import shutil
import ssl
import subprocess
import urllib.request
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from .pki import Authority
from .system import until

Object = dict[str, Any]

ADDRESS = "192.0.2.10"
ETCD = f"http://{ADDRESS}:2379"
OPERATOR = "openshift-machine-config-operator"
# A kind with * is namespaced.
GROUPS = {
    "machineconfiguration.openshift.io/v1": "MachineConfig MachineConfigPool ControllerConfig KubeletConfig "
    "ContainerRuntimeConfig MachineOSConfig InternalReleaseImage OSImageStream",
    "config.openshift.io/v1": "APIServer ClusterVersion ClusterOperator DNS FeatureGate Image ImageDigestMirrorSet "
    "ImageTagMirrorSet Infrastructure Network Node Proxy ClusterImagePolicy ImagePolicy* "
    "CRIOCredentialProviderConfig",
    "operator.openshift.io/v1": "MachineConfiguration Network",
    "performance.openshift.io/v2": "PerformanceProfile",
    "tuned.openshift.io/v1": "Tuned*",
    "sriovnetwork.openshift.io/v1": "SriovNetworkNodePolicy* SriovOperatorConfig*",
    "nmstate.io/v1": "NodeNetworkConfigurationPolicy",
    "operator.openshift.io/v1alpha1": "ImageContentSourcePolicy",
    "machine.openshift.io/v1beta1": "MachineSet*",
    "hypershift.openshift.io/v1beta1": "HostedCluster* HostedControlPlane* NodePool*",
}
CUSTOM_GROUPS = {api.split("/")[0] for api in GROUPS}
WITHOUT_STATUS = {"MachineConfig"}
# The etcd paths of the built-in kinds that an install has.
BUILT_IN_FOLDERS = ["minions", "pods", "secrets", "configmaps", "deployments"]
NAMESPACES = ["openshift-config", "openshift-config-managed", "openshift-machine-api", OPERATOR]
OWN_AGENT = "lab"
# A request is in the log before it is answered.
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "None", "users": ["system:apiserver"]}, {"level": "Metadata"}],
}
TOKENS = {"admin": "FAKE-admin-3e5f7a91", "viewer": "FAKE-viewer-b2c4d6e8", "reader": "FAKE-reader-c3d5e7f9"}


class Request(NamedTuple):
    """One line of the audit log. The verb is Kubernetes's: get, list, watch, create, update, patch or delete."""

    verb: str
    uri: str
    agent: str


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
        self.audit_log, self.audit_start = folder / f"audit-{port}.log", 0
        policy = folder / "audit-policy.json"
        policy.write_text(json.dumps(AUDIT_POLICY))
        self.tls = ssl.create_default_context(cafile=authority.certificate)
        self.client = authority.issue(f"admin-{port}", "DNS:admin", "system:masters")
        certificate, key = authority.issue(
            f"api-{port}", f"DNS:api.lab.example,DNS:localhost,IP:{ADDRESS},IP:192.0.2.17"
        )
        tokens = folder / "tokens.csv"
        groups = {"admin": ",system:masters"}
        tokens.write_text("".join(f"{token},{user},{user}{groups.get(user, '')}\n" for user, token in TOKENS.items()))
        flags = f"""--etcd-servers={ETCD} --etcd-prefix={self.prefix} --watch-cache=false --secure-port={port}
            --advertise-address={ADDRESS} --endpoint-reconciler-type=none --service-cluster-ip-range=172.30.0.0/24
            --tls-cert-file={certificate} --tls-private-key-file={key} --client-ca-file={authority.certificate}
            --token-auth-file={tokens} --authorization-mode=RBAC --service-account-issuer=lab
            --service-account-key-file={certificate} --service-account-signing-key-file={key}
            --audit-policy-file={policy} --audit-log-path={self.audit_log} --audit-log-maxsize=0
            --enable-priority-and-fairness=false --profiling=false
            --kubelet-preferred-address-types=InternalIP --feature-gates=TranslateStreamCloseWebsocketRequests=false"""
        self.log = folder / f"api-{port}.log"
        _start(self.log, tool("kube-apiserver"), *flags.split())
        until(lambda: self._answers("/readyz"), self.log, 180)

    def define_kinds(self) -> None:
        lists = []
        for api, kinds in GROUPS.items():
            group, version = api.split("/")
            for kind in kinds.split():
                names = {"kind": kind.rstrip("*"), "plural": plural(kind.rstrip("*"))}
                schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
                served: Object = {"name": version, "served": True, "storage": True, "schema": schema}
                if names["kind"] not in WITHOUT_STATUS:
                    served["subresources"] = {"status": {}}
                spec = {
                    "group": group,
                    "names": names,
                    "scope": "Namespaced" if "*" in kind else "Cluster",
                    "versions": [served],
                }
                definition = {"metadata": {"name": f"{names['plural']}.{group}"}, "spec": spec}
                self.request("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
                lists.append(f"/apis/{api}/{names['plural']}")
        for name in NAMESPACES:
            self.request("/api/v1/namespaces", {"metadata": {"name": name}})
        until(lambda: all(map(self._answers, lists)), self.log)

    def request(self, path: str, body: Object | None = None) -> bytes:
        headers = {
            "Authorization": f"Bearer {TOKENS['admin']}",
            "Content-Type": "application/json",
            "User-Agent": OWN_AGENT,
        }
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"https://{ADDRESS}:{self.port}{path}", data, headers)
        with urllib.request.urlopen(request, context=self.tls, timeout=30) as answer:
            return bytes(answer.read())

    def _answers(self, path: str) -> bool:
        try:
            return bool(self.request(path))
        except OSError:
            return False

    def requests(self) -> list[Request]:
        """The requests since `forget_requests`, except the lab's own. `Lab.load` calls `forget_requests`."""
        with self.audit_log.open("rb") as log:
            log.seek(self.audit_start)
            events = [json.loads(line) for line in log]
        asked = [Request(event["verb"], event["requestURI"], event.get("userAgent", "")) for event in events]
        return [request for request in asked if request.agent != OWN_AGENT]

    def forget_requests(self) -> None:
        self.audit_start = self.audit_log.stat().st_size

    def put(self, *objects: Object) -> None:
        """Writes the objects directly to etcd, so that each keeps its UID, creation time and status."""
        values = dict(map(self._stored, objects))
        _transact({"request_put": _fields(key=key, value=value)} for key, value in values.items())

    def _stored(self, stored: Object) -> tuple[str, str]:
        metadata = {key: value for key, value in stored["metadata"].items() if key != "resourceVersion"}
        group = stored["apiVersion"].split("/")[0]
        group = group if group in CUSTOM_GROUPS else ""
        folder = "minions" if (group, stored["kind"]) == ("", "Node") else plural(stored["kind"])
        key = "/".join(filter(None, [self.prefix, group, folder, metadata.get("namespace"), metadata["name"]]))
        return key, json.dumps(stored | {"metadata": metadata})

    def clear(self) -> None:
        """Removes an install's objects, whoever made them."""
        folders = [f"{self.prefix}/{folder}" for folder in [*CUSTOM_GROUPS, *BUILT_IN_FOLDERS]]
        _transact({"request_delete_range": _fields(key=f"{each}/", range_end=f"{each}0")} for each in folders)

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
    # A whole install goes in as one transaction, and no data has to survive a crash.
    speed = ["--unsafe-no-fsync", "--max-txn-ops=10000", f"--max-request-bytes={64 << 20}"]
    _start(folder / "etcd.log", tool("etcd"), *flags, *speed)


def _start(log: Path, *command: str) -> None:
    with log.open("w") as out:
        subprocess.Popen(["ip", "netns", "exec", "bootstrap", *command], stdout=out, stderr=out)


def _fields(**fields: str) -> Object:
    return {name: _encoded(value.encode()) for name, value in fields.items()}


def _transact(operations: Iterable[Object]) -> None:
    body = json.dumps({"success": list(operations)}).encode()
    urllib.request.urlopen(f"{ETCD}/v3/kv/txn", body, timeout=60).close()
