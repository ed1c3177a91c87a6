"""Whether `sreel diff` can gate a merge: it must pass an unchanged program, and fail a slower one.

The figures say as much about the machine as about the method. One run a side cannot tell a slower
program from a machine that was slower for all of that run.
"""

import json
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.process import Argument, progress, run
from bench.table import Figure, Row
from bench.workspace import Workspace

TRIALS = 100
FALSE_ALARM_LIMIT = 2
MISS_LIMIT = 5
SEVERAL_RUNS = 5
SHORT_CLIP = ("-frames:v", "200", "-vf", "scale=480:270", "-c:v", "libx264", "-preset", "superfast")

Comparison = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    title: str
    stage: str
    usual: tuple[Argument, ...]
    slowed: tuple[Argument, ...]
    """Gives the stage a fifth more work."""


def measure(workspace: Workspace) -> Iterator[Row]:
    """`sreel diff --fail-above 10%` on 100 pairs of recordings, unchanged and 20% slower"""
    loop = workspace.program("sort-blocks")
    waiting = (workspace.program("planted-pipeline"), "marks", 100, "read:1:io:500")
    with workspace.scratch() as folder:
        clip = folder / "clip.mp4"
        run("ffmpeg", "-nostdin", "-loglevel", "error", "-i", workspace.clip, *SHORT_CLIP, clip)
        demo = (workspace.demo_build / "bin/video-pipeline", clip, "--size")
        # A quarter more rows out cost the scaler a fifth more, as it reads no more than before.
        for workload in (
            Workload("One thread", "hash", (loop, 10), (loop, 12)),
            Workload(
                "Waiting pipeline", "get", (*waiting, "get:1:io:2000"), (*waiting, "get:1:io:2420")
            ),
            Workload("Video pipeline", "scale", (*demo, "640x360"), (*demo, "640x450")),
        ):
            yield from _measure_workload(workspace, workload)


def _measure_workload(workspace: Workspace, workload: Workload) -> Iterator[Row]:
    progress(f"{workload.title}: making {3 * TRIALS} recordings")
    commands = {"same": workload.usual, "before": workload.usual, "slowed": workload.slowed}
    with workspace.scratch() as folder:
        for trial in range(TRIALS):
            for kind, command in commands.items():
                run(workspace.sreel, "record", "-o", _path(folder, kind, trial), "--", *command)
        for runs in (1, SEVERAL_RUNS):
            label = f"{workload.title}, {runs} a side"
            same = [_compare(workspace, folder, "same", i, runs) for i in range(TRIALS)]
            slowed = [_compare(workspace, folder, "slowed", i, runs) for i in range(TRIALS)]
            alarms, misses = _count(same, "failed"), TRIALS - _count(slowed, "failed")
            for title, count, limit, results in (
                ("false alarms", alarms, FALSE_ALARM_LIMIT, same),
                ("misses", misses, MISS_LIMIT, slowed),
            ):
                note = _describe(results, workload.stage)
                if runs > 1:
                    note += "; trials share recordings"
                yield Figure(f"{label}: {title}", 100 * count / TRIALS, "%", limit=limit, note=note)


def _path(folder: Path, kind: str, trial: int) -> Path:
    return folder / f"{kind}-{trial % TRIALS}.sreel"


def _compare(workspace: Workspace, folder: Path, kind: str, first: int, runs: int) -> Comparison:
    sides: list[Argument] = []
    for trial in range(first, first + runs):
        sides += ["--before", _path(folder, "before", trial), "--after", _path(folder, kind, trial)]
    process = run(workspace.sreel, "diff", "--json", "--fail-above", "10%", *sides, statuses=(0, 1))
    comparison: Comparison = json.loads(process.stdout)
    return comparison


def _count(results: list[Comparison], check: str) -> int:
    return sum(result["check"] == check for result in results)


def _describe(results: list[Comparison], stage: str) -> str:
    changes = [each for result in results for each in result["changes"] if each["name"] == stage]
    twentieths = statistics.quantiles((change["ratio"] for change in changes), n=20)
    low, middle, high = twentieths[0], twentieths[9], twentieths[-1]
    slower = sum(change["verdict"] == "slower" for change in changes)
    return (
        f"{stage}: {middle:.2f} x (nine in ten from {low:.2f} to {high:.2f}), slower in {slower}; "
        f"{_count(results, 'undecided')} undecided"
    )
