"""Runs each function that is marked as a case in a fork of its own, and records it."""

import functools
import multiprocessing
import multiprocessing.connection
import sys

import spanreel

CASES = {}
TIMED = set()
AT_ONCE = 3


def case(function=None, **settings):
    if not function:
        return functools.partial(case, **settings)
    CASES[function.__name__] = function, settings
    return function


def timed(function):
    """A case that is judged by its times. It sleeps, and runs only beside others that do."""
    TIMED.add(function.__name__)
    return case(function)


def record(name):
    function, settings = CASES[name]
    with spanreel.tracing(f"{name}.sreel", **settings):
        function()


def main():
    spanreel.trace_frameworks()
    names = sys.argv[1:] or CASES
    failed = run_together(name for name in names if name not in TIMED)
    failed += run_together(name for name in names if name in TIMED)
    sys.exit(f"failed: {failed}" if failed else 0)


def run_together(names):
    """Gives those that fail."""
    fork = multiprocessing.get_context("fork").Process
    children = [fork(target=record, args=(name,), name=name) for name in names]
    for child in children:
        while len(running := multiprocessing.active_children()) >= AT_ONCE:
            multiprocessing.connection.wait([each.sentinel for each in running])
        child.start()
    for child in children:
        child.join()
    return [child.name for child in children if child.exitcode != 0]
