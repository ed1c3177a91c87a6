import os
from collections.abc import Iterable
from pathlib import Path

from . import _analysis
from ._report import Report
from ._table import Table
from ._types import StrPath

Paths = StrPath | Iterable[StrPath]


def _table(name: str) -> property:
    return property(lambda trace: Table(_analysis.table(trace._handle, name)))


class Trace:
    """A trace in memory, from `load`. It never changes, so threads may share it."""

    def __init__(self, handle: "_analysis._Trace") -> None:
        self._handle = handle
        self.origin_ns, self.duration_ns, self.lost_events = _analysis.trace_info(handle)

    spans = _table("spans")

    def query(self, sql: str) -> Table:
        return Table(_analysis.query(self._handle, sql))

    def report(self) -> Report:
        return Report(self._handle)

    def save(self, path: StrPath) -> None:
        _analysis.save(self._handle, os.fsencode(path))


def load(paths: Paths) -> Trace:
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    for path in paths:
        Path(path).stat()
    return Trace(_analysis.load(tuple(map(os.fsencode, paths)), (), (), True, 0, 0, -1))
