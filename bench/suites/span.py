"""What it costs to record a span, in spanreel and in its peers."""

from collections.abc import Iterator

from bench.loop import FLOOR, ROUNDS, Contender, Timing, floor, race, time_loop
from bench.peers import lttng, tracy
from bench.process import BenchError
from bench.recording import summarize
from bench.table import Baseline, Figure, Row, Skipped
from bench.workspace import Workspace

SPANS = 10_000_000
THREAD_LIMIT = 1.3
PROCESS_LIMIT = 2.2
PEERS = {tracy.NAME: tracy, lttng.NAME: lttng}


def measure(workspace: Workspace) -> Iterator[Row]:
    """CPU time per recorded span"""
    contenders = {FLOOR: floor(workspace), "spanreel": _spanreel(workspace)}
    for name, peer in PEERS.items():
        try:
            contender = peer.set_up(workspace)
            # A peer that cannot run here is found out now, not in the middle of the race.
            contender(1)
            contenders[name] = contender
        except BenchError as error:
            yield Skipped(name, reason=str(error).splitlines()[0])

    for threads, label in ((1, "1 thread"), (2, "2 threads")):
        timings = race(contenders, threads)
        baseline = Baseline("floor", timings.pop(FLOOR).thread_ns)
        yield Figure(f"{label}: {FLOOR}", baseline.value, "ns")
        for name, timing in timings.items():
            ours = name not in PEERS
            yield Figure(
                f"{label}: {name}, on the thread",
                timing.thread_ns,
                "ns",
                baseline,
                limit=THREAD_LIMIT if ours else None,
                note=f"{timing.lost_events:,} events lost in {ROUNDS} rounds",
            )
            yield Figure(
                f"{label}: {name}, whole process",
                timing.process_ns,
                "ns",
                baseline,
                limit=PROCESS_LIMIT if ours else None,
                note="compressed and written" if ours else PEERS[name].NOTE,
            )


def _spanreel(workspace: Workspace) -> Contender:
    program = workspace.program("span-spanreel")

    def contender(threads: int) -> Timing:
        with workspace.scratch() as folder:
            timing = time_loop([program], threads, SPANS, output=folder)
            summarize(workspace, folder, expected_spans=threads * SPANS)
        return timing

    return contender
