"""Whether a long run's memory stays flat."""

import mmap
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from bench.collector import collect
from bench.process import BenchError, progress, run
from bench.recording import count_emitted
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

SECONDS = 600
WINDOW = SECONDS // 10
SPANS = SECONDS * 1_000_000
PROGRAM_LIMIT, COLLECTOR_LIMIT = 1.02, 1.1
"""Of 36 MB and of 5 MB: for each, about a byte in a thousand spans."""

WHOLE_BUFFER = {"SREEL_LOCK_MEMORY": "1"}
"""Or else the buffer grows with the longest pause of the writer so far, which is no leak."""

LOCAL_SETTINGS = {
    # These spans take a fifth of a byte, and what is kept must fit in memory to be counted.
    "rotating files": {"SREEL_MAX_FILE_SIZE_MB": "1", "SREEL_MAX_FILES": "3"},
    "flight recorder": {"SREEL_SNAPSHOT_WHEN": "never>1s"},
}


def measure(workspace: Workspace) -> Iterator[Row]:
    """Resident memory over ten minutes at a million spans a second"""
    program = workspace.program("soak")

    def soak(folder: Path, settings: dict[str, str]) -> list[int]:
        output = run(program, folder, SECONDS, variables={**WHOLE_BUFFER, **settings}).stdout
        return [int(pages) for pages in output.split()]

    progress("This takes ten minutes")
    with workspace.scratch() as root:
        with collect(workspace, root / "collected") as collector, ThreadPoolExecutor() as pool:
            network = {"SREEL_NETWORK": collector.address, "SREEL_FILE_BACKEND": "0"}
            cases = {**LOCAL_SETTINGS, "network": network}
            runs = {name: pool.submit(soak, root / name, cases[name]) for name in cases}
            collector_pages = []
            while wait(runs.values(), timeout=1).not_done:
                collector_pages.append(_resident_pages(collector.pid))
        for name, finished in runs.items():
            yield from _compare_ends(name, finished.result(), PROGRAM_LIMIT)
        yield from _compare_ends("its collector", collector_pages, COLLECTOR_LIMIT)

        for name in LOCAL_SETTINGS:
            count_emitted(workspace, root / name, expected_spans=SPANS)
        if collector.events != 2 * SPANS:
            raise BenchError(f"the collector has {collector.events:,} events, of {2 * SPANS:,}")


def _resident_pages(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1])


def _compare_ends(name: str, pages_each_second: Sequence[int], limit: float) -> Iterator[Row]:
    sizes = [pages * mmap.PAGESIZE / 1e6 for pages in pages_each_second]
    first = Baseline("the first minute", max(sizes[:WINDOW]))
    yield Figure(f"{name}: the most in the first minute", first.value, "MB")
    yield Figure(f"{name}: the most in the last", max(sizes[-WINDOW:]), "MB", first, limit)
