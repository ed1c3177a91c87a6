import os
from collections.abc import Iterable
from typing import Literal, NamedTuple

StrPath = str | os.PathLike[str]

Role = Literal[
    "work",
    "step",
    "wait-input",
    "wait-output",
    "launch",
    "sync",
    "kernel",
    "copy",
    "communication",
    "pseudo",
]


class Track(NamedTuple):
    """Where `record_span` puts a span: a thread, or with a `device`, that device's stream `tid`."""

    name: str = ""
    tid: int = 0  # 0: the name alone tells tracks apart
    device: int | None = None
    pid: int = 0  # 0: this process


def encode_each(texts: StrPath | Iterable[StrPath]) -> tuple[bytes, ...]:
    """One path or text stands for a list of one."""
    return tuple(map(os.fsencode, [texts] if isinstance(texts, str | os.PathLike) else texts))
