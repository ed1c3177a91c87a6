"""How much disk a real recording takes. The times of a bare loop would compress far too well."""

from collections.abc import Iterator

from bench.process import run
from bench.recording import summarize
from bench.table import Figure, Row
from bench.workspace import Workspace

PLAIN_LIMIT = 6
FFMPEG_CALLS_ONLY = ("--channel-mask", "0x2")


def measure(workspace: Workspace) -> Iterator[Row]:
    """Bytes per span of the demo's recording, names and headers included"""
    yield _record_demo(workspace, "Plain spans only", FFMPEG_CALLS_ONLY, PLAIN_LIMIT)
    yield _record_demo(workspace, "With item ids, waits and queue depths", (), limit=None)


def _record_demo(
    workspace: Workspace, label: str, settings: tuple[str, ...], limit: float | None
) -> Figure:
    demo = workspace.demo_build / "bin/video-pipeline"
    with workspace.scratch() as folder:
        recording = folder / "demo.sreel"
        run(
            workspace.sreel,
            "record",
            "-o",
            recording,
            "--trace",
            "none",
            *settings,
            "--",
            demo,
            workspace.clip,
        )
        spans = summarize(workspace, recording).spans
        size = sum(path.stat().st_size for path in recording.rglob("*") if path.is_file())
    return Figure(label, size / spans, "B", limit=limit, note=f"{spans:,} spans in {size:,} bytes")
