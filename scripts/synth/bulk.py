"""Clusters and logs of realistic size, for the benchmark. They are the same on every run."""

import random
from collections.abc import Iterator

from .configs import MCO, Object, file, node, pool, render, served, source, to_yaml

WORDS = [
    "sync",
    "status",
    "pod",
    "node",
    "lease",
    "watch",
    "update",
    "retry",
    "config",
    "volume",
    "ready",
    "etcd",
    "leader",
    "reconcile",
    "timeout",
    "cache",
]


def script(rng: random.Random, lines: int) -> str:
    return "".join(f'{rng.choice(WORDS)}="$({" ".join(rng.choices(WORDS, k=5))})"\n' for _ in range(lines))


def sources(role: str, own: int) -> list[Object]:
    """A generated source of 60 files and 20 units, which renders to about 220 kB, and `own` small ones."""
    rng = random.Random(role)
    files = [file(f"/etc/{role}/{n}.sh", script(rng, 45)) for n in range(60)]
    units = [{"name": f"unit-{n}.service", "enabled": True, "contents": script(rng, 25)} for n in range(20)]
    generated = source(f"00-{role}", role, {"storage": {"files": files}, "systemd": {"units": units}}, generated=True)
    small = [file(f"/etc/own/{n}.conf", script(rng, 5)) for n in range(own)]
    return [
        generated,
        *(source(f"50-{role}-{n:02}", role, {"storage": {"files": [each]}}) for n, each in enumerate(small)),
    ]


def cluster(nodes: int, pools: int, renders: int, own: int = 0, wanted: str = "") -> list[Object]:
    """Each pool gained one source with each render. With `wanted`, the master nodes wait for that config."""
    objects = []
    for number in range(pools):
        role = ["master", "worker", f"pool{number}"][min(number, 2)]
        merged = sources(role, own + renders // pools - 1)
        rendered = [render(role, merged[:count]) for count in range(own + 1, len(merged) + 1)]
        name, stuck = rendered[-1]["metadata"]["name"], bool(wanted) and role == "master"
        objects += [*merged, *rendered, pool(role, merged, name, "" if stuck else name, nodes // pools)]
        for n in range(nodes // pools):
            member = node(f"{role}-{n}", role, f"10.{number}.0.{n}", wanted if stuck else name, stuck)
            member["status"]["images"] = [
                {"names": [f"registry.example.com/image@sha256:{i:064}"], "sizeBytes": i} for i in range(50)
            ]
            objects.append(member)
    return [served(each) for each in objects]


def must_gather(objects: list[Object]) -> dict[str, bytes]:
    def place(each: Object) -> str:
        group = "core" if each["kind"] == "Node" else MCO
        return f"cluster-scoped-resources/{group}/{each['kind'].lower()}s/{each['metadata']['name']}.yaml"

    return {place(each): ("---\n" + to_yaml(each)).encode() for each in objects}


def logs(total: int) -> Iterator[tuple[str, bytes]]:
    """Pod logs of 2 MiB, each with a manifest. gzip shrinks them about ten times. Six are daemon logs."""
    rng = random.Random(1)
    messages = [f"{rng.choice(WORDS)}.go:{rng.randrange(900)}] {' '.join(rng.choices(WORDS, k=18))}" for _ in range(60)]
    lines = (
        f"2026-01-15T10:{n // 6000 % 60:02}:{n // 100 % 60:02}.{rng.randrange(10**9):09}Z I0115 {rng.choice(messages)}\n"
        for n in range(200_000)
    )
    text, size = "".join(lines).encode(), 2 << 20
    for n in range(total // size):
        namespace, container = (
            ("machine-config-operator", "machine-config-daemon") if n < 6 else (f"part-{n % 60}", "main")
        )
        folder = f"namespaces/openshift-{namespace}/pods/{container}-{n}"
        start = rng.randrange(len(text) - size)
        yield f"{folder}/{container}-{n}.yaml", f"kind: Pod\nspec:\n  script: {script(rng, 150)!r}\n".encode()
        yield f"{folder}/{container}/{container}/logs/current.log", text[start : start + size]
