"""Odd ways to spell a manifest, and what the real `oc` makes of each.

Run this file to record its answers in testdata/spellings.jsonl, to which `cargo test` holds bootdrift's reader.
"""

import json
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from lab.apiserver import tool

RECORD = Path(__file__).resolve().parents[2] / "testdata/spellings.jsonl"
HEAD = "apiVersion: x/v1\nkind: K\n"
JSON = '{"apiVersion": "x/v1", "kind": "K", "v": %s}'

SCALARS = r"""y Y yes YES yEs n No on ON oN off true TRUE tRUE ~ null Null nULL 0644 0o644 0O17 0x1F 0X1f -0x1f 0b11 -0b11 0b-1 0x-1 08 089.5
    1_000 _1 1__0 +1 -0 +-1 1e3 1E+3 1e 1. .5 -.5 ._5 .5_5 .5e3 . 4.10 1e999 1.5e-7 1234567.0 .inf -.INF .nan +inf NaN 1:30 0x 9223372036854775807
    2001-01-02 2001-01-02T03:04:05Z = << - -a ? ?a : :a a: a:b a#b a,b @a `a %a *a &a ! !a a! a!, a? a?b data:,a a:] | > {{a}} {} [] '' "" 'a''b'
    "\/" "\\/" "\'" "\\'" 'a\' a\' "\q" "\x41" "\x4" "\e\0\_\N\L" "\u00e9" "\ud83d\ude00" "\U0001F600" "\U00100000\'" "a"b"""
TAGGED = """!!str 1|!!str|!!int '1'|!!int a|!!int 1.5|!!float 1|!!float a|!!bool yes|!!bool 1|!!null ~|!!null a|!!binary aGk=|!!binary aGk|\
!!binary /+8=|!!timestamp 2001-1-2|!!timestamp 2001-2-30|!!map a|!!seq {a: 1}|!!set {a}|!own 1|! 1|!e!a 1|!<tag:yaml.org,2002:str> 1"""
BODIES = [
    "a: 1\na: 2\n",
    "a: {b: 1}\na: {c: 2}\n",
    "a: &m {b: 1, c: 1}\nd:\n  b: 2\n  <<: *m\n  c: 2\n",
    "a: &m {b: 1}\nc: &n {b: 2, d: 2}\ne:\n  <<: [*m, *n]\n",
    "a: &m [{b: 1}]\nc:\n  <<: *m\n",
    "a:\n  '<<': {b: 1}\n  !!merge <<: {c: 1}\n",
    "a: &m [*m]\n",
    "a: &m [&m 1, *m]\nb: *m\n",
    "a: &m y\n*m : 1\n",
    "a: &m.n 1\n",
    "? a\n: 1\n? [b]\n: 2\n",
    "a: |\n  b\n  \tc\n\n",
    "a: |\n  b",
    "a: |+\n  b\n\n",
    "a: >-\n  b\n  c\n\n   d\n",
    "a: |2\n   b\n",
    "a: |\n  b\n\t\nc: 1\n",
    "a: |\n  b\n---\n  c\n",
    "a: |\n  b\n----\n",
    "a: 'b\n\tc'\n",
    'a: "b\\\n  c"\n',
    "a: [b,\nc,\n\td]\n",
    "a: {b:1, c:[d]}\n",
    'a: {"b":[1],"c":{}}\n',
    "a:\n- b\n-\tc\n",
    "a:\tb\t# c\n",
    "a:\n  b: 1\n c: 2\n",
    "a: b: c\n",
    "a: 'b'# c\n",
    "a" * 1030 + ": 1\n",
]
LINES = [
    "\t",
    " \t",
    "  \t",
    "\t# c",
    "  \t# c",
    "# c\t",
    "...",
    "...\nb: [",
    "---",
    "--- # c",
    "---#",
    "--- a",
    "%YAML 1.1",
    "\ufeff",
    "\ufeffc: 1",
    "\r",
]
CHARACTERS = "\x00\x07\x0b\x0c\x1b\x7f\x80\x85\x9f\xa0\u2028\u200b\ufeff\ufffd\ufffe\U0001f600"
STARTS = [
    "",
    "\ufeff",
    "---\n",
    "\ufeff---\n",
    "---\n\ufeff",
    "# c\n---\n\ufeff",
    "---\n---\n",
    "---#\n",
    "%YAML 1.1\n---\n",
    "\t\n",
    "\t# c\n",
    " ",
    "$ oc get\n",
]
MUTATED = "a:\n  - b: 'c d' # e\n    f: [1, {g: \"h\"}]\n  - &i j\nk: |\n  l\n  m\nn: *i\n"
PIECES = [*"\t\t\n\r :-#'\"\\,?[]{}&*!|>%y0", ": ", "- ", "\n\t", "\n  ", "\n---\n", "\ufeff", "<<: "]


def mutate(text: str, chance: random.Random) -> str:
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(["", *PIECES]) + text[at + chance.choice([0, 0, 1, 2]) :]
    return text


def spellings() -> list[str]:
    bodies = [*BODIES]
    bodies += [
        shape % scalar
        for scalar in SCALARS.split() + TAGGED.split("|")
        for shape in ("v: %s\n", "%s: v\n", "v: [%s, w]\n")
    ]
    bodies += [f"a:\n  b: {value}\n{line}\nz: 1\n" for line in LINES for value in ("c", "'c'")]
    bodies += [shape % character for character in CHARACTERS for shape in ("v: a%sb\n", "# a%s\n")]
    chance = random.Random(1)
    bodies += [mutate(MUTATED, chance) for _ in range(250)]
    texts = [HEAD + body for body in bodies]
    texts += [start + whole for start in STARTS for whole in (HEAD, JSON % 1)]
    texts += [HEAD + "---\n" + start + HEAD for start in STARTS]
    texts += [(HEAD + "a: |\n  b\n---\n" + HEAD).replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")]
    texts += [
        JSON % value
        for value in (
            r'"\/"',
            r'"\ud83d\ude00"',
            r'"\q"',
            '"\t"',
            "1,",
            "yes",
            "010",
            "1.0",
            '1, "v": 2',
            "[",
            "1 # c\n",
        )
    ]
    texts += [
        JSON % 1 + rest
        for rest in (
            JSON % 2,
            "\n---\n" + HEAD,
            "\n" + HEAD,
            "\n# comment\n",
            "\n" + JSON % 2 + "\n---\n" + HEAD,
            ",\n",
        )
    ]
    return list(dict.fromkeys(texts))


def ask_oc(text: str) -> list[Any] | None:
    """The objects that `oc` reads, or None if it refuses the file."""
    with tempfile.TemporaryDirectory() as home:
        path = Path(home, "manifest.yaml")
        path.write_bytes(text.encode())
        command = [tool("oc"), "label", "--local", "-f", str(path), "a=b", "-o", "json"]
        done = subprocess.run(command, env={"HOME": home}, capture_output=True, text=True, check=False)
    if done.returncode:
        return None
    objects, rest = [], done.stdout
    while rest := rest.lstrip():
        one, end = json.JSONDecoder().raw_decode(rest)
        del one["metadata"]
        objects.append(one)
        rest = rest[end:]
    return objects


if __name__ == "__main__":
    RECORD.write_text("".join(json.dumps({"text": text, "objects": ask_oc(text)}) + "\n" for text in spellings()))
