"""How long a program is held up when it starts to record."""

import json
from collections.abc import Iterator
from statistics import median

from bench.process import run
from bench.recording import summarize
from bench.table import Figure, Row
from bench.workspace import Workspace

PROCESSES = 51
LIMIT_MS = 2


def measure(workspace: Workspace) -> Iterator[Row]:
    """Elapsed time to start recording, the median of fresh processes"""
    program = workspace.program("session-start")
    runs = []
    for _ in range(PROCESSES):
        with workspace.scratch() as folder:
            recording = folder / "start.sreel"
            runs.append(json.loads(run(program, recording).stdout))
            summarize(workspace, recording, expected_spans=1)

    def median_ms(field: str) -> float:
        return median(float(times[field]) for times in runs) / 1e6

    yield Figure("Create and start a session", median_ms("start_ns"), "ms", limit=LIMIT_MS)
    yield Figure("Its first span", median_ms("first_span_ns"), "ms")
