import time
import typing

import numpy as np
import pytest
import spanreel
from spanreel import Track, record_span, span, tracing

from recorded import columns, load, spans


def test_counters_keep_their_types():
    with tracing("run.sreel"):
        for value in 2**60 + 1, 0.25, np.int8(3), 2**70:
            spanreel.counter("level", value, category="io")
    samples = load().query("SELECT * FROM counters").rows()
    assert [repr(row["value"]) for row in samples] == [str(2**60 + 1), "0.25", "3", repr(2.0**70)]


def test_instants():
    with tracing("run.sreel"):
        spanreel.instant("dropped", category="video", frame=7)
    rows = load().query("SELECT * FROM instants JOIN instant_args ON instant_id = id").rows()
    assert columns(rows, "name", "category", "key", "value") == [("dropped", "video", "frame", 7)]


def test_flows_link_by_name_and_id():
    with tracing("run.sreel"), span("around"):
        spanreel.flow_begin("batch", 1)
        spanreel.flow_begin("batch", -1)
        spanreel.flow_step("batch", 1)
        spanreel.flow_end("batch", -1)
        spanreel.flow_end("batch", id=1)
    sql = "SELECT group_concat(phase) AS phases FROM flows GROUP BY flow_id ORDER BY min(time_ns)"
    assert columns(load().query(sql).rows(), "phases") == ["begin,step,end", "begin,end"]


def test_pipeline_marks_reach_the_report():
    with tracing("run.sreel"):
        for item in range(0, 20, 4):
            with spanreel.step("step"):
                with spanreel.wait_input("empty"):
                    spanreel.queue_depth("frames", item % 8, capacity=8)
                with spanreel.work("decode", item, 4), spanreel.wait_output("full"):
                    pass
    assert columns(spans()[4:8], "role", "args") == [
        ("step", {}),
        ("wait-input", {}),
        ("work", {"sreel.item": 4, "sreel.count": 4}),
        ("wait-output", {}),
    ]
    report = load().report()
    assert report["steps"]["count"] == 5
    assert "decode" in columns(report["stages"], "name")
    assert columns(report["queues"], "name", "capacity") == [("frames", 8)]


def test_spans_timed_elsewhere_share_the_clock():
    with tracing("run.sreel", clock="monotonic"), span("around"):
        now = time.monotonic_ns()
        record_span("own", now, 1)
        record_span("gemm", now + 10, 500, track=Track(tid=7, device=1), role="kernel", grid=4)
        record_span("remote", now + 20, 30, track=Track("server"))
    around, own, gemm, remote = spans()
    assert (own["parent"], gemm["start_ns"] - own["start_ns"]) == (around["name"], 10)
    assert columns([gemm, remote], "track", "duration_ns", "role", "args") == [
        ("device 1 stream 7", 500, "kernel", {"grid": 4}),
        ("server", 30, "", {}),
    ]


def test_every_role_is_known():
    roles = list(typing.get_args(spanreel.Role))
    with tracing("run.sreel"):
        for role in roles:
            span(role, role=role).begin().end()
    assert columns(spans(), "role") == roles


def test_filters():
    def emit(label):
        for channel, level in (0, 30), (0, 70), (9, 30):
            span(f"{label} {channel} {level}", channel=channel, level=level).begin().end()

    spanreel.set_channel_name(9, "camera")
    with tracing("run.sreel", channel_mask="camera"):
        emit("named")
        spanreel.set_channel_mask(1)
        spanreel.set_tracing_level(50)
        emit("changed")
        spanreel.set_enabled(False)
        emit("disabled")
    assert columns(spans(), "name", "category") == [("named 9 30", "camera"), ("changed 0 30", "")]


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda: spanreel.counter("a"), TypeError, "needs its value"),
        (lambda: spanreel.counter(0, 1), TypeError, "a name must be str"),
        (lambda: spanreel.counter("a", "1"), TypeError, "real number, not str"),
        (lambda: spanreel.counter("a", 1, unit="s"), TypeError, "no keyword 'unit'"),
        (lambda: spanreel.queue_depth("a", -1), ValueError, "depth must be from 0"),
        (lambda: spanreel.flow_end("a", "id"), TypeError, "integer"),
        (lambda: record_span("a", 0.5, 1), TypeError, "start_ns must be int, not float"),
        (lambda: record_span("a", 0, -1), ValueError, "duration_ns must be from 0"),
        (lambda: record_span("a", 0, 1, track="gpu"), TypeError, "track must be a Track"),
        (lambda: spanreel.set_channel_name(1, "two words"), ValueError, "a channel's name"),
    ],
)
def test_misuse_is_named_even_with_no_recording(misuse, error, message):
    with pytest.raises(error, match=message):
        misuse()
