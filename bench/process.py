"""Runs other programs, and turns their failures into one kind of error."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

Argument = str | int | Path


class BenchError(Exception):
    """A figure could not be taken, or cannot be trusted. The first line says why."""


@dataclass(frozen=True)
class Finished:
    stdout: str
    wall_ns: int
    peak_bytes: int


def run(
    *command: Argument, variables: Mapping[str, str] | None = None, statuses: Container[int] = (0,)
) -> Finished:
    """Runs a command to its end, with no SREEL_* variables but the given ones."""
    words = [str(word) for word in command]
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("SREEL_")}
    environment = {**inherited, **(variables or {})}
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start_ns = time.perf_counter_ns()
        try:
            child = subprocess.Popen(words, stdout=stdout, stderr=stderr, env=environment)
        except OSError as error:
            raise BenchError(f"cannot run {words[0]}: {error.strerror}") from error
        # Only wait4 gives the peak memory of one child, not that of all so far.
        _, status, usage = os.wait4(child.pid, 0)
        wall_ns = time.perf_counter_ns() - start_ns
        child.returncode = os.waitstatus_to_exitcode(status)

        stdout.seek(0)
        stderr.seek(0)
        if child.returncode not in statuses:
            cause = stderr.read().strip() or stdout.read().strip()
            raise BenchError(f"{Path(words[0]).name} exited with {child.returncode}: {cause}")
        return Finished(stdout.read(), wall_ns, peak_bytes=usage.ru_maxrss * 1024)


def progress(message: str) -> None:
    print(message, file=sys.stderr)
