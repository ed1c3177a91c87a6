"""An SPDL pipeline with one slow stage. It knows nothing of spanreel.

sreel record -o images.sreel -- python load_images.py
sreel report images.sreel
"""

import argparse
import asyncio
import time
import zlib

from spdl.pipeline import PipelineBuilder

STORED = zlib.compress(bytes(range(256)) * 64)


async def download(_key: int) -> bytes:
    await asyncio.sleep(0.004)
    return STORED


def decode(stored: bytes) -> bytes:
    time.sleep(0.03)  # as a decoder that releases the GIL would
    return zlib.decompress(stored)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=120)
    parser.add_argument("--decoders", type=int, default=2)
    options = parser.parse_args()

    pipeline = (
        PipelineBuilder()
        .add_source(range(options.images))
        .pipe(download, concurrency=4)
        .pipe(decode, concurrency=options.decoders)
        .aggregate(4)
        .add_sink(3)
        .build(num_threads=options.decoders)
    )
    size = 0
    with pipeline.auto_stop():
        for batch in pipeline:
            time.sleep(0.015)  # the model's turn
            size += sum(map(len, batch))
    print(f"{size} bytes")


if __name__ == "__main__":
    main()
