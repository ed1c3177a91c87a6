"""What a release promises: its ABI holds, and its recordings open. tests/released has both."""

import json
import platform
from decimal import Decimal
from pathlib import Path

import pytest
from support import BUILD, ROOT, SANITIZE, events, problems, run, summary

RELEASED = ROOT / "tests/released"
LIBRARIES = ["libspanreel.abi", "libspanreel-analysis.abi"]
like_the_baseline = pytest.mark.skipif(
    bool(SANITIZE) or platform.machine() != "x86_64", reason="the baseline is a plain x86-64 build"
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("abi")
    run(ROOT / "scripts/store-abi", folder, BUILD)
    return folder


def abi_changes(old, new):
    result = run("abidiff", old, new, status=None)
    return result.stdout + result.stderr if result.returncode else ""


@like_the_baseline
@pytest.mark.parametrize("library", LIBRARIES)
def test_the_abi_is_the_stored_one(built, library):
    """Additions fail too, until scripts/store-abi has stored them."""
    assert abi_changes(RELEASED / library, built / library) == ""


@like_the_baseline
@pytest.mark.parametrize("library", LIBRARIES)
def test_a_moved_field_would_be_noticed(built, library):
    text = (RELEASED / library).read_text()
    Path("other.abi").write_text(text.replace("offset-in-bits='64'", "offset-in-bits='96'"))
    assert "offset changed" in abi_changes("other.abi", built / library)


@pytest.mark.parametrize(
    "recording, contents, expected_problems",
    [
        ("folder.sreel", "folder.json", {}),
        ("packed.sreel", "packed.json", {}),
        ("killed.sreel", "killed.json", {"unfinished": 1}),
    ],
)
def test_a_recording_in_format_1_opens_whole(recording, contents, expected_problems):
    stored = RELEASED / "format-1"
    expected = json.loads((stored / contents).read_text(), parse_float=Decimal)["traceEvents"]
    assert events(stored / recording) == expected
    assert problems(summary(stored / recording)) == expected_problems
