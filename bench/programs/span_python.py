"""The loop of harness.c, on one thread: span_python.py MODULE.FUNCTION LOOP 1 SPANS"""

import json
import sys
import time
from collections.abc import Callable
from importlib import import_module
from itertools import repeat
from typing import Any


def in_a_loop(make_span: Any, count: int) -> None:
    for _ in repeat(None, count):
        with make_span("span"):
            pass


def in_a_function(make_span: Any, count: int) -> None:
    def function() -> None:
        with make_span("span"):
            pass

    for _ in repeat(None, count):
        function()


def as_a_decorator(make_span: Any, count: int) -> None:
    function = make_span("span")(lambda: None)
    for _ in repeat(None, count):
        function()


def main() -> None:
    maker, loop_name, _, count = sys.argv[1:]
    module, name = maker.split(".")
    make_span = getattr(import_module(module), name)
    loop: Callable[[Any, int], None] = globals()[loop_name]
    clocks = {
        "thread_ns": time.thread_time_ns,
        "process_ns": time.process_time_ns,
        "wall_ns": time.monotonic_ns,
    }
    before = {key: clock() for key, clock in clocks.items()}
    loop(make_span, int(count))
    print(json.dumps({key: clock() - before[key] for key, clock in clocks.items()}))


if __name__ == "__main__":
    main()
