"""The bytes of a recording, as docs/format.md gives them."""

import struct
import subprocess

MAGIC = b"\x89SREEL\r\n"
HEADER_SIZE = 88
FIRST_REGION, REGION_HEADER_SIZE = 16384, 48


def make_frame(stored=b"", *, version=1, flags=0, number=0, context_words=0):
    sizes = 0, context_words, 0, len(stored)
    header = bytearray(MAGIC + struct.pack("<HHI3Q4I32x", version, flags, 0, 7, number, 0, *sizes))
    checksum = 2166136261
    for byte in header:
        checksum = (checksum ^ byte) * 16777619 % 2**32
    struct.pack_into("<I", header, 12, checksum)
    return header + stored


def _kinds_of(words):
    at = 0
    while at < len(words) and (kind := words[at] & 0xFF):
        yield kind
        at += 1 + (kind >> 6 if kind < 0xC0 else -(-(words[at] >> 32) // 8))


def _words_of_frames(data):
    while data:
        context, events, size = struct.unpack_from("<3I", data, 44)
        stored, data = data[HEADER_SIZE:][:size], data[HEADER_SIZE + size :]
        plain = subprocess.run(
            ["zstd", "-dc"], input=stored, capture_output=True, check=True
        ).stdout
        yield struct.unpack_from(f"<{context}Q", plain)
        yield [int.from_bytes(plain[8 * context + i :: events], "little") for i in range(events)]


def _words_of_regions(data):
    at = FIRST_REGION
    while at < len(data) and (size := struct.unpack_from("<I", data, at + 4)[0]):
        (used,) = struct.unpack_from("<I", data, at + 28)
        yield struct.unpack_from(f"<{used}Q", data, at + REGION_HEADER_SIZE)
        at += size


def record_kinds(file):
    runs = (_words_of_regions if file.suffix == ".live" else _words_of_frames)(file.read_bytes())
    return {kind for words in runs for kind in _kinds_of(words)}
