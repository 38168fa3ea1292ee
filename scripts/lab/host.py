"""A host: a real sshd with a root folder, a hostname and a network of its own."""

import shutil
import signal
import subprocess
from pathlib import Path

from .system import until

SSHD_CONFIG = """\
HostKey /lab/host_ed25519
HostKey /lab/host_ecdsa
AuthorizedKeysFile /lab/authorized_keys
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
PidFile none
"""
# /lab/bin comes first, so that a test can replace a tool with one that fails.
PATH = "/lab/bin:/usr/sbin:/usr/bin"
# The root folder of the operator's containers on a host, below the host's own.
CONTAINER = "lab/container"
SYSTEM_FILES = {
    "etc/passwd": "root:x:0:0::/:/bin/sh\ncore:x:1000:1000::/:/bin/bash\nsshd:x:74:74::/:/bin/false\n",
    "etc/group": "root:x:0:\ncore:x:1000:\n",
    "etc/shadow": "root:*:1::::::\ncore:*:1::::::\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
    "etc/pam.d/other": "auth required pam_unix.so\naccount required pam_permit.so\nsession required pam_permit.so\n",
    "etc/sudoers": f"Defaults secure_path={PATH}, !fqdn\nroot ALL=(ALL) ALL\ncore ALL=(ALL) NOPASSWD: ALL\n",
    "lab/bin/journalctl": "#!/bin/sh\n[ ! -f /lab/journal ] || cat /lab/journal\n",
    "lab/bin/restorecon": "#!/bin/sh\n",
    "lab/bin/systemctl": '#!/bin/sh\necho "$*" >>/tmp/systemctl.log\n',
    "lab/bin/rpm-ostree": "#!/bin/sh\ncat /lab/rpm-ostree-status.json\n",
}
# These mounts exist only in the host's own namespace. From outside, its root is a plain folder.
ENTER = """
cd "$1"; hostname "${1##*/}"; shift
for tool in usr/bin usr/sbin usr/lib usr/lib64 usr/libexec; do
  [ ! -d "/$tool" ] || mount --bind -o ro "/$tool" "$tool"
done
mount --rbind /dev dev
exec chroot . "$@"
"""


def inside(root: Path, *command: str) -> list[str]:
    """`command`, to be run on the host whose root folder this is."""
    return ["unshare", "--mount", "--uts", "sh", "-ec", ENTER, "sh", str(root), *command]


class Host:
    def __init__(self, name: str, address: str, root: Path) -> None:
        self.name, self.address, self.root = name, address, root
        self.log = root.with_name(f"{name}.log")
        self.sshd: subprocess.Popen[bytes] | None = None
        for top in [root, root / CONTAINER]:
            for folder in ["usr/bin", "usr/sbin", "usr/lib", "usr/lib64", "usr/libexec", "dev", "lab"]:
                (top / folder).mkdir(parents=True)
            for link in ["bin", "sbin", "lib", "lib64"]:
                (top / link).symlink_to(f"usr/{link}")
        # The daemon's pod mounts its node's disk here.
        (root / "rootfs").symlink_to(".")

    def write(self, path: str, text: str, mode: int = 0o644) -> None:
        target = self.root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
        target.chmod(0o755 if text.startswith("#!") else mode)

    def give_templates(self, templates: Path) -> Path:
        """Copies a folder of templates into the operator's containers, until the next `reset`."""
        return Path(shutil.copytree(templates, self.root / CONTAINER / "etc/mcc/templates"))

    def reset(self, disk: Path | None) -> None:
        """A fresh system, with the files of `disk`, a folder or a tarball of one."""
        for folder in ["etc", "var", "opt", "run", "proc", "home", "root", "tmp", "usr/local", "lab/bin"]:
            shutil.rmtree(self.root / folder, ignore_errors=True)
        for folder in ["etc", "lab/bin"]:
            shutil.rmtree(self.root / CONTAINER / folder, ignore_errors=True)
        (self.root / "lab/journal").unlink(missing_ok=True)
        if disk and disk.is_dir():
            shutil.copytree(disk, self.root, symlinks=True, dirs_exist_ok=True)
        elif disk:
            subprocess.run(["tar", "-xpf", disk, "--strip-components=1", "-C", self.root], check=True)
        for folder in ["run/sshd", "tmp"]:
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        for path, text in SYSTEM_FILES.items():
            self.write(path, text, 0o440 if path == "etc/sudoers" else 0o644)
        self.write("etc/hosts", f"127.0.0.1 localhost {self.name}\n192.0.2.17 api.lab.example\n")
        for private in ["etc/mcc", "etc/mcs", "etc/machine-config-daemon", "etc/mcs-machine-config-content.json"]:
            if (place := self.root / private).exists():
                place.chmod(0o700 if place.is_dir() else 0o600)

    def start(self, settings: str = "") -> None:
        """Starts sshd, unless it is already running with these settings."""
        config = self.root / "lab/sshd_config"
        if self.sshd and config.read_text() == settings + SSHD_CONFIG:
            return
        self.stop()
        config.write_text(settings + SSHD_CONFIG)
        sshd = inside(self.root, "/usr/sbin/sshd", "-D", "-e", "-f", "/lab/sshd_config")
        with self.log.open("w") as log:
            self.sshd = subprocess.Popen(["ip", "netns", "exec", self.name, *sshd], stderr=log)
        until(lambda: "Server listening" in self.log.read_text(), self.log, 20)

    def stop(self) -> None:
        if self.sshd:
            self.sshd.send_signal(signal.SIGKILL)
            self.sshd.wait()
        self.sshd = None

    def drop_connections(self) -> None:
        """Stops sshd and all its sessions."""
        if self.sshd:
            subprocess.run(["pkill", "-KILL", "--ns", str(self.sshd.pid), "--nslist", "net", "^sshd"], check=True)
        self.stop()
