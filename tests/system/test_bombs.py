"""Small files that would expand to terabytes meet a stated limit, in bounded memory and time."""

import gzip
import resource
from functools import partial
from pathlib import Path

import pytest
from native import make_frame
from protobuf import field
from support import SANITIZE, sreel, zstd

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="sanitizers need the whole address space")

EVENT = b'{"ph":"X","name":"a","pid":1,"tid":1,"ts":0,"dur":1},'
PACKET = bytes.fromhex("0a08 4001 5001 5a02 4803")  # an instant
COLUMNS = b"Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n"
EXPANSION, MEMORY = "limit of 2,000 times its size", "memory limit of 64 MiB"

# How the file starts, what it then repeats, and the limit that it must meet.
BOMBS = {
    "white space": (b"[" + EVENT, b" ", EXPANSION),
    "junk": (b"[" + EVENT, b"\0", EXPANSION),
    "events": (b"[", EVENT, MEMORY),
    "a string": (b'[{"ph":"X","name":"', b"n", "limit of"),
    "brackets": (b'[{"ph":"X","args":', b"[", "limit of 1024 levels"),
    "packets": (PACKET, PACKET, MEMORY),
    "junk after packets": (PACKET * 9, b"\0", EXPANSION),
    "rows": (COLUMNS, b"HIP_RUNTIME_API,hipMalloc,1,1,1,1,2\n", MEMORY),
    "empty lines": (COLUMNS, b"\n", EXPANSION),
    "a cell": (COLUMNS, b"x", "limit of"),
    "a database": (b"SQLite format 3\0", b"\0", MEMORY),
    "a recording": (b"\x89SREEL\r\n", b"\0", MEMORY),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize("kind", BOMBS)
def test_a_bomb_meets_a_limit(kind):
    start, piece, limit = BOMBS[kind]
    frames = zstd(piece * ((16 << 20) // len(piece))) * 256
    Path("bomb").write_bytes(zstd(gzip.compress(zstd(start), 1) + gzip.compress(frames) * 256))
    result = sreel("summary", "--max-memory-mb=64", "bomb", status=None, preexec_fn=cap)
    assert result.returncode in (0, 2)
    assert limit in result.stderr


def frames(mib, flags=0):
    unused_room = zstd((b"\xf6" + bytes(7)) * (mib << 17))
    make = partial(make_frame, unused_room, flags=flags, context_words=mib << 17)
    return b"".join(make(number=number) for number in range(1000))


def bundles(mib):
    unknown = field(1, field(900, bytes(1 << 20)))
    return PACKET * 9 + field(1, field(133, zstd(unknown * mib))) * 1000


@pytest.mark.parametrize(
    "make, limit",
    [
        (partial(frames, 16), EXPANSION),
        (partial(frames, 16, flags=4), EXPANSION),
        (partial(frames, 128), MEMORY),
        (partial(bundles, 16), EXPANSION),
    ],
    ids=["frames", "a collector's frames", "a large frame", "bundles"],
)
def test_a_bomb_inside_a_format_meets_a_limit(make, limit):
    Path("bomb").write_bytes(gzip.compress(make()))
    assert limit in sreel("summary", "--max-memory-mb=64", "bomb", status=2, preexec_fn=cap).stderr
