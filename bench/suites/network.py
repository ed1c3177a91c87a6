"""How fast the network back end is, from the first span to the collector's last acknowledgement."""

from collections.abc import Iterator

from bench.collector import collect
from bench.loop import time_loop
from bench.recording import summarize
from bench.table import Figure, Row
from bench.workspace import Workspace

SPANS = 10_000_000
ROUNDS = 3
LIMIT_NS = 200
"""Five million spans a second."""


def measure(workspace: Workspace) -> Iterator[Row]:
    """Elapsed time per span, sent over loopback and written by `sreel collect`, with none lost"""
    for label, file_backend in (("Network only", "0"), ("Network and file", "1")):
        span_ns = min(_send(workspace, file_backend) for _ in range(ROUNDS))
        note = f"{1000 / span_ns:.1f} million spans a second"
        yield Figure(label, span_ns, "ns", limit=LIMIT_NS, note=note)


def _send(workspace: Workspace, file_backend: str) -> float:
    program = workspace.program("span-spanreel")
    with workspace.scratch() as folder:
        with collect(workspace, folder / "collected") as collector:
            settings = {"SREEL_NETWORK": collector.address, "SREEL_FILE_BACKEND": file_backend}
            timing = time_loop([program], 1, SPANS, folder / "local", settings)
        summarize(workspace, folder / "collected", expected_spans=SPANS)
    return timing.wall_ns / SPANS
