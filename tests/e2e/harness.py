"""Running the binary as a user with an empty home would, and reading what it leaves."""

import base64
import binascii
import io
import json
import re
import subprocess
import tarfile
import zlib
from pathlib import Path
from urllib.parse import unquote_to_bytes

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
BOOTSTRAP = "192.0.2.10"
NODES = ["192.0.2.20", "192.0.2.21", "192.0.2.22"]
SERVED = "etc/mcs-machine-config-content.json"


def layers(data, depth=6):
    """`data`, and all that tar, gzip, base64 and percent-encoding hide in it."""
    yield data
    if not depth:
        return
    if data[:2] == b"\x1f\x8b":
        # As far as it goes: a report may wrap or shorten a data URL.
        inner = [zlib.decompressobj(wbits=31).decompress(data)]
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            inner = [tar.extractfile(member).read() for member in tar if member.isfile()]
    else:
        inner = [unquote_to_bytes(data)] if re.search(rb"%[0-9A-F]{2}", data) else []
        for run in set(re.findall(rb"[A-Za-z0-9+/]{16,}", data)):
            try:
                inner.append(base64.b64decode(run + b"=="))
            except binascii.Error:
                continue
    for layer in inner:
        yield from layers(layer, depth - 1)


def secrets_in(data):
    """Every secret of the samples and the lab starts with FAKE-, or is a private key."""
    return {found for layer in layers(data) for found in re.findall(rb"FAKE-[a-z]+|BEGIN [A-Z ]*PRIVATE KEY", layer)}


class Bundle:
    def __init__(self, path):
        self.path = path
        with tarfile.open(path) as tar:
            self.files = {member.name.split("/", 1)[1]: tar.extractfile(member).read() for member in tar}
        self.manifest = json.loads(self.files["manifest.json"])
        self.sources = {source["name"]: source for source in self.manifest["sources"]}
        self.items = {item["path"]: item for item in self.manifest["items"]}
        self.errors = {name: source["error"] for name, source in self.sources.items() if "error" in source}


class Bootdrift:
    def __init__(self, binary, folder):
        self.binary, self.folder = binary.resolve(), folder
        self.env = {"PATH": "/usr/sbin:/usr/bin", "HOME": str(folder)}
        self.output = folder / "bundle.tar.gz"

    def start(self, *args, program=None, **streams):
        command = [program or self.binary, *map(str, args)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, start_new_session=True, **pipes)

    def run(self, *args, status=0, program=None):
        process = self.start(*args, program=program)
        out, err = process.communicate(timeout=120)
        # pytest shows this when any later assertion fails.
        print(out + err)
        assert process.returncode == status
        assert not secrets_in((out + err).encode())
        return out + err

    def gather(self, *args):
        self.said = self.run("gather", "-o", self.output, "--force", *args)
        if "--keep-secrets" not in args:
            assert not secrets_in(self.output.read_bytes())
        return Bundle(self.output)

    def fail_to_gather(self, *args):
        said = self.run("gather", "-o", self.output, "--force", *args, status=2)
        return " ".join(said.split())

    def report(self, *inputs):
        return json.loads(self.start("diff", "--format", "json", *(inputs or [self.output])).communicate()[0])


def born(sample):
    """The rendered config that a sample's control plane was served."""
    return json.loads((TESTDATA / sample / "nodes/master-0" / SERVED).read_text())


def causes(report):
    return [(cause["object"], cause["confidence"]) for cause in report["pools"][0]["causes"]]


def alarms(report):
    return [(each["check"], each["subject"]) for each in report["findings"] if each["severity"] != "note"]


NO_PROXY_PROVEN = [("Proxy/cluster", "proven")]
