"""Reads a recording back, since a recorder that loses events is fast for nothing."""

import json
from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError, Finished, run
from bench.workspace import Workspace


@dataclass(frozen=True)
class Summary:
    spans: int
    process: Finished


def summarize(workspace: Workspace, recording: Path, expected_spans: int | None = None) -> Summary:
    """Runs `sreel summary`, and fails unless the recording is whole."""
    process = run(workspace.sreel, "summary", "--json", recording)
    totals = json.loads(process.stdout)
    if totals["lost_events"] != 0:
        raise BenchError(f"spanreel lost {totals['lost_events']:,} events")
    if expected_spans is not None and totals["spans"] != expected_spans:
        raise BenchError(f"the recording has {totals['spans']:,} spans, not {expected_spans:,}")
    return Summary(totals["spans"], process)


def count_emitted(workspace: Workspace, recording: Path, expected_spans: int) -> int:
    """Fails unless each event is there or is counted. Gives those that found the buffer full."""
    totals = json.loads(run(workspace.sreel, "summary", "--json", recording).stdout)
    events = 2 * totals["spans"] + totals["unfinished"] + totals["lost_events"]
    if events != 2 * expected_spans:
        raise BenchError(f"{events:,} events are accounted for, of {2 * expected_spans:,}")
    return sum(
        found["count"] for found in totals["problems"] if found["kind"] == "lost-buffer-full"
    )
