"""CSV files for the tests of the readers, and what spreadsheets make of them."""

import csv
import io
from pathlib import Path

from support import events


def text_of(rows, **dialect):
    text = io.StringIO()
    defaults = {"quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\n"}
    csv.writer(text, **{**defaults, **dialect}).writerows(rows)
    return text.getvalue()


def write(name, content):
    """`content` is the file's text, or its rows."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else text_of(content)).encode())
    return path


def spans(trace):
    return [event for event in events(trace) if event["ph"] == "X"]


def tracks(trace):
    """The name of the track of each span, by the span's name."""
    everything = events(trace)
    names = {
        (event["pid"], event["tid"]): event["args"]["name"]
        for event in everything
        if event["name"] == "thread_name"
    }
    return {e["name"]: names[e["pid"], e["tid"]] for e in everything if e["ph"] == "X"}


def totals(result):
    return {name: row["total_ns"] for name, row in result["by_name"].items()}


def message(result, kind):
    return next(problem["message"] for problem in result["problems"] if problem["kind"] == kind)


def padded(rows):
    width = max(map(len, rows))
    return [[*row, *[""] * (width - len(row))] for row in rows]


def folded(rows):
    """Opened where the separator is a semicolon, and saved again."""
    lines = text_of(rows).splitlines()
    return text_of([line.split(";") for line in lines], delimiter=";", quoting=csv.QUOTE_MINIMAL)


# Each keeps the meaning of any table.
RESAVED = {
    "semicolons": lambda rows: text_of(rows, delimiter=";", quoting=csv.QUOTE_MINIMAL),
    "tabs": lambda rows: text_of(rows, delimiter="\t", quoting=csv.QUOTE_MINIMAL),
    "all quoted": lambda rows: text_of(rows, quoting=csv.QUOTE_ALL),
    "CRLF and a BOM": lambda rows: "\ufeff" + text_of(rows, lineterminator="\r\n"),
    "CR": lambda rows: text_of(rows, lineterminator="\r"),
    "no last line end": lambda rows: text_of(rows)[:-1],
    "sep line": lambda rows: "sep=;\n" + text_of(rows, delimiter=";"),
    "title": lambda rows: 'A 5" title; of sorts,,\n\n' + text_of(rows),
    "empty rows": lambda rows: text_of(rows).replace("\n", "\n,,,\n \n"),
    "empty columns": lambda rows: text_of([[*row, "", ""] for row in padded(rows)]),
    "reversed columns": lambda rows: text_of([row[::-1] for row in padded(rows)]),
    "folded": folded,
}
