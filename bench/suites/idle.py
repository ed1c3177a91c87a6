"""What the marks cost a program that keeps them in but does not record them."""

from collections.abc import Iterator
from functools import partial

from bench.loop import FLOOR, Timing, floor, race, time_loop
from bench.recording import summarize
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

SPANS = 100_000_000
OFF = "No recording"
OFF_LIMIT = 0.06
FILTERED_LIMIT = 0.25
# The loop's span is on channel 0, at level 30.
FILTERS = {
    "Filtered by channel": {"SREEL_CHANNEL_MASK": "0x2"},
    "Filtered by level": {"SREEL_TRACING_LEVEL": "10"},
}
CLOSED = "Outside the capture window"


def measure(workspace: Workspace) -> Iterator[Row]:
    """CPU time per span that is not recorded"""
    program = workspace.program("span-spanreel")

    def off(threads: int) -> Timing:
        return time_loop([program], threads, SPANS)

    def filtered(variables: dict[str, str], threads: int) -> Timing:
        with workspace.scratch() as folder:
            timing = time_loop([program], threads, SPANS, folder, variables)
            summarize(workspace, folder, expected_spans=0)
        return timing

    def closed(threads: int) -> Timing:
        with workspace.scratch() as folder:
            timing = time_loop([program], threads, SPANS // 10, folder, {"SREEL_STEPS": "0:1"})
            summarize(workspace, folder, expected_spans=1)  # the pause
        return timing

    filters = {name: partial(filtered, variables) for name, variables in FILTERS.items()}
    timings = race({FLOOR: floor(workspace), OFF: off, **filters, CLOSED: closed}, threads=1)
    baseline = Baseline("floor", timings[FLOOR].thread_ns)
    yield Figure(FLOOR, baseline.value, "ns")
    yield Figure(OFF, timings[OFF].thread_ns, "ns", baseline, OFF_LIMIT)
    for name in FILTERS:
        yield Figure(name, timings[name].thread_ns, "ns", baseline, FILTERED_LIMIT)
    yield Figure(CLOSED, timings[CLOSED].thread_ns, "ns", baseline)
