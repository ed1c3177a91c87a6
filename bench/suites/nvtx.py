"""What it costs to record an NVTX range."""

from collections.abc import Iterator, Mapping

from bench.loop import FLOOR, Contender, Timing, floor, race, time_loop
from bench.process import Argument
from bench.recording import summarize
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

RANGES = 5_000_000
LIMIT = 2.5
PLAIN = "nvtxRangePushA and nvtxRangePop"
IN_DOMAIN = "The same in a named domain"


def measure(workspace: Workspace) -> Iterator[Row]:
    """CPU time per NVTX push and pop with a string"""
    contenders = {
        FLOOR: floor(workspace),
        PLAIN: _nvtx(workspace, {}),
        IN_DOMAIN: _nvtx(workspace, {"BENCH_DOMAIN": "library"}),
    }
    timings = race(contenders, threads=1)
    baseline = Baseline("floor", timings.pop(FLOOR).thread_ns)
    yield Figure(FLOOR, baseline.value, "ns")
    for name, timing in timings.items():
        limit = LIMIT if name == PLAIN else None
        yield Figure(f"{name}, on the thread", timing.thread_ns, "ns", baseline, limit)
        yield Figure(f"{name}, whole process", timing.process_ns, "ns", baseline)


def _nvtx(workspace: Workspace, variables: Mapping[str, str]) -> Contender:
    program = workspace.program("span-nvtx")

    def contender(threads: int) -> Timing:
        with workspace.scratch() as folder:
            command: list[Argument] = [workspace.sreel, "record", "-o", folder, "--", program]
            timing = time_loop(command, threads, RANGES, folder, variables)
            summarize(workspace, folder, expected_spans=threads * RANGES)
        return timing

    return contender
