"""The tests, and the programs that they run, import the package of the build tree."""

import os
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
PACKAGE = Path(os.environ.get("BUILD_DIR", TESTS.parent / "build/test")) / "python"

sys.dont_write_bytecode = False  # or each new process compiles the large packages again
os.environ["PYTHONPATH"] = str(PACKAGE)
for name in [name for name in os.environ if name.startswith("SREEL_")]:
    del os.environ[name]
sys.path[1:1] = [str(PACKAGE), str(TESTS / "system")]
pytest.register_assert_rewrite("recorded", "support")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
