"""Install directories, each as the files that differ from one base, and the payloads that go with them."""

import base64
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .objects import CONFIG, PAYLOAD_VERSION, Object, machine_config, make
from .sets import Release

Files = dict[str, Object]

INFRASTRUCTURE = "manifests/cluster-infrastructure-02-config.yml"
NETWORK = "manifests/cluster-network-02-config.yml"
PROXY = "manifests/cluster-proxy-01-config.yaml"
DNS = "manifests/cluster-dns-02-config.yml"
CLOUD = "manifests/cloud-provider-config.yaml"
TRUST = "manifests/user-ca-bundle-config.yaml"
ROOT_CA = "manifests/kube-system-configmap-root-ca.yaml"
PULL_SECRET = "manifests/openshift-config-secret-pull-secret.yaml"
INSTALL_CONFIG = "manifests/cluster-config.yaml"
FEATURE_GATE = "openshift/99_feature-gate.yaml"

CERTIFICATE = (Path(__file__).resolve().parents[2] / "testdata/recorded/sample-ca.crt").read_text()
TAGS = """machine-config-operator pod keepalived-ipfailover coredns haproxy-router baremetal-runtimecfg oauth-proxy
    kube-rbac-proxy docker-registry machine-os-content""".split()  # noqa: SIM905
# The controller stops at a gate that it asks for and that is not listed.
GATES_ON = [f"ExternalCloudProvider{cloud}" for cloud in ["", "Azure", "External", "GCP"]]
GATES_OFF = ["AdditionalStorageConfig", "NoRegistryClusterInstall", "OSStreams", "SigstoreImageVerification"]


@dataclass
class Install:
    name: str
    files: Files
    since: Release = (4, 12)


def image(name: str) -> str:
    return "release.example.com/product/parts@sha256:" + hashlib.sha256(name.encode()).hexdigest()


def image_references(release: str) -> Object:
    system = "rhel-coreos-8" if release == "4.12" else "rhel-coreos"
    tags = [*TAGS, system, f"{system}-extensions"]
    spec = {"tags": [{"name": tag, "from": {"kind": "DockerImage", "name": image(release + tag)}} for tag in tags]}
    return make("image.openshift.io/v1", "ImageStream", f"{release}.0", spec)


def default_gates(version: str = PAYLOAD_VERSION) -> Object:
    """As the release image has it, and as the bootstrap host writes it into the manifests."""
    states = {"enabled": GATES_ON, "disabled": GATES_OFF}
    gates = {state: [{"name": name} for name in names] for state, names in states.items()}
    return make(CONFIG, "FeatureGate", "cluster", {}) | {"status": {"featureGates": [{"version": version} | gates]}}


def config_map(name: str, namespace: str, data: dict[str, str]) -> Object:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data}


def platform(name: str, own: Object | None = None, cloud: dict[str, str] | None = None, **more: str) -> Files:
    status = {
        "apiServerURL": "https://api.sample.example.com:6443",
        "apiServerInternalURI": "https://api-int.sample.example.com:6443",
        "controlPlaneTopology": "HighlyAvailable",
        "infrastructureTopology": "HighlyAvailable",
        "infrastructureName": "sample-1a2b3",
        "platform": name,
        "platformStatus": {"type": name} | ({} if own is None else {name.lower(): own}),
    }
    reference = {"name": "cloud-provider-config", "key": "config"} if cloud else {"name": ""}
    files = {
        INFRASTRUCTURE: make(CONFIG, "Infrastructure", "cluster", {"cloudConfig": reference})
        | {"status": status | more}
    }
    return files | ({CLOUD: config_map("cloud-provider-config", "openshift-config", cloud)} if cloud else {})


def network(*services: str, kind: str = "OVNKubernetes") -> Files:
    spec = {"clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 23}], "networkType": kind}
    return {NETWORK: make(CONFIG, "Network", "cluster", spec | {"serviceNetwork": list(services)})}


def base() -> Files:
    auths = {"auths": {"release.example.com": {"auth": base64.b64encode(b"sample:FAKE-pull-0a1b2c3d").decode()}}}
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/dockerconfigjson",
        "metadata": {"name": "pull-secret", "namespace": "openshift-config"},
        "data": {".dockerconfigjson": base64.b64encode(json.dumps(auths, indent=1).encode()).decode()},
    }
    install_config = "baseDomain: example.com\nmetadata: {name: sample}\nplatform: {none: {}}\n"
    user = {"name": "core", "sshAuthorizedKeys": ["ssh-ed25519 AAAA sample"]}
    ssh = {"config": {"ignition": {"version": "3.2.0"}, "passwd": {"users": [user]}}}
    return (
        platform("None")
        | network("172.30.0.0/16")
        | {
            INSTALL_CONFIG: config_map("cluster-config-v1", "kube-system", {"install-config": install_config}),
            PROXY: make(CONFIG, "Proxy", "cluster", {"trustedCA": {"name": ""}}) | {"status": {}},
            DNS: make(CONFIG, "DNS", "cluster", {"baseDomain": "sample.example.com"}),
            ROOT_CA: config_map("root-ca", "kube-system", {"ca.crt": CERTIFICATE}),
            PULL_SECRET: secret,
            FEATURE_GATE: make(CONFIG, "FeatureGate", "cluster", {}),
            "openshift/99_openshift-machineconfig_99-master-ssh.yaml": machine_config("99-master-ssh", "master", ssh),
        }
    )


def on_premises() -> Iterator[Install]:
    one = {"apiServerInternalIPs": ["192.0.2.5"], "ingressIPs": ["192.0.2.4"]}
    two = {"apiServerInternalIPs": ["192.0.2.5", "2001:db8::5"], "ingressIPs": ["192.0.2.4", "2001:db8::4"]}
    for name in ["BareMetal", "VSphere", "OpenStack", "Nutanix"]:
        cloud = {"config": "[Global]\nregion = one\n"} if name in ("VSphere", "OpenStack") else None
        yield Install(name.lower(), platform(name, one, cloud))
        yield Install(f"{name.lower()}-two-addresses", platform(name, two, cloud))
    yield Install("own-balancer", platform("BareMetal", one | {"loadBalancer": {"type": "UserManaged"}}), (4, 14))
    yield Install("own-records", platform("BareMetal", one | {"dnsRecordsType": "External"}), (4, 21))
    yield Install("vsphere-without-addresses", platform("VSphere", None, {"config": "[Global]\n"}))
    yield Install("baremetal-without-addresses", platform("BareMetal"))
    yield Install("cloud-ca", platform("OpenStack", one, {"config": "[Global]\n", "ca-bundle.pem": CERTIFICATE}))


def clouds() -> Iterator[Install]:
    yield Install("aws", platform("AWS", {"region": "eu-west-1"}))
    yield Install("azure", platform("Azure", {"cloudName": "AzurePublicCloud"}, {"config": '{"cloud": "sample"}'}))
    for name, zone in [("gcp", "a"), ("gcp-other-zone", "b")]:
        yield Install(name, platform("GCP", {"projectID": "sample"}, {"config": f"[global]\nzone = {zone}\n"}))
    yield Install("ibmcloud", platform("IBMCloud", {"location": "eu-de"}))
    yield Install("external", platform("External", {"cloudControllerManager": {"state": "External"}}), (4, 14))
    lists = ["apiIntLoadBalancerIPs", "apiLoadBalancerIPs", "ingressLoadBalancerIPs"]
    hosted = {name: [f"192.0.2.{at}", f"192.0.2.1{at}"] for at, name in enumerate(lists, 1)}
    own_dns = {"cloudLoadBalancerConfig": {"dnsType": "ClusterHosted", "clusterHosted": hosted}}
    yield Install("aws-own-dns", platform("AWS", {"region": "eu-west-1"} | own_dns), (4, 20))


def all_installs() -> Iterator[Install]:
    yield Install("plain", {})
    yield from on_premises()
    yield from clouds()
    yield Install("one-node", platform("None", controlPlaneTopology="SingleReplica"))
    yield Install("two-nodes", platform("None", controlPlaneTopology="DualReplica"), (4, 20))
    yield Install("api-without-port", platform("None", apiServerInternalURI="https://[2001:db8::5]"))
    yield Install("ipv6", network("fd02::/112"))
    yield Install("dual-stack", network("172.30.0.0/16", "fd02::/112"))
    yield Install("ipv6-first", network("fd02::/112", "172.30.0.0/16"))
    yield Install("other-network", network("172.30.0.0/16", kind="Other"))
    yield Install("no-service-network", network())
    yield Install("other-domain", {DNS: make(CONFIG, "DNS", "cluster", {"baseDomain": "other.example.com"})})
    yield Install("trust", {TRUST: config_map("user-ca-bundle", "openshift-config", {"ca-bundle.crt": CERTIFICATE})})
    spec = {"httpProxy": "http://proxy.example.com:3128"}
    no_proxy = ".cluster.local,.svc,10.128.0.0/14,127.0.0.1,172.30.0.0/16,api-int.sample.example.com,localhost"
    yield Install("proxy", {PROXY: make(CONFIG, "Proxy", "cluster", spec) | {"status": spec | {"noProxy": no_proxy}}})
