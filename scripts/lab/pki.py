"""Keys and certificates."""

import subprocess
from pathlib import Path


def ssh_key(path: Path, *options: str, passphrase: str = "") -> Path:
    subprocess.run(
        ["ssh-keygen", "-q", "-C", "lab", "-N", passphrase, "-f", path, *(options or ["-t", "ed25519"])], check=True
    )
    return path


class Authority:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self.certificate, self.key = self._request(name, f"/CN={name}")

    def issue(self, name: str, addresses: str, group: str = "lab") -> tuple[Path, Path]:
        """A certificate and its key. `addresses` is a subjectAltName."""
        extensions = ["-addext", f"subjectAltName={addresses}", "-addext", "basicConstraints=CA:FALSE"]
        return self._request(
            name, f"/O={group}/CN={name}", "-CA", str(self.certificate), "-CAkey", str(self.key), *extensions
        )

    def _request(self, name: str, subject: str, *options: str) -> tuple[Path, Path]:
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        command = [
            "openssl",
            "req",
            "-x509",
            "-noenc",
            "-days",
            "36500",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
        ]
        subprocess.run(
            [*command, "-subj", subject, "-out", certificate, "-keyout", key, *options], check=True, capture_output=True
        )
        return certificate, key
