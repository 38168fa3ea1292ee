"""MachineConfigs. The merge and the name are computed here without bootdrift, for configs that never overlap."""

import hashlib
from typing import Any
from urllib.parse import quote

import yaml

Object = dict[str, Any]

MCO = "machineconfiguration.openshift.io"
SALT = bytes.fromhex(
    "107ccee48b38afaf4fe586769d9ad36e195d2ffdac6a2507ae0da0b96e115734db830cceda8d7487"
    "bcb5c097e93e7ea54053b3770fa8d0c5926b3ae385bcee1a211aebca20ad1fea2990944f06ce1716"
)


class GoYaml(yaml.CSafeDumper):
    """Writes plain ASCII as go-yaml does."""

    def ignore_aliases(self, data: object) -> bool:
        return True


def _string(dumper: GoYaml, text: str) -> yaml.ScalarNode:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None if text else '"')


GoYaml.add_representer(str, _string)


def to_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=GoYaml, width=80)


def image(name: str) -> str:
    return f"registry.example.com/release@sha256:{hashlib.sha256(name.encode()).hexdigest()}"


def file(path: str, text: str, mode: int = 0o644) -> Object:
    return {"path": path, "mode": mode, "overwrite": True, "contents": {"source": "data:," + quote(text, safe="!*'()")}}


def make(api: str, kind: str, name: str, namespace: str = "", **parts: object) -> Object:
    metadata: Object = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **parts}


def source(name: str, pool: str, config: Object, generated: bool = False, **fields: object) -> Object:
    made = make(
        f"{MCO}/v1", "MachineConfig", name, spec={"config": {"ignition": {"version": "3.4.0"}} | config, **fields}
    )
    made["metadata"]["labels"] = {f"{MCO}/role": pool}
    if generated:
        made["metadata"]["annotations"] = {f"{MCO}/generated-by-controller-version": "sample"}
    return made


def render(pool: str, sources: list[Object]) -> Object:
    config: Object = {"ignition": {"version": "3.4.0"}}
    specs = [each["spec"] for each in sorted(sources, key=lambda each: each["metadata"]["name"])]
    for section, key in [("storage", "directories"), ("storage", "files"), ("systemd", "units"), ("passwd", "users")]:
        if items := [item for spec in specs for item in spec["config"].get(section, {}).get(key, [])]:
            config.setdefault(section, {})[key] = items
    spec = {
        "baseOSExtensionsContainerImage": "",
        "config": config,
        "extensions": [],
        "fips": False,
        "kernelArguments": [argument for spec in specs for argument in spec.get("kernelArguments", [])],
        "kernelType": "default",
        "osImageURL": image("os"),
    }
    return make(f"{MCO}/v1", "MachineConfig", f"rendered-{pool}-{checksum(spec)}", spec=spec)


def checksum(spec: Object) -> str:
    """The part of a rendered config's name that comes from its content."""
    return hashlib.md5(SALT + to_yaml(spec).encode()).hexdigest()


def pool(name: str, sources: list[Object], target: str, reached: str, nodes: int) -> Object:
    merged = [{"kind": "MachineConfig", "name": each["metadata"]["name"]} for each in sources]
    spec = {
        "machineConfigSelector": {"matchLabels": {f"{MCO}/role": name}},
        "nodeSelector": {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}},
        "configuration": {"name": target, "source": merged},
    }
    status = {
        "configuration": {"name": reached} if reached else {},
        "machineCount": nodes,
        "degradedMachineCount": 0 if reached else nodes,
    }
    return make(f"{MCO}/v1", "MachineConfigPool", name, spec=spec, status=status)


def node(name: str, role: str, address: str, config: str, stuck: bool = False) -> Object:
    made = make("v1", "Node", name, status={"addresses": [{"type": "InternalIP", "address": address}]})
    made["metadata"]["labels"] = {f"node-role.kubernetes.io/{role}": ""}
    made["metadata"]["annotations"] = {
        f"{MCO}/currentConfig": config,
        f"{MCO}/desiredConfig": config,
        f"{MCO}/state": "Degraded" if stuck else "Done",
        f"{MCO}/reason": f'machineconfig.{MCO} "{config}" not found' if stuck else "",
    }
    return made


def served(made: Object) -> Object:
    """The object as an API server would return it."""
    digest = hashlib.md5(f"{made['kind']}/{made['metadata']['name']}".encode()).hexdigest()
    uid = "-".join([digest[:8], digest[8:12], digest[12:16], digest[16:20], digest[20:]])
    return made | {"metadata": {"uid": uid, "creationTimestamp": "2026-01-15T10:00:00Z"} | made["metadata"]}
