"""Ranges and their actions, shaped as in Nsight Compute's NvRules, so that its rules port."""

import re
from collections.abc import Iterable

from . import _analysis
from ._types import encode_each

_WITH_UNIT = re.compile(r"(.+) \[([^[]*)\]", re.DOTALL)


class Metric:
    """One of an action's args. As in NvRules, a cast that fails gives 0 or None."""

    def __init__(self, key: str, value: int | float | str) -> None:
        match = _WITH_UNIT.fullmatch(key)
        self._name, self._unit = match.groups() if match else (key, "")
        self._value = value

    def name(self) -> str:
        return self._name

    def unit(self) -> str:
        return self._unit

    def value(self) -> int | float | str:
        return self._value

    def as_double(self) -> float:
        return 0.0 if isinstance(self._value, str) else float(self._value)

    def as_uint64(self) -> int:
        fits = not isinstance(self._value, str) and 0 <= self._value < 2**64
        return int(self._value) if fits else 0

    def as_string(self) -> str | None:
        return self._value if isinstance(self._value, str) else None

    def __repr__(self) -> str:
        return f"<spanreel.Metric {self._name!r}: {self._value!r}>"


class Action:
    """A kernel or a copy, or in a trace with no device work, a thread's innermost span."""

    def __init__(self, ranges: "_analysis._Ranges", range_index: int, index: int) -> None:
        fields = _analysis.action(ranges, range_index, index)
        self._name, self.op, self.start_ns, self.duration_ns, args = fields
        metrics = (Metric(key, value) for key, value in args if not key.startswith("sreel."))
        self._metrics = {metric.name(): metric for metric in metrics}

    def name(self) -> str:
        return self._name

    def metric_names(self) -> tuple[str, ...]:
        return tuple(self._metrics)

    def metric_by_name(self, name: str) -> Metric | None:
        return self._metrics.get(name)

    def __repr__(self) -> str:
        return f"<spanreel.Action {self._name!r} of {self.duration_ns} ns>"


class Range:
    """One serial stream of execution: a device's stream or a thread, and not an NVTX range."""

    def __init__(self, ranges: "_analysis._Ranges", index: int, name: str, size: int) -> None:
        self._ranges, self._index, self._name, self._size = ranges, index, name, size

    def name(self) -> str:
        return self._name

    def num_actions(self) -> int:
        return self._size

    def action_by_idx(self, index: int) -> Action | None:
        return Action(self._ranges, self._index, index) if 0 <= index < self._size else None

    def actions_by_nvtx(
        self, includes: str | Iterable[str] = (), excludes: str | Iterable[str] = ()
    ) -> set[int]:
        """The indexes of those that match any include, or all if there is none, and no exclude."""
        filters = encode_each(includes), encode_each(excludes)
        return set(_analysis.actions_by_nvtx(self._ranges, self._index, *filters))

    def __repr__(self) -> str:
        return f"<spanreel.Range {self._name!r} of {self._size} actions>"


def find_ranges(trace: "_analysis._Trace") -> list[Range]:
    ranges = _analysis.ranges(trace)
    return [Range(ranges, i, *fields) for i, fields in enumerate(_analysis.range_list(ranges))]
