"""The installed spanreel that is measured, the programs built against it, and room to work."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.process import run


@dataclass(frozen=True)
class Workspace:
    root: Path
    demo_build: Path
    clip: Path

    @property
    def prefix(self) -> Path:
        return self.root / "prefix"

    @property
    def sreel(self) -> Path:
        return self.prefix / "bin/sreel"

    @property
    def _programs(self) -> Path:
        return self.root / "programs"

    def set_up(self) -> None:
        run("cmake", "--install", self.demo_build, "--prefix", self.prefix)
        self.configure("-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def configure(self, *definitions: str) -> None:
        """Adds to the CMake settings of the benchmark programs."""
        run("cmake", "-S", Path(__file__).parent, "-B", self._programs, *definitions)

    def program(self, name: str) -> Path:
        """Builds one of the programs of CMakeLists.txt."""
        run("cmake", "--build", self._programs, "--target", name)
        return self._programs / "bin" / name

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder beside the build, since /tmp may be in memory and flatter a recorder."""
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.root) as folder:
            yield Path(folder)
