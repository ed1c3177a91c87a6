"""Records a pool of loader processes that feed a loop, and asks what holds it back.

python loader.py [WORKERS]
"""

import multiprocessing
import sys
import time
import zlib
from collections.abc import Iterator

import spanreel

BATCHES = 60
STORED = zlib.compress(bytes(range(256)) * 4096)


def load_batch(index: int) -> int:
    with spanreel.work("load", item=index):
        with spanreel.span("download"):
            time.sleep(0.02)  # stands for a remote store
        with spanreel.span("decompress", bytes=len(STORED)):
            checksum = zlib.crc32(zlib.decompress(STORED))
        spanreel.flow_begin("batch", index)
        return checksum


def train(workers: int) -> None:
    with multiprocessing.Pool(workers) as pool:
        batches = pool.imap(load_batch, range(BATCHES))
        for index in range(BATCHES):
            with spanreel.step("step"):
                with spanreel.wait_input("next batch"):
                    next(batches)
                with spanreel.work("train", item=index):
                    spanreel.flow_end("batch", index)
                    time.sleep(0.004)  # stands for the accelerator


def slow_downloads(trace: spanreel.Trace, report: spanreel.Report) -> Iterator[spanreel.Finding]:
    """A rule of our own, which runs with the built-in ones."""
    download = trace.summary()["by_name"]["download"]
    if download["p50_ns"] > 10_000_000:
        yield spanreel.Finding(
            "download",
            "Most downloads take over 10 ms.",
            advice="Keep the data on a local disk.",
            evidence={"median_ns": download["p50_ns"]},
        )


if __name__ == "__main__":
    with spanreel.tracing("loader.pftrace"):
        train(workers=int(sys.argv[1]) if sys.argv[1:] else 2)
    print(spanreel.load("loader.pftrace").report([slow_downloads]))
    print("\nFor the timeline, open loader.pftrace at https://ui.perfetto.dev")
