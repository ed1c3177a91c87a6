"""Reads back what a test recorded. Any problem in it is an error, unless the test expects one."""

import sys
import textwrap
import warnings
from pathlib import Path

import spanreel
from support import run

SPANS = """
    SELECT s.*, t.name AS track, t.kind, t.tid, t.lane, p.name AS parent, o.pid, o.name AS process
    FROM spans s JOIN tracks t ON t.id = s.track_id JOIN processes o ON o.id = t.process_id
    LEFT JOIN spans p ON p.id = s.parent_id ORDER BY s.start_ns, s.depth
"""


def load(path="run.sreel"):
    with warnings.catch_warnings(action="error"):
        return spanreel.load(path)


def spans(path="run.sreel"):
    """In the order of their starts, each with its track, its parent's name and its args."""
    trace = load(path)
    found = {row["id"]: {**row, "args": {}} for row in trace.query(SPANS).rows()}
    for arg in trace.query("SELECT * FROM args").rows():
        found[arg["span_id"]]["args"][arg["key"]] = arg["value"]
    return list(found.values())


def columns(rows, *names):
    return [tuple(row[name] for name in names) if names[1:] else row[names[0]] for row in rows]


def end_of(span):
    return span["start_ns"] + span["duration_ns"]


def write_script(text):
    Path("script.py").write_text(textwrap.dedent(text))
    return sys.executable, "script.py"


def run_script(text, *arguments, **options):
    return run(*write_script(text), *arguments, **options)
