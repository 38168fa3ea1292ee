"""A HyperShift cluster in the middle of a rollout, with its management and guest objects."""

import base64
import gzip
import json

from .configs import MCO, Object, file, image, make, source, to_yaml
from .install import as_list, encoded

HYPERSHIFT = "hypershift.openshift.io"
PLANE = "clusters-demo"
RUNNING, TARGET = "1a2b3c4d", "5e6f7a8b"


def secrets(version: str, ntp: str) -> list[Object]:
    chrony = file("/etc/chrony.conf", f"pool {ntp} iburst\nrtcsync\n")
    iscsi = file("/etc/iscsi/iscsid.conf", "node.session.auth.password = FAKE-chap-90d4e1b7\n", 0o600)
    manifests = [
        source(name, "worker", {"storage": {"files": [each]}})
        for name, each in [("50-chrony", chrony), ("50-iscsi", iscsi)]
    ]
    config = base64.b64encode(gzip.compress("---\n".join(map(to_yaml, manifests)).encode(), mtime=0)).decode()
    token = f"FAKE-token-{version}"
    data = {"config": config, "token": token, "release": image("release"), "pull-secret-hash": "0f1e2d3c"}
    header = {"name": "Authorization", "value": f"Bearer {encoded(token)}"}
    merge = [{"source": "https://ignition.example.com/ignition", "httpHeaders": [header]}]
    pointer = json.dumps({"ignition": {"version": "3.2.0", "config": {"merge": merge}}})
    return [
        make(
            "v1",
            "Secret",
            f"token-demo-workers-{version}",
            PLANE,
            data={key: encoded(value) for key, value in data.items()},
        ),
        make("v1", "Secret", f"user-data-demo-workers-{version}", PLANE, data={"value": encoded(pointer)}),
    ]


def guest_node(name: str, version: str) -> Object:
    made = make("v1", "Node", name)
    made["metadata"]["labels"] = {f"{HYPERSHIFT}/nodePool": "demo-workers"}
    made["metadata"]["annotations"] = {f"{MCO}/currentConfig": version, f"{MCO}/desiredConfig": TARGET}
    return made


def hosted() -> dict[str, str]:
    updating = {
        "type": "UpdatingConfig",
        "status": "True",
        "message": f"Updating config in progress. Target config: {TARGET}",
    }
    api = f"{HYPERSHIFT}/v1beta1"
    pool = make(
        api, "NodePool", "demo-workers", "clusters", spec={"clusterName": "demo"}, status={"conditions": [updating]}
    )
    pool["metadata"]["annotations"] = {f"{HYPERSHIFT}/nodePoolCurrentConfigVersion": RUNNING}
    container = {
        "name": "operator",
        "image": image("network"),
        "env": [{"name": "MULTUS_IMAGE", "value": image("multus")}],
    }
    management = [
        make(api, "HostedCluster", "demo", "clusters", status={"kubeconfig": {"name": "demo-admin-kubeconfig"}}),
        pool,
        make(
            "apps/v1",
            "Deployment",
            "cluster-network-operator",
            PLANE,
            spec={"template": {"spec": {"containers": [container]}}},
        ),
        *secrets(RUNNING, "ntp.example.com"),
        *secrets(TARGET, "time.example.com"),
    ]
    guest = [guest_node("demo-workers-0", TARGET), guest_node("demo-workers-1", RUNNING)]
    return {"cluster/objects.json": as_list(management), "guest/nodes.json": as_list(guest)}
