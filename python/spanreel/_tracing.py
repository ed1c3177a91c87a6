"""A recording around a block. It imports late, to keep `import spanreel` quick."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Unpack

from ._frameworks import before_stop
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
    """Records the block, in every thread and in the processes that `multiprocessing` starts in it.

    `output` is a recording's folder, or a file that is written when the block ends, such as a
    .pftrace or a .json. `buffer_size` is in KiB. With `enable` false, nothing happens.
    """
    if not enable:
        yield
        return
    if output is not None and not isinstance(output, str | os.PathLike):
        raise TypeError(f"output must be a path, not {type(output).__name__}")
    if output is not None and "file_path" in settings:
        raise TypeError("give one of output and file_path")
    if buffer_size is not None and "buffer_mb" in settings:
        raise TypeError("give one of buffer_size and buffer_mb")
    if buffer_size is not None:
        settings["buffer_mb"] = -(-buffer_size // 1024)
    name = process_name or _script_name()
    text = as_text({"file_path": output, "process_name": name, **settings})
    with (_into_file if _names_a_format(text.get("file_path")) else _into_folder)(text):
        yield


def _script_name() -> str | None:
    name = sys.argv[0].rpartition("/")[2] if sys.argv else ""
    return None if name in ("", "-", "-c", "__main__.py") else name


def _names_a_format(path: bytes | None) -> bool:
    if not path or path.endswith(b".sreel"):
        return False
    from ._analysis import can_save

    return can_save(path)


@contextmanager
def _running(session: Session, settings: dict[str, bytes]) -> Iterator[None]:
    from ._children import passing_on

    session.start()
    try:
        with passing_on(session, {**settings, "file_path": os.fsencode(session.path())}):
            yield
    finally:
        for hand_over in before_stop:
            hand_over()
        session.stop()


def _into_folder(settings: dict[str, bytes]) -> AbstractContextManager[None]:
    return _running(Session(settings), settings)


@contextmanager
def _into_file(settings: dict[str, bytes]) -> Iterator[None]:
    """The recording lies beside the file until that is whole, so a crash loses nothing."""
    import shutil
    from pathlib import Path

    from . import _analysis

    file = Path(os.fsdecode(settings["file_path"])).absolute()
    folder = file.with_name(f"{file.name}.{os.urandom(4).hex()}.sreel")
    session = Session({**settings, "file_path": bytes(folder)})
    is_ours = session.path() == str(folder)  # or else it is that of `sreel record`
    file.parent.mkdir(parents=True, exist_ok=True)
    pid = os.getpid()
    has_started = False
    try:
        with _running(session, settings):
            has_started = True
            yield
    finally:
        if has_started and os.getpid() == pid:  # a forked child may leave the block too
            if is_ours:
                session.pause_others()
            try:
                trace = _analysis.load((os.fsencode(session.path()),), (), (), True, 0, 0, -1)
                _analysis.save(trace, bytes(file))
            except Exception as error:
                error.add_note(f"The recording is kept in {session.path()}")
                raise
            if is_ours:
                shutil.rmtree(folder, ignore_errors=True)
