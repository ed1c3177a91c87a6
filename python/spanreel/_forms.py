"""A result is the JSON of a `sreel` command, as a dict, and prints as that command's text."""

import html
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._types import StrPath

# With no origin of its own, the page cannot reach the notebook, and neither styles the other.
_FRAME = (
    '<iframe title="spanreel" sandbox="allow-scripts" srcdoc="{}"'
    ' style="width: 100%; height: 760px; border: 0; resize: vertical"></iframe>'
)


class Result(dict[str, Any]):
    def __init__(self, forms: tuple[str, str]) -> None:
        super().__init__(json.loads(forms[0]))
        self._text = forms[1].rstrip("\n")

    def __repr__(self) -> str:
        return self._text


class ResultWithPage(Result):
    """Its page is drawn when it is wanted, from what it keeps of the analysis."""

    _draw: Callable[[], str] | None = None

    def __init__(self, forms: tuple[str, str], draw: Callable[[], str]) -> None:
        super().__init__(forms)
        self._draw = draw

    def to_html(self, path: StrPath) -> None:
        """Writes the page that `--html` does."""
        if self._draw is None:
            raise ValueError("a copy has no page: call to_html() on the result that it was made of")
        Path(path).write_text(self._draw(), encoding="utf-8")

    def _repr_html_(self) -> str | None:
        return _FRAME.format(html.escape(self._draw())) if self._draw else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_draw"}
