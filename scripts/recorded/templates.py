"""The project's own templates, as a folder for one release."""

import shutil
from pathlib import Path

from .sets import Release

RECORDED = Path(__file__).resolve().parents[2] / "testdata" / "recorded"
TLS_PROFILE_IN_TEMPLATES = (4, 17)


def parse(release: str) -> Release:
    return tuple(int(number) for number in release.split("."))


def copy_templates(release: Release, to: Path) -> None:
    """A file in templates-RELEASE replaces the one in templates."""
    for folder in (RECORDED / "templates", RECORDED / f"templates-{release[0]}.{release[1]}"):
        for path in folder.rglob("*.yaml"):
            lines = path.read_text().splitlines(keepends=True)
            # The only template actions are for the TLS profile.
            if release < TLS_PROFILE_IN_TEMPLATES:
                lines = [line for line in lines if "{{" not in line]
            copy = to / path.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text("".join(lines))


def copy_install_templates(release: Release, to: Path) -> None:
    """Adds the templates that use the operator's functions. Each folder applies from its release on."""
    copy_templates(release, to)
    for folder in sorted((RECORDED / "install-templates").iterdir(), key=lambda folder: parse(folder.name)):
        if parse(folder.name) <= release:
            shutil.copytree(folder, to, dirs_exist_ok=True)
