"""The report of a job of many ranks, on a Dask cluster. docs/ranks.md is the guide."""

try:
    from ._cluster import report
    from ._result import JobReport
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"spanreel.fleet needs {missing.name}: pip install 'spanreel[fleet]'", name=missing.name
    ) from missing

__all__ = ["JobReport", "report"]
