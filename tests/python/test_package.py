import re
import sys

import spanreel
import spanreel._analysis
from support import ROOT, run


def test_the_stubs_are_those_of_the_extensions():
    modules = "spanreel._record", "spanreel._analysis"
    run(sys.executable, "-m", "mypy.stubtest", *modules, env={"MYPYPATH": str(ROOT / "python")})


def test_every_public_name_is_there_and_in_the_manual():
    manual = (ROOT / "docs/python.md").read_text()
    names = [name for name in dir(spanreel) if getattr(spanreel, name)]
    assert [name for name in names if not re.search(rf"`(spanreel\.)?{name}\b", manual)] == []


def test_the_static_libraries_bring_no_second_recorder():
    symbols = run("nm", spanreel._record.__file__).stdout
    assert "U sreel_recording_" in symbols and "sr_recorder_" not in symbols


def test_the_analysis_prints_only_where_it_is_told():
    needed = run("nm", "--undefined-only", spanreel._analysis.__file__).stdout
    assert re.findall(r"U (?:__)?(printf|puts|putchar|stdout|stderr)(?:_chk)?@", needed) == []


def test_the_example():
    said = run(sys.executable, ROOT / "examples/python/loader.py", 1).stdout
    assert "slow-downloads: download" in said
    assert len(spanreel.load("loader.pftrace").flows) == 2 * 60
