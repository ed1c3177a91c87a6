"""rocprofv3's CSV files and its JSON."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
from support import counts, events, only, problems, sreel, summary
from tables import RESAVED, message, spans, text_of, totals, tracks, write

T = 9_007_199_254_740_993  # 2^53 + 1, which no double holds
TIMES = ["Correlation_Id", "Start_Timestamp", "End_Timestamp"]
API = ["Domain", "Function", "Process_Id", "Thread_Id", *TIMES]
DISPATCH = ["Agent_Id", "Queue_Id", "Thread_Id", "Dispatch_Id", "Kernel_Name"]
GEMM = "gemm<float, 2>(int)"

CALLS = [
    API,
    ["HIP_RUNTIME_API", "hipLaunchKernel", 70, 71, 1, T, T + 101],
    ["HIP_RUNTIME_API", "hipMemcpy", 70, 71, 2, T + 200, T + 903],
]
KERNELS = [
    ["Kind", *DISPATCH, "Stream_Id", *TIMES, "Grid_Size_X"],
    ["KERNEL_DISPATCH", "Agent 4", 1, 71, 1, GEMM, 3, 1, T + 150, T + 457, 4096],
]
COPIES = [
    ["Kind", "Direction", "Stream_Id", "Source_Agent_Id", "Destination_Agent_Id", *TIMES],
    ["MEMORY_COPY", "MEMORY_COPY_DEVICE_TO_HOST", 0, "Agent 4", "Agent 0", 2, T + 500, T + 800],
]
MARKERS = [
    API,
    ["MARKER_CORE_API", "ProfilerStep#1", 70, 71, 3, T - 10, T + 1000],
    ["MARKER_CORE_API", "here", 70, 71, 4, T + 120, T + 120],
    ["MARKER_CORE_API", "request", 70, 0, 5, T + 50, T + 2000],
]
COUNTERS = [
    [*DISPATCH, "Process_Id", "Counter_Name", "Counter_Value", *TIMES],
    ["Agent 4", 1, 71, 1, GEMM, 70, "SQ_WAVES", 60, 1, T + 150, T + 457],
    ["Agent 4", 1, 71, 1, GEMM, 70, "FETCH_SIZE", 10.5, 1, T + 150, T + 457],
    ["Agent 4", 1, 71, 1, GEMM, 70, "SQ_WAVES", 4, 1, T + 150, T + 457],
]
STATISTICS = [["Name", "Calls", "TotalDurationNs", "AverageNs", "MinNs"], [GEMM, 1, 307, 307, 307]]
AGENTS = [["Node_Id", "Logical_Node_Id", "Agent_Type", "Simd_Count", "Name"], [4, 4, "GPU", 8, "x"]]
RUN = {
    "hip_api_trace": CALLS,
    "kernel_trace": KERNELS,
    "memory_copy_trace": COPIES,
    "marker_api_trace": MARKERS,
    "counter_collection": COUNTERS,
    "kernel_stats": STATISTICS,
    "agent_info": AGENTS,
}
TOTALS = {
    "hipLaunchKernel": 101,
    "hipMemcpy": 703,
    GEMM: 307,
    "MEMORY_COPY_DEVICE_TO_HOST": 300,
    "ProfilerStep#1": 1010,
    "request": 1950,
}


def handle(number):
    return {"handle": number}


def record(kind, operation, correlation, start, end, **more):
    return {
        "size": 64,
        "kind": kind,
        "operation": operation,
        "correlation_id": {"internal": correlation, "external": 0},
        "start_timestamp": T + start,
        "end_timestamp": T + end,
        "thread_id": 71,
        **more,
    }


def json_process(pid=70):
    """The same run as RUN, in the order that rocprofv3 writes."""
    dispatch = {
        "size": 72,
        "agent_id": handle(9004),
        "queue_id": handle(1),
        "kernel_id": 16,
        "dispatch_id": 1,
        "grid_size": {"x": 4096, "y": 1, "z": 1},
    }
    domains = {
        "NONE": [],
        "HIP_RUNTIME_API": ["hipMemcpy", "hipLaunchKernel"],
        "MARKER_CORE_API": ["roctxMarkA", "roctxRangePushA", "roctxRangeStartA"],
        "MEMORY_COPY": ["MEMORY_COPY_NONE", "MEMORY_COPY_DEVICE_TO_HOST"],
        "KERNEL_DISPATCH": ["KERNEL_DISPATCH_NONE"],
    }
    messages = {3: "ProfilerStep#1", 4: "here", 5: "request"}
    counted = {
        "thread_id": 71,
        "dispatch_data": record(0, 0, 1, 150, 457, dispatch_info=dispatch),
        "records": [
            {"counter_id": handle(i), "value": value} for i, value in [(1, 60), (2, 10.5), (1, 4)]
        ],
    }
    ends = {"src_agent_id": handle(9004), "dst_agent_id": handle(9000)}
    size = {"type": "size_t", "name": "sizeBytes", "value": "512"}
    return {
        "metadata": {"node": {"hostname": "node1"}, "pid": pid, "command": ["./bin/app", "-v"]},
        "agents": [{"id": handle(9000 + i), "logical_node_id": i} for i in (0, 4)],
        "counters": [
            {"id": handle(1), "name": "SQ_WAVES"},
            {"id": handle(2), "name": "FETCH_SIZE"},
        ],
        "strings": {
            "buffer_records": [{"kind": k, "operations": names} for k, names in domains.items()],
            "marker_api": [{"key": key, "value": text} for key, text in messages.items()],
        },
        "code_objects": [{"uri": "memory://]}"}],
        "kernel_symbols": [{"kernel_id": 16, "kernel_name": "_Z4", "formatted_kernel_name": GEMM}],
        "callback_records": {"counter_collection": [counted]},
        "buffer_records": {
            "kernel_dispatch": [
                record(4, 0, 1, 150, 457, dispatch_info=dispatch, stream_id=handle(3))
            ],
            "hip_api": [record(1, 1, 1, 0, 101), record(1, 0, 2, 200, 903, args=[size])],
            "marker_api": [
                record(2, 1, 3, -10, 1000),
                record(2, 0, 4, 120, 120),
                record(2, 2, 5, 50, 2000),
            ],
            "memory_copy": [record(3, 1, 2, 500, 800, **ends, bytes=512, stream_id=handle(0))],
        },
    }


def json_text(*processes, **style):
    return json.dumps({"rocprofiler-sdk-tool": processes or [json_process()]}, **style)


def write_csv_run(prefix="out/70"):
    return [write(f"{prefix}_{kind}.csv", rows) for kind, rows in RUN.items()]


FORMS = {
    "csv": write_csv_run,
    "json": lambda: write("out/70_results.json", json_text()),
    "sorted json": lambda: write("out/70_results.json", json_text(sort_keys=True, indent=4)),
}


@pytest.fixture(params=FORMS)
def run(request):
    FORMS[request.param]()
    return "out"


def args_by_name(trace):
    return {span["name"]: span["args"] for span in spans(trace)}


def test_a_run_has_each_span_once_and_exact(run):
    result = summary(run)
    assert (totals(result), problems(result)) == (TOTALS, {})
    assert int(result["origin_ns"]) == T - 10
    assert {span["pid"] for span in spans(run)} == {70}


def test_device_work_is_on_its_stream_and_tied_to_its_call(run):
    where = tracks(run)
    assert where[GEMM] == "device 4 stream 3"
    assert where["MEMORY_COPY_DEVICE_TO_HOST"] == "device 4 stream 0"
    args = args_by_name(run)
    pairs = ["hipLaunchKernel", GEMM, "hipMemcpy", "MEMORY_COPY_DEVICE_TO_HOST"]
    assert [args[name]["sreel.role"] for name in pairs] == ["launch", "kernel", "sync", "copy"]
    launch, kernel, call, copy = (args[name]["sreel.link"] for name in pairs)
    assert launch == kernel != call == copy


def test_counters_are_summed_into_args_of_their_kernel(run):
    args = args_by_name(run)[GEMM]
    assert (args["SQ_WAVES"], args["FETCH_SIZE"]) == (64, Decimal("10.5"))
    assert args["Grid_Size_X"] == 4096


def test_roctx_gives_ranges_and_marks(run):
    everything = events(run)
    step = only(everything, name="ProfilerStep#1")["args"]
    assert (step["sreel.role"], step["sreel.domain"]) == ("step", "")
    assert only(everything, name="here")["ph"] == "i"
    assert only(everything, name="request", ph="b")["args"]["sreel.domain"] == ""


def test_files_that_are_named_join_as_those_of_a_folder_do():
    sreel("convert", *sorted(write_csv_run(), reverse=True), "-o", "named.json")
    sreel("convert", "out", "-o", "found.json")
    assert Path("named.json").read_text() == Path("found.json").read_text()


def test_counters_alone_give_a_span_for_each_dispatch():
    assert totals(summary(write("counters.csv", COUNTERS))) == {GEMM: 307}
    result = summary(write("untimed.csv", [row[:-2] for row in COUNTERS]))
    assert (totals(result), problems(result)) == ({GEMM: 0}, {"no-duration": 1})


def test_an_allocation_is_not_taken_for_a_launch():
    header = ["Kind", "Operation", "Agent_Id", "Allocation_Size", *TIMES]
    row = ["MEMORY_ALLOCATION", "MEMORY_ALLOCATION_FREE", "", 64, 2, T, T + 9]
    everything = events(write("memory_allocation_trace.csv", [header, row]))
    assert only(everything, ph="b")["args"] == {"Allocation_Size": 64}


def two_prefixes():
    for pid in (70, 80):
        write(f"out/{pid}_hip_api_trace.csv", [API, [*CALLS[1][:2], pid, *CALLS[1][3:]]])
        write(f"out/{pid}_kernel_trace.csv", KERNELS)


def two_guids():
    calls = [[f"g{pid}", *CALLS[1][:2], pid, *CALLS[1][3:]] for pid in (70, 80)]
    write("out/x_regions_trace.csv", [["Guid", *API], *calls])
    kernels = [[guid, *KERNELS[1]] for guid in ("g80", "g70")]
    write("out/x_kernel_trace.csv", [["Guid", *KERNELS[0]], *kernels])


def two_threads():
    write("out/hip_api_trace.csv", [*CALLS[:2], [*CALLS[1][:2], 80, 81, *CALLS[1][4:]]])
    write("out/kernel_trace.csv", [*KERNELS, [*KERNELS[1][:3], 81, *KERNELS[1][4:]]])


def two_in_json():
    write("out/results.json", json_text(json_process(70), json_process(80)))


@pytest.mark.parametrize("make", [two_prefixes, two_guids, two_threads, two_in_json])
def test_processes_stay_apart_though_their_ids_are_the_same(make):
    make()
    link = {(span["pid"], span["name"]): span["args"]["sreel.link"] for span in spans("out")}
    assert link[70, "hipLaunchKernel"] == link[70, GEMM]
    assert link[80, "hipLaunchKernel"] == link[80, GEMM] != link[70, GEMM]


def test_the_prefix_gives_kernels_their_pid():
    assert spans(write("4242_kernel_trace.csv", KERNELS))[0]["pid"] == 4242


def test_a_run_in_two_forms_is_read_once_unless_both_are_named():
    write_csv_run()
    both = [write("out/70_results.json", json_text()), "out/70_kernel_trace.csv"]
    assert totals(summary("out")) == TOTALS
    result = summary(*both)
    assert (counts(result)[GEMM], problems(result)) == (2, {"repeated-run": 1})


@pytest.mark.parametrize("rows", [STATISTICS, AGENTS])
def test_a_file_with_no_events_says_which_to_give(rows):
    for path in (write("out/70_side.csv", rows), "out"):
        assert "give the run's *_kernel_trace.csv" in sreel("summary", path, status=2).stderr


def in_locale(rows):
    return [[f"{c:,}".replace(",", ".") if isinstance(c, int) else c for c in row] for row in rows]


CHANGES = {
    **RESAVED,
    "grouped digits": lambda rows: text_of(in_locale(rows), delimiter=";"),
    "whole numbers with a point": lambda rows: text_of(
        [[f"{cell}.0" if isinstance(cell, int) else cell for cell in row] for row in rows]
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_saved_again_reads_the_same(change):
    path = write("saved.csv", CHANGES[change](KERNELS))
    assert spans(path) == spans(write("k.csv", KERNELS))
    assert problems(summary(path)) == {}


@pytest.mark.parametrize(
    ("rounded", "shown"),
    [(lambda ns: f"{ns:.5E}", '"9.00720E+15"'), (lambda ns: ns // 10 * 10, f'"{T - 3}"')],
)
def test_rounded_times_are_reported(rounded, shown):
    rows = [API, *([*row[:-2], *map(rounded, row[-2:])] for row in CALLS[1:])]
    result = summary(write("calls.csv", rows))
    assert problems(result) == {"rounded-digits": 4}
    assert f"{shown} at line 2" in message(result, "rounded-digits")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('"HIP_RUNTIME_API","hipFr', "the row ends inside quotes"),
        ('"HIP_RUNTIME_API","hipFree",70', "has 3 of the header's 7 cells"),
        ("HIP_RUNTIME_API,hip,Free,70,71,9,5,6", "has 8 of the header's 7 cells"),
        ("HIP_RUNTIME_API,hipFree,70,71,9,#REF!,6", 'Start_Timestamp "#REF!" is not a time'),
        ("HIP_RUNTIME_API,hipFree,70,71,9,500,6", 'End_Timestamp "6" is before the start'),
        ("HIP_RUNTIME_API,hipFree,70,x,9,5,6", 'Thread_Id "x" is not a whole number'),
        ("Total,,140,142,3,5,6", 'Function "" is empty'),
    ],
)
def test_a_bad_row_costs_only_itself(line, cause):
    before = text_of(CALLS[:2])
    result = summary(write("calls.csv", f"{before}{line}\n{text_of(CALLS[2:])}"))
    assert counts(result) == {"hipLaunchKernel": 1, "hipMemcpy": 1}
    assert problems(result) == {"bad-row": 1}
    assert f"line 3 (byte {len(before)}), " in message(result, "bad-row")
    assert cause in message(result, "bad-row")


@pytest.mark.parametrize("name", ['load "a.mp4"', '{"op": "add", "n": 2}', "two\nlines"])
def test_a_message_is_read_though_rocprofv3_escapes_nothing(name):
    path = write("m.csv", text_of([API]) + f'"MARKER_CORE_API","{name}",70,71,1,5,9\n')
    assert counts(summary(path)) == {name: 1}


def test_a_missing_column_is_named():
    path = write("calls.csv", [row[:-1] for row in CALLS])
    assert 'line 1 has no column "End_Timestamp"' in sreel("summary", path, status=2).stderr


@pytest.mark.parametrize(
    ("piece", "count", "limit"),
    [
        ("x", 65 << 20, "64 MiB"),
        ("x" * 1023 + "\n", 65 << 10, "64 MiB"),
        ('","', 1 << 20, "columns"),
    ],
    ids=["one line", "many lines", "columns"],
)
def test_a_row_over_a_limit_is_refused(piece, count, limit):
    path = write("calls.csv", text_of(CALLS) + '"' + piece * count + '"\n')
    refusal = sreel("summary", path, status=2).stderr
    assert "the row at line 4" in refusal
    assert limit in refusal


def test_json_has_what_csv_lacks():
    everything = events(write("results.json", json_text()))
    process = only(everything, name="process_name")["args"]
    assert (process["name"], process["sreel.host"]) == ("app", "node1")
    assert only(everything, name="hipMemcpy")["args"]["sizeBytes"] == 512
    assert only(everything, name="MEMORY_COPY_DEVICE_TO_HOST")["args"]["bytes"] == 512


def test_json_that_a_script_wrote_again_reads_the_same():
    text = "// run 2\n" + json.dumps(json.loads(json_text(), parse_int=lambda n: f"<{n}.0>"))
    edited = write("edited.json", text.replace('"<', "").replace('>"', ""))
    assert spans(edited) == spans(write("results.json", json_text()))


def test_cut_json_gives_the_records_before_the_cut():
    text = json_text()
    last = text.rindex('{"size"')
    result = summary(write("results.json", text[: last + 30]))
    assert set(TOTALS) - set(totals(result)) == {"MEMORY_COPY_DEVICE_TO_HOST"}
    assert f"at byte {last}," in message(result, "truncated")


@pytest.mark.parametrize(("damage", "kind"), [("?!", "damaged"), ("null", "skipped-event")])
def test_a_bad_json_record_costs_only_itself(damage, kind):
    result = summary(write("results.json", json_text().replace(str(T + 101), damage)))
    assert set(TOTALS) - set(totals(result)) == {"hipLaunchKernel"}
    assert problems(result) == {kind: 1}


def test_a_kernel_with_no_symbol_is_kept():
    result = summary(write("results.json", json_text({**json_process(), "kernel_symbols": []})))
    assert totals(result)["kernel 16"] == 307
    assert list(problems(result)) == ["name-lost"]
