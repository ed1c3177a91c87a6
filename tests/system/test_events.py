import time
from decimal import Decimal
from pathlib import Path

import pytest
from support import SCENARIO, counts, events, only, problems, record, run, sreel, summary


def test_without_a_recording_macros_leave_nothing():
    run(SCENARIO, "everything")
    assert list(Path().iterdir()) == []


def test_spans_keep_their_args_roles_and_categories():
    record("everything")
    assert problems(summary()) == {}
    found = events()
    decode = only(found, name="decode")
    assert decode["cat"] == "video"
    assert decode["args"] == {
        "sreel.role": "work",
        "sreel.item": 41,
        "sreel.count": 2,
        "bytes": 2**63 - 1,
        "ratio": Decimal("0.1"),
        "codec": "h264",
        "result": "ok",
    }
    assert only(found, name="layer 3")["args"] == {"inner": 1}
    for name, role in [("step", "step"), ("starved", "wait-input"), ("blocked", "wait-output")]:
        assert only(found, name=name)["args"] == {"sreel.role": role}


def test_counters_instants_flows_and_thread_names():
    record("everything")
    found = events()
    values = [(event["name"], event["args"]["value"]) for event in found if event["ph"] == "C"]
    assert values == [("frames", 2**53 + 1), ("load", 0.25), ("load", "NaN"), ("packets", 3)]
    assert only(found, ph="i")["args"] == {"why": "because"}
    tids = {e["args"]["name"]: e["tid"] for e in found if e["name"] == "thread_name"}
    main, helper = tids["main"], tids["helper"]
    assert only(found, ph="s", tid=main)["id"] == only(found, ph="f", tid=helper)["id"]


def test_async_spans_overlap_and_end_on_another_thread():
    record("everything")
    request = summary()["by_name"]["request"]
    assert request["count"] == 2
    assert request["self_ns"] == request["total_ns"]
    found = events()
    receive = only(found, name="receive")
    first, second = (event["ts"] for event in found if event["ph"] == "e")
    assert receive["ts"] <= first <= receive["ts"] + receive["dur"] <= second


def test_a_whole_span_holds_all_of_an_event_record():
    record("event_record")
    span = only(events(), name="conv_kernel_time")
    assert (span["cat"], span["pid"], span["tid"]) == ("Node", 4242, 4243)
    assert (span["dur"], span["args"]) == (Decimal("1.234"), {"op_name": "Conv"})
    caller = summary()["by_name"]["caller"]
    assert caller["total_ns"] - caller["self_ns"] == 700


def test_scopes_end_when_an_exception_passes():
    record("exceptions")
    assert counts(summary()) == {"outer": 1, "inner made from a temporary": 1, "caught": 1}
    assert only(events(), name="inner made from a temporary")["args"]["file"].startswith("inner of")
    outer, caught = (only(events(), name=name) for name in ("outer", "caught"))
    assert outer["ts"] + outer["dur"] <= caught["ts"]


# Two seconds are more ticks than one record holds.
@pytest.mark.parametrize("clock, ms", [("auto", 20), ("monotonic", 20), ("auto", 2200)])
def test_times_agree_with_the_system_clocks(clock, ms):
    before = time.time_ns()
    least, most = map(int, record("timed", ms, flags=["--clock", clock]).stdout.split())
    result = summary()
    assert least * 0.999 <= result["by_name"]["timed"]["total_ns"] <= most * 1.001
    assert before < int(result["origin_ns"]) < time.time_ns()


@pytest.mark.parametrize(
    "flags, kept",
    [
        ([], {"level 10", "level 70", "camera", "channel 63"}),
        (["--tracing-level", "30"], {"level 10", "camera", "channel 63"}),
        (["--tracing-level", "29"], {"level 10"}),
        (["--tracing-level", "0"], set()),
        (["--channel-mask", "0x8000000000000001"], {"level 10", "level 70", "channel 63"}),
        (["--channel-mask", "32"], {"camera"}),
        (["--channel-mask", "camera"], {"camera"}),
        (["--enabled", "false"], set()),
    ],
)
def test_filters(flags, kept):
    record("filters", flags=flags)
    result = summary()
    assert (set(counts(result)), problems(result)) == (kept, {})
    with_args = {event["name"] for event in events() if event["ph"] == "X" and "args" in event}
    assert with_args == kept & {"level 70"}


def test_a_named_channel_is_a_category():
    record("filters")
    assert only(events(), name="camera")["cat"] == "camera"


def test_a_filter_that_changes_inside_spans_mispairs_none():
    record("filters_change")
    result = summary()
    assert (counts(result), problems(result)) == ({"begun while on": 1, "inside": 1}, {})
    assert result["by_name"]["begun while on"]["self_ns"] > 19e6


def test_misuse_is_reported_and_the_rest_is_recorded():
    record("misuse")
    result = summary()
    assert counts(result) == {"(null)": 2, "€" * 1365: 1, "span": 1}
    assert set(problems(result)) == {"unmatched-end", "bad-argument", "null-name", "too-long"}
    assert "an end has no begin" in sreel("summary", "run.sreel").stderr


def test_deep_nesting_crosses_chunks():
    record("deep", 5000)
    result = summary()
    assert (counts(result), problems(result)) == ({"nested": 5000, "span": 100000}, {})


def test_nesting_past_the_limit_is_counted():
    record("deep", 16400)
    result = summary()
    assert counts(result) == {"nested": 16384}
    assert result["lost_events"] == 2 * (16 + 100000)


def test_many_names_survive_in_the_live_file():
    record("many_names", 50000, "and _exit")
    assert counts(summary()) == {f"name {i}": 1 for i in range(50000)}


def test_a_given_span_never_breaks_the_call_tree():
    record("crossing")
    sreel("convert", "run.sreel", "-o", "packed.sreel")
    for trace in ("run.sreel", "packed.sreel"):
        rows = summary(trace)["by_name"]
        assert rows["handle"]["total_ns"] - rows["handle"]["self_ns"] == rows["infer"]["total_ns"]


def test_a_misspelt_channel_is_named():
    record("filters", flags=["--channel-mask", "camra"])
    assert '"camra"' in only(summary()["problems"], kind="bad-setting")["message"]
