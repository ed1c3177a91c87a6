"""The tail of a span's cost on a real-time thread, while another program floods the disk."""

import json
import os
import resource
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from bench.loop import FLOOR, floor, race
from bench.process import run
from bench.recording import count_emitted
from bench.table import Baseline, Figure, Row, Skipped
from bench.workspace import Workspace

ROUNDS = 3
LOCKED_KIB = 36 * 1024  # the default buffer, and a little more
LIMITS = {"99.9th percentile": 50, "99.99th percentile": None, "worst": None}


def measure(workspace: Workspace) -> Iterator[Row]:
    """Elapsed time of single spans on a registered thread, under disk load"""
    program = workspace.program("span-latency")
    baseline = Baseline("floor", race({FLOOR: floor(workspace)}, 1)[FLOOR].thread_ns)

    def time_spans(on_full: str, is_in_memory: bool) -> dict[str, float]:
        with workspace.scratch() as folder, tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            settings = {"SREEL_ON_FULL": on_full}
            if is_in_memory:
                settings |= {"SREEL_LIVE_DIR": memory, "SREEL_LOCK_MEMORY": str(int(may_lock))}
            tail: dict[str, float] = json.loads(run(program, folder, variables=settings).stdout)
            dropped = count_emitted(workspace, folder, expected_spans=int(tail["spans"]))
        return {**tail, "dropped": 100 * dropped / (2 * tail["spans"])}

    may_lock = _may_lock()
    in_memory = "locked in memory" if may_lock else "on tmpfs"
    if not may_lock:
        yield Skipped("lock_memory", f"needs ulimit -l {LOCKED_KIB}")
    with workspace.scratch() as folder, _disk_load(folder / "load"):
        rounds = [
            {
                "floor loop": json.loads(run(program).stdout),
                **{
                    f"{on_full}, {place}": time_spans(on_full, place == in_memory)
                    for on_full in ("drop", "overwrite")
                    for place in (in_memory, "on the disk")
                },
            }
            for _ in range(ROUNDS)
        ]
    for name in rounds[0]:
        ours = name != "floor loop"
        for rank, limit in LIMITS.items():
            cost = (max if rank == "worst" else median)(tails[name][rank] for tails in rounds)
            yield Figure(f"{name}: {rank}", cost, "ns", baseline, limit if ours else None)
        if ours:
            locks = sum(tails[name]["locks"] for tails in rounds)
            note = "a system call would have killed it"
            yield Figure(f"{name}: locks taken", locks, "locks", limit=0, note=note)
            dropped = median(tails[name]["dropped"] for tails in rounds)
            yield Figure(f"{name}: events dropped", dropped, "%", note="these cost less")


def _may_lock() -> bool:
    limit, _ = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    return os.geteuid() == 0 or limit == resource.RLIM_INFINITY or limit >= LOCKED_KIB * 1024


@contextmanager
def _disk_load(path: Path) -> Iterator[None]:
    """Writes and syncs 64 MiB, again and again."""
    is_over = threading.Event()

    def flood() -> None:
        block = os.urandom(64 << 20)
        while not is_over.is_set():
            with path.open("wb") as file:
                file.write(block)
                os.fsync(file.fileno())

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
