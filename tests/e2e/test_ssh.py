"""Keys, host keys and routes, against a real sshd."""

import os
import pty
import shutil
import subprocess

import pytest

from harness import BOOTSTRAP, NODES, SERVED, Bundle
from lab.pki import ssh_key
from lab.system import until

KEY_KINDS = {
    "ed25519": ["-t", "ed25519"],
    "ecdsa": ["-t", "ecdsa"],
    "ecdsa-pem": ["-t", "ecdsa", "-b", "384", "-m", "PEM"],
    "rsa": ["-t", "rsa", "-b", "2048"],
    "rsa-pem": ["-t", "rsa", "-b", "2048", "-m", "PEM"],
    "rsa-pkcs8": ["-t", "rsa", "-b", "2048", "-m", "PKCS8"],
}


def authorize(lab, key):
    for host in lab.hosts:
        shutil.copy(f"{key}.pub", host.root / "lab/authorized_keys")
    return key


@pytest.fixture
def agent(bootdrift):
    socket = bootdrift.folder / "agent"
    process = subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL)
    until(socket.exists, socket)
    bootdrift.env["SSH_AUTH_SOCK"] = str(socket)
    yield lambda key: subprocess.run(["ssh-add", "-q", key], env=bootdrift.env, check=True)
    process.kill()


@pytest.mark.parametrize("passphrase", ["", "open sesame"])
@pytest.mark.parametrize("kind", KEY_KINDS)
def test_every_kind_of_key(lab, bootdrift, kind, passphrase):
    key = authorize(lab, ssh_key(bootdrift.folder / "key", *KEY_KINDS[kind], "-a", "2", passphrase=passphrase))
    bootdrift.env["BOOTDRIFT_KEY_PASSPHRASE"] = passphrase
    assert bootdrift.gather("--bootstrap", BOOTSTRAP, "--master", NODES[0], "--key", key).errors == {}


def test_a_key_saved_on_windows(lab, bootdrift):
    key = bootdrift.folder / "key"
    key.write_text(lab.key.read_text().strip().replace("\n", "\r\n"), encoding="utf-8-sig")
    assert bootdrift.gather("--master", BOOTSTRAP, "--key", key).errors == {}


def test_a_passphrase_is_asked_for_on_the_terminal(lab, bootdrift):
    key = authorize(lab, ssh_key(bootdrift.folder / "key", passphrase="open sesame"))
    assert "needs a passphrase" in bootdrift.fail_to_gather("--master", BOOTSTRAP, "--key", key)
    ours, theirs = pty.openpty()
    command = ["setsid", "-wc", bootdrift.binary, "gather", "--master", BOOTSTRAP, "--key", key, "-o", bootdrift.output]
    process = subprocess.Popen(command, env=bootdrift.env, stdin=theirs, stdout=subprocess.DEVNULL)
    assert os.read(ours, 1000).startswith(b"Passphrase for")
    os.write(ours, b"open sesame\n")
    assert process.wait(60) == 0
    assert Bundle(bootdrift.output).errors == {}
    bootdrift.env["BOOTDRIFT_KEY_PASSPHRASE"] = "wrong"
    assert "is its passphrase right?" in bootdrift.fail_to_gather("--master", BOOTSTRAP, "--key", key)


def test_the_agents_ninth_key_is_reached(lab, bootdrift, agent):
    for n in range(8):
        agent(ssh_key(bootdrift.folder / f"other-{n}"))
    assert "was refused" in bootdrift.fail_to_gather("--master", BOOTSTRAP)
    agent(lab.key)
    assert NODES[0] in bootdrift.gather("--bootstrap", BOOTSTRAP).sources["nodes/master-0"]["route"]


def test_the_usual_keys_are_found(lab, bootdrift):
    (bootdrift.folder / ".ssh").mkdir()
    authorize(lab, ssh_key(bootdrift.folder / ".ssh/id_ecdsa", "-t", "ecdsa"))
    assert bootdrift.gather("--master", BOOTSTRAP).errors == {}


def test_ipv6_and_ports(lab, bootdrift):
    lab.bootstrap.start("Port 22\nPort 2222\n")
    bundle = bootdrift.gather("--key", lab.key, "--bootstrap", "[2001:db8::10]:2222", "--master", "2001:db8::10")
    assert bundle.errors == {}
    assert bundle.sources["bootstrap"]["route"] == "SSH to core@[2001:db8::10]:2222"


def test_a_server_with_only_fips_algorithms(lab, bootdrift):
    lab.bootstrap.start(
        "KexAlgorithms ecdh-sha2-nistp256\nCiphers aes256-ctr\nMACs hmac-sha2-256\n"
        "HostKeyAlgorithms ecdsa-sha2-nistp256\nPubkeyAcceptedAlgorithms rsa-sha2-256,rsa-sha2-512\n"
    )
    assert "FIPS" in bootdrift.fail_to_gather("--master", BOOTSTRAP, "--key", lab.key)
    key = authorize(lab, ssh_key(bootdrift.folder / "key", *KEY_KINDS["rsa"]))
    assert bootdrift.gather("--master", BOOTSTRAP, "--key", key).errors == {}


def test_a_jump_host_leads_to_nodes_and_the_api(lab, bootdrift):
    assert "no answer" in bootdrift.fail_to_gather("--master", NODES[0], "--key", lab.key, "--host-timeout", 1)
    lab.kubeconfig.with_name("inner").write_text(lab.api.kubeconfig("192.0.2.17"))
    bundle = bootdrift.gather(
        "--jump", f"core@{BOOTSTRAP}", "--key", lab.key, "--kubeconfig", lab.kubeconfig.with_name("inner")
    )
    assert bundle.errors == {}
    assert bundle.sources["nodes/master-2"]["route"].endswith(f"through {BOOTSTRAP}")
    assert "host_key" in bundle.sources["jump"]


@pytest.mark.parametrize("settings", ["", "RekeyLimit 512K\n"])
def test_a_large_file_crosses_a_tunnel_whole(lab, bootdrift, settings):
    for host in lab.hosts:
        host.start(settings)
    # More than a channel's window of 2 MiB, in lines that are all different.
    text = "".join(f"line {n} {'of a large file ' * 5}\n" for n in range(30_000))
    lab.nodes[0].write("/etc/machine-config-daemon/bootstrapconfigdiff", text)
    bundle = bootdrift.gather("--bootstrap", BOOTSTRAP, "--master", NODES[0], "--key", lab.key, "--keep-secrets")
    assert bundle.files[f"nodes/{NODES[0]}/etc/machine-config-daemon/bootstrapconfigdiff"] == text.encode()


def configure(bootdrift, text):
    (bootdrift.folder / ".ssh").mkdir(exist_ok=True)
    (bootdrift.folder / ".ssh/config").write_text(text, encoding="utf-8-sig", newline="\r\n")


def test_the_ssh_config_names_hosts_keys_and_hops(lab, bootdrift):
    lab.bootstrap.start("Port 2222\n")
    shutil.copy(lab.key, bootdrift.folder / "lab key")
    (bootdrift.folder / "nodes.conf").write_text(f"Host far\n HostName {NODES[1]}\n ProxyJump gate,{NODES[0]}\n")
    configure(
        bootdrift,
        f"Include {bootdrift.folder}/nodes.conf\n"
        f"Host gate\n HostName {BOOTSTRAP}\n Port 2222\n User root\n"
        f'Match exec "touch {bootdrift.folder}/ran"\n Port 1\n'
        'Host *\n IdentityFile "~/lab key"\n User nobody\n AddKeysToAgent confirm\n',
    )
    bundle = bootdrift.gather("--master", "far", "--master", "gate")
    assert bundle.errors == {} and f"nodes/far/{SERVED}" in bundle.files
    assert bundle.sources["nodes/far"]["route"] == f"SSH to core@{NODES[1]} through {NODES[0]}"
    assert bundle.sources["nodes/gate"]["route"] == f"SSH to root@{BOOTSTRAP}:2222"
    assert not (bootdrift.folder / "ran").exists()
    assert "no SSH key" in bootdrift.fail_to_gather("--master", BOOTSTRAP, "--ssh-config", "/dev/null")


def test_a_broken_ssh_config_is_passed_over(lab, bootdrift):
    configure(bootdrift, "Host *\n Port many\n")
    assert bootdrift.gather("--master", BOOTSTRAP, "--key", lab.key).errors == {}
    assert ".ssh/config: expected port number" in bootdrift.said


@pytest.mark.parametrize("hashed", [False, True])
def test_host_keys(lab, bootdrift, hashed):
    def record(public):
        known.write_text(f"not a line\n{BOOTSTRAP} {public.read_text()}")
        if hashed:
            known.write_text(known.read_text().split("\n", 1)[1])
            subprocess.run(["ssh-keygen", "-Hf", known], check=True, capture_output=True)

    known = bootdrift.folder / ".ssh/known_hosts"
    known.parent.mkdir()
    target = ["--master", BOOTSTRAP, "--key", lab.key]
    # The host would rather show its Ed25519 key.
    own = lab.bootstrap.root / "lab/host_ecdsa.pub"
    record(own)
    fingerprint = subprocess.check_output(["ssh-keygen", "-lf", own], text=True).split()[1]
    assert bootdrift.gather(*target).sources[f"nodes/{BOOTSTRAP}"]["host_key"] == fingerprint
    record(lab.nodes[0].root / "lab/host_ecdsa.pub")
    before = known.read_text()
    assert "pass --ignore-known-hosts" in bootdrift.fail_to_gather(*target)
    assert bootdrift.gather(*target, "--ignore-known-hosts").errors == {}
    assert known.read_text() == before
