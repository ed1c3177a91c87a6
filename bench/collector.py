"""Runs `sreel collect` on loopback."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError
from bench.workspace import Workspace


@dataclass
class Collector:
    address: str
    pid: int
    events: int = 0
    """How many it has written. Known once it has ended."""


@contextmanager
def collect(workspace: Workspace, folder: Path) -> Iterator[Collector]:
    command = [str(workspace.sreel), "collect", "--listen", "127.0.0.1:0", "-o", str(folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={}) as process:
        try:
            greeting = process.stderr.readline() if process.stderr else ""
            address = re.search(r"listening on (\S+)", greeting)
            if not address:
                raise BenchError(f"the collector did not start: {greeting}")
            collector = Collector(address[1], process.pid)
            yield collector
        finally:
            process.terminate()
        counts = re.findall(r"sent ([\d,]+) event", process.communicate()[1])
        collector.events = sum(int(count.replace(",", "")) for count in counts)
