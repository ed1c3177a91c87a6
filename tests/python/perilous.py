"""Local files as fsspec's perilous://, where opening one may kill the worker, or fail."""

import os
import signal
from pathlib import Path

from fsspec import AbstractFileSystem, filesystem


class Perilous(AbstractFileSystem):
    """`fates` has a word for each opening of `victim` in turn, and the last is for all the rest."""

    protocol = "perilous"
    root_marker = "/"

    def __init__(self, victim, fates, log):
        super().__init__()
        self.victim, self.fates, self.log = victim, fates, Path(log)

    def ls(self, path, detail=True, **options):
        return filesystem("file").ls(path, detail=detail)

    def _open(self, path, mode="rb", **options):
        if path.endswith(self.victim):
            with self.log.open("a") as log:
                print(os.getpid(), file=log)
            fate = self.fates[min(len(self.log.read_text().split()), len(self.fates)) - 1]
            if fate == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if fate == "fail":
                raise PermissionError("no entry")
        return Path(path).open(mode)
