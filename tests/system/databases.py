"""Small databases in the profilers' schemas, and a way to ask `sreel query` about them."""

import csv
import io
import sqlite3
from contextlib import closing

from support import sreel

ORIGIN_NS = 1_700_000_000_123_456_789
MARK, PUSH_POP, START_END, CATEGORY_NAME, DOMAIN_NAME = 34, 59, 60, 33, 75
PAYLOADS = ["uint64Value", "int64Value", "doubleValue", "uint32Value", "int32Value", "floatValue"]


def query(*arguments, **options):
    """The rows, less the header, with whole numbers as ints."""
    printed = sreel("query", "--raw", *arguments, **options).stdout
    rows = list(csv.reader(io.StringIO(printed)))[1:]
    return [tuple(int(x) if x.removeprefix("-").isdigit() else x for x in row) for row in rows]


def make_database(path, script="", **tables):
    """Each table is a list of dicts, whose keys are its columns."""
    with closing(sqlite3.connect(path)) as db:
        for table, rows in tables.items():
            columns = list({column: None for row in rows for column in row})
            declared = [f"[{c}] INTEGER PRIMARY KEY" if c == "id" else f"[{c}]" for c in columns]
            db.execute(f"CREATE TABLE {table} ({', '.join(declared)})")
            db.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                [[row.get(column) for column in columns] for row in rows],
            )
        db.commit()
        db.executescript(script)
    return path


def global_id(pid, tid=0):
    return 1 << 48 | pid << 24 | tid


def strings(*values):
    """Their ids count from 1."""
    return [{"id": number, "value": value} for number, value in enumerate(values, 1)]


def nvtx(text, start, end=None, kind=PUSH_POP, pid=10, tid=11, **more):
    row = {"start": start, "end": end, "eventType": kind, "text": text}
    return {**row, "globalTid": global_id(pid, tid), **dict.fromkeys(PAYLOADS), **more}


def cuda_call(name, start, end, correlation, pid=10, **more):
    where = {"globalTid": global_id(pid, pid + 1), "correlationId": correlation}
    return {"start": start, "end": end, "nameId": name, **where, **more}


def cuda_work(start, end, correlation, pid=10, device=0, stream=7, **more):
    where = {"globalPid": global_id(pid), "deviceId": device, "streamId": stream}
    return {"start": start, "end": end, "correlationId": correlation, **where, **more}


def make_training_step(path="step.sqlite"):
    """An Nsight Systems export of a step that copies, multiplies and waits."""
    return make_database(
        path,
        StringIds=strings("cudaMemcpyAsync", "cudaLaunchKernel", "cudaStreamSynchronize", "gemm"),
        TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": ORIGIN_NS}],
        NVTX_EVENTS=[
            nvtx("ProfilerStep#1", 0, 1000),
            nvtx("upload", 10, 100),
            nvtx("matmul", 200, 300),
            nvtx("ProfilerStep#2", 1000),
        ],
        CUPTI_ACTIVITY_KIND_RUNTIME=[
            cuda_call(1, 20, 50, 1),
            cuda_call(2, 210, 250, 2),
            cuda_call(3, 300, 900, 3),
        ],
        CUPTI_ACTIVITY_KIND_MEMCPY=[cuda_work(60, 160, 1, copyKind=1, bytes=2500)],
        CUPTI_ACTIVITY_KIND_KERNEL=[cuda_work(280, 880, 2, demangledName=4)],
    )
