"""A framework that is not as we expect costs a note in the recording, and never an exception."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from .._record import leave_note

Function = Callable[..., Any]
_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def note(kind: str, message: str) -> None:
    leave_note(kind, message.replace("\0", "").encode(errors="backslashreplace"))


def guarded(
    missed: str,
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result | None]]:
    """A function that fails gives None, and the first time leaves a note of what is `missed`."""

    def decorate(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result | None]:
        has_failed = False

        @functools.wraps(function)
        def guard(*args: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result | None:
            nonlocal has_failed
            try:
                return function(*args, **keywords)
            except _SURPRISES as error:
                if not has_failed:
                    has_failed = True
                    note("unknown-framework", f"{missed} are not traced in full: {error!r}")
                return None

        return guard

    return decorate


# Not every exception: the program's signal handlers raise theirs in whichever code is running.
_SURPRISES = (AttributeError, ImportError, LookupError, TypeError, ValueError, RuntimeError)


def wrap(owner: Any, name: str, around: Function) -> None:
    """Calls of `owner.name(...)` become `around(original, ...)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        return around(original, *args, **keywords)

    setattr(owner, name, wrapper)
