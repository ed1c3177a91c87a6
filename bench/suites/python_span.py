"""What a span costs in Python, beside one of NVIDIA's package that spanreel records too."""

from collections.abc import Iterator
from pathlib import Path

from bench.loop import Contender, Timing, race, time_loop
from bench.package import CHECKOUT, environment_with
from bench.process import Argument
from bench.recording import summarize
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

SPANS = 500_000
LIMIT = 0.2
PROGRAM = CHECKOUT / "bench/programs/span_python.py"
OURS, PEER = "spanreel.span", "nvtx.annotate"
LOOPS = {
    "in_a_loop": "`with` in a loop",
    "in_a_function": "`with` in a function, and its call",
    "as_a_decorator": "A decorated function's call",
}


def measure(workspace: Workspace) -> Iterator[Row]:
    """CPU time per span in Python, on its thread"""
    venv = environment_with(workspace, "nvtx==0.2.16")
    for loop, label in LOOPS.items():
        timings = race(
            {maker: _recorded(workspace, venv, maker, loop) for maker in (OURS, PEER)}, 1
        )
        baseline = Baseline(PEER, timings[PEER].thread_ns)
        limit = LIMIT if loop == "in_a_loop" else None
        yield Figure(f"{label}: {PEER}", baseline.value, "ns")
        yield Figure(f"{label}: {OURS}", timings[OURS].thread_ns, "ns", baseline, limit)
    idle: list[Argument] = [venv / "bin/python", PROGRAM, OURS, "in_a_loop"]
    timings = race({OURS: lambda threads: time_loop(idle, threads, SPANS)}, 1)
    yield Figure(f"{LOOPS['in_a_loop']}: {OURS}, not recording", timings[OURS].thread_ns, "ns")


def _recorded(workspace: Workspace, venv: Path, maker: str, loop: str) -> Contender:
    def contender(threads: int) -> Timing:
        with workspace.scratch() as folder:
            record: list[Argument] = [venv / "bin/sreel", "record", "-o", folder, "--"]
            timing = time_loop([*record, venv / "bin/python", PROGRAM, maker, loop], threads, SPANS)
            summarize(workspace, folder, expected_spans=SPANS)
        return timing

    return contender
