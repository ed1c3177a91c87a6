"""Tracing ROCTx, against the stand-in of tests/unmodified."""

import json

import pytest
from support import counts, sreel, summary
from tables import write
from unmodified import AMD, preloading, rows, trace, trace_unharmed

PLACES = """SELECT spans.name, tracks.kind, coalesce(parent.name, '')
            FROM spans JOIN tracks ON tracks.id = spans.track_id
            LEFT JOIN spans parent ON parent.id = spans.parent_id ORDER BY spans.start_ns"""


def actions(*arguments):
    ranges = json.loads(sreel("actions", "--json", *arguments).stdout)["ranges"]
    return sorted(action["name"] for each in ranges for action in each["actions"])


def test_ranges_marks_and_thread_names():
    trace_unharmed(AMD, "ranges")
    assert rows(PLACES) == [
        ("forward", "thread", ""),
        ("request", "async", ""),
        ("attention", "thread", "forward"),
        ("overlapping", "async", ""),
        ("on another thread", "thread", ""),
        ("backward", "thread", ""),
    ]
    assert rows("SELECT name, category FROM instants") == [("halfway", "roctx")]
    named = "SELECT s.name FROM spans s JOIN tracks t ON t.id = track_id WHERE t.name = 'finisher'"
    assert rows(named) == [("on another thread",)]
    assert (summary()["unfinished"], summary()["problems"]) == (0, [])


@pytest.mark.parametrize(
    "wanted, expected",
    [
        ("forward/", ["attention"]),
        ("request", ["attention", "on another thread"]),
        ("overlapping", ["backward", "on another thread"]),
    ],
)
def test_ranges_filter_actions(wanted, expected):
    trace(AMD, "ranges")
    assert actions("run.sreel", "--nvtx-include", wanted) == expected


def test_a_message_is_known_by_its_text_and_not_its_address():
    messages = ["one", "one", "two", "x" * 71, "x" * 72, "one"]
    trace(AMD, "reuses_a_buffer", *messages)
    assert [name for name, _, _ in rows(PLACES)] == messages


def test_a_range_has_the_role_that_a_reader_would_give_it():
    trace(AMD, "reuses_a_buffer", "ProfilerStep#3", "forward")
    assert rows("SELECT role FROM spans ORDER BY start_ns") == [("step",), ("",)]


def test_ranges_nest_deeply():
    trace(AMD, "nests", 200)
    assert rows("SELECT count(*), max(depth), sum(unfinished) FROM spans") == [(200, 199, 0)]


def test_a_range_can_be_the_capture_window():
    trace(AMD, "ranges", flags=["--capture-range", "forward"])
    assert set(counts(summary())) - {"capture paused"} == {
        "forward",
        "attention",
        "request",
        "overlapping",
    }


def test_pause_and_resume():
    trace_unharmed(AMD, "pauses")
    assert counts(summary()) == {"ends in the pause": 1, "capture paused": 1, "resumed": 1}
    assert summary()["problems"] == []


def test_choosing_a_push_takes_its_pop_along():
    trace(AMD, "pauses", choice=["roctx:roctxRangePushA"])
    assert (summary()["spans"], summary()["unfinished"]) == (4, 0)


def test_a_forked_child_records_its_own_ranges():
    trace(AMD, "forks")
    assert counts(summary()) == {"parent": 1, "child": 1}
    assert summary()["problems"] == []


def test_a_subscriber_gets_the_calls():
    env = {**preloading("subscriber"), "FOLLOW": "roctx:roctxRangeStartA,roctxRangeStop"}
    assert trace(AMD, "ranges", env=env).stderr.splitlines()[:4] == [
        "3 roctxRangeStartA message=request -> 1",
        "3 roctxRangeStartA message=overlapping -> 2",
        "4 roctxRangeStop id=1 -> 0",
        "4 roctxRangeStop id=2 -> 0",
    ]


@pytest.mark.parametrize("order", [["run.sreel", "rocprof"], ["rocprof", "run.sreel"]])
def test_a_rocprofv3_trace_of_the_run_merges_on_one_clock(order):
    pid, now = map(int, trace(AMD, "launches").stdout.split()[-2:])
    times = ["Correlation_Id", "Start_Timestamp", "End_Timestamp"]
    calls = [
        ["Domain", "Function", "Process_Id", "Thread_Id", *times],
        ["HIP_RUNTIME_API", "hipLaunchKernel", pid, pid, 1, now, now + 1000],
    ]
    kernels = [
        ["Kind", "Agent_Id", "Queue_Id", "Thread_Id", "Dispatch_Id", "Kernel_Name", *times],
        ["KERNEL_DISPATCH", "Agent 4", 1, pid, 1, "gemm", 1, now + 10**8, now + 2 * 10**8],
    ]
    write("rocprof/run_hip_api_trace.csv", calls)
    write("rocprof/run_kernel_trace.csv", kernels)

    found = rows("SELECT name, start_ns, start_ns + duration_ns FROM spans", *order)
    spans = {name: (start, end) for name, start, end in found}
    assert spans["forward"][0] < spans["hipLaunchKernel"][0] < spans["forward"][1]
    assert spans["gemm"][0] - spans["hipLaunchKernel"][0] == 10**8
    assert summary(*order)["problems"] == []
    assert actions(*order) == ["gemm"]
