import json
from dataclasses import dataclass, field
from typing import Any

from . import _analysis


@dataclass(frozen=True)
class Finding:
    """What a rule found. `max_speedup` is at least 1, or None if it is unknown."""

    subject: str
    message: str
    advice: str | None = None
    max_speedup: float | None = None
    start_ns: int = 0
    duration_ns: int = 0
    evidence: dict[str, float] = field(default_factory=dict)
    rule: str = ""


class Report(dict[str, Any]):
    """The JSON of `sreel report`, as a dict."""

    def __init__(self, trace: "_analysis._Trace") -> None:
        self._handle = _analysis.report(trace)
        self.update(json.loads(_analysis.report_json(self._handle)))
