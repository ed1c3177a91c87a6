"""Times the loop of programs/harness.c, in which a contender records nothing but spans."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.process import Argument, run
from bench.workspace import Workspace

ROUNDS = 7
FLOOR = "Floor: two counter reads"
FLOOR_SPANS = 10_000_000


@dataclass(frozen=True)
class Timing:
    thread_ns: float
    """CPU time per span, on the threads that record."""
    process_ns: float
    """CPU time per span, on all threads, until the last span is written."""
    wall_ns: float
    """Elapsed time of the whole loop, until the last span is written."""
    lost_events: int = 0


Contender = Callable[[int], Timing]
"""Runs the loop once, on so many threads."""


def time_loop(
    command: Sequence[Argument],
    threads: int,
    spans_per_thread: int,
    output: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> Timing:
    outputs = [output] if output else []
    process = run(*command, threads, spans_per_thread, *outputs, variables=variables)
    totals = json.loads(process.stdout)
    spans = threads * spans_per_thread
    return Timing(totals["thread_ns"] / spans, totals["process_ns"] / spans, totals["wall_ns"])


def floor(workspace: Workspace) -> Contender:
    program = workspace.program("span-floor")
    return lambda threads: time_loop([program], threads, FLOOR_SPANS)


def race(contenders: Mapping[str, Contender], threads: int) -> dict[str, Timing]:
    """Each contender's best figures. They take turns, so that a busy spell falls on all alike."""
    rounds = [
        {name: contender(threads) for name, contender in contenders.items()} for _ in range(ROUNDS)
    ]
    return {name: _best([timings[name] for timings in rounds]) for name in contenders}


def _best(timings: Sequence[Timing]) -> Timing:
    """Noise only ever adds time, so the least is the truest. Losses count from every round."""
    return Timing(
        thread_ns=min(timing.thread_ns for timing in timings),
        process_ns=min(timing.process_ns for timing in timings),
        wall_ns=min(timing.wall_ns for timing in timings),
        lost_events=sum(timing.lost_events for timing in timings),
    )
