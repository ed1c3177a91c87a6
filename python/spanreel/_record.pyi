from collections.abc import Callable
from types import TracebackType
from typing import Any, Self, SupportsFloat, SupportsIndex, TypeVar, final, overload

from ._types import Role, StrPath, Track

_Function = TypeVar("_Function", bound=Callable[..., Any])

@final
class Span:
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    def __call__(self, function: _Function, /) -> _Function: ...
    def begin(self) -> Self: ...
    def end(self) -> None: ...
    def add_args(self, **args: object) -> None: ...
    def _call(
        self, function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any], /
    ) -> Any: ...
    def _like(self, name: str, asynchronous: bool, /) -> Span: ...

@overload
def span(
    name: str | None = None,
    /,
    *,
    category: str | None = None,
    channel: int = 0,
    level: int = 30,
    asynchronous: bool | None = None,
    role: Role | None = None,
    **args: object,
) -> Span: ...
@overload
def span(function: _Function, /) -> _Function: ...
@overload
def step(
    name: str | None = None,
    /,
    *,
    category: str | None = None,
    channel: int = 0,
    level: int = 30,
    asynchronous: bool | None = None,
    **args: object,
) -> Span: ...
@overload
def step(function: _Function, /) -> _Function: ...
@overload
def wait_input(
    name: str | None = None,
    /,
    *,
    category: str | None = None,
    channel: int = 0,
    level: int = 30,
    asynchronous: bool | None = None,
    **args: object,
) -> Span: ...
@overload
def wait_input(function: _Function, /) -> _Function: ...
@overload
def wait_output(
    name: str | None = None,
    /,
    *,
    category: str | None = None,
    channel: int = 0,
    level: int = 30,
    asynchronous: bool | None = None,
    **args: object,
) -> Span: ...
@overload
def wait_output(function: _Function, /) -> _Function: ...
@overload
def work(
    stage: str | None = None,
    /,
    item: SupportsIndex | None = None,
    count: SupportsIndex | None = None,
    *,
    category: str | None = None,
    channel: int = 0,
    level: int = 30,
    asynchronous: bool | None = None,
    **args: object,
) -> Span: ...
@overload
def work(function: _Function, /) -> _Function: ...
def instant(
    name: str, /, *, category: str | None = None, channel: int = 0, level: int = 30, **args: object
) -> None: ...
def counter(
    name: str,
    /,
    value: SupportsFloat,
    *,
    category: str | None = None,
    channel: int = 0,
    level: int = 30,
) -> None: ...
def queue_depth(
    queue: str,
    /,
    depth: int,
    capacity: int = 0,
    *,
    category: str | None = None,
    channel: int = 0,
    level: int = 30,
) -> None: ...
def flow_begin(
    name: str, /, id: int, *, category: str | None = None, channel: int = 0, level: int = 30
) -> None: ...
def flow_step(
    name: str, /, id: int, *, category: str | None = None, channel: int = 0, level: int = 30
) -> None: ...
def flow_end(
    name: str, /, id: int, *, category: str | None = None, channel: int = 0, level: int = 30
) -> None: ...
def record_span(
    name: str,
    /,
    start_ns: int,
    duration_ns: int,
    *,
    track: Track | None = None,
    role: Role | None = None,
    category: str | None = None,
    channel: int = 0,
    level: int = 30,
    **args: object,
) -> None: ...
def set_thread_name(name: str, /) -> None: ...
def is_chosen(package: str, /) -> bool: ...
def has_own_steps() -> bool: ...
def inferred_step(name: str, /) -> Span: ...
def leave_note(kind: str, message: bytes, /) -> None: ...
def is_recording() -> bool: ...
def snapshot(path: StrPath, /) -> None: ...
def set_enabled(enabled: bool, /) -> None: ...
def set_tracing_level(level: int, /) -> None: ...
def set_channel_mask(mask: int, /) -> None: ...
def set_channel_name(channel: int, name: str, /) -> None: ...

@final
class Session:
    def __new__(cls, settings: dict[str, bytes], /) -> Self: ...
    def start(self) -> None: ...
    def stop(self) -> None: ...
    def flush(self) -> None: ...
    def path(self) -> str: ...
    def pause_others(self) -> None: ...
