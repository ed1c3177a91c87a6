"""What `sreel collect` must stand, from a sender that is written here from docs/protocol.md."""

import random
import shutil
import socket
import struct
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from links import COLLECTED, Collector, Sender, needs_namespaces, segment, tally
from native import HEADER, edited, flipped, frames
from support import SCENARIO, SREEL, counts, problems, run, sreel, summary

MESSAGE = struct.Struct("<8sQ")
VERSION, TOKEN, GARBAGE, BUSY, LIMIT = 1, 2, 3, 4, 5


def message(kind, value):
    return MESSAGE.pack(kind, value)


def hello(identity, version=1, token=b""):
    return struct.pack("<8sQQQ256s", b"\x89SRLINK\n", version, identity, 0, token)


class Link:
    def __init__(self, collector):
        self.socket = socket.create_connection(("127.0.0.1", collector.port), timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def say(self, data):
        """Returns the next reply that is no question, or None at the end."""
        with suppress(ConnectionError):
            self.socket.sendall(data)
        while reply := self.socket.recv(MESSAGE.size, socket.MSG_WAITALL):
            kind, value = MESSAGE.unpack(reply)
            if kind != b"WHEN\0\0\0\0":
                return kind.rstrip(b"\0").decode(), value
            self.socket.sendall(message(b"TIME", 1))
        return None

    def denial(self, data):
        reply = self.say(data)
        while reply[0] == "HAVE":
            reply = self.say(b"")
        return reply[1]

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.socket.close()


@pytest.fixture
def recorded():
    """A real process's identity, and its frames."""
    run(SCENARIO, "spans", 50000, env={"SREEL_FILE_PATH": "made.sreel"})
    found, _ = frames(segment("made.sreel"))
    return HEADER.unpack_from(found[0])[4], found


def test_garbage_is_refused_and_leaves_no_mark(recorded):
    identity, (first, second, *rest) = recorded
    noise = random.Random(1)
    strangers = [b"GET / HTTP/1.1\r\nHost: x\r\n\r\n", bytes(16), first, noise.randbytes(1 << 20)]
    friends = [
        noise.randbytes(1000),
        hello(identity),
        message(b"TIME", 5),
        first,
        flipped(second, 20),
        flipped(second, -1),
        edited(second, 4, identity ^ 1),
        edited(second, 2, 4),
        edited(second, 5, (1 << 64) - 1),
        edited(second, 9, 1 << 25),
        edited(second, 9, 1),
        edited(second, 10, 0),
        edited(second, 10, len(second) - HEADER.size - 1),
    ]
    with Collector("--max-sender-mb", "100") as collector:
        with Link(collector) as link:
            assert (link.say(hello(identity)), link.say(first)[0]) == (("HAVE", 0), "HAVE")
        for data, denial in [*((data, GARBAGE) for data in strangers), (hello(1, 2), VERSION)]:
            with Link(collector) as link:
                assert link.denial(data) == denial
        others = [(edited(second, 1, 2), VERSION), (edited(second, 10, (1 << 32) - 1), LIMIT)]
        for data, denial in [*((data, GARBAGE) for data in friends), *others]:
            with Link(collector) as link:
                assert link.say(hello(identity)) == ("HAVE", 1)
                assert link.denial(data) == denial
        with Link(collector) as link:
            link.say(hello(identity))
            for byte in second[:100]:
                link.socket.sendall(bytes([byte]))
            reply = link.say(b"".join([second[100:], *rest]))
            while reply != ("HAVE", 2 + len(rest)):
                reply = link.say(b"")
    assert [path.name for path in Path(COLLECTED).iterdir()] == [
        f"{identity:016x}-collected.segment"
    ]
    assert (counts(summary()), problems(summary())) == ({"span": 50000}, {})
    assert collector.log.read_text().count("is not spanreel's") <= 2


def test_a_new_connection_replaces_a_broken_one(recorded):
    identity, (first, second, *_) = recorded
    with Collector() as collector, Link(collector) as old, Link(collector) as new:
        old.say(hello(identity))
        old.say(first + second[:200])
        assert new.say(hello(identity)) == ("HAVE", 1)
        assert frames(segment()) == ([first], b"")


def test_a_later_collectors_frames_are_left_alone(recorded):
    identity, (first, second, *_) = recorded
    written = first + edited(second, 1, 2)
    Path(COLLECTED).mkdir()
    Path(COLLECTED, f"{identity:016x}-collected.segment").write_bytes(written)
    with Collector() as collector, Link(collector) as link:
        assert link.say(hello(identity)) == ("DENY", VERSION)
    assert segment().read_bytes() == written


def test_silent_connections_do_not_keep_senders_out():
    room_for_eight = ["prlimit", "--nofile=32:32"]
    with Collector(within=room_for_eight) as collector, ExitStack() as stack:
        for _ in range(30):
            stack.enter_context(Link(collector))
        for identity in range(8):
            assert stack.enter_context(Link(collector)).say(hello(identity)) == ("HAVE", 0)
        assert stack.enter_context(Link(collector)).denial(b"") == BUSY


@pytest.mark.parametrize("removed", ["runs/today.sreel", "runs"])
def test_a_removed_folder_is_made_anew(removed):
    with Collector("-o", "runs/today.sreel") as collector, Sender(collector.address) as sender:
        sender.do("noise 1000", "flush")
        shutil.rmtree(removed)
        assert sender.do("noise 500", "stop") == ""
    assert tally("runs/today.sreel") == (500, 1000)


@pytest.mark.parametrize("source", ["variable", "file"])
def test_only_the_right_token_is_let_in(source):
    Path("token").write_text("sesame\n")
    flags = ["--token-file", "token"] * (source == "file")
    variable = "sesame" if source == "variable" else "not this"
    with Collector(*flags, env={"SREEL_NETWORK_TOKEN": variable}) as collector:
        for token in b"", b"sesam", b"sesame!", b"sesame\0!":
            with Link(collector) as link:
                assert link.denial(hello(1, token=token)) == TOKEN
        with Sender(collector.address, network_token="wrong") as sender:
            assert "the token is missing or wrong" in sender.do("noise 5", "stop")
        assert not any(Path(COLLECTED).iterdir())
        with Sender(collector.address, network_token="sesame") as sender:
            assert sender.do("noise 7", "stop") == ""
    assert tally(COLLECTED) == (7, 0)


@needs_namespaces("--net")
@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_any_address_but_loopback_demands_a_token(address):
    within = ["unshare", "--map-root-user", "--net"]
    assert "needs a token" in run(*within, SREEL, "collect", "--listen", address, status=2).stderr
    with Collector(listen="0.0.0.0:0", env={"SREEL_NETWORK_TOKEN": "x"}, within=within) as open_one:
        assert open_one.address.startswith("0.0.0.0:")


def test_no_host_means_loopback_and_a_taken_port_is_an_error():
    with Collector(listen=":0") as collector:
        assert collector.address.startswith("127.0.0.1:")
        assert "already in use" in sreel("collect", "--listen", collector.address, status=2).stderr


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--listen", "7733"], "--listen must be HOST:PORT"),
        (["--max-sender-mb", "0"], "a whole number above 0"),
        (["--token-file", "missing"], "cannot read missing"),
        (["--token-file", "/dev/null"], "holds no token"),
        (["--token-file", "long"], "limit of 255 bytes"),
        (["-o", "long"], "Not a directory"),
        (["folder"], "takes only options"),
    ],
)
def test_bad_usage_names_its_cause(flags, cause):
    Path("long").write_text("x" * 256)
    assert cause in sreel("collect", "--listen", ":0", *flags, status=2).stderr
