"""What the settings for memory and disk add to a span."""

from collections.abc import Iterator
from functools import partial

from bench.loop import Timing, race, time_loop
from bench.recording import summarize
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

PLAIN = "Nothing measured"
SAMPLED = {"SREEL_MEM_TRACE": "1", "SREEL_DISK_IO_STATS": "1"}
CASES = {
    PLAIN: (10_000_000, {}),
    "Sampled": (10_000_000, SAMPLED),
    "With figures on every span": (20_000, {**SAMPLED, "SREEL_FULL_MEM_USAGE": "1"}),
}


def measure(workspace: Workspace) -> Iterator[Row]:
    """CPU time per span while resources are measured, in the whole process"""
    program = workspace.program("span-spanreel")

    def record(spans: int, variables: dict[str, str], threads: int) -> Timing:
        with workspace.scratch() as folder:
            timing = time_loop([program], threads, spans, folder, variables)
            summarize(workspace, folder, expected_spans=spans)
        return timing

    timings = race({name: partial(record, *case) for name, case in CASES.items()}, threads=1)
    baseline = Baseline("plain", timings.pop(PLAIN).process_ns)
    yield Figure(PLAIN, baseline.value, "ns")
    for name, timing in timings.items():
        yield Figure(name, timing.process_ns, "ns", baseline)
