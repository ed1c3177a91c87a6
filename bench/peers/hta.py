"""HolisticTraceAnalysis's breakdown of each rank's GPU time."""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, Popen

from bench.process import Argument, progress, run
from bench.workspace import Workspace

VERSION = "0.5.0"
# Its own list would bring all of JupyterLab, which it does not import.
REQUIREMENTS = (
    f"HolisticTraceAnalysis=={VERSION}",
    *("pandas==2.3.3", "numpy==2.4.6", "networkx==3.6.1", "plotly==7.3.0", "psutil==7.2.2"),
    *("python-dateutil", "pytz", "six", "narwhals", "packaging", "PyYAML"),
)
BREAK_DOWN = """
import json, sys, time
from hta.trace_analysis import TraceAnalysis
start = time.perf_counter()
analysis = TraceAnalysis(trace_dir=sys.argv[1], include_last_profiler_step=True)
table = analysis.get_temporal_breakdown(visualize=False).sort_values("rank")
print(json.dumps([time.perf_counter() - start, list(map(float, table["compute_time(us)"]))]))
"""


@dataclass(frozen=True)
class Breakdown:
    seconds: float
    """Without Python's start and the imports."""
    compute_us: list[float]


def command(workspace: Workspace) -> list[Argument]:
    venv = workspace.root / f"hta-{VERSION}"
    if not (venv / "installed").exists():
        progress(f"Installing HolisticTraceAnalysis {VERSION} in {venv}")
        run(sys.executable, "-m", "venv", "--clear", venv)
        run(venv / "bin/pip", "install", "--no-deps", *REQUIREMENTS)
        (venv / "installed").touch()
    return [venv / "bin/python", "-c", BREAK_DOWN]


def break_down(workspace: Workspace, folder: Path) -> Breakdown:
    return Breakdown(*json.loads(run(*command(workspace), folder).stdout.splitlines()[-1]))


def tree_bytes(pid: int) -> int:
    """Of a process and all below it. A page that forked workers share counts once."""
    try:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(int(line.split()[1]) for line in rollup.splitlines() if line.startswith("Pss:"))
    return own * 1024 + sum(tree_bytes(int(child)) for child in " ".join(lists).split())


def peak_bytes(workspace: Workspace, folder: Path) -> int:
    """In a run of its own, since sampling would slow the one that is timed."""
    words = [str(word) for word in (*command(workspace), folder)]
    peak = 0
    with Popen(words, stdout=DEVNULL, stderr=DEVNULL) as child:
        while child.poll() is None:
            peak = max(peak, tree_bytes(child.pid))
            time.sleep(0.05)
    return peak
