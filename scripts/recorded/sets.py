"""The sets. Each random one is seeded with its name, so adding a set changes no other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from . import kubelet, machine_configs, registries, runtime
from .objects import Object, machine_config, pool

Release = tuple[int, ...]
Draw = Callable[[Random], list[Object]]

# The specs that every recorded release accepts.
COMMON_SPECS = ["2.2.0", "3.0.0", "3.1.0", "3.2.0", "3.2.0"]
POLICIES_ARE_V1 = (4, 20)
NAMESPACES_ARE_SORTED = (4, 20)
POLICIES_EXIST = (4, 16)


@dataclass
class ManifestSet:
    name: str
    objects: list[Object]
    since: Release = (0, 0)
    before: Release = (99, 0)


def merge(rng: Random) -> list[Object]:
    return machine_configs.draw(rng, ["worker", "worker", "master"], COMMON_SPECS, rng.randint(2, 4))


def newer_specs(rng: Random) -> list[Object]:
    return machine_configs.draw(rng, ["worker"], ["3.2.0", "3.3.0", "3.4.0", "3.4.0", "3.5.0"], 2)


def kubelet_configs(rng: Random) -> list[Object]:
    pools = rng.choice([["worker"], ["all"], ["master", "worker"]])
    return [kubelet.draw_kubelet_config(rng, name, 14) for name in pools]


def cluster_settings(rng: Random) -> list[Object]:
    made = [
        kubelet.draw_node(rng),
        kubelet.draw_feature_gate(rng),
        kubelet.api_server(kubelet.tls_profile(rng)),
        kubelet.draw_kubelet_config(rng, "all", 2),
    ]
    return rng.sample(made, rng.randint(1, 4))


def runtime_configs(rng: Random) -> list[Object]:
    return [runtime.draw(rng, name) for name in rng.choice([["all"], ["master", "worker"]])]


def mirrors(rng: Random) -> list[Object]:
    return registries.draw_mirrors(rng) + [registries.draw_image(rng)] * (rng.random() < 0.7)


def policies(rng: Random) -> list[Object]:
    return registries.draw_policies(rng) + (registries.draw_mirrors(rng) if rng.random() < 0.7 else [])


def custom_pools(rng: Random) -> list[Object]:
    """A pool whose name sorts before or after "worker", with some of everything."""
    name = rng.choice(["infra", "worker-rt", "zone"])
    pools = [name, "worker", "all"]
    parts = [
        [kubelet.draw_kubelet_config(rng, rng.choice(pools), 4)],
        [runtime.draw(rng, rng.choice(pools))],
        [kubelet.draw_node(rng)],
        [kubelet.draw_feature_gate(rng)],
        [kubelet.api_server(kubelet.tls_profile(rng))],
        mirrors(rng),
    ]
    inputs = [each for part in rng.sample(parts, rng.randint(1, 4)) for each in part]
    return [pool(name, "worker", name), *machine_configs.draw(rng, [name, "worker"], COMMON_SPECS, 2), *inputs]


DRAWS: list[tuple[Draw, int]] = [
    (merge, 30),
    (newer_specs, 10),
    (kubelet_configs, 20),
    (cluster_settings, 20),
    (runtime_configs, 12),
    (mirrors, 25),
    (custom_pools, 25),
]

POOL_CASES = {
    "selects-nothing": [pool("empty", "absent")],
    "without-worker": [pool("alone", "alone"), machine_config("50-own", "alone", {"kernelArguments": ["quiet"]})],
    "both-roles": [pool("both", "master", "worker")],
    "invalid-config-of-no-pool": [machine_config("50-own", "absent", {"kernelType": "fast"})],
    "one-name-twice": [machine_config("50-own", "worker", {"kernelArguments": [word]}) for word in ("b", "a")],
}


def _drawn(draw: Draw, count: int) -> Iterator[tuple[str, list[Object]]]:
    for seed in range(count):
        name = f"{draw.__name__.replace('_', '-')}/{seed}"
        yield name, draw(Random(name))


def _in_both_versions(name: str, objects: list[Object]) -> Iterator[ManifestSet]:
    alpha = {"apiVersion": "config.openshift.io/v1alpha1"}
    older = [each | alpha if each["kind"].endswith("ImagePolicy") else each for each in objects]
    yield ManifestSet(f"{name}-v1alpha1", older, since=POLICIES_EXIST, before=POLICIES_ARE_V1)
    yield ManifestSet(name, objects, since=POLICIES_ARE_V1)


def all_sets() -> Iterator[ManifestSet]:
    """The first has no objects of its own."""
    yield ManifestSet("base", [])
    for draw, count in DRAWS:
        yield from (ManifestSet(*drawn) for drawn in _drawn(draw, count))
    for name, specs in machine_configs.CASES.items():
        configs = [machine_config(f"7{at}-own", "worker", spec) for at, spec in enumerate(specs)]
        yield ManifestSet(f"config/{name}", configs)
    groups = {"kubelet": kubelet.CASES, "runtime": runtime.CASES, "registries": registries.CASES, "pool": POOL_CASES}
    for group, cases in groups.items():
        yield from (ManifestSet(f"{group}/{name}", objects) for name, objects in cases.items())
    cases = {f"policies/{name}": objects for name, objects in registries.POLICY_CASES.items()}
    for name, objects in [*_drawn(policies, 15), *cases.items()]:
        yield from _in_both_versions(name, objects)
    yield ManifestSet("policies/namespaces", registries.IN_NAMESPACES, since=NAMESPACES_ARE_SORTED)
