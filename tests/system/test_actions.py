import json

import pytest
from support import ROOT, SHARED, counts, needs_shared, span, sreel, summary, write_json

CASES = json.loads((ROOT / "tests/cases/nvtx-filters.json").read_text())


def actions(trace, *flags):
    return json.loads(sreel("actions", "--json", trace, *flags).stdout)["ranges"]


def launched(name, number, launch_ts):
    """A kernel that runs long after its launch, when no range is open any more."""
    args = {"correlation": number}
    yield span("cudaLaunchKernel", launch_ts, 1, cat="cuda_runtime", args=args)
    yield span(name, 9000 + number, 1, cat="kernel", pid=0, tid=7, args={**args, "grid": 4})


def timed_case(number, action):
    start = 100 * number
    yield from launched(action["name"], number, start + 30)
    for shift, (domain, stack) in enumerate(action["stacks"].items()):
        # A later domain starts later and ends later, so that it crosses the first.
        for depth, name in enumerate(stack):
            ts = start + 10 * shift + depth
            yield span(name, ts, 50 - 2 * depth, args={"sreel.domain": domain})
    for domain, names in action["open"].items():
        for name in names:
            begin = {
                "name": name,
                "pid": 1,
                "tid": 2,
                "id": domain,
                "args": {"sreel.domain": domain},
            }
            yield {**begin, "ph": "b", "ts": start}
            yield {**begin, "ph": "e", "ts": start + 90}


def listed_case(number, action):
    """As the reader of Nsight Compute gives it: names, and no times."""
    args = {}
    for key, domains in [("push_pop", action["stacks"]), ("start_end", action["open"])]:
        ranges = [(domain, name) for domain, names in domains.items() for name in names]
        for i, (domain, name) in enumerate(ranges, 1):
            args |= {f"sreel.{key}.{i}": name, f"sreel.{key}.{i}.domain": domain}
    yield span(action["name"], number, 1, cat="kernel", pid=0, args=args)


@pytest.mark.parametrize("make", [timed_case, listed_case])
@pytest.mark.parametrize("query", CASES["queries"], ids=lambda q: f"{q['include']}{q['exclude']}")
def test_the_filter_grammar(make, query):
    write_json([event for pair in enumerate(CASES["actions"]) for event in make(*pair)])
    flags = [f"--nvtx-{kind}={text}" for kind in ("include", "exclude") for text in query[kind]]
    if query["expect"] == "error":
        assert "at character" in sreel("actions", "trace.json", *flags, status=2).stderr
    else:
        (stream,) = actions("trace.json", *flags)
        assert [action["index"] for action in stream["actions"]] == query["expect"]


def two_steps():
    events = [span("forward", 0, 50), span("aten::mm", 10, 20), span("backward", 60, 30)]
    return write_json([*events, *launched("gemm", 1, 15), *launched("grad", 2, 70)])


def test_an_action_has_its_op_its_ranges_and_its_metrics():
    assert actions(two_steps())[0]["actions"][0] == {
        "index": 0,
        "name": "gemm",
        "start_ns": 9001000,
        "duration_ns": 1000,
        "op": "aten::mm",
        "push_pop": [{"domain": "", "name": "forward"}, {"domain": "", "name": "aten::mm"}],
        "metrics": {"correlation": 1, "grid": 4},
    }


def test_the_table():
    assert sreel("actions", two_steps(), "--nvtx-exclude", "forward/").stdout.splitlines() == [
        "range 0, device 0 stream 7: 1 of 2 actions",
        "index    start  duration  op > name",
        "    1  9.00 ms   1.00 us  backward > grad",
    ]


def test_only_json_lists_a_range_with_no_match():
    trace = write_json([span("a", 0, 1, tid=1), span("b", 0, 1, tid=2), span("c", 0, 1, tid=3)])
    assert [len(each["actions"]) for each in actions(trace, "--nvtx-include=b/")] == [0, 1, 0]
    lines = sreel("actions", trace, "--nvtx-include=b/").stdout.splitlines()
    assert lines[0].startswith("range 1, ")
    assert lines[3:] == ["", "No action matches in 2 other ranges."]


def test_with_no_device_the_actions_are_the_innermost_spans():
    (thread,) = actions(write_json([span("run", 0, 9), span("a", 1, 1), span("b", 3, 1)]))
    assert [action["name"] for action in thread["actions"]] == ["a", "b"]


def test_filters_narrow_the_summary():
    flags = [two_steps(), "--nvtx-include", "forward/"]
    assert set(counts(summary(*flags))) == {"forward", "aten::mm", "cudaLaunchKernel", "gemm"}
    assert counts(summary(*flags, "--from", "1ms")) == {"gemm": 1}


@needs_shared("corpus")
def test_the_kernels_of_an_operator_in_a_real_trace():
    trace = SHARED / "corpus/public/kineto/h100-bert.json.gz"
    ranges = actions(trace, "--nvtx-include", "aten::addmm/")
    assert sum(action["duration_ns"] for each in ranges for action in each["actions"]) == 197598


def test_filters_refuse_a_stack_past_their_limit():
    trace = write_json([span("nested", i, 3000 - 2 * i) for i in range(1100)])
    assert "over 1024 ranges" in sreel("summary", trace, "--nvtx-exclude", "x/", status=2).stderr
