"""Carries a session into the children of `multiprocessing`.

A forked child has the recorder already. Any other is sent a pickle of its Process, with a copy of
its parent's `_config`; what we keep there starts a session as it is unpickled. Variables would not
do: a fork server keeps those that it started with, for every later child.
"""

import multiprocessing
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.util import Finalize, register_after_fork
from typing import NamedTuple

from ._record import Session, is_recording
from ._settings import channels, set_channel_name

_LAST = -1000  # the priority of a finalizer that runs after the others, and after children end


class Invitation(NamedTuple):
    settings: dict[str, bytes]
    marker: str | None  # a file that goes when the block ends, if its folder does

    def has_lapsed(self) -> bool:
        return self.marker is not None and not os.access(self.marker, os.F_OK)


_running: tuple[Session, Invitation] | None = None


class _Heirloom:
    def __reduce__(self) -> tuple[object, ...]:
        return _inherit, (_running and _running[1], channels)


def _inherit(invitation: Invitation | None, parents_channels: dict[str, int]) -> _Heirloom:
    global _running
    if invitation and not _running and not invitation.has_lapsed():
        try:
            for name, channel in parents_channels.items():
                set_channel_name(channel, name)
            _running = Session(invitation.settings), invitation
            _running[0].start()
        except (OSError, RuntimeError) as error:
            warnings.warn(f"this process is not traced: {error}", stacklevel=1)
    return _Heirloom()


def _send_the_rest() -> None:
    """A forked child leaves by `_exit`, and nothing sends a collector what a dead process left."""
    has_link = os.environ.get("SREEL_NETWORK") or (_running and _running[1].settings.get("network"))
    if not has_link or not is_recording():
        return
    with suppress(OSError, RuntimeError):  # the recording itself tells of a loss
        session = _running[0] if _running else Session({})
        if not _running:
            session.start()  # it joins that of `sreel record`
        session.flush()


register_after_fork(_send_the_rest, lambda send: Finalize(None, send, exitpriority=_LAST))


def after_the_children(action: Callable[[], None]) -> None:
    """`action` runs as this process exits, once `multiprocessing` has joined its children."""
    Finalize(None, action, exitpriority=_LAST)


@contextmanager
def passing_on(session: Session, invitation: Invitation) -> Iterator[None]:
    global _running
    multiprocessing.current_process()._config["spanreel"] = _Heirloom()  # type: ignore[attr-defined]
    before, _running = _running, (session, invitation)
    try:
        yield
    finally:
        _running = before
