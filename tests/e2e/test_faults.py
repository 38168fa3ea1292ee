"""Half-dead hosts. Each fault costs its own source, and the bundle stays valid."""

import contextlib
import signal
import socket
import subprocess
import threading
import time

import pytest

from harness import BOOTSTRAP, NO_PROXY_PROVEN, NODES, SERVED, Bundle, alarms, causes
from lab.system import until

# The served config comes first in the stream, and ends before this byte. The next file does not.
HALF_A_TAR = '#!/bin/sh\n/usr/bin/tar "$@" | head -c 6200; touch /tmp/half\n'
STALL = HALF_A_TAR + "sleep 30\n"
TALKATIVE_SHELL = """#!/bin/sh
echo "Welcome. You ran: $2"; echo "tar: ./etc/mcs/bootstrap: Cannot stat: a banner" >&2
/bin/sh "$@"
printf Goodbye; printf Goodbye >&2
"""


def everything(lab):
    return ["--bootstrap", BOOTSTRAP, "--key", lab.key]


def without_api(lab):
    for kubeconfig in (lab.bootstrap.root / "opt/openshift/auth").iterdir():
        kubeconfig.unlink()
    return [*everything(lab), *(f"--master={node}" for node in NODES)]


def test_nothing_gathered_is_exit_2_and_no_file(lab, bootdrift):
    assert "Connection refused" in bootdrift.fail_to_gather("--bootstrap", f"{BOOTSTRAP}:23", "--key", lab.key)
    assert list(bootdrift.folder.iterdir()) == []


def test_dead_hosts_are_waited_for_all_at_once(lab, bootdrift):
    # One after another, these would run into --timeout and say so.
    with socket.create_server(("127.0.0.1", 0), backlog=50) as silent:
        dead = [
            f"127.0.0.1:{silent.getsockname()[1]}",
            *(f"192.0.2.{n}" for n in range(100, 110)),
            *(f"192.0.2.{n}" for n in [23, 24, 25, 26, 30]),
        ]
        bundle = bootdrift.gather(
            *everything(lab), *(f"--master={host}" for host in [*dead, NODES[0]]), "--host-timeout=3", "--timeout=15"
        )
    assert len(bundle.errors) == len(dead)
    assert not any("--timeout" in error for error in bundle.errors.values())
    assert "no answer for 3 s" in next(iter(bundle.errors.values()))
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN


def test_a_slow_link_that_breaks_packets_up(lab, bootdrift):
    def carry(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1500):
                time.sleep(0.04)
                sink.sendall(data)
        sink.close()

    def relay():
        with contextlib.suppress(OSError):
            while True:
                ends = near.accept()[0], socket.create_connection((BOOTSTRAP, 22))
                for way in [ends, ends[::-1]]:
                    threading.Thread(target=carry, args=way, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as near:
        threading.Thread(target=relay, daemon=True).start()
        bundle = bootdrift.gather(
            "--bootstrap", f"127.0.0.1:{near.getsockname()[1]}", "--key", lab.key, "--host-timeout=30"
        )
    assert bundle.errors == {} and not any(item.get("failed") for item in bundle.items.values())
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN


def test_a_host_that_stalls_keeps_what_it_sent(lab, bootdrift):
    lab.nodes[1].write("/lab/bin/tar", STALL)
    bundle = bootdrift.gather(*without_api(lab), "--host-timeout=3")
    assert bundle.errors[f"nodes/{NODES[1]}"].startswith("no answer for 3 s")
    assert {f"nodes/{node}/{SERVED}" for node in NODES} <= set(bundle.files)
    assert bootdrift.report()["verdict"] == "inconclusive"


def test_a_connection_cut_in_the_middle_of_a_file(lab, bootdrift):
    lab.nodes[1].write("/lab/bin/tar", STALL)
    lab.nodes[1].write("/etc/machine-config-daemon/currentconfig", '{"password": "FAKE-half-' + "1a" * 2000)
    process = bootdrift.start("gather", "-o", bootdrift.output, *without_api(lab))
    until((lab.nodes[1].root / "tmp/half").exists, lab.nodes[1].log)
    lab.nodes[1].drop_connections()
    assert process.wait(60) == 0
    bundle = Bundle(bootdrift.output)
    assert bundle.errors[f"nodes/{NODES[1]}"].startswith("the connection was lost")
    assert (
        bundle.items[f"nodes/{NODES[1]}/etc/machine-config-daemon/currentconfig"]["absent"]
        == "the transfer ended before the file was complete"
    )
    assert f"nodes/{NODES[1]}/{SERVED}" in bundle.files


def test_a_sudo_that_wants_a_password(lab, bootdrift):
    lab.bootstrap.write("/etc/sudoers", "Defaults !fqdn\ncore ALL=(ALL) ALL\n", 0o440)
    bundle = bootdrift.gather(*everything(lab), "--kubeconfig", lab.kubeconfig)
    assert "a password is required" in bundle.errors["bootstrap"]
    assert bundle.items["bootstrap/etc/mcc/bootstrap"]["absent"] == "permission denied"
    assert "bootstrap/etc/kubernetes/manifests/coredns.yaml" in bundle.files
    report = bootdrift.report()
    assert (report["verdict"], alarms(report)) == ("drift", [])


def test_an_sshd_that_allows_one_session(lab, bootdrift):
    for host in lab.hosts:
        host.start("MaxSessions 1\n")
    bundle = bootdrift.gather(*everything(lab), "--profile", "node-disk")
    assert bundle.errors == {} and not any(item.get("failed") for item in bundle.items.values())
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN


def test_a_login_shell_that_prints_changes_nothing(lab, bootdrift):
    def gathered():
        bundle = bootdrift.gather(*everything(lab), "--master", NODES[0], "--profile", "node-disk", "--keep-secrets")
        return bundle.errors, bundle.items

    lab.bootstrap.write("/lab/bin/journalctl", "#!/bin/sh\necho no journal >&2; exit 1\n")
    quiet = gathered()
    for host in lab.hosts:
        host.write("/lab/bin/login", TALKATIVE_SHELL)
        host.write("/etc/passwd", (host.root / "etc/passwd").read_text().replace("/bin/bash", "/lab/bin/login"))
    assert gathered() == quiet
    assert quiet[1]["bootstrap/commands/bootkube.log"]["absent"] == "no journal"
    lab.bootstrap.write("/etc/sudoers", "Defaults !fqdn\ncore ALL=(ALL) ALL\n", 0o440)
    assert gathered()[0]["bootstrap"].endswith("sudo: a password is required")


def test_a_bundle_counts_even_if_standard_output_fails(lab, bootdrift):
    command = [bootdrift.binary, "gather", *everything(lab), "-o", bootdrift.output]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, env=bootdrift.env, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 0
    assert "writing to standard output" in done.stderr and f"Wrote {bootdrift.output}" in done.stderr
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN


def test_root_needs_no_sudo(lab, bootdrift):
    lab.bootstrap.write("/etc/sudoers", "", 0o440)
    bundle = bootdrift.gather(*everything(lab), "--user", "root")
    assert bundle.errors == {} and "bootstrap/etc/mcc/bootstrap/manifests.yaml" in bundle.files


def test_a_command_that_hangs_costs_only_itself(lab, bootdrift):
    lab.bootstrap.write("/lab/bin/journalctl", "#!/bin/sh\necho so far; sleep 30\n")
    bundle = bootdrift.gather(*everything(lab), "--host-timeout=3")
    assert bundle.errors == {}
    assert bundle.items["bootstrap/commands/bootkube.log"]["absent"] == "the command did not end in time"
    assert bundle.files["bootstrap/commands/bootkube.log.partial"] == b"so far\n"


def test_a_node_without_ssh_is_read_through_its_pod(lab, bootdrift):
    lab.nodes[2].stop()
    bundle = bootdrift.gather(*everything(lab), "--master", NODES[1], "--master", NODES[2], "--host-timeout=3")
    assert bundle.errors == {}
    assert bundle.sources[f"nodes/{NODES[2]}"]["route"] == "the pod machine-config-daemon-master-2"
    assert bundle.files[f"nodes/{NODES[2]}/{SERVED}"] == bundle.files[f"nodes/{NODES[1]}/{SERVED}"]


def test_a_bootstrap_host_that_is_gone(lab, bootdrift):
    lab.bootstrap.stop()
    bundle = bootdrift.gather(*everything(lab), "--kubeconfig", lab.kubeconfig, "--host-timeout=2")
    assert list(bundle.errors) == ["bootstrap", "config-server"]
    assert bootdrift.report()["pools"][0]["bootstrap"]["origin"] == "node"


@pytest.mark.parametrize(
    "stop, reason", [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "terminated"), (None, "stopped by --timeout")]
)
def test_stopping_early_leaves_a_valid_bundle(lab, bootdrift, stop, reason):
    lab.nodes[1].write("/lab/bin/tar", STALL)
    process = bootdrift.start(
        "gather", "-o", bootdrift.output, *everything(lab), "--host-timeout=60", f"--timeout={60 if stop else 6}"
    )
    # The bootstrap host, the API and two nodes.
    done = 0
    while done < 4:
        done += "done" in process.stderr.readline()
    until((lab.nodes[1].root / "tmp/half").exists, lab.nodes[1].log)
    assert not bootdrift.output.exists()
    if stop:
        process.send_signal(stop)
    assert process.wait(30) == 0
    assert Bundle(bootdrift.output).errors == {"nodes/master-1": reason}
    assert causes(bootdrift.report()) == NO_PROXY_PROVEN
    assert list(bootdrift.folder.iterdir()) == [bootdrift.output]
