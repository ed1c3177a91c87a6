from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

from ._record import Session
from ._settings import Settings, as_text
from ._types import StrPath


@contextmanager
def tracing(
    output: StrPath | None = None,
    buffer_size: int | None = None,
    process_name: str | None = None,
    enable: bool = True,
    **settings: Unpack[Settings],
) -> Iterator[None]:
    """Records the block, in every thread and in the processes that `multiprocessing` starts in it."""
    session = Session(as_text({"file_path": output, "process_name": process_name, **settings}))
    session.start()
    try:
        yield
    finally:
        session.stop()
