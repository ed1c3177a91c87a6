"""Nsight Compute's CSV, in each layout."""

from decimal import Decimal

import pytest
from support import problems, sreel, summary
from tables import RESAVED, message, spans, text_of, totals, tracks, write

IDENTITY = ["ID", "Process ID", "Process Name", "Host Name", "Kernel Name", "Stream", "Device"]
METRIC = ["Section Name", "Metric Name", "Metric Unit", "Metric Value"]
RULE = ["Rule Name", "Rule Type", "Rule Description", "Estimated Speedup Type", "Estimated Speedup"]
SCALE = ["0", "41", "app", "node1", "scale<float, 2>(int)", "7", "0"]
REDUCE = ["1", "41", "app", "node1", "ncclAllReduce", "13", "1"]

DETAILS = [
    IDENTITY + METRIC + RULE,
    [*SCALE, "Speed", "Duration", "us", "1,250.75", ""],
    [*SCALE, "Speed", "Throughput", "%", "61.5", ""],
    [*SCALE, "Memory", "Throughput", "%", "12", ""],
    [*SCALE, "Memory", "Throughput", "%", "13", ""],
    [*SCALE, "Launch", "Cache", "", "PreferNone", ""],
    [*SCALE, "Speed", "", "", "", "Stall", "OPT", 'It waits; see "Warps".', "global", "38.5"],
    [*SCALE, "Speed", "", "", "", "Stall", "INF", "More.", "", ""],
    [*REDUCE, "Speed", "Duration", "nsecond", "2,048", ""],
]
RAW = [
    [*IDENTITY, "gpu__time_duration.sum", "sm__warps.sum"],
    [*[""] * len(IDENTITY), "ms", "warp"],
    [*SCALE, "1.25075", "96 (32; 64)"],
    [*REDUCE, "0.002048", ""],
]
TRANSPOSED = [
    ["ID", "0", "1"],
    ["Function Name", "scale", "ncclAllReduce"],
    ["Demangled Name", "scale<float, 2>(int)", "ncclAllReduce"],
    ["Process", "[41] app", "[41] app"],
    ["gpu__time_duration.sum [us]", "1,250.75", "2.048"],
    ["sm__warps.sum [warp]", "96 {2}", ""],
    ["device__attribute_device_index", "0", "1"],
    ["launch__stream_id", "7", "13"],
]
LAYOUTS = {"details": DETAILS, "raw": RAW, "transposed": TRANSPOSED}
TOTALS = {"scale<float, 2>(int)": 1_250_750, "ncclAllReduce": 2048}


def with_durations(*values):
    launches = [[i, *SCALE[1:], "Speed", "Duration", "us", v] for i, v in enumerate(values)]
    return [IDENTITY + METRIC, *launches]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_launches_lie_end_to_end_on_their_streams(layout):
    path = write("k.csv", LAYOUTS[layout])
    assert [(s["pid"], s["ts"], s["dur"], s["args"]["sreel.role"]) for s in spans(path)] == [
        (41, 0, Decimal("1250.75"), "kernel"),
        (41, Decimal("1250.75"), Decimal("2.048"), "communication"),
    ]
    assert list(tracks(path).values()) == ["device 0 stream 7", "device 1 stream 13"]
    assert problems(summary(path)) == {}


def test_every_metric_and_rule_is_an_arg():
    assert spans(write("k.csv", DETAILS))[0]["args"] == {
        "ID": 0,
        "sreel.untimed": 1,
        "Duration [us]": Decimal("1250.75"),
        "Throughput [%]": Decimal("61.5"),
        "Memory: Throughput [%]": 12,
        "Memory: Throughput #2 [%]": 13,
        "Cache": "PreferNone",
        "Rule 1 Name": "Stall",
        "Rule 1 Type": "OPT",
        "Rule 1 Description": 'It waits; see "Warps".',
        "Rule 1 Speedup Type": "global",
        "Rule 1 Speedup [%]": Decimal("38.5"),
        "Rule 2 Name": "Stall",
        "Rule 2 Type": "INF",
        "Rule 2 Description": "More.",
        "sreel.role": "kernel",
    }


@pytest.mark.parametrize("layout", ["raw", "transposed"])
def test_a_total_is_a_number_whatever_is_said_of_its_instances(layout):
    first, second = spans(write("k.csv", LAYOUTS[layout]))
    assert first["args"]["sm__warps.sum [warp]"] == 96
    assert "sm__warps.sum [warp]" not in second["args"]


def test_nvtx_ranges_keep_their_colons():
    attributes = ":PL_Type:PL_Value:CLR_Type:Color:Msg_Type:Msg"
    columns = ["thread Domain:Push/Pop_Range", "Id:Domain:Start/Stop_Range"]
    pushed = (
        '41  "<default domain>:step: "a":none:none:none:none:none:none"'
        '  "CCCL:cub::Sum:none:none:RGB:0xff00ff00:REGISTERED:cub::Sum" '
    )
    started = '"5:io:load:none:none:none:none:none:none" '
    rows = [IDENTITY + [column + attributes for column in columns], [*SCALE, pushed, started]]
    assert spans(write("k.csv", rows))[0]["args"] == {
        "ID": 0,
        "sreel.untimed": 1,
        "sreel.push_pop.1": 'step: "a"',
        "sreel.push_pop.1.domain": "",
        "sreel.push_pop.2": "cub::Sum",
        "sreel.push_pop.2.domain": "CCCL",
        "sreel.start_end.1": "load",
        "sreel.start_end.1.domain": "io",
        "sreel.role": "kernel",
    }


def test_a_launch_with_no_duration_keeps_its_place():
    path = write("k.csv", with_durations("n/a", "5"))
    assert [(span["ts"], span["dur"]) for span in spans(path)] == [(0, 0), (Decimal("0.001"), 5)]
    result = summary(path)
    assert problems(result) == {"bad-duration": 1, "no-duration": 1}
    assert 'line 2 (byte 135), "n/a" with the unit "us" is not a duration' in message(
        result, "bad-duration"
    )


def test_the_log_and_the_programs_output_are_passed_over():
    log = '==PROF== Profiling "scale" - 0: 0%....50%....100% - 9 passes\nsize, 3"\n' * 2000
    result = summary(write("k.log", log + text_of(DETAILS) + "==PROF== Disconnected\n"))
    assert (totals(result), problems(result)) == (TOTALS, {})


def test_joined_files_are_read_in_turn():
    result = summary(write("k.csv", RAW + DETAILS + DETAILS))
    assert totals(result) == {name: 3 * total for name, total in TOTALS.items()}


def test_sorted_rows_find_their_launch():
    rows = [DETAILS[0], DETAILS[2], DETAILS[-1], DETAILS[1]]
    assert [span["dur"] * 1000 for span in spans(write("k.csv", rows))] == list(TOTALS.values())
    rows = [DETAILS[0], DETAILS[-1], DETAILS[1]]
    assert [span["ts"] for span in spans(write("k.csv", rows)) if span["args"]["ID"] == 0] == [0]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("change", RESAVED)
def test_a_file_saved_again_reads_the_same(layout, change):
    path = write("saved.csv", RESAVED[change](LAYOUTS[layout]))
    assert spans(path) == spans(write("k.csv", LAYOUTS[layout]))
    assert problems(summary(path)) == {}


@pytest.mark.parametrize(
    ("separator", "values", "total_ns", "doubts"),
    [
        (",", ["1,500"], 1_500_000, {}),
        (",", ["1.500"], 1500, {"ambiguous-number": 1}),
        (",", ["1.500", "2,25"], 1_502_250, {}),
        (";", ["1,500", "2,25"], 3750, {}),
        (";", ["1,500", "2.25"], 1_502_250, {}),
        (";", ["1\u00a0500,5"], 1_500_500, {}),
        (",", ["1.23457E+07"], 12_345_700_000, {"rounded-digits": 1}),
    ],
)
def test_other_numbers_tell_what_a_mark_means(separator, values, total_ns, doubts):
    result = summary(write("k.csv", text_of(with_durations(*values), delimiter=separator)))
    assert (sum(totals(result).values()), problems(result)) == (total_ns, doubts)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text_of(with_durations("2", "1,500"), delimiter=";"), '"1,500" at line 3 may have'),
        (text_of([row[1:] for row in DETAILS]), 'has no column "ID": export it with: ncu'),
        (text_of([row[:4] + row[5:] for row in RAW]), 'has no column "Kernel Name"'),
        ("==PROF== Connected\n==ERROR== ERR_NVGPUCTRPERM\n", "table: ==ERROR== ERR_NVGPUCTRPERM"),
        ("==PROF== Connected\n  Duration  us  5\n", "run ncu with --csv"),
        ("ID,1\nprice,3\n", 'no row is called "Function Name"'),
    ],
)
def test_a_refusal_names_its_cause(content, cause):
    assert cause in sreel("summary", write("k.csv", content), status=2).stderr


def test_a_value_that_is_cut_short_is_not_believed():
    result = summary(write("k.csv", text_of(with_durations("5", "123456"))[:-4]))
    assert (sum(totals(result).values()), problems(result)) == (5000, {"bad-row": 1})
