"""ONNX Runtime: turns each session's profiler on, and copies its profile into the recording.

A profile is written only when it ends, and its times count from a start that is not in the file.
"""

import functools
import itertools
import os
import shutil
import tempfile
import time
import weakref
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

import onnxruntime

from .._record import is_recording, record_span, span
from .._types import Track
from . import before_stop
from .patching import Function, guarded, note, wrap

# The profiler keeps about a kilobyte in memory for each run of each node.
_MOST_RUNS = 1000
_RUN_METHODS = "run", "run_with_iobinding", "run_with_ort_values", "run_with_ortvaluevector"

_SPANS = """
    SELECT s.id, s.name, category, start_ns, duration_ns, role, tid, device, stream
    FROM spans s JOIN tracks t ON t.id = track_id ORDER BY s.id
"""
# The scheduling statistics would be most of the recording.
_ARGS = "SELECT span_id, key, value FROM args WHERE key != 'thread_scheduling_stats'"

_guarded = guarded("ONNX Runtime's sessions")


def _wall_minus_monotonic_ns() -> int:
    """The least disturbed of a few readings."""
    readings = [(time.monotonic_ns(), time.time_ns(), time.monotonic_ns()) for _ in range(9)]
    before, wall, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return wall - (before + after) // 2


@_guarded
def _copy_into_recording(path: str, start_ns: int) -> None:
    from .. import _analysis
    from .._trace import Trace

    try:  # not with spanreel.load, which would warn the program of the profile's problems
        profile = Trace(_analysis.load((os.fsencode(path),), (), (), True, 0, 0, -1))
    except (OSError, MemoryError, ValueError) as error:
        note("no-profile", f"ONNX Runtime's profile cannot be read: {error}")
        return
    for problem in profile.problems.rows():
        note(problem["kind"], problem["message"])
    args: dict[int, dict[str, Any]] = {}
    for arg in profile.query(_ARGS).rows():
        args.setdefault(arg["span_id"], {})[arg["key"]] = arg["value"]
    for row in profile.query(_SPANS).rows():
        record_span(
            row["name"],
            start_ns + profile.origin_ns + row["start_ns"],
            row["duration_ns"],
            track=Track(tid=row["tid"] or row["stream"], device=row["device"]),
            # A run is a step in a profile alone. Here the steps are the caller's.
            role=row["role"] if row["role"] not in ("", "step") else None,
            category=row["category"],
            **args.get(row["id"], {}),
        )


class _Profile:
    """Of one session. With a `folder`, the program did not ask for it, and sees nothing of it."""

    def __init__(self, session: Any, folder: str | None) -> None:
        self._native = session._sess
        self._start_ns = session.get_profiling_start_time_ns() - _wall_minus_monotonic_ns()
        self._runs = itertools.count(1)
        self._path = ""
        self.folder = folder
        # Unlike weakref.finalize, it runs as a child of multiprocessing ends, and in no fork.
        self.finish = Finalize(session, self._finish, exitpriority=0)

    def count_run(self) -> None:
        if next(self._runs) == _MOST_RUNS + 1 and self.folder and self._native:
            self._end()
            note(
                "profile-ended",
                f"a session of ONNX Runtime has nodes for its first {_MOST_RUNS:,} runs only; "
                "set its enable_profiling for all",
            )

    @_guarded
    def _end(self) -> None:
        native, self._native = self._native, None
        if native:
            self._path = native.end_profiling()

    def _finish(self) -> str:
        self._end()
        if self._path and is_recording():
            _copy_into_recording(self._path, self._start_ns)
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
        return self._path


_profiles: weakref.WeakKeyDictionary[object, _Profile] = weakref.WeakKeyDictionary()


class _Profiling:
    """Changes a session's options while it is made, and then puts them back."""

    def __init__(self, session: Any) -> None:
        self._session = session
        self._given = session._sess_options
        self._options = self._given or onnxruntime.SessionOptions()
        self._prefix = self._options.profile_file_prefix
        self._folder = None
        if not self._options.enable_profiling:
            self._folder = tempfile.mkdtemp(prefix="spanreel-")
            self._options.profile_file_prefix = str(Path(self._folder, "profile"))
            self._options.enable_profiling = True
            session._sess_options = self._options

    @_guarded
    def end(self, is_made: bool) -> None:
        session = self._session
        if self._folder:
            for options in self._options, session._sess_options:
                options.enable_profiling, options.profile_file_prefix = False, self._prefix
        if is_made:
            _profiles[session] = _Profile(session, self._folder)
        elif self._folder:
            session._sess_options = self._given
            shutil.rmtree(self._folder, ignore_errors=True)


@_guarded
def _begin_profiling(session: object) -> _Profiling | None:
    if session in _profiles:  # it is made anew, with other providers
        _profiles.pop(session).finish()
    try:
        return _Profiling(session) if is_recording() else None
    except OSError as error:
        note("no-profile", f"ONNX Runtime's nodes are not traced: {error}")
        return None


def _create(original: Function, session: object, *args: Any, **keywords: Any) -> Any:
    profiling = _begin_profiling(session)
    is_made = False
    try:
        with span("create session"):
            result = original(session, *args, **keywords)
        is_made = True
        return result
    finally:
        if profiling:
            profiling.end(is_made)


def _run(original: Function, session: object, *args: Any, **keywords: Any) -> Any:
    if profile := _profiles.get(session):
        profile.count_run()
    with span("run session"):
        return original(session, *args, **keywords)


def _end_profiling(original: Function, session: object) -> Any:
    profile = _profiles.get(session)
    if profile and profile.folder:
        return ""  # as a session that is not profiled answers
    return (profile and profile.finish()) or original(session)


def _finish_all() -> None:
    for profile in list(_profiles.values()):
        profile.finish()


@functools.cache
@_guarded
def attach() -> None:
    session = onnxruntime.InferenceSession
    wrap(session, "end_profiling", _end_profiling)
    wrap(session, "_create_inference_session", _create)
    for method in _RUN_METHODS:
        if hasattr(session, method):
            wrap(session, method, _run)
    before_stop.append(_finish_all)
