"""What a wrapper adds to a call of a library, when it records the call with its args."""

from collections.abc import Iterator
from pathlib import Path

from bench.loop import FLOOR, Contender, Timing, floor, race, time_loop
from bench.recording import summarize
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

CALLS = 3_000_000
# Nothing but calls outruns the writer, and a large buffer would add the cost of its growing.
BUFFER = "--buffer-mb=2"
LIMIT = 3
FUNCTIONS = {
    "av_read_frame": "6 args",
    "avcodec_receive_frame": "6 args, one a string",
    "rocDecGetDecodeStatus": "4 args",
    "roctxRangePushA": "with its pop",
}


def measure(workspace: Workspace) -> Iterator[Row]:
    """CPU time that recording adds to an interposed call, on the calling thread"""
    contenders = {FLOOR: floor(workspace)}
    for function in FUNCTIONS:
        contenders[f"{function} alone"] = _alone(workspace, function)
        contenders[function] = _recorded(workspace, function)
    timings = race(contenders, threads=1)

    baseline = Baseline("floor", timings[FLOOR].thread_ns)
    yield Figure(FLOOR, baseline.value, "ns")
    for function, note in FUNCTIONS.items():
        added = timings[function].thread_ns - timings[f"{function} alone"].thread_ns
        yield Figure(function, added, "ns", baseline, limit=LIMIT, note=note)


def _alone(workspace: Workspace, function: str) -> Contender:
    program = workspace.program("span-interposed")
    return lambda threads: time_loop([program], threads, CALLS, output=Path(function))


def _recorded(workspace: Workspace, function: str) -> Contender:
    program = workspace.program("span-interposed")

    def contender(threads: int) -> Timing:
        with workspace.scratch() as folder:
            command = [str(workspace.sreel), "record", BUFFER, "-o", str(folder), str(program)]
            timing = time_loop(command, threads, CALLS, output=Path(function))
            summarize(workspace, folder, expected_spans=threads * CALLS)
        return timing

    return contender
