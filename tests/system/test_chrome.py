"""Chrome's JSON, and the dialects of its producers."""

import json
import random
from decimal import Decimal
from pathlib import Path

import pytest
from support import counts, events, only, problems, span, sreel, summary, write_json


def own(event, key):
    return event.get("args", {}).get(f"sreel.{key}")


def test_every_phase():
    def event(phase, ts, **fields):
        return {"ph": phase, "name": phase, "cat": "c", "pid": 1, "tid": 2, "ts": ts, **fields}

    trace = [
        event("B", 0, args={"a": 1, "b": 1}),
        event("E", 50, name="B", args={"b": 2}),
        event("X", 1, dur=1, bind_id="0x7", flow_out=True),
        event("X", 3, dur=1, bind_id="0x7", flow_in=True),
        event("b", 1, name="async", id2={"local": "0x1"}),
        event("e", 9, name="async", id2={"local": "0x1"}, tid=3),
        *[event(phase, 5, id=1) for phase in "iIRnSTpFPNOD"],
        *[event(phase, ts, name="arrow", id="a") for ts, phase in enumerate("stf", 10)],
        event("C", 2, name="heap", id="gc", args={"used": 3, "ratio": "0.5"}),
        event("M", 0, name="thread_name", args={"name": "worker"}),
        event("Z", 1),
        {},
    ]
    result = summary(write_json(trace))
    assert (counts(result), problems(result)) == (
        {"B": 1, "X": 2, "async": 1},
        {"skipped-event": 1},
    )
    found = events("trace.json")
    assert only(found, name="B")["args"] == {"a": 1, "b": 2}
    assert "".join(sorted(e["name"] for e in found if e["ph"] == "i")) == "DFINOPRSTinp"
    assert [(e["ph"], e["name"]) for e in found if "bp" in e] == [
        *[(phase, "flow") for phase in "sf"],
        *[(phase, "arrow") for phase in "stf"],
    ]
    assert only(found, name="heap gc ratio")["args"] == {"value": Decimal("0.5")}
    assert only(found, name="thread_name", tid=2)["args"]["name"] == "worker"


def test_args_keep_their_types_and_digits():
    args = {
        "i": -(2**63),
        "u": 2**64 - 1,
        "f": 1.0,
        "s": "é\0",
        "t": True,
        "n": None,
        "l": [{"a": 1}],
    }
    assert only(events(write_json([span("a", 0, 1, args=args)])), ph="X")["args"] == args


@pytest.mark.parametrize(
    "runtime, kernel, copy, stream",
    [("cuda_runtime", "kernel", "gpu_memcpy", 7), ("Runtime", "Kernel", "Memcpy", "stream 7")],
)
def test_pytorch(runtime, kernel, copy, stream):
    def on_device(name, ts, cat, **args):
        return span(
            name, ts, 5, cat=cat, pid=0, tid=stream, args={"device": 3, "stream": 7, **args}
        )

    trace = [
        span("PyTorch Profiler (0)", 0, 100, cat="Trace", pid="Spans", tid="PyTorch Profiler"),
        span("ProfilerStep#4", 0, 90, cat="user_annotation"),
        span("enumerate(DataLoader)#_X.__next__", 1, 2, cat="user_annotation"),
        span("hipLaunchKernel", 5, 1, cat=runtime, args={"correlation": 11}),
        span("cudaMemcpyAsync", 7, 1, cat=runtime, args={"correlation": 12}),
        span("cudaDeviceSynchronize", 9, 50, cat=runtime, args={"correlation": 13}),
        on_device("gemm", 10, kernel, correlation=11),
        on_device("Memcpy HtoD", 20, copy, correlation=12),
        on_device("ncclDevKernel_AllReduce", 30, kernel),
        on_device("forward", 8, "gpu_user_annotation"),
    ]
    base = 1_750_000_000_000_000_001
    write_json({"traceEvents": trace, "distributedInfo": {"rank": 5}, "baseTimeNanoseconds": base})
    assert summary("trace.json")["origin_ns"] == str(base)
    found = events("trace.json")
    spans = {event["name"]: event for event in found if event["ph"] == "X"}
    assert [own(spans[event["name"]], "role") for event in trace] == [
        *["pseudo", "step", "wait-input", "launch", "launch", "sync"],
        *["kernel", "copy", "communication", "pseudo"],
    ]
    assert own(spans["gemm"], "link") == own(spans["hipLaunchKernel"], "link")
    assert own(spans["gemm"], "link") != own(spans["Memcpy HtoD"], "link")
    row = only(found, name="thread_name", tid=spans["gemm"]["tid"])
    assert (own(row, "device"), own(row, "tid")) == (3, 7)
    assert {own(event, "rank") for event in found if event["name"] == "process_name"} == {5}


def test_onnx_runtime():
    def node(ts):
        return span("conv_kernel_time", ts, 3, cat="Node", args={"op_name": "Conv"})

    def kernel(name, ts, **args):
        return span(name, ts, 9, cat="Kernel", pid=-1, tid=-1, args={"stream": "0x10", **args})

    trace = [
        *[node(1), kernel("first", 6, parent_name="conv_kernel_time")],
        *[node(5), kernel("second", 20, parent_name="conv_kernel_time")],
        kernel("MemcpyHostToDevice", 30),
        span("model_run", 0, 10, cat="Session"),
    ]
    found = events(write_json(trace))
    links = [own(event, "link") for event in found if event.get("cat") == "Node"]
    assert links == [own(only(found, name=name), "link") for name in ("first", "second")]
    assert len(set(links)) == 2
    copy = only(found, name="MemcpyHostToDevice")
    assert (own(copy, "role"), own(copy, "link"), copy["pid"]) == ("copy", None, 1)
    assert own(only(found, name="model_run"), "role") == "step"


def test_onnx_runtime_escapes_nothing():
    line = (
        '{"cat" : "Node","pid" :1,"tid" :1,"dur" :1,"ts" :%d,"ph" : "X","name" :"%s","args" : {}}'
    )
    names = ['a"b\\c', 'x", "y', "D:\\temp\\"] * 3000
    Path("trace.json").write_text(
        "[\n" + ",\n".join(line % pair for pair in enumerate(names)) + "\n]"
    )
    result = summary("trace.json")
    assert counts(result) == {'a"b\\c': 3000, 'x", "y': 3000, "D:\\temp\\": 3000}
    assert problems(result) == {"repaired": 9000}


LAYOUTS = [{}, {"separators": (",", ":")}, {"indent": 1}]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_events_that_look_like_seams_do_not_mislead_the_threads(layout):
    decoys = {"list": [span("decoy", 0, 1)] * 5, "text": '},\n{"ph":"X"'}
    trace = [span(f"n{i % 7}", i, 1, args=decoys) for i in range(21000)]
    trace[5000]["args"] = {"long": "x" * (5 << 20)}
    result = summary(write_json({"traceEvents": trace, "more": trace[:9000]}, **layout))
    assert (counts(result), problems(result)) == ({f"n{i}": 3000 for i in range(7)}, {})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damage_costs_only_the_events_that_it_touches(layout):
    chance = random.Random(3)
    texts = [json.dumps(span("whole", i, 1, args={"k": [1, "v"]}), **layout) for i in range(60000)]
    for i in chance.sample(range(len(texts)), 200):
        text = texts[i].replace("whole", "hit")
        texts[i] = text[: chance.randrange(1, len(text))] + chance.choice(["", "\0" * 9, "\n"])
    Path("trace.json").write_text("[" + ",".join(texts) + "]")
    result = summary("trace.json")
    assert counts(result)["whole"] == 59800
    assert "at byte" in only(result["problems"], kind="damaged")["message"]


def test_a_file_cut_at_any_byte_gives_its_whole_events():
    texts = [json.dumps(span("a", i, 25, args={"k": "}"})) for i in range(3)]
    text = '{"traceEvents": [' + ", ".join(texts) + '], "other": {"a": [1]}}'
    ends = [text.index(event) + len(event) for event in texts]
    for size in range(ends[0], len(text) + 1):
        Path("trace.json").write_text(text[:size])
        result = summary("trace.json")
        assert result["spans"] == sum(end <= size for end in ends)
        if size < ends[-1]:
            is_inside = all(not end <= size <= end + 2 for end in ends)
            assert problems(result) == ({"truncated": 1} if is_inside else {})


def test_a_log_around_the_trace_is_skipped():
    Path("trace.json").write_text(
        f"starting\n{json.dumps({'traceEvents': [span('a', 0, 1)]})}\nbye"
    )
    result = summary("trace.json")
    assert (counts(result), problems(result)) == ({"a": 1}, {"damaged": 2})


@pytest.mark.parametrize(
    "text, cause",
    [
        (lambda: '"args":{"a":' + "[" * 2000, "limit of 1024 levels of nesting"),
        (lambda: '"args":{"a":[' + "1," * (40 << 20), "limit of 64 MiB for one event"),
        (lambda: '"ts":0,"dur":1,"name":"' + "n" * (17 << 20) + '"}', "limit of 16 MiB"),
    ],
)
def test_limits_are_named(text, cause):
    Path("trace.json").write_text('[{"ph":"X",' + text())
    assert cause in sreel("summary", "trace.json", status=2).stderr


def test_the_memory_limit_is_named():
    write_json([span("a", i, 1) for i in range(50000)])
    said = sreel("summary", "trace.json", "--max-memory-mb", 1, status=2).stderr
    assert "memory limit of 1 MiB" in said


def test_whole_numbers_written_as_floats_are_still_ids():
    trace = [span("outer", 0, 9), span("inner", 1, 2, pid=1.0, tid=1.0)]
    result = summary(write_json({"baseTimeNanoseconds": 1.75e18, "traceEvents": trace}))
    assert (result["origin_ns"], result["by_name"]["outer"]["self_ns"]) == ("175" + "0" * 16, 7000)


def lines(count, **fields):
    return [json.dumps({"name": "op"} | span("op", i, 1, **fields)) for i in range(count)]


@pytest.mark.parametrize("name", ["C:\\dir", "n" * (3 << 20)], ids=["damaged", "long"])
def test_the_first_of_json_lines_is_an_event_whatever_comes_before_its_phase(name):
    Path("trace.json").write_text("\n".join(lines(5)).replace("op", name, 2))
    assert counts(summary("trace.json")) == {name: 2, "op": 3}


@pytest.mark.parametrize("count", [5, 40000])
@pytest.mark.parametrize(
    "header", ['"a":{"dir":"C:\\logs\\"},', '"a":[{"n":"27" GPU"}],', '"a":{"b":{},', '"a":"x,']
)
def test_a_damaged_header_costs_no_event_and_not_the_clock(header, count):
    rest = f'"baseTimeNanoseconds":7,"traceEvents":[{",".join(lines(count))}]'
    Path("trace.json").write_text("{" + header + rest + "}")
    result = summary("trace.json")
    assert (result["spans"], result["origin_ns"]) == (count, "7")
    assert set(problems(result)) == {"damaged"}


@pytest.mark.parametrize("count, every", [(20, 11), (60000, 40000), (60000, 50)])
@pytest.mark.parametrize("cut", ['"stack":[', '"args":{"dims":['])
def test_an_event_cut_inside_a_list_swallows_no_others(count, every, cut):
    texts = [line + "," for line in lines(count)]
    for i in range(every, count, every):
        texts[i] = '{"name":"cut","ph":"X","ts":0,"dur":1,' + cut
    Path("trace.json").write_text('{"traceEvents":[\n' + "\n".join(texts)[:-1] + "\n]}")
    result = summary("trace.json")
    cuts = (count - 1) // every
    assert (counts(result), problems(result)) == ({"op": count - cuts}, {"damaged": cuts})


def test_a_damaged_last_event_does_not_cost_the_keys_after_it():
    Path("trace.json").write_text(
        f'{{"traceEvents":[{lines(1)[0]},{{"ph":?}}],"baseTimeNanoseconds":7}}'
    )
    assert summary("trace.json")["origin_ns"] == "7"


def test_joined_documents_keep_their_own_clocks_and_links():
    now_us = 1_750_000_000_000_000
    call = {"cat": "cuda_runtime", "args": {"correlation": 7}}
    old = {"traceEvents": [span("a", now_us, 1, **call)]}
    new = {"baseTimeNanoseconds": now_us * 1000, "traceEvents": [span("a", 5, 1, **call)]}
    Path("trace.json").write_text("".join(map(json.dumps, [old, old, new])))
    assert summary("trace.json")["duration_ns"] == 6000
    assert len({own(event, "link") for event in events("trace.json") if event["ph"] == "X"}) == 3


def test_correlation_ids_that_two_processes_share_are_reported():
    calls = [
        span("a", 0, 1, pid=pid, cat="cuda_runtime", args={"correlation": 7}) for pid in (1, 2)
    ]
    assert problems(summary(write_json(calls))) == {"ambiguous-link": 1}


def test_flows_of_two_categories_stay_apart():
    points = [(0, "s", "a"), (1, "s", "b"), (2, "f", "a"), (3, "f", "b")]
    write_json([{"ph": ph, "name": "n", "cat": cat, "id": 1, "ts": ts} for ts, ph, cat in points])
    ids = [event["id"] for event in events("trace.json") if "bp" in event]
    assert ids[0] == ids[2] != ids[1] == ids[3]


def test_a_stray_end_with_no_name_is_not_given_one():
    trace = write_json([span("a", 0, 1), {"ph": "e", "id": 7, "pid": 1, "tid": 1, "ts": 2}])
    assert "an end has no begin" in sreel("summary", trace).stderr
