"""What `sreel record` costs programs that know nothing of it: ffmpeg, and one that uses no API."""

import filecmp
from collections.abc import Iterator
from statistics import median

from bench.loop import ROUNDS
from bench.process import Argument, BenchError, run
from bench.recording import summarize
from bench.table import Baseline, Figure, Row
from bench.workspace import Workspace

LIMIT = 1.02
PROCESSES = 500


def measure(workspace: Workspace) -> Iterator[Row]:
    """Elapsed time of unmodified programs, with and without sreel record"""
    yield from _transcode(workspace)
    yield _short_processes(workspace)


def _transcode(workspace: Workspace) -> Iterator[Row]:
    ffmpeg: list[Argument] = ["ffmpeg", "-nostdin", "-v", "error", "-i", workspace.clip]
    ffmpeg += ["-vf", "scale=640:360", "-preset", "veryfast"]
    alone, recorded = [], []
    for _ in range(ROUNDS):
        with workspace.scratch() as folder:
            recording, outputs = folder / "run.sreel", (folder / "a.mp4", folder / "b.mp4")
            record: list[Argument] = [workspace.sreel, "record", "-o", recording, "--"]
            alone.append(run(*ffmpeg, outputs[0]).wall_ns / 1e6)
            recorded.append(run(*record, *ffmpeg, outputs[1]).wall_ns / 1e6)
            spans = summarize(workspace, recording).spans
            if not filecmp.cmp(*outputs, shallow=False):
                raise BenchError("recording changed ffmpeg's output")

    baseline = Baseline("alone", min(alone))
    noise = f"its median is {median(alone) / min(alone) - 1:.1%} above this"
    yield Figure("ffmpeg scales and encodes the clip", baseline.value, "ms", note=noise)
    yield Figure("The same, recorded", min(recorded), "ms", baseline, LIMIT, f"{spans:,} spans")


def _short_processes(workspace: Workspace) -> Row:
    loop = ["sh", "-c", f"for i in $(seq {PROCESSES}); do /bin/true; done"]
    alone, recorded = [], []
    for _ in range(ROUNDS):
        with workspace.scratch() as folder:
            alone.append(run(*loop).wall_ns)
            recorded.append(run(workspace.sreel, "record", "-o", folder, "--", *loop).wall_ns)
    added_ms = (min(recorded) - min(alone)) / PROCESSES / 1e6
    return Figure("Added to the start of a process that uses no API", added_ms, "ms")
