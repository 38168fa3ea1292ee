"""An on-premise install behind a proxy: its bootstrap host, one node and its cluster. Every secret starts with FAKE-."""

import base64
import json
from urllib.parse import unquote

from .configs import MCO, Object, file, image, make, node, pool, render, served, source, to_yaml

DOMAIN = "demo.example.com"
CONFIG = "config.openshift.io/v1"
PROXY = "http://install:FAKE-proxy-7c1d9e40@proxy.example.com:3128"
NO_PROXY = f".cluster.local,.svc,10.128.0.0/14,172.30.0.0/16,api-int.{DOMAIN},localhost"


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


PULL_SECRET = '{"auths":{"registry.example.com":{"auth":"' + encoded("demo:FAKE-pull-52b8a3f6") + '"}}}'


def static_pods() -> dict[str, str]:
    def pod(name: str) -> str:
        flags = ["runtimecfg", "render", "--api-vips", "192.0.2.5", "--ingress-vips", "192.0.2.6"]
        spec = {
            "initContainers": [{"name": "render-config", "image": image("runtimecfg"), "command": flags}],
            "containers": [{"name": name, "image": image(name)}],
        }
        return to_yaml(make("v1", "Pod", name, spec=spec))

    corefile = f". {{\n    hosts {{\n        192.0.2.5 api-int.{DOMAIN}\n    }}\n}}\n"
    pods = {f"/etc/kubernetes/manifests/{name}.yaml": pod(name) for name in ["coredns", "keepalived"]}
    return pods | {"/etc/kubernetes/static-pod-resources/coredns/Corefile.tmpl": corefile}


def sources(role: str, no_proxy: str) -> list[Object]:
    files = [
        file("/etc/mco/proxy.env", f"HTTP_PROXY={PROXY}\nNO_PROXY={no_proxy}\n"),
        file("/var/lib/kubelet/config.json", PULL_SECRET + "\n"),
        file("/usr/local/bin/node-ip.sh", "#!/bin/sh\nip -brief address\n", 0o755),
        *(file(path, text) for path, text in static_pods().items() if role == "master"),
    ]
    kubelet = {
        "name": "kubelet.service",
        "enabled": True,
        "contents": "[Service]\nExecStart=/usr/bin/kubelet\n",
        "dropins": [{"name": "10-proxy.conf", "contents": "[Service]\nEnvironmentFile=/etc/mco/proxy.env\n"}],
    }
    user = {"name": "core", "sshAuthorizedKeys": ["ssh-ed25519 AAAA demo"]}
    chrony = file("/etc/chrony.conf", "pool ntp.example.com iburst\nrtcsync\n")
    return [
        source(f"00-{role}", role, {"storage": {"files": files}, "systemd": {"units": [kubelet]}}, generated=True),
        source(f"50-{role}-chrony", role, {"storage": {"files": [chrony]}}, kernelArguments=["nosmt"]),
        source(f"99-{role}-ssh", role, {"passwd": {"users": [user]}}),
    ]


def inputs(no_proxy: str, root_ca: str) -> list[Object]:
    proxy = {"httpProxy": PROXY, "noProxy": no_proxy}
    addresses = {"apiServerInternalIPs": ["192.0.2.5"], "ingressIPs": ["192.0.2.6"]}
    status = {
        "infrastructureName": "demo-x7k2p",
        "apiServerInternalURI": f"https://api-int.{DOMAIN}:6443",
        "platformStatus": {"type": "BareMetal", "baremetal": addresses},
    }
    images = {"keepalivedImage": image("keepalived"), "corednsImage": image("coredns")}
    controller = {"proxy": proxy, "infra": {"status": status}, "images": images, "rootCAData": encoded(root_ca)}
    return [
        make(f"{MCO}/v1", "ControllerConfig", "machine-config-controller", spec=controller),
        make(CONFIG, "Proxy", "cluster", status=proxy),
        make(CONFIG, "Infrastructure", "cluster", status=status),
        make(CONFIG, "DNS", "cluster", spec={"baseDomain": DOMAIN}),
        make("v1", "Secret", "pull-secret", "openshift-config", data={".dockerconfigjson": encoded(PULL_SECRET)}),
    ]


def pointers(root_ca: str) -> list[Object]:
    def secret(name: str) -> Object:
        url = f"https://api-int.{DOMAIN}:22623/config/{name.split('-')[0]}"
        security = {"tls": {"certificateAuthorities": [{"source": "data:;base64," + encoded(root_ca)}]}}
        pointer = {"ignition": {"version": "3.2.0", "config": {"merge": [{"source": url}]}, "security": security}}
        return make("v1", "Secret", name, "openshift-machine-api", data={"userData": encoded(json.dumps(pointer))})

    machine = {"spec": {"providerSpec": {"value": {"userDataSecret": {"name": "worker-user-data"}}}}}
    return [
        *(secret(name) for name in ["master-user-data", "worker-user-data", "worker-user-data-managed"]),
        make(
            "machine.openshift.io/v1beta1",
            "MachineSet",
            "demo-worker",
            "openshift-machine-api",
            spec={"template": machine},
        ),
    ]


def as_list(objects: list[Object]) -> str:
    return (
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [served(each) for each in objects]}, indent=1) + "\n"
    )


def disk(config: Object) -> dict[str, str]:
    ignition = config["spec"]["config"]
    files = {
        each["path"]: unquote(each["contents"]["source"][len("data:,") :]) for each in ignition["storage"]["files"]
    }
    for unit in ignition["systemd"]["units"]:
        path = f"/etc/systemd/system/{unit['name']}"
        files |= {path: unit["contents"]} | {f"{path}.d/{each['name']}": each["contents"] for each in unit["dropins"]}
    return files | {"/etc/machine-config-daemon/currentconfig": json.dumps(config) + "\n"}


def install(drifted: bool, root_ca: str, server_certificate: str) -> dict[str, str]:
    """Its files, by path. In the drifted one the cluster's NO_PROXY has one more entry than the installer's."""
    in_cluster = NO_PROXY.replace(".svc,", ".svc,.internal.example.com,") if drifted else NO_PROXY
    first, second = sources("master", NO_PROXY), sources("master", in_cluster)
    workers = sources("worker", in_cluster)
    born, made, worker = render("master", first), render("master", second), render("worker", workers)
    born_name, made_name, worker_name = (each["metadata"]["name"] for each in [born, made, worker])

    host = static_pods() | {
        "/etc/mcc/bootstrap/manifests.yaml": "---\n".join(map(to_yaml, inputs(NO_PROXY, root_ca) + first[1:])),
        f"/etc/mcs/bootstrap/machine-configs/{born_name}.yaml": to_yaml(born),
        "/etc/mcs/bootstrap/machine-pools/master.yaml": to_yaml(pool("master", first, born_name, born_name, 0)),
        "/etc/ssl/mcs/tls.crt": server_certificate,
    }
    on_node = ({} if drifted else disk(born)) | {
        "/etc/mcs-machine-config-content.json": json.dumps(born) + "\n",
        "/etc/machine-config-daemon/node-annotation.json.bak": json.dumps({f"{MCO}/currentConfig": born_name}) + "\n",
    }
    version = make(CONFIG, "ClusterVersion", "version", status={"desired": {"version": "4.16.0"}})
    cluster = {
        "machineconfigs": [*second, *workers, made, worker],
        "machineconfigpools": [
            pool("master", second, made_name, "" if drifted else made_name, 3),
            pool("worker", workers, worker_name, worker_name, 1),
        ],
        "nodes": [
            *(node(f"master-{n}", "master", f"192.0.2.{20 + n}", born_name, drifted) for n in range(3)),
            node("worker-0", "worker", "192.0.2.28", worker_name),
        ],
        "inputs": [*inputs(in_cluster, root_ca), version],
        "pointers": pointers(root_ca),
    }
    return (
        {f"bootstrap{path}": text for path, text in host.items()}
        | {f"nodes/master-0{path}": text for path, text in on_node.items()}
        | {f"cluster/{name}.json": as_list(objects) for name, objects in cluster.items()}
    )
