import gc

from ._record import Span, span

_collecting: list[Span] = []


def _on_collection(phase: str, info: dict[str, int]) -> None:
    if phase == "start":
        _collecting.append(span("gc", asynchronous=False, generation=info["generation"]).begin())
    elif _collecting:
        _collecting[-1].add_args(collected=info["collected"])
        _collecting.pop().end()


def trace_gc(enable: bool = True) -> None:
    """Makes each run of the garbage collector a span called `gc`, or with False, no longer."""
    if enable and _on_collection not in gc.callbacks:
        gc.callbacks.append(_on_collection)
    elif not enable and _on_collection in gc.callbacks:
        gc.callbacks.remove(_on_collection)
