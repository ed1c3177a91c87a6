"""Records the programs of tests/unmodified."""

import csv
import io

import pytest
from support import BUILD, SANITIZE, run, sreel

FOLDER = BUILD / "unmodified"
AMD = FOLDER / "amd"
HOST = FOLDER / "host"

needs_plain_build = pytest.mark.skipif(
    bool(SANITIZE), reason="sanitized objects cannot go into a program that is not"
)


def trace(*command, choice=("all",), flags=(), **options):
    """Records into run.sreel."""
    chosen = [f"--trace={each}" for each in choice]
    return sreel("record", "-f", "-o", "run.sreel", *chosen, *flags, "--", *command, **options)


def trace_unharmed(*command, choice=("all",), **options):
    """As trace(), and checks that the program does just what it does alone."""
    alone = run(*command, **options)
    traced = trace(*command, choice=choice, **options)
    assert traced.stdout == alone.stdout
    assert traced.stderr.partition("sreel: ")[0] == alone.stderr
    return traced


def preloading(*names):
    """The environment of a user who preloads these. A sanitizer's runtime is then not first."""
    files = " ".join(str(FOLDER / f"lib{name}.so") for name in names)
    return {"LD_PRELOAD": files, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def rows(sql, *traces):
    """Whole numbers become ints."""
    printed = sreel("query", "--raw", *(traces or ["run.sreel"]), sql).stdout
    return [
        tuple(int(field) if field.lstrip("-").isdigit() else field for field in row)
        for row in csv.reader(io.StringIO(printed))
    ][1:]


def args_of(name):
    """The args of each span of that name, in time order."""
    spans = {}
    sql = f"""SELECT id, key, value FROM spans JOIN args ON span_id = id
              WHERE name = '{name}' ORDER BY start_ns"""
    for span, key, value in rows(sql):
        spans.setdefault(span, {})[key] = value
    return list(spans.values())
