#!/usr/bin/env python3
"""Writes src/redact/find/letter_pairs.txt, the table by which redaction tells random tokens from ordinary words.

Each line is a letter, and each column the letter after it. The digit is how many bits that second letter takes.
Run it on Debian 12 after `apt-get update`. It downloads the packages below, and installs nothing.
Only counts of letter pairs are taken from them. After a change, run the redaction tests.
"""

import gzip
import math
import re
import subprocess
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path
from string import ascii_lowercase

TABLE = Path(__file__).resolve().parent.parent / "src/redact/find/letter_pairs.txt"
PACKAGES = {
    "wamerican": "2020.12.07-2",  # English words: SCOWL, by Kevin Atkinson and others
    "manpages": "6.03-2",  # configuration files: the Linux man-pages project
    "manpages-dev": "6.03-2",  # C identifiers: the Linux man-pages project
    "augeas-lenses": "1.14.0-1+deb12u1",  # names of settings: the Augeas project
    "bash-completion": "1:2.11-6",  # commands and flags: the bash-completion project
}
WORD = re.compile(rb"[A-Z]?[a-z]{2,}")
# Added before rounding. To hide a harmless word is better than to show a secret.
MARGIN_BITS = 0.15
MAX_BITS = 9

Pairs = dict[tuple[str, str], float]


def words_of(package: str, version: str) -> Counter[str]:
    words: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", "-qq", f"{package}={version}"], cwd=scratch, check=True)
        [archive] = Path(scratch).glob("*.deb")
        root = Path(scratch) / "root"
        subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)
        for path in root.rglob("*"):
            if path.is_file() and not path.is_symlink():
                text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
                words.update(word.decode().lower() for word in WORD.findall(text))
    return words


def pair_shares(words: Counter[str]) -> Pairs:
    """The shares add up to 1. A word weighs the square root of its count, so that "the" does not dominate."""
    weights: Pairs = {}
    for word, count in sorted(words.items()):
        for pair in pairwise(word):
            weights[pair] = weights.get(pair, 0) + math.sqrt(count)
    total = sum(weights.values())
    return {pair: weight / total for pair, weight in weights.items()}


def digit(probability: float) -> str:
    bits = round(MARGIN_BITS - math.log2(probability)) if probability else MAX_BITS
    return str(max(1, min(bits, MAX_BITS)))


def main() -> None:
    sources = [pair_shares(words_of(package, version)) for package, version in PACKAGES.items()]
    lines = []
    for first in ascii_lowercase:
        shares = [sum(source.get((first, second), 0) for source in sources) for second in ascii_lowercase]
        lines.append("".join(digit(share / sum(shares)) for share in shares) + "\n")
    TABLE.write_text("".join(lines))


if __name__ == "__main__":
    main()
