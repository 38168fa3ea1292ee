"""ContainerRuntimeConfigs."""

from random import Random
from typing import Any

from .objects import MCO, Object, make, pool_selector, some

SETTINGS: dict[str, list[Any]] = {
    "pidsLimit": [0, 20, 4096, 2**33],
    "logLevel": ["fatal", "panic", "error", "warn", "info", "debug", "trace", ""],
    "logSizeMax": ["0", "-1", "8193", "50Mi", "1.5G", 10000],
    "overlaySize": ["0", "10G", "1024Mi", "1.5Gi", "2000M", "1.500G"],
    "defaultRuntime": ["crun", "runc", ""],
}


def runtime_config(pool: str, settings: Object, name: str = "own") -> Object:
    spec = pool_selector(pool) | {"containerRuntimeConfig": settings}
    return make(f"{MCO}/v1", "ContainerRuntimeConfig", f"{name}-{pool}", spec)


def draw(rng: Random, pool: str) -> Object:
    return runtime_config(pool, some(rng, SETTINGS, 1, 5))


def _settings(**settings: object) -> list[Object]:
    return [runtime_config("worker", settings)]


CASES: dict[str, list[Object]] = {
    "empty": _settings(),
    "no-settings": [make(f"{MCO}/v1", "ContainerRuntimeConfig", "own", pool_selector("worker"))],
    "only-no-pids-limit": _settings(pidsLimit=0),
    "only-default-runtime": _settings(defaultRuntime="crun"),
    "few-pids": _settings(pidsLimit=19),
    "negative-pids": _settings(pidsLimit=-1),
    "small-log": _settings(logSizeMax="8Ki"),
    "bad-size": _settings(overlaySize="10GB"),
    "negative-size": _settings(overlaySize="-1G"),
    "size-with-exponent": _settings(overlaySize="1e9"),
    "unknown-level": _settings(logLevel="loud"),
    "unknown-runtime": _settings(defaultRuntime="other"),
    "unknown-setting": _settings(colour="red", logLevel="info"),
    "image-store": _settings(additionalImageStores=[{"path": "/srv/images"}], logLevel="info"),
    "relative-image-store": _settings(additionalImageStores=[{"path": "images"}]),
    "two-for-one-pool": [runtime_config("all", {"logLevel": "info"}), runtime_config("master", {"pidsLimit": 99})],
    "invalid-for-no-pool": [runtime_config("absent", {"pidsLimit": 1})],
}
