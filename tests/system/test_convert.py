import gzip
import resource
import signal
from pathlib import Path

import pytest
from support import events, needs_perfetto, perfetto, record, record_given, sreel, summary


def record_variety():
    record_given(("a", 0, 100), ("b", 50, 100), ("c", 60, 1), ("d", 60, 100), ("empty", 200, 0))
    for scenario in [("everything",), ("event_record",), ("die", "exec", 300)]:
        record(*scenario, flags=["--append"])


def test_a_packed_file_holds_the_whole_recording():
    record_variety()
    record("misuse", flags=["--append"])
    record("spans", 200000, flags=["--append"])
    sreel("convert", "run.sreel", "-o", "packed.sreel")
    packed, folder = summary("packed.sreel"), summary()
    for result in (packed, folder):
        result["problems"].sort(key=str)
    assert packed == folder

    def contents(trace):
        # Spare ids and the numbers of flows depend on the order of reading.
        ignored = {"pid": 0, "tid": 0, "id": 0}
        found = events(trace)
        for event in found:
            event.get("args", {}).pop("sreel.track", None)
        return sorted(str(event | ignored) for event in found)

    assert contents("packed.sreel") == contents("run.sreel")


def test_gzipped_json_is_the_same_json():
    record("everything")
    for name in ("out.json", "out.json.gz"):
        sreel("convert", "run.sreel", "-o", name)
    assert gzip.decompress(Path("out.json.gz").read_bytes()) == Path("out.json").read_bytes()


def test_json_has_overlapping_spans_on_threads_of_their_own():
    record_given(("a", 0, 100), ("b", 50, 100), ("c", 60, 100), ("inside a", 70, 10))
    tids = {event["name"]: event["tid"] for event in events() if event["ph"] == "X"}
    assert len({tids["a"], tids["b"], tids["c"]}) == 3
    assert tids["inside a"] == tids["a"]


@pytest.mark.parametrize("out", ["out.json", "out.sqlite", "out.csv"])
def test_a_failed_write_keeps_the_old_file(out):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    record("spans", 1000)
    Path(out).write_text("old")
    said = sreel("convert", "run.sreel", "-o", out, status=2, preexec_fn=limit_files).stderr
    assert f"cannot write {out}: File too large" in said
    assert Path(out).read_text() == "old"
    assert sorted(map(str, Path().iterdir())) == [out, "run.sreel"]


def test_an_input_is_never_overwritten():
    record("spans", 1)
    assert "is an input" in sreel("convert", "run.sreel", "-o", "./run.sreel", status=2).stderr


@needs_perfetto
@pytest.mark.parametrize("out", ["out.pftrace", "out.json"])
def test_perfetto_agrees(out):
    record_variety()
    sreel("convert", "run.sreel", "-o", out)
    assert perfetto(out, "select name from stats where severity != 'info' and value > 0") == []
    rows = perfetto(out, "select name, count(*), sum(dur) from slice group by name")
    found = {name: (int(count), int(total)) for name, count, total in rows}
    assert found.pop("doomed") == (1, -1)
    assert found.pop("marker") == (1, 0)
    found.pop("handover", None)
    ours = summary()["by_name"]
    assert found.keys() == ours.keys()
    for name, (count, total) in found.items():
        # Perfetto reads JSON's dur as a double, and cuts it off: up to a nanosecond a span.
        assert 0 <= ours[name]["total_ns"] - total <= count * out.endswith(".json"), name
        assert count == ours[name]["count"], name
    facts = """select (select count(*) from flow),
        (select value from counters where name like 'packets%'),
        (select count(*) from thread where name = 'helper'),
        (select count(*) from args where key like '%.codec' and string_value = 'h264')"""
    assert perfetto(out, facts) == [["1", "3", "1", "1"]]
