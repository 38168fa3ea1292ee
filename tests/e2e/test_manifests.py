"""bootdrift reads a manifest if and only if the real `oc` does."""

import json
import random

from harness import TESTDATA
from spellings import HEAD, MUTATED, RECORD, ask_oc, mutate


def test_oc_still_gives_the_recorded_answers():
    answers = [json.loads(line) for line in RECORD.read_text().splitlines()]
    for answer in answers[::8]:
        assert ask_oc(answer["text"]) == answer["objects"], answer["text"]


def test_preflight_refuses_what_oc_refuses(bootdrift, tmp_path):
    chance = random.Random(2)
    texts = {f"install/openshift/{number}.yaml": HEAD + mutate(MUTATED, chance) for number in range(150)}
    (tmp_path / "install/openshift").mkdir(parents=True)
    for path, text in texts.items():
        (tmp_path / path).write_bytes(text.encode())

    report = json.loads(bootdrift.run("preflight", "install", "--release", "4.20", "--format", "json", status=1))
    unread = [each for each in report["findings"] if each["check"] in ("unreadable-manifest", "not-an-object")]
    refused = {each["file"] for each in unread if each["severity"] == "error"}
    undecided = {each["file"] for each in unread} - refused
    assert 20 < len(refused) < len(texts) - 20
    assert len(undecided) < 5
    assert refused == {path for path, text in texts.items() if path not in undecided and ask_oc(text) is None}


def test_preview_refuses_what_oc_refuses(bootdrift, tmp_path):
    head = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n"
    for text in (head, head + "\t\n", head + "\t# b\n", head + "# \x1b\n", head + "---\n\ufeff" + head):
        (tmp_path / "change.yaml").write_bytes(text.encode())
        status = 2 if ask_oc(text) is None else 0
        bootdrift.run("preview", TESTDATA / "healthy/cluster", "--apply", "change.yaml", status=status)
