import os
from collections.abc import Iterable, Iterator
from typing import Literal

from . import _analysis
from ._results import Result
from ._trace import Trace, load
from ._types import StrPath, encode_each

Runs = Trace | StrPath | Iterable[Trace | StrPath]


class Diff(Result):
    """What changed between runs, beyond noise."""


def _handles_of(runs: Runs) -> Iterator["_analysis._Trace"]:
    for run in [runs] if isinstance(runs, Trace | str | os.PathLike) else runs:
        yield (run if isinstance(run, Trace) else load(run, args=False))._handle


def diff(
    before: Runs,
    after: Runs,
    *,
    stat: Literal["p50", "p90", "p95", "p99", "mean"] = "p50",
    only: str | Iterable[str] = (),
    fail_above: float | None = None,
) -> Diff:
    """Compares two runs, or two lists of runs. Each run is a trace or its path.

    With `fail_above=0.1`, the result's "check" says whether any work is over 10% slower.
    """
    if fail_above is not None and not fail_above >= 0:
        raise ValueError(f"fail_above must be 0 or more, as 0.1 for 10%, not {fail_above}")
    names = encode_each(only)
    if b"" in names:
        raise ValueError("only takes names, not an empty text")
    limit = -1 if fail_above is None else fail_above
    return Diff(_analysis.diff(_handles_of(before), _handles_of(after), stat, names, limit))
