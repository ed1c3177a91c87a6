"""Whether a long run's memory stays flat."""

import mmap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.process import progress, run
from bench.recording import count_emitted
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

SECONDS = 600
SETTINGS = {
    "rotating files": {"SREEL_MAX_FILE_SIZE_MB": "8", "SREEL_MAX_FILES": "4"},
    "flight recorder": {"SREEL_SNAPSHOT_WHEN": "never>1s"},
}


def measure(workspace: Workspace) -> Iterator[Row]:
    """Resident memory over ten minutes at a million spans a second"""
    program = workspace.program("soak")

    def resident_mb(settings: dict[str, str]) -> list[float]:
        with workspace.scratch() as folder:
            pages = run(program, folder, SECONDS, variables=settings).stdout.split()
            count_emitted(workspace, folder, expected_spans=SECONDS * 1_000_000)
        return [int(count) * mmap.PAGESIZE / 1e6 for count in pages]

    progress("This takes ten minutes")
    with ThreadPoolExecutor() as pool:
        for name, sizes in zip(SETTINGS, pool.map(resident_mb, SETTINGS.values()), strict=True):
            first = Baseline("the first minute", max(sizes[:60]))
            yield Figure(f"{name}: the most in the first minute", first.value, "MB")
            yield Figure(f"{name}: the most in the last", max(sizes[-60:]), "MB", first)
