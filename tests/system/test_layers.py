"""Each folder includes only what the table in docs/architecture.md allows it."""

import re
from pathlib import Path

import pytest
from support import ROOT, SANITIZE

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="nothing runs")

TABLE = (ROOT / "docs/architecture.md").read_text()
MAY_USE = dict(re.findall(r"^\| `((?:src/)?\w+)/` \|.*\|(.*)\|$", TABLE, re.MULTILINE))


def allowed_for(folder):
    """Folders, with all that those may use, and single headers."""
    words = re.findall(r"[\w/.]+", MAY_USE[folder])
    if words[:1] == ["all"]:
        return {folder, *(name for name in MAY_USE if name.startswith("src/"))} - {"src/inject"}
    allowed = {folder, *(f"src/{word}" for word in words if word.endswith(".h"))}
    return allowed.union(*(allowed_for(f"src/{x}") for x in words if f"src/{x}" in MAY_USE))


def includes_of(source):
    for name in re.findall(r'^#\s*include ["<](.*)[">]', source.read_text(), re.MULTILINE):
        found = [path for base in (source.parent, ROOT / "src") if (path := base / name).exists()]
        if found:
            yield found[0].resolve().relative_to(ROOT)


def test_every_folder_is_in_the_table():
    folders = {f"src/{path.name}" for path in (ROOT / "src").iterdir() if path.is_dir()}
    assert folders | {"cli", "python"} == set(MAY_USE)


@pytest.mark.parametrize("folder", MAY_USE)
def test_a_folder_keeps_to_what_it_may_use(folder):
    allowed = [Path(name) for name in allowed_for(folder)]
    strays = [
        f"{source.relative_to(ROOT)} includes {header}"
        for source in (ROOT / folder).rglob("*.[ch]")
        for header in includes_of(source)
        if not any(header.is_relative_to(place) for place in allowed)
    ]
    assert strays == []
