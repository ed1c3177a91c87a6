"""The `sreel` command of a wheel: it becomes the executable that lies in the package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    # A recorded program must not inherit what Python's start did: two ignored signals, and
    # perhaps an LC_CTYPE.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    if not any(entry.startswith(b"LC_CTYPE=") for entry in entries):
        os.unsetenv("LC_CTYPE")
    os.execv(Path(__file__).parent / "bin/sreel", ["sreel", *sys.argv[1:]])


if __name__ == "__main__":
    main()
