"""How fast, and in how little memory, the ranks of a job are reduced."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

from bench.peers import hta
from bench.process import BenchError, run
from bench.reading import ROUNDS, SHARED, Cost, best_of
from bench.table import Baseline, Figure, Row, Skipped
from bench.workspace import Workspace

SOURCES = [SHARED / f"corpus/public/kineto/nccl-rank{rank}.json.gz" for rank in (0, 1)]
FEW, MANY = 64, 256
TIME_LIMIT, MEMORY_LIMIT, SCALING_LIMIT = 1 / 20, 1 / 10, 4.4
AGREES_WITHIN = 0.02  # HTA leaves out the work whose launch is not in the trace


def make_job(folder: Path, ranks: int) -> Path:
    """The two real ranks in turn, as plain JSON, which is what PyTorch writes."""
    folder.mkdir()
    for parity, source in enumerate(SOURCES):
        text = gzip.decompress(source.read_bytes())
        before, _, after = text.partition(b'"rank": %d, "world_size": 128' % parity)
        for rank in range(parity, ranks, 2):
            own = b'"rank": %d, "world_size": %d' % (rank, ranks)
            (folder / f"rank{rank}.json").write_bytes(before + own + after)
    run("sync", "--file-system", folder)  # or else write-back would compete with what is timed
    return folder


def compute_us(report: str) -> list[float]:
    return [device["compute_ns"] / 1000 for device in json.loads(report)["devices"]]


def reduce(workspace: Workspace, folder: Path, ranks: int) -> Cost:
    cost = best_of(ROUNDS, workspace.sreel, "report", "--json", folder)
    pair = compute_us(run(workspace.sreel, "report", "--json", "--together", *SOURCES).stdout)
    if compute_us(cost.stdout) != pair * (ranks // 2):
        raise BenchError(f"the {ranks} ranks do not have the compute of those they were made from")
    return cost


def measure(workspace: Workspace) -> Iterator[Row]:
    """`sreel report` of 64 and of 256 ranks, 1.7 MB each"""
    if not SOURCES[0].exists():
        yield Skipped("spanreel", f"they are made from {SOURCES[0]}")
        return
    with workspace.scratch() as scratch:
        folder = make_job(scratch / "few", FEW)
        few = reduce(workspace, folder, FEW)
        many = reduce(workspace, make_job(scratch / "many", MANY), MANY)
        time = memory = None
        try:
            peer = hta.break_down(workspace, folder)
        except BenchError as error:
            yield Skipped("HolisticTraceAnalysis", str(error).splitlines()[0])
        else:
            pairs = zip(peer.compute_us, compute_us(few.stdout), strict=True)
            if any(abs(theirs / ours - 1) > AGREES_WITHIN for theirs, ours in pairs):
                raise BenchError("HolisticTraceAnalysis finds other compute times")
            time = Baseline("HTA", peer.seconds)
            memory = Baseline("HTA", hta.peak_bytes(workspace, folder) / 1e6)
            note = f"{memory.value:,.0f} MB in all its processes; one run"
            yield Figure(f"HolisticTraceAnalysis {hta.VERSION}", peer.seconds, "s", note=note)
    yield Figure("spanreel, 64 ranks", few.seconds, "s", time, TIME_LIMIT if time else None)
    yield Figure("Its peak memory", few.megabytes, "MB", memory, MEMORY_LIMIT if memory else None)
    scaling = Baseline("64 ranks", few.seconds)
    yield Figure("spanreel, 256 ranks", many.seconds, "s", scaling, SCALING_LIMIT)
    yield Figure("Its peak memory", many.megabytes, "MB", Baseline("64 ranks", few.megabytes))
