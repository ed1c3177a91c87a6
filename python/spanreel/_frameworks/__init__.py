"""Traces PyTorch, SPDL and ONNX Runtime. Each has a module here, whose `attach` patches it once."""

import sys
from collections.abc import Callable
from importlib import import_module

from .._record import is_chosen

# By package: the module that must have been imported, and ours.
_MODULES = {
    "torch": ("torch", ".pytorch"),
    "spdl": ("spdl.pipeline", ".spdl"),
    "onnxruntime": ("onnxruntime", ".onnxruntime"),
}

# These record what they hold back until the end. `tracing` calls them as its block ends.
before_stop: list[Callable[[], None]] = []


def _trace(package: str) -> None:
    from .. import _children  # noqa: F401 (for what it does as a forked worker ends)
    from .patching import guarded

    @guarded(f"The calls of {package}")
    def attach() -> None:
        import_module(_MODULES[package][1], __name__).attach()

    attach()


def trace_if_chosen(package: str) -> None:
    """For the sitecustomize.py of `sreel record`, which may be of another release."""
    if is_chosen(package):
        _trace(package)


def trace_frameworks() -> None:
    """Traces PyTorch, SPDL and ONNX Runtime, if they are imported, as `sreel record` does."""
    for package, (module, _) in _MODULES.items():
        if module in sys.modules:
            _trace(package)
