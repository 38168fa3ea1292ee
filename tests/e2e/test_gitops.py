"""Repositories, built by the real oc and helm; and the jobs and the role of docs/pull-request.md."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest
import yaml

from harness import ROOT, TESTDATA
from shell import run, stand_in, write
from synth.configs import MCO, file, make, source, to_yaml

EXAMPLES = ROOT / "docs/examples"
CLUSTER = TESTDATA / "healthy/cluster"
GIT = "git -c user.name=test -c user.email=test@example.com"


def motd(text="Welcome\n", **spec):
    return source("60-motd", "worker", {"storage": {"files": [file("/etc/motd", text)]}}, **spec)


def workers(bootdrift, arguments, status=0):
    report = json.loads(run(bootdrift, f"bootdrift preview {CLUSTER} --format json {arguments}", status))
    return next(pool for pool in report["pools"] if pool["name"] == "worker") | {"findings": report["findings"]}


def name_for(bootdrift, bare):
    write(bootdrift.folder, {"bare.yaml": to_yaml(bare)})
    return workers(bootdrift, "--apply bare.yaml")["to"]


OVERLAY = {
    "base/kustomization.yaml": "resources: [motd.yaml]\n",
    "base/motd.yaml": "# The greeting.\n" + to_yaml(motd()),
    "clusters/prod/kustomization.yaml": "resources: [../../base]\npatches: [{path: smt.yaml}]\n",
    "clusters/prod/smt.yaml": to_yaml(
        make(f"{MCO}/v1", "MachineConfig", "60-motd", spec={"kernelArguments": ["nosmt"]})
    ),
}


def test_an_overlay_gets_the_name_of_what_it_builds(bootdrift):
    write(bootdrift.folder, OVERLAY)
    answer = workers(bootdrift, "--apply clusters/prod --fail-on reboot", status=1)
    assert answer["to"] == name_for(bootdrift, motd(kernelArguments=["nosmt"]))
    assert (answer["findings"][0]["file"], answer["findings"][0]["line"]) == ("base/motd.yaml", 2)


def test_a_chart_is_built_with_its_values(bootdrift):
    chart = {
        "chart/Chart.yaml": "apiVersion: v2\nname: site\nversion: 1.0.0\n",
        "chart/values.yaml": "argument: quiet\n",
        "chart/templates/motd.yaml": to_yaml(motd(kernelArguments=["ARGUMENT"])).replace(
            "ARGUMENT", "{{ .Values.argument }}"
        ),
        "prod.yaml": "argument: nosmt\n",
    }
    write(bootdrift.folder, chart)
    answer = workers(bootdrift, "--apply chart --values prod.yaml")
    assert answer["to"] == name_for(bootdrift, motd(kernelArguments=["nosmt"]))
    assert answer["files"] == ["chart/templates/motd.yaml"]


def test_a_butane_config_is_given_to_butane(bootdrift):
    write(bootdrift.folder, {"site/motd.bu": "variant: openshift\nversion: 4.16.0\n", "output": to_yaml(motd())})
    stand_in(bootdrift, "butane", '[ "$*" = "--files-dir ./site ./site/motd.bu" ] && cat output')
    answer = workers(bootdrift, "--apply site")
    assert (answer["to"], answer["files"]) == (name_for(bootdrift, motd()), ["site/motd.bu"])


def test_preflight_reads_the_config_map_that_ztp_gets(bootdrift):
    files = {
        "extra/kustomization.yaml": "configMapGenerator: [{name: extra, files: [motd.yaml]}]\n",
        "extra/motd.yaml": to_yaml(motd(kernelType="none")),
    }
    write(bootdrift.folder, files)
    report = json.loads(run(bootdrift, "bootdrift preflight extra --installer ztp --release 4.20 --format json", 1))
    assert (report["outcome"], report["findings"][0]["file"]) == ("render fails", "extra/motd.yaml")


@pytest.fixture
def reader(running_lab, bootdrift):
    """The kubeconfig of the documented service account."""
    running_lab.load(TESTDATA / "healthy")
    script = (
        f"oc apply -f {EXAMPLES}/preview-role.yaml >&2; oc create token bootdrift-preview -n default --duration 720h"
    )
    token = run(bootdrift, script, KUBECONFIG=running_lab.kubeconfig).strip()
    write(bootdrift.folder, {"reader": running_lab.api.kubeconfig(user={"token": token})})
    return bootdrift.folder / "reader"


def test_the_role_is_enough_and_has_no_right_to_spare(reader, running_lab, bootdrift):
    write(bootdrift.folder, {"motd.yaml": to_yaml(motd())})
    running_lab.api.forget_requests()
    command = "bootdrift preview --apply motd.yaml --format json"
    limited, full = (json.loads(run(bootdrift, command, KUBECONFIG=it)) for it in [reader, running_lab.kubeconfig])
    assert (limited["pools"], limited["findings"]) == (full["pools"], full["findings"])
    assert limited["pools"][1]["to"] != limited["pools"][1]["from"]

    asked = [(each.verb, each.uri.split("?")[0]) for each in running_lab.api.requests()]
    rules = [
        rule
        for each in yaml.safe_load_all((EXAMPLES / "preview-role.yaml").read_text())
        for rule in each.get("rules", [])
    ]
    for rule in rules:
        [verb], [group] = rule["verbs"], rule["apiGroups"]
        for resource in rule["resources"]:
            end = "/".join([resource, *rule.get("resourceNames", [])])
            assert any(verb == used and group in uri and uri.endswith(f"/{end}") for used, uri in asked), resource


@pytest.fixture(params=["reboot", "harmless"])
def pull_request(request, bootdrift):
    """A repository whose HEAD is a pull request. Gives the base's commit, and whether the job must fail."""
    shop = to_yaml(make("v1", "Namespace", "shop"))
    write(
        bootdrift.folder,
        {"clusters/prod/kustomization.yaml": "resources: [shop.yaml]\n", "clusters/prod/shop.yaml": shop},
    )
    base = run(bootdrift, f"git init -q .; git add clusters; {GIT} commit -qm base; git rev-parse HEAD").strip()
    added = to_yaml(motd() if request.param == "reboot" else make("v1", "Namespace", "blog"))
    write(
        bootdrift.folder,
        {"clusters/prod/kustomization.yaml": "resources: [shop.yaml, new.yaml]\n", "clusters/prod/new.yaml": added},
    )
    run(bootdrift, f"git add clusters; {GIT} commit -qm change")
    return base, request.param == "reboot"


def check_comment(comment, reboots):
    assert ("| `worker` | 1 | reboot | `clusters/prod/new.yaml` |" in comment) == reboots
    assert ("No disruption" in comment) != reboots
    assert "shop" not in comment


def test_the_github_job(reader, pull_request, bootdrift):
    base, reboots = pull_request
    job = yaml.safe_load((EXAMPLES / "github-preview.yaml").read_text())["jobs"]["preview"]
    variables = {"CLUSTER": reader.read_text(), "BASE": base, "NUMBER": "7", "GH_TOKEN": "none"}
    assert variables.keys() == job["steps"][1]["env"].keys()
    stand_in(bootdrift, "gh", '[ "$1 $2 $3 $4" = "pr comment 7 --body-file" ] && cp "$5" posted')
    log = run(bootdrift, job["steps"][1]["run"], int(reboots), **job["env"], **variables)
    check_comment((bootdrift.folder / "posted").read_text(), reboots)
    assert ("::error file=clusters/prod/new.yaml,line=1" in log) == reboots


def test_the_gitlab_job(reader, pull_request, bootdrift):
    base, reboots = pull_request
    posted = {}

    class GitLab(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            posted[self.path, self.headers["PRIVATE-TOKEN"]] = form["body"][0]
            self.send_response(201)
            self.end_headers()

    job = yaml.safe_load((EXAMPLES / "gitlab-preview.yaml").read_text())["preview"]
    with HTTPServer(("127.0.0.1", 0), GitLab) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        variables = {
            "PREVIEW_KUBECONFIG": reader,
            "PREVIEW_TOKEN": "token",
            "CI_API_V4_URL": f"http://127.0.0.1:{server.server_port}/api/v4",
            "CI_PROJECT_ID": 3,
            "CI_MERGE_REQUEST_IID": 7,
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
        }
        run(bootdrift, "\n".join(job["script"]), int(reboots), **job["variables"], **variables)
    check_comment(posted["/api/v4/projects/3/merge_requests/7/notes", "token"], reboots)
    marks = json.loads((bootdrift.folder / "code-quality.json").read_text())
    assert [mark["location"]["path"] for mark in marks] == ["clusters/prod/new.yaml"] * reboots
