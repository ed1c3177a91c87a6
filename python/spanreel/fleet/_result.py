"""Puts what the C library found into tables."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

import fsspec
import pyarrow as pa
from pyarrow import compute, parquet

from .._results import Report
from .._types import StrPath

RANK_COLUMNS = ("rank", "pid", "collectives", "matched", "late", "late_ns")
DEVICE_COLUMNS = (
    *("rank", "id", "events", "window_ns", "busy_ns", "idle_ns", "compute_ns"),
    *("comm_ns", "exposed_comm_ns", "memcpy_ns", "exposed_memcpy_ns", "median_kernel_ns"),
)

StepColumns = tuple[list[tuple[str, bytes]], list[str]]


def _numbers(rows: list[dict[str, Any]], columns: tuple[str, ...]) -> pa.Table:
    return pa.Table.from_pylist(rows, pa.schema((column, pa.int64()) for column in columns))


def _step_table(buffers: list[tuple[str, bytes]], names: list[str]) -> pa.Table:
    columns = {
        column: pa.Array.from_buffers(pa.int64(), len(cells) // 8, [None, pa.py_buffer(cells)])
        for column, cells in buffers
    }
    columns["rank"] = compute.if_else(compute.less(columns["rank"], 0), None, columns["rank"])
    columns["name"] = pa.array(names, pa.string()).take(columns["name"])
    columns["steady"] = columns["steady"].cast(pa.bool_())
    return pa.table(columns)


class JobReport(Report):
    """The report of a job, with PyArrow tables of its steps, ranks and devices."""

    def __init__(
        self,
        forms: tuple[str, str],
        draw: Callable[[], str],
        stragglers: list[bool],
        steps: StepColumns,
        unreadable: dict[str, str],
    ) -> None:
        super().__init__(forms, draw)
        hosts = pa.array((device["host"] for device in self["devices"]), pa.string())
        self.unreadable = unreadable
        """Why, for each file of a rank that is left out."""
        self.steps: pa.Table = _step_table(*steps)
        self.ranks: pa.Table = _numbers(self["ranks"], RANK_COLUMNS).append_column(
            "straggler", pa.array(stragglers, pa.bool_())
        )
        self.devices: pa.Table = _numbers(self["devices"], DEVICE_COLUMNS).add_column(
            1, "host", hosts
        )

    @property
    def stragglers(self) -> pa.Table:
        """The ranks that the others wait for, the latest first."""
        return self.ranks.filter(self.ranks["straggler"]).sort_by([("late_ns", "descending")])

    @property
    def exposed_communication(self) -> pa.Table:
        """Each device's collectives with no compute beside them, the most first."""
        columns = ["rank", "host", "id", "window_ns", "comm_ns", "exposed_comm_ns"]
        return self.devices.select(columns).sort_by([("exposed_comm_ns", "descending")])

    def to_parquet(
        self, folder: StrPath, *, storage_options: Mapping[str, Any] | None = None
    ) -> None:
        """Writes steps.parquet, ranks.parquet, devices.parquet and report.json."""
        system, root = fsspec.url_to_fs(os.fspath(folder), **(storage_options or {}))
        system.makedirs(root, exist_ok=True)
        for name in ("steps", "ranks", "devices"):
            with system.open(f"{root}/{name}.parquet", "wb") as file:
                parquet.write_table(getattr(self, name), file, compression="zstd")
        system.pipe_file(f"{root}/report.json", json.dumps(self).encode())
