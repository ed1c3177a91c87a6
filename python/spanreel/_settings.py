"""Keywords become the text of `sreel record`'s flags, which the recorder's table checks."""

import os
from collections.abc import Mapping
from typing import Literal, TypedDict

from . import _record
from ._types import StrPath

Time = float | str  # seconds, or such as "200ms"


class Settings(TypedDict, total=False):
    """The keywords of `tracing`. docs/settings.md says what they mean."""

    file_path: StrPath
    enabled: bool
    channel_mask: int | str
    tracing_level: int
    buffer_mb: int
    on_full: Literal["wait", "drop", "overwrite"]
    max_wait_ms: int
    clock: Literal["auto", "monotonic"]
    trace: str
    delay: Time
    duration: Time
    steps: str
    step_name: str
    capture_range: str
    file_backend: bool
    max_file_size_mb: int
    max_files: int
    flush_interval: int
    flush_time: Time
    start_time: str
    network: str
    network_token: str
    nvtx_backend: bool
    ftrace_backend: bool
    ftrace_path: StrPath
    create_cuda_events: bool
    mem_trace: bool
    full_mem_usage: bool
    disk_io_stats: bool
    sample_interval: Time
    snapshot_when: str
    snapshot_after: Time
    snapshot_cooldown: Time
    snapshot_max_mb: int
    live_dir: StrPath
    lock_memory: bool
    background_cpus: str
    background_priority: str


channels: dict[str, int] = {}


def set_channel_name(channel: int, name: str, /) -> None:
    """Names a channel, for `channel_mask`, and as the category of its events that have none."""
    _record.set_channel_name(channel, name)
    channels[name] = channel


def _mask_of(text: str) -> int | str:
    if text == "all" or text[:1].isdigit():
        return text
    names = set(text.split(","))
    if unknown := names - channels.keys():
        raise ValueError(
            f"channel_mask names {min(unknown)!r}, but no channel is called that: "
            "call set_channel_name() first"
        )
    return sum({1 << channels[name] for name in names})


def _text_of(name: str, value: object) -> bytes:
    if name == "channel_mask" and isinstance(value, str):
        value = _mask_of(value)
    if isinstance(value, float):
        value = f"{value:.9f}".rstrip("0").rstrip(".")
    elif isinstance(value, int):
        value = str(int(value))
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be a number, a str or a path, not {type(value).__name__}")
    text = os.fsencode(value)
    if b"\0" in text:
        raise ValueError(f"{name} holds a NUL")
    return text


def as_text(settings: Mapping[str, object]) -> dict[str, bytes]:
    """None stands for a setting's default."""
    return {name: _text_of(name, value) for name, value in settings.items() if value is not None}
