"""Users' MachineConfigs. They draw on few paths and names, so that they often override each other."""

import base64
import gzip
import hashlib
from random import Random
from urllib.parse import quote

from .objects import DIGEST, Object, machine_config, some

PATHS = [
    "/etc/chrony.conf",
    "/etc/sample/a",
    "/etc/sample/b c",
    "/usr/local/bin/welcome",
    "/etc/containers/registries.conf",
    "/etc/kubernetes/kubelet.conf",
]
TEXTS = ["", "one line\n", "no line break", "key = 'größe' & <more>\n\n\tend\n"]
# Each is written in another YAML style when the name is computed.
UNITS = [
    "[Service]\nExecStart=/bin/true\n",
    "[Unit]\nDescription=no line break at the end",
    "[Service]\nType=oneshot \nExecStart=/bin/echo 'a space ends a line'\n",
    "[Service]\n\tExecStart=/bin/echo a tab, größe, 日本語 and 🙂\n\n\n",
    "\n  [Service]\nExecStart=/bin/echo " + "a long line of words " * 6 + "\r\n",
    "# " + "one long comment: with a colon " * 4,
    "",
]
ARGUMENTS = ["quiet", "nosmt", "a=1 b=2", "psi=1", "true", "0755", "1e3", "1:30", "x: y", 'q="a b"', "~", "", "-"]
KEYS = ["ssh-ed25519 AAAAsample one@example.com", "ssh-rsa " + "AAAAsample" * 9 + " a comment of several words", "key"]


def contents(rng: Random, version: str) -> Object:
    data = rng.choice(TEXTS).encode()
    made: Object = {"source": "data:," + quote(data)}
    form = rng.choice(["plain", "plain", "base64", "gzip", "hash"])
    if form == "base64":
        made = {"source": "data:text/plain;charset=utf-8;base64," + base64.b64encode(data).decode()}
        made |= some(rng, {"compression": [""], "verification": [{}]}, 0, 1)
    elif form == "gzip" and version != "3.0.0":
        # The last seven bytes of the header vary with the version of Python.
        packed = base64.b64encode(b"\x1f\x8b\x08" + bytes(7) + gzip.compress(data, compresslevel=0)[10:]).decode()
        made = {"source": "data:;base64," + packed, "compression": "gzip"}
    elif form == "hash":
        made["verification"] = {"hash": "sha512-" + hashlib.sha512(data).hexdigest()}
    return made


def file(rng: Random, path: str, version: str) -> Object:
    extras: dict[str, list[object]] = {
        "mode": [0o644, 0o600, 0o755, 0],
        "overwrite": [True, True, False],
        "user": [{"name": "root"}, {"name": "core"}, {}],
        "group": [{"id": 0}, {"id": 10}],
    }
    made = {"path": path, "contents": contents(rng, version)} | some(rng, extras, 0, 3)
    return made | ({"filesystem": "root"} if version < "3" else {})


def unit(rng: Random, name: str, version: str) -> Object:
    names = rng.sample(["10-first.conf", "20-second.conf", "05-early.conf"], rng.randint(1, 2))
    fields: dict[str, list[object]] = {
        "contents": list(UNITS),
        "enabled": [True, False],
        "mask": [True, False],
        "dropins": [[{"name": name, "contents": rng.choice(UNITS)} for name in names]],
    }
    return {"name": name} | some(rng, fields | ({"enable": [True]} if version < "3" else {}), 1, 3)


def ignition(rng: Random, version: str) -> Object:
    config: Object = {"ignition": {"version": version}}
    paths = rng.sample(PATHS, rng.randint(0, 3))
    # Only spec 2 may name a path or a unit twice.
    if paths and version < "3" and rng.random() < 0.4:
        paths.append(paths[0])
    config["storage"] = {"files": [file(rng, path, version) for path in paths]}
    if rng.random() < 0.6:
        names = rng.sample(["sample.service", "own.timer", "own.service", "var-data.mount"], rng.randint(1, 2))
        names += names[:1] * (version < "3" and rng.random() < 0.3)
        config["systemd"] = {"units": [unit(rng, name, version) for name in names]}
    if rng.random() < 0.3:
        user = {"name": "core", "sshAuthorizedKeys": rng.sample(KEYS, rng.randint(1, 2))}
        config["passwd"] = {"users": [user | some(rng, {"passwordHash": ["$6$sample", ""]}, 0, 1)]}
    return config


def spec(rng: Random, versions: list[str]) -> Object:
    fields: dict[str, list[object]] = {
        "kernelArguments": [rng.choices(ARGUMENTS, k=rng.randint(1, 4)), ["quiet"]],
        "extensions": [["usbguard"], ["kerberos", "usbguard"], ["sandboxed-containers"], []],
        "kernelType": ["default", "realtime", ""],
        "fips": [True, False],
        "osImageURL": ["images.example.com/own-os" + DIGEST, "images.example.com/own-os:1", ""],
        "baseOSExtensionsContainerImage": ["images.example.com/own-extensions" + DIGEST],
    }
    made = some(rng, fields, 0, 3)
    return made | ({"config": ignition(rng, rng.choice(versions))} if rng.random() < 0.85 else {})


def draw(rng: Random, roles: list[str], versions: list[str], count: int) -> list[Object]:
    """Their names sort before, between and after those of the generated sources."""
    prefixes = rng.sample(["00-a", "00-z", "10-a", "50-a", "97-z", "99-a", "99-z", "zz"], count)
    return [machine_config(f"{prefix}-own", rng.choice(roles), spec(rng, versions)) for prefix in prefixes]


def _config(version: str = "3.2.0", **sections: object) -> Object:
    return {"config": {"ignition": {"version": version}, **sections}}


def _files(version: str = "3.2.0", /, **fields: object) -> Object:
    return _config(version, storage={"files": [{"path": "/etc/sample/a", "contents": {"source": "data:,a"}} | fields]})


def _units(*units: Object) -> Object:
    return _config(systemd={"units": list(units)})


def _disk(*partitions: Object) -> Object:
    return _config(storage={"disks": [{"device": "/dev/vdb", "partitions": list(partitions)}]})


def _filesystem(**fields: object) -> Object:
    return _config(storage={"filesystems": [{"device": "/dev/vdb1", "format": "xfs"} | fields]})


def _arguments(**lists: list[str]) -> Object:
    return _config("3.3.0", kernelArguments=lists)


def _spec_2(**storage: object) -> Object:
    return _config("2.2.0", storage=storage)


_ON_ROOT = {"filesystem": "root", "path": "/etc/sample/a"}

# The specs of one set each: rare fields, and what some or all releases refuse.
CASES: dict[str, list[Object]] = {
    "no-config": [{}],
    "empty-config": [{"config": {}}],
    "no-version": [{"config": {"storage": {}}}],
    **{f"spec-{version}": [_config(version)] for version in ("2.0.0", "2.1.0", "2.3.0", "3.6.0", "3.2", "1.0.0")},
    "unknown-fields": [_files(colour="red") | {"colour": "red"}, _config(colour={"red": 1})],
    "unknown-user-field": [_config(passwd={"users": [{"name": "core", "colour": "red"}]})],
    "relative-path": [_files(path="etc/a")],
    "unclean-path": [_files(path="/etc//sample/../a")],
    "path-twice": [_config(storage={"files": [{"path": "/etc/a"}, {"path": "/etc/a"}]})],
    "no-contents": [_config(storage={"files": [{"path": "/etc/a"}, {"path": PATHS[3], "mode": 0o600}]})],
    "overwrite-without-source": [_files(contents={}, overwrite=True)],
    "mode-as-text": [_files(mode="0644")],
    "mode-too-large": [_files(mode=0o10000)],
    "setuid-in-3.2": [_files(mode=0o4755)],
    "setuid-in-3.4": [_files("3.4.0", mode=0o4755)],
    "bad-data-url": [_files(contents={"source": "data:;base64,!"})],
    "bad-compression": [_files(contents={"source": "data:,a", "compression": "xz"})],
    "remote-file": [_files(contents={"source": "https://files.example.com/a"})],
    "append": [_files(append=[{"source": "data:,b"}]), _files(append=[{"source": "data:,b"}])],
    "gzip-then-plain": [_files(contents={"source": "data:,a", "compression": "gzip"}), _files()],
    "gzip-then-mode": [_files(contents={"source": "data:,a", "compression": "gzip"}), _files(contents={}, mode=0o600)],
    "owner-by-id-and-name": [_files(user={"id": 0, "name": "root"})],
    "link-over-file": [_files(), _config(storage={"links": [{"path": "/etc/sample/a", "target": "/etc/b"}]})],
    "file-over-directory": [_config(storage={"directories": [{"path": "/etc/sample/a", "mode": 0o755}]}), _files()],
    "file-over-unit": [
        _config(
            storage={"files": [{"path": "/etc/systemd/system/a.service"}]},
            systemd={"units": [{"name": "a.service", "contents": UNITS[0]}]},
        )
    ],
    "unit-without-type": [_units({"name": "a"})],
    "unit-twice": [_units({"name": "a.service"}, {"name": "a.service"})],
    "unit-unreadable": [_units({"name": "a.service", "contents": "[Service"})],
    "drop-in-without-conf": [_units({"name": "a.service", "dropins": [{"name": "a"}]})],
    "partitions": [
        _disk({"label": "a", "number": 1, "sizeMiB": 100}, {"label": "b", "startMiB": 0}),
        _disk({"label": "c", "number": 1}, {"label": "b", "sizeMiB": 2000000}),
    ],
    "filesystems": [_filesystem(path="/var/a", options=["-f"]), _filesystem(path="/var/b", options=["-f"])],
    "luks-and-raid": [
        _config(storage={"luks": [{"name": "a", "device": "/dev/vdb", "clevis": {"tpm2": True}}]}),
        _config(storage={"raid": [{"name": "a", "level": "raid1", "devices": ["/dev/vdc", "/dev/vdd"]}]}),
    ],
    "other-user": [_config(passwd={"users": [{"name": "a", "groups": ["b"]}], "groups": [{"name": "b", "gid": 7}]})],
    "ignition-settings": [{"config": {"ignition": {"version": "3.2.0", "timeouts": {"httpTotal": 5}}}}],
    "ignition-arguments": [_arguments(shouldExist=["a", "b"]) | {"kernelArguments": ["b", "c"]}],
    "ignition-arguments-removed": [_arguments(shouldExist=["a", "b"]), _arguments(shouldNotExist=["a"])],
    "repeated-arguments": [{"kernelArguments": ["a", "a", "b c"]}, {"kernelArguments": ["c", "a", "b c"]}],
    "spec-2-append": [_spec_2(files=[_ON_ROOT | {"append": True, "contents": {"source": "data:,a"}}])],
    "spec-2-append-off": [_spec_2(files=[_ON_ROOT | {"append": False, "contents": {"source": "data:,a"}}])],
    "spec-2-no-contents": [_spec_2(files=[_ON_ROOT])],
    "spec-2-no-filesystem": [_spec_2(files=[{"path": "/etc/a"}])],
    "spec-2-directory": [_spec_2(directories=[_ON_ROOT | {"mode": 0o755}])],
    "spec-2-link": [_spec_2(links=[_ON_ROOT | {"target": "/etc/b"}])],
    "spec-2-networkd": [_config("2.2.0", networkd={"units": [{"name": "a.network", "contents": "[Match]\n"}]})],
    "kernel-64k": [{"kernelType": "64k-pages"}, {"kernelType": "default"}],
    "kernel-unknown": [{"kernelType": "fast"}],
    "kernel-devel-with-realtime": [{"kernelType": "realtime"}, {"extensions": ["kernel-devel"]}],
    "fips-as-text": [{"fips": "true"}],
    "extension-without-config": [{"extensions": ["unknown"]}],
    **{
        f"extension-{name}": [_config() | {"extensions": [name]}]
        for name in ("unknown", "kernel-devel", "ipsec", "wasm", "sysstat", "two-node-ha")
    },
}
