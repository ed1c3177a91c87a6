"""Other ways to total a Chrome trace by name. Each is a command that prints the count of spans."""

import sys

from bench.process import Argument, progress, run
from bench.workspace import Workspace

ORJSON = "orjson==3.10.18"
TOTAL_WITH_ORJSON = """
import collections, sys, orjson
with open(sys.argv[1], "rb") as file:
    events = orjson.loads(file.read())["traceEvents"]
counts, totals = collections.Counter(), collections.Counter()
for event in events:
    if event["ph"] == "X":
        counts[event["name"]] += 1
        totals[event["name"]] += event["dur"]
print(counts.total())
"""


def simdjson(workspace: Workspace) -> list[Argument]:
    return [workspace.program("total-simdjson")]


def orjson(workspace: Workspace) -> list[Argument]:
    venv = workspace.root / ORJSON.replace("==", "-")
    if not any(venv.glob("lib/*/site-packages/orjson")):
        progress(f"Installing {ORJSON} in {venv}")
        run(sys.executable, "-m", "venv", "--clear", venv)
        run(venv / "bin/pip", "install", ORJSON)
    return [venv / "bin/python", "-c", TOTAL_WITH_ORJSON]
