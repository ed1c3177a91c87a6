"""Runs each function that is marked as a case in a fork of its own, and records it."""

import multiprocessing
import sys

import spanreel

CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def record(name):
    with spanreel.tracing(f"{name}.sreel"):
        CASES[name]()


def main():
    spanreel.trace_frameworks()
    failed = []
    for name in sys.argv[1:] or CASES:
        child = multiprocessing.get_context("fork").Process(target=record, args=(name,))
        child.start()
        child.join()
        failed += [name] * (child.exitcode != 0)
    sys.exit(f"failed: {failed}" if failed else 0)
