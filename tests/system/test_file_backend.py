import json
import shutil
from pathlib import Path

import pytest
from production import (
    EVENTS_PER_ROUND,
    MIB,
    accounted_for,
    eventually,
    rounds_kept,
    segments,
    waiting,
)
from support import SCENARIO, SREEL, counts, only, problems, record, rows, run, sreel, summary

ROUNDS = 500000  # some 3 MiB
ROTATE = ["--max-file-size-mb", "1"]
CROSSING = [
    "begin sync",
    "start async",
    "push pushed",
    f"noise {ROUNDS}",
    "pop",
    "stop async",
    "end",
]


def test_segments_open_alone_and_together_give_every_span():
    record("production", *CROSSING, flags=ROTATE)
    assert len(segments()) >= 3
    assert all(MIB // 2 < path.stat().st_size <= MIB for path in segments()[:-1])
    whole = summary()
    assert counts(whole) == {"round": ROUNDS, "sync": 1, "async": 1, "pushed": 1}
    assert set(problems(whole)) <= {"stalled"}
    next_round = 0
    for path in segments():
        first, last, count = rounds_kept(path)
        assert (first, count) == (next_round, last - first + 1)
        next_round = last + 1
        assert set(problems(summary(path))) - {"stalled", "unfinished", "unmatched-end"} == {
            "rotated"
        }
    assert next_round == ROUNDS
    assert counts(summary(segments()[-1]))["sync"] == 1


def test_max_files_keeps_the_newest_and_counts_the_rest():
    record(
        "production", "begin main", f"noise {ROUNDS}", "end", flags=[*ROTATE, "--max-files", "2"]
    )
    assert len(segments()) == 2
    first, last, count = rounds_kept("run.sreel")
    assert (first > 0, last, count) == (True, ROUNDS - 1, ROUNDS - first)
    assert accounted_for("run.sreel") == EVENTS_PER_ROUND * ROUNDS + 2
    report = json.loads(sreel("report", "--json", "run.sreel").stdout)
    assert not only(report["problems"], kind="rotated").get("caution")


@pytest.mark.parametrize("ending", [[], ["die"]])
def test_max_files_holds_across_restarts(ending):
    Path("run.sreel").mkdir()
    Path("run.sreel/notes.txt").write_text("mine")
    settings = {"SREEL_FILE_PATH": "run.sreel", "SREEL_MAX_FILES": "4", "SREEL_LIVE_DIR": "shm"}
    for restart in range(8):
        steps = [f"begin run {restart}", "end", "sleep 15", *ending]
        run(SCENARIO, "production", *steps, env=settings, status=None)
    files = [path for path in Path("run.sreel").iterdir() if path.suffix in (".live", ".segment")]
    assert len(files) == 4 + len(ending)
    assert len(list(Path("shm").iterdir())) == len(files) - len(segments())
    assert {"run 6", "run 7"} <= set(counts(summary())) <= {f"run {i}" for i in range(4, 8)}
    assert Path("run.sreel/notes.txt").exists()


def test_max_files_spares_a_running_process():
    with waiting("begin first", "end", "wait", flags=["--max-files", "1"]):
        record("production", "begin second", "end", flags=["--max-files", "1", "--append"])
    assert counts(summary()) == {"first": 1, "second": 1}


def rounds_in_segment():
    return rounds_kept(*segments())[2] if segments()[0].stat().st_size else 0


def test_flush_interval_counts_events():
    steps = ["noise 33", "sleep 200", "wait", "noise 1", "wait"]
    with waiting(*steps, flags=["--flush-interval", "100", "--flush-time", "0"]) as go_on:
        assert rounds_in_segment() == 0
        go_on()
        assert eventually(rounds_in_segment) in (33, 34)


def test_flush_time_covers_a_quiet_thread():
    with waiting("noise 1", "wait", flags=["--flush-interval", "100", "--flush-time", "20ms"]):
        assert eventually(rounds_in_segment) == 1


def test_without_the_file_back_end_there_is_no_segment():
    record("spans", 5, flags=["--file-backend=0"])
    assert segments() == []


@pytest.mark.parametrize("form", [None, "packed.sreel", "trace.json", "trace.pftrace"])
def test_the_start_time_is_stored_and_shown(form):
    started = "2031-02-03 04:05:06 \x1b[31m"
    record("die", "kill", 1, flags=["--start-time", started], status=137)
    assert rows("select start_time from processes") == [[started]]
    if form:
        sreel("convert", "run.sreel", "-o", form)
    shown = sreel("summary", form or "run.sreel").stdout
    assert "2031-02-03 04:05:06" in shown
    assert "\x1b" not in shown


def test_a_deleted_folder_is_made_again():
    steps = [f"noise {ROUNDS // 5}", "wait", f"noise {ROUNDS // 5}"]
    with waiting(*steps, flags=["--flush-time", "10ms"]):
        eventually(lambda: rounds_in_segment() == ROUNDS // 5)
        shutil.rmtree("run.sreel")
    assert rounds_kept("run.sreel") == (ROUNDS // 5, 2 * ROUNDS // 5 - 1, ROUNDS // 5)
    assert accounted_for("run.sreel") == EVENTS_PER_ROUND * 2 * ROUNDS // 5
    assert "missing-frames" in problems(summary())


def record_on_a_small_disk(size, *flags):
    Path("disk").mkdir()
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if run(*mount, "mount -t tmpfs none disk", status=None).returncode != 0:
        pytest.skip("needs a mount namespace")
    script = f'mount -t tmpfs -o size={size} none disk; "$@"; cp -r disk/run.sreel .'
    command = [SREEL, "record", "-o", "disk/run.sreel", "--buffer-mb", "1", *flags, "--", SCENARIO]
    run(*mount, script, "sh", *command, "production", f"noise {2 * ROUNDS}")


@pytest.mark.parametrize("on_full", ["wait", "drop"])
def test_a_full_disk_costs_events_and_not_the_program(on_full):
    record_on_a_small_disk("2m", "--on-full", on_full)
    assert rounds_kept("run.sreel")[2] < 2 * ROUNDS
    assert accounted_for("run.sreel") == EVENTS_PER_ROUND * 2 * ROUNDS
    if on_full == "wait":
        assert "No space left" in only(summary()["problems"], kind="write-failed")["message"]


def test_max_files_keeps_a_small_disk_from_filling():
    record_on_a_small_disk("4m", *ROTATE, "--max-files", "2")
    assert rounds_kept("run.sreel")[1] == 2 * ROUNDS - 1
    assert set(problems(summary())) <= {"rotated", "stalled"}
