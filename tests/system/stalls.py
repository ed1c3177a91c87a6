"""Takes a machine's stalls out of a real run, so that its verdict is that of the program."""

import json
from itertools import pairwise
from pathlib import Path

from support import sreel, write_json


def without_stalls(*traces, longest_sleep_ms):
    """
    For a program that takes its time by sleeping. If no thread of it makes an event for longer
    than its longest sleep, the machine has held it up, and that silence is cut down to the sleep.
    """
    sreel("convert", *traces, "-o", "with-stalls.json")
    document = json.loads(Path("with-stalls.json").read_text())
    timed = [event for event in document["traceEvents"] if "ts" in event]
    times = sorted({time for event in timed for time in ends_ns(event)})
    moved = {times[0]: times[0]}
    for earlier, later in pairwise(times):
        moved[later] = moved[earlier] + min(later - earlier, longest_sleep_ms * 10**6)
    for event in timed:
        start, end = (moved[time] for time in ends_ns(event))
        event["ts"] = start / 1000
        if "dur" in event:
            event["dur"] = (end - start) / 1000
    return write_json(document, "without-stalls.json")


def ends_ns(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)
