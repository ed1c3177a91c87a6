"""How any trace may arrive: wrapped, piped, in a folder, or beside others."""

import gzip
import json
import os
import pty
import subprocess
import time
from pathlib import Path

import pytest
from support import (
    ENVIRONMENT,
    SREEL,
    counts,
    events,
    only,
    problems,
    read_terminal,
    record,
    run,
    span,
    sreel,
    summary,
    write_json,
    zstd,
)

TEXT = json.dumps([span("é€🎞", i, 1) for i in range(30000)], ensure_ascii=False)
BASE = 1_750_000_000_000_000_000


WRAPPINGS = {
    "gzip": lambda: gzip.compress(TEXT.encode()),
    "gzip twice, padded": lambda: gzip.compress(gzip.compress(TEXT.encode())) + bytes(500),
    "zstd frames": lambda: zstd(TEXT.encode()[:999]) + zstd(TEXT.encode()[999:]),
    "utf-16 with no BOM": lambda: TEXT.encode("utf-16-le"),
    "utf-16": lambda: TEXT.encode("utf-16"),
    "utf-16 big-endian, gzipped": lambda: gzip.compress(("\ufeff" + TEXT).encode("utf-16-be")),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_wrappings_from_a_file_and_from_a_pipe(wrapping):
    Path("trace").write_bytes(WRAPPINGS[wrapping]())
    piped = run("sh", "-c", 'cat trace | "$0" summary --json -', SREEL).stdout
    result = summary("trace")
    assert (counts(result), problems(result)) == ({"é€🎞": 30000}, {})
    assert json.loads(piped) == result


@pytest.mark.parametrize("compress, name", [(gzip.compress, "gzip"), (zstd, "zstd")])
def test_a_cut_stream_gives_what_came_before(compress, name):
    data = compress(TEXT.encode())
    Path("trace").write_bytes(data[: len(data) // 2])
    result = summary("trace")
    assert 5000 < result["spans"] < 25000
    assert f"the {name} stream is cut short" in str(result["problems"])


def test_a_folder_of_ranks_merges_on_the_wall_clock():
    Path("run/node").mkdir(parents=True)
    for rank in (0, 1):
        document = {"distributedInfo": {"rank": rank}, "baseTimeNanoseconds": BASE + rank * 7}
        launch = span("cudaLaunchKernel", 1, 1, cat="cuda_runtime", args={"correlation": 1})
        write_json({**document, "traceEvents": [launch]}, f"run/node/{rank}.json")
    write_json({"batch_size": 32}, "run/config.json")
    result = summary("run")
    assert (result["duration_ns"], problems(result)) == (1007, {"skipped-file": 1})
    first, second = (event for event in events("run") if event["ph"] == "X")
    assert first["pid"] != second["pid"]
    assert first["args"]["sreel.link"] != second["args"]["sreel.link"]


def test_clocks_that_cannot_be_related_start_together_and_say_so():
    record("spans", 1)
    result = summary("run.sreel", write_json([span("a", 123456, 1)]))
    assert result["origin_ns"] == summary()["origin_ns"]
    assert result["duration_ns"] < 1e9
    assert "trace.json" in only(result["problems"], kind="unrelated-clocks")["message"]


@pytest.mark.parametrize("out", ["out.json", "out.sreel"])
def test_our_exports_keep_their_clock(out):
    record("spans", 1)
    sreel("convert", "run.sreel", "-o", out)
    assert problems(summary(out, write_json([span("a", BASE // 1000, 1)]))) == {}


@pytest.mark.parametrize(
    "name, command", [("my run.nsys-rep", "nsys export"), ("my run.ncu-rep", "ncu --import")]
)
def test_closed_formats_get_their_export_command(name, command):
    Path(name).write_bytes(b"\1\2\3")
    said = sreel("summary", name, status=2).stderr
    assert command in said
    assert f"'{name}'" in said


def test_a_long_read_shows_progress_on_a_terminal():
    terminal, stderr = pty.openpty()
    command = [SREEL, "summary", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": stderr}
    with subprocess.Popen(command, env=ENVIRONMENT, **pipes) as child:
        os.close(stderr)
        child.stdin.write(TEXT.encode())  # more than a pipe holds, so the reading has begun
        time.sleep(0.7)  # longer than it stays quiet
        child.communicate(b"\n" * 100000)
    assert "reading the standard input: " in read_terminal(terminal)


@pytest.mark.parametrize("suffix", ["pftrace", "json", "sreel"])
def test_a_name_that_quotes_another_format_does_not_change_the_format(suffix):
    name = '\n"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n'
    args = {"columns": name.strip().replace('"', "").split(",")}
    sreel("convert", write_json([span(name, 0, 1, args=args)]), "-o", f"copy.{suffix}")
    assert counts(summary(f"copy.{suffix}")) == {name: 1}
