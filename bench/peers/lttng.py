"""LTTng-UST, as the system packages it, under a session daemon of our own."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from bench.loop import Contender, Timing, time_loop
from bench.peers.isolation import isolated, require_isolation
from bench.process import BenchError, run
from bench.workspace import Workspace

NAME = "LTTng-UST"
NOTE = "its consumer daemon is not counted"
SPANS = 2_000_000


def set_up(workspace: Workspace) -> Contender:
    require_isolation()
    run("lttng-sessiond", "--version")
    program = workspace.program("span-lttng")

    def contender(threads: int) -> Timing:
        with workspace.scratch() as folder:
            timing = time_loop(isolated("lttng.sh", folder, program), threads, SPANS)
            return replace(timing, lost_events=_discarded_events(folder / "session.xml"))

    return contender


def _discarded_events(listing: Path) -> int:
    count = ElementTree.parse(listing).findtext(".//{*}discarded_events")
    if count is None:
        raise BenchError("LTTng did not say how many events it discarded")
    return int(count)
