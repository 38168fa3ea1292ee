#!/usr/bin/env python3
"""Checks two rules of docs/architecture.md that the compiler cannot.

The files and folders of one folder do not use each other in a circle. They may use what their folder's `mod.rs` defines.
Only the release table and the kubelet's list of fields name a release. Tests and comments are left out.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAY_NAME_RELEASES = ("crates/mco/src/release/", "crates/mco/src/render/generators/kubelet/schema.rs")
RELEASE_IN_TEXT = re.compile(r"(?<![\w.])v?[45]\.\d{1,2}\b")
RELEASE_IN_CODE = re.compile(r"::v[45]\(\w+|\bminor: \d+|\.minor [<>=]+")
STRING = re.compile(r"""r(#+)".*?"\1|\br"[^"]*"|'\\?"'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
USE = re.compile(r"^\s*(pub(?:\([a-z]+\))? )?use ([^;]+);", re.MULTILINE)

ItemPath = tuple[str, ...]


@dataclass
class Module:
    file: str
    code: str
    #: Each name that it passes on with `pub use`, and where that comes from.
    exports: dict[str, ItemPath]
    uses: list[ItemPath]


def product_code(file: Path) -> str:
    code = re.split(r"^#\[cfg\(test\)\]\nmod \w+ \{", file.read_text(), flags=re.MULTILINE)[0]
    return re.sub(r"^ *//.*$", "", code, flags=re.MULTILINE)


def expand(tree: str) -> Iterator[ItemPath]:
    """`a::{b, c::d}` gives `a::b` and `a::c::d`."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = [group[1] + item.strip() for item in group[2].split(",") if item.strip()]
        tree = tree[: group.start()] + ",".join(items) + tree[group.end() :]
    for item in tree.split(","):
        yield tuple(item.split(" as ")[0].strip().removesuffix("::self").split("::"))


def absolute(module: ItemPath, path: ItemPath) -> ItemPath:
    if path[0] == "crate":
        return path[1:]
    while path and path[0] == "super":
        module, path = module[:-1], path[1:]
    return module + path


def read_crate(source: Path) -> dict[ItemPath, Module]:
    modules = {}
    for file in sorted(source.rglob("*.rs")):
        parts = file.relative_to(source).with_suffix("").parts
        if {"tests", "fixture", "real_clusters"} & set(parts):
            continue
        name = parts[:-1] if parts[-1] in ("mod", "lib") else parts
        module = Module(str(file.relative_to(ROOT)), product_code(file), {}, [])
        code = STRING.sub('""', module.code)
        imported = {}
        for is_public, tree in USE.findall(code):
            for path in expand(tree):
                imported[path[-1]] = absolute(name, path)
                if is_public:
                    module.exports[path[-1]] = absolute(name, path)
        for mention in re.findall(r"(?<![\w.:])\w+(?:::\w+)*", USE.sub("", code)):
            first, *rest = mention.split("::")
            if first in imported:
                module.uses.append((*imported[first], *rest))
            elif rest:
                module.uses.append(absolute(name, (first, *rest)))
        modules[name] = module
    return modules


def home_of(path: ItemPath, modules: dict[ItemPath, Module]) -> ItemPath:
    """The module that defines an item."""
    length = next(n for n in range(len(path), -1, -1) if path[:n] in modules)
    module, rest = path[:length], path[length:]
    origin = modules[module].exports.get(rest[0]) if rest else None
    return module if origin is None or origin == module + rest[:1] else home_of(origin, modules)


def uses_between_siblings(modules: dict[ItemPath, Module]) -> dict[ItemPath, dict[ItemPath, str]]:
    """For each file or folder, those beside it that it uses, each with one example."""
    uses: dict[ItemPath, dict[ItemPath, str]] = {name: {} for name in modules}
    for name, module in modules.items():
        for path in module.uses:
            home = home_of(path, modules)
            apart = next((n + 1 for n, (a, b) in enumerate(zip(name, home, strict=False)) if a != b), None)
            if apart:
                uses.setdefault(name[:apart], {})[home[:apart]] = f"{module.file} uses {'::'.join(path)}"
    return uses


def circles(modules: dict[ItemPath, Module]) -> Iterator[str]:
    uses = uses_between_siblings(modules)
    reached = {name: set(used) for name, used in uses.items()}
    for middle in uses:
        for used in reached.values():
            if middle in used:
                used |= reached[middle]
    groups = {frozenset(other for other in used if name in reached[other]) for name, used in reached.items()}
    for group in sorted(sorted(group) for group in groups if group):
        yield "a circle: " + ", ".join("::".join(name) for name in group)
        yield from (f"  {example}" for name in group for other, example in uses[name].items() if other in group)


def named_releases(modules: dict[ItemPath, Module]) -> Iterator[str]:
    for module in modules.values():
        if not module.file.startswith(MAY_NAME_RELEASES):
            strings = (string[0] for string in STRING.finditer(module.code))
            in_text = [number for string in strings for number in RELEASE_IN_TEXT.findall(string)]
            for found in in_text + RELEASE_IN_CODE.findall(module.code):
                yield f"{module.file} names a release: {found}"


def main() -> int:
    crates = [read_crate(source) for source in [ROOT / "src", *sorted(ROOT.glob("crates/*/src"))]]
    faults = [fault for modules in crates for fault in (*circles(modules), *named_releases(modules))]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
