"""What every set has, and helpers to make objects."""

from random import Random
from typing import Any

Object = dict[str, Any]

MCO = "machineconfiguration.openshift.io"
CONFIG = "config.openshift.io/v1"
RELEASE_REPOSITORY = "release.example.com/product/payload"
DIGEST = "@sha256:" + "0123456789abcdef" * 4
# What a controller that was built without version flags calls itself and its payload.
CONTROLLER_VERSION = "v0.0.0-was-not-built-properly"
PAYLOAD_VERSION = "0.0.1-snapshot"


def make(api: str, kind: str, name: str, spec: Object, **metadata: object) -> Object:
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def some(rng: Random, choices: dict[str, list[Any]], least: int, most: int) -> Object:
    """Some of the keys, each with one of its values."""
    keys = rng.sample(list(choices), rng.randint(least, min(most, len(choices))))
    return {key: rng.choice(choices[key]) for key in keys}


def machine_config(name: str, role: str, spec: Object) -> Object:
    return make(f"{MCO}/v1", "MachineConfig", name, spec, labels={f"{MCO}/role": role})


def pool(name: str, *roles: str) -> Object:
    selector = {"matchExpressions": [{"key": f"{MCO}/role", "operator": "In", "values": list(roles)}]}
    labels = {f"pools.operator.{MCO}/{name}": "", "sample": "yes"}
    return make(f"{MCO}/v1", "MachineConfigPool", name, {"machineConfigSelector": selector}, labels=labels)


def pool_selector(name: str) -> Object:
    """Selects the pool of that name, or every pool for "all"."""
    labels = {"sample": "yes"} if name == "all" else {f"pools.operator.{MCO}/{name}": ""}
    return {"machineConfigPoolSelector": {"matchLabels": labels}}


def feature_gate(spec: Object, enabled: list[str], disabled: list[str]) -> Object:
    """The controller stops at a gate that it asks for and that is not listed. OSStreams would make it pull images."""
    asked = [
        "AdditionalStorageConfig",
        "ExternalCloudProvider",
        "NoRegistryClusterInstall",
        "OSStreams",
        "SigstoreImageVerification",
    ]
    disabled = disabled + [name for name in asked if name not in enabled + disabled]
    gates = {
        "version": PAYLOAD_VERSION,
        "enabled": [{"name": name} for name in enabled],
        "disabled": [{"name": name} for name in disabled],
    }
    return make(CONFIG, "FeatureGate", "cluster", spec) | {"status": {"featureGates": [gates]}}


def base() -> list[Object]:
    """The objects that come before those of each set."""
    infrastructure = {"platformStatus": {"type": "None"}, "controlPlaneTopology": "HighlyAvailable"}
    spec = {
        "baseOSContainerImage": "release.example.com/product/os" + DIGEST,
        "baseOSExtensionsContainerImage": "release.example.com/product/extensions" + DIGEST,
        "releaseImage": RELEASE_REPOSITORY + DIGEST,
        "infra": make(CONFIG, "Infrastructure", "cluster", {}) | {"status": infrastructure},
    }
    annotations = {f"{MCO}/generated-by-version": CONTROLLER_VERSION}
    return [
        make(f"{MCO}/v1", "ControllerConfig", "machine-config-controller", spec, annotations=annotations),
        feature_gate({}, ["SampleOn", "SigstoreImageVerification"], ["SampleOff"]),
        *(pool(role, role) for role in ("master", "worker")),
    ]
