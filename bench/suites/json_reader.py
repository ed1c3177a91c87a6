"""How fast, and in how little memory, a large PyTorch trace is read."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.peers import json_parsers
from bench.process import Argument, BenchError, run
from bench.reading import ROUNDS, SOURCE, Cost, best_of, tile
from bench.table import Baseline, Figure, Row, Skipped
from bench.workspace import Workspace

TIME_LIMIT, MEMORY_LIMIT, SCALING_LIMIT, GZIP_LIMIT = 0.5, 1 / 8, 11, 0.8


def summary(workspace: Workspace, trace: Path, spans: int) -> Cost:
    """Times the table, which users get, and checks the count that heads it."""
    cost = best_of(ROUNDS, workspace.sreel, "summary", trace)
    if not cost.stdout.startswith(f"{spans:,} spans"):
        raise BenchError(f"{trace.name} has {spans:,} spans, but sreel says {cost.stdout[:40]}")
    return cost


def peer(command: Sequence[Argument], rounds: int, trace: Path, spans: int) -> Cost:
    cost = best_of(rounds, *command, trace)
    if int(cost.stdout) != spans:
        raise BenchError(f"{trace.name} has {spans:,} spans, but a peer says {cost.stdout}")
    return cost


def beside_peers(workspace: Workspace, trace: Path, spans: int, ours: Cost) -> Iterator[Row]:
    yield Figure("Floor: wc -l", best_of(ROUNDS, "wc", "-l", trace).seconds, "s")
    try:
        slow = peer(json_parsers.orjson(workspace), 1, trace, spans)
        yield Figure("orjson", slow.seconds, "s", note=f"{slow.megabytes:,.0f} MB; one run")
    except BenchError as error:
        yield Skipped("orjson", str(error).splitlines()[0])
    time = memory = None
    try:
        fast = peer(json_parsers.simdjson(workspace), ROUNDS, trace, spans)
        time, memory = Baseline("simdjson", fast.seconds), Baseline("simdjson", fast.megabytes)
        yield Figure("simdjson On-Demand", fast.seconds, "s", note=f"{fast.megabytes:,.0f} MB")
    except BenchError as error:
        yield Skipped("simdjson On-Demand", str(error).splitlines()[0])
    yield Figure("spanreel", ours.seconds, "s", time, TIME_LIMIT if time else None)
    yield Figure("Its peak memory", ours.megabytes, "MB", memory, MEMORY_LIMIT if memory else None)


def measure(workspace: Workspace) -> Iterator[Row]:
    """`sreel summary` of a PyTorch trace of 506 MB"""
    if not SOURCE.exists():
        yield Skipped("spanreel", f"it is made from {SOURCE}")
        return
    spans_per_copy = json.loads(run(workspace.sreel, "summary", "--json", SOURCE).stdout)["spans"]
    with workspace.scratch() as folder:
        trace = folder / "trace.json"
        spans = spans_per_copy * tile(trace, 500)
        ours = summary(workspace, trace, spans)
        yield from beside_peers(workspace, trace, spans, ours)

        run("gzip", trace)
        zipped = trace.with_suffix(".json.gz")
        unzipping = best_of(ROUNDS, "sh", "-c", 'gzip -dc "$0" >/dev/null', zipped).seconds
        yield Figure("gzip -dc", unzipping, "s")
        seconds = summary(workspace, zipped, spans).seconds
        yield Figure("spanreel, gzipped", seconds, "s", Baseline("gzip", unzipping), GZIP_LIMIT)

        large = summary(workspace, trace, spans_per_copy * tile(trace, 5000))
        time, memory = Baseline("500 MB", ours.seconds), Baseline("500 MB", ours.megabytes)
        yield Figure("spanreel, 5 GB", large.seconds, "s", time, SCALING_LIMIT)
        yield Figure("Its peak memory", large.megabytes, "MB", memory, SCALING_LIMIT)
