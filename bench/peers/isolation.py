"""Runs a peer's script with a network, mounts and processes of its own."""

import os
from pathlib import Path

from bench.process import Argument, BenchError, run

# The script is the first process of its namespace, so nothing that it starts can outlive it.
NAMESPACES = ("--net", "--mount", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc")


def isolated(script: str, *arguments: Argument) -> list[Argument]:
    """The command that runs a script of this folder in new namespaces."""
    return [*_unshare(), "sh", "-eu", Path(__file__).with_name(script), *arguments]


def require_isolation() -> None:
    try:
        run(*_unshare(), "ip", "link", "set", "lo", "up")
    except BenchError as error:
        raise BenchError(f"cannot make namespaces: {error}") from error


def _unshare() -> list[str]:
    become_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", *become_root, *NAMESPACES]
