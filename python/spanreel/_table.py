import os
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from . import _analysis
from ._types import StrPath


class Table:
    """Rows that pandas, Polars, DuckDB and PyArrow take as an Arrow stream, any number of times."""

    def __init__(self, handle: "_analysis._Table") -> None:
        self._handle = handle
        self.columns, self._row_count = _analysis.table_shape(handle)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _analysis.table_stream(self._handle)

    def __len__(self) -> int:
        return self._row_count

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each row by column, for use with no dataframe library."""
        for row in range(self._row_count):
            yield dict(zip(self.columns, _analysis.table_row(self._handle, row), strict=True))

    def to_parquet(self, path: StrPath) -> None:
        """Writes one file. It needs PyArrow: `pip install spanreel[parquet]`."""
        try:
            arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
        except ModuleNotFoundError as missing:
            raise ModuleNotFoundError(
                "to_parquet() needs PyArrow: pip install pyarrow", name=missing.name
            ) from missing
        batches = arrow.RecordBatchReader.from_stream(self)
        with parquet.ParquetWriter(os.fspath(path), batches.schema, compression="zstd") as writer:
            for batch in batches:
                writer.write_batch(batch)

    def __repr__(self) -> str:
        return f"<spanreel.Table of {self._row_count} rows: {', '.join(self.columns)}>"
