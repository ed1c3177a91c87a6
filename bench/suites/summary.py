"""Whether reading keeps up with recording."""

from collections.abc import Iterator

from bench.loop import time_loop
from bench.recording import summarize
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

SPANS = 20_000_000
ROUNDS = 3
TIME_LIMIT = 2
BYTES_LIMIT = 48


def measure(workspace: Workspace) -> Iterator[Row]:
    """`sreel summary` of 20 million spans"""
    program = workspace.program("span-spanreel")
    writes, reads = [], []
    for _ in range(ROUNDS):
        with workspace.scratch() as folder:
            writes.append(time_loop([program], 1, SPANS, output=folder))
            reads.append(summarize(workspace, folder, expected_spans=SPANS).process)

    baseline = Baseline("recording", min(write.wall_ns for write in writes) / 1e9)
    seconds = min(read.wall_ns for read in reads) / 1e9
    peak_bytes = max(read.peak_bytes for read in reads)
    yield Figure("Elapsed time to record", baseline.value, "s")
    yield Figure("Elapsed time to summarize", seconds, "s", baseline, TIME_LIMIT)
    yield Figure("Peak memory per span", peak_bytes / SPANS, "B", limit=BYTES_LIMIT)
