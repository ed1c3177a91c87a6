"""CUDA on a real GPU. Run it with `make test-gpu`."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest
from support import counts, problems, rows, run, span_args, sreel, summary

HERE = Path(__file__).parent
TRAIN = [os.environ.get("TORCH_PYTHON", "python3"), HERE / "train.py"]
SPIN = "spin(float*)"


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    program = tmp_path_factory.mktemp("nvcc") / "steps"
    run("nvcc", "-arch=native", HERE / "steps.cu", "-o", program, "-ldl")
    return program


def trace(*command, flags=(), **options):
    return sreel("record", "-o", "run.sreel", *flags, "--", *command, **options)


def launched():
    found = rows("select name from spans where launch_id is not null")
    return Counter(name for (name,) in found)


def kernels_of_pytorch(path):
    events = json.loads(Path(path).read_text())["traceEvents"]
    return [
        (event["name"], float(event["dur"]) * 1000)
        for event in events
        if event.get("cat") == "kernel"
    ]


def test_all_of_a_programs_work_is_recorded_and_linked(steps):
    trace(steps)
    assert problems(summary()) == {}
    assert launched() == {"Memset": 6, SPIN: 6, "Memcpy DtoH": 6, "node(float*)": 2}
    args = span_args()
    assert (args[SPIN]["grid"], args[SPIN]["block"]) == ("[2,3,1]", "[128,1,1]")
    assert (args[SPIN]["shared memory"], args["Memcpy DtoH"]["bytes"]) == ("512", "4096")
    assert counts(summary("run.sreel", "--nvtx-include", "step/"))[SPIN] == 6


def test_kernels_run_between_their_launch_and_the_wait_for_them(steps):
    trace(steps)
    ((after_launch_ns, before_return_ns),) = rows(
        "select min(work.start_ns - call.start_ns),"
        " min(wait.start_ns + wait.duration_ns - work.start_ns - work.duration_ns)"
        " from spans work join spans call on work.launch_id = call.id,"
        " spans wait where wait.name = 'cudaStreamSynchronize'"
    )
    slack_ns = 50_000  # CUPTI interpolates the device's clock
    assert int(after_launch_ns) > -slack_ns and int(before_return_ns) > -slack_ns


@pytest.mark.parametrize(
    "flags, count",
    [(["--steps", "1:2", "--step-name", "step"], 2), (["--capture-range", "cudaProfilerApi"], 1)],
)
def test_the_window_has_the_work_that_was_launched_in_it(steps, flags, count):
    trace(steps, flags=flags)
    assert launched() == {"Memset": count, SPIN: count, "Memcpy DtoH": count}


def test_a_killed_program_keeps_its_work(steps):
    trace(steps, "killed", status=137)
    assert launched()[SPIN] == 6


def test_kernels_agree_with_pytorchs_profiler():
    run(*TRAIN, "theirs.json")
    theirs = kernels_of_pytorch("theirs.json")
    trace(*TRAIN, flags=["--capture-range", "measured"])
    ours = rows("select name, duration_ns from spans where category = 'kernel'")
    assert theirs and summary()["lost_events"] == 0
    assert Counter(name for name, _ in ours) == Counter(name for name, _ in theirs)
    their_ns = sum(ns for _, ns in theirs)
    assert sum(int(ns) for _, ns in ours) == pytest.approx(their_ns, rel=0.15)


def test_pytorchs_profiler_works_under_sreel_record():
    run(*TRAIN, "alone.json")
    assert "has a profiler of its own" in trace(*TRAIN, "under.json").stderr
    alone, under = ([ns for _, ns in kernels_of_pytorch(f"{n}.json")] for n in ("alone", "under"))
    assert len(under) == len(alone) > 0
    assert sum(under) == pytest.approx(sum(alone), rel=0.15), "it has its own clock back"
    assert counts(summary())["measured"] == 1
    assert launched(), "the work from before the profiler's start is ours"
