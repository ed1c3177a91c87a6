"""A large trace to read, and what reading one costs."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.process import Argument, run

SHARED = Path(__file__).resolve().parents[2] / "shared"
SOURCE = SHARED / "corpus/public/kineto/h100-qwen.json.gz"
TILE = SHARED / "tools/tile-trace"
ROUNDS = 5


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    stdout: str


def best_of(rounds: int, *command: Argument) -> Cost:
    # A child's peak memory starts at its parent's, so GNU time, which is small, is the parent.
    with tempfile.NamedTemporaryFile("r") as peaks_kib:
        measured = "time", "--format=%M", "--append", f"--output={peaks_kib.name}", *command
        runs = [run(*measured) for _ in range(rounds)]
        megabytes = max(map(int, peaks_kib)) * 1024 / 1e6
    return Cost(min(each.wall_ns for each in runs) / 1e9, megabytes, runs[0].stdout)


def tile(path: Path, megabytes: int) -> int:
    """Returns the copies of the source that it holds."""
    copies = int(run(sys.executable, TILE, SOURCE, megabytes, path).stdout)
    run("sync", path)  # or else write-back would compete with what is timed
    return copies
