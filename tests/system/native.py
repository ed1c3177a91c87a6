"""The bytes of a recording, as docs/format.md gives them."""

import struct
from pathlib import Path

from support import zstd

MAGIC = b"\x89SREEL\r\n"
HEADER = struct.Struct("<8sHHIQQQIIII32s")
FROM_COLLECTOR = 4
FIRST_REGION, REGION_HEADER_SIZE = 16384, 48


def _each_whole_frame(data):
    """With its header's fields."""
    at = 0
    while at + HEADER.size <= len(data):
        *_, stored_size, _ = fields = HEADER.unpack_from(data, at)
        end = at + HEADER.size + stored_size
        if end > len(data):
            break
        yield fields, data[at:end]
        at = end


def frames(path):
    """The whole frames that the sender made, and the bytes that follow the last."""
    data = Path(path).read_bytes()
    whole = list(_each_whole_frame(data))
    senders = [frame for (_, _, flags, *_), frame in whole if not flags & FROM_COLLECTOR]
    return senders, data[sum(len(frame) for _, frame in whole) :]


def edited(frame, field, value):
    """With a right checksum."""
    fields = list(HEADER.unpack_from(frame))
    fields[field], fields[3] = value, 0
    checksum = 2166136261
    for byte in HEADER.pack(*fields):
        checksum = (checksum ^ byte) * 16777619 & 0xFFFFFFFF
    fields[3] = checksum
    return HEADER.pack(*fields) + frame[HEADER.size :]


def flipped(data, at):
    """With another byte there, whatever it was: identities, times and checksums vary."""
    changed = bytearray(data)
    changed[at] ^= 0x55
    return bytes(changed)


def make_frame(stored=b"", *, version=1, flags=0, number=0, context_words=0):
    header = HEADER.pack(MAGIC, 0, flags, 0, 7, number, 0, 0, context_words, 0, len(stored), b"")
    return edited(header + stored, 1, version)


def _kinds_of(words):
    at = 0
    while at < len(words) and (kind := words[at] & 0xFF):
        yield kind
        at += 1 + (kind >> 6 if kind < 0xC0 else -(-(words[at] >> 32) // 8))


def _words_of_frames(data):
    for (*_, context, events, _, _), frame in _each_whole_frame(data):
        plain = zstd(frame[HEADER.size :], "--decompress")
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
