"""Columns from a Parquet file, with what pandas noted there of its frame."""

import re
import struct
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from mdl.data.notices import by_remark
from mdl.data.parts import arrow_file
from mdl.data.raw import Sheet, sheet_of
from mdl.errors import DataError


def is_parquet(start: bytes) -> bool:
    """Text may begin with the same four letters, but not go on with a control character."""
    return re.match(rb"PAR1[\x00-\x08\x0e-\x1f]", start) is not None


def parquet_sheet(content: bytes) -> Sheet:
    from pyarrow.parquet import ParquetFile

    try:
        # As nanoseconds, Spark's timestamps would wrap around after the year 2262.
        file = ParquetFile(arrow_file(content), coerce_int96_timestamp_unit="us")
        table = file.read()
        frame = table.schema.pandas_metadata or {}
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DataError(f"the Parquet file is damaged: {error}") from None
    intervals = {column.path for column in file.schema if column.converted_type == "INTERVAL"}
    return arrow_sheet(table, frame, intervals)


def arrow_sheet(table: Any, frame: dict[str, Any], intervals: Collection[str] = ()) -> Sheet:
    """`frame` is what pandas noted."""
    noted = {entry.get("field_name"): entry for entry in frame.get("columns", ())}
    columns = [
        (name, _intervals(cells) if name in intervals else _as_noted(cells, noted.get(name, {})))
        for name, cells in zip(table.column_names, table.columns, strict=True)
        if "__index_level_" not in name
    ]
    # pandas stores its index last, where it would become the default target.
    columns.sort(key=lambda column: column[0] not in frame.get("index_columns", ()))
    periods = (name for name, entry in noted.items() if "period[" in str(entry.get("numpy_type")))
    notices = by_remark((name, "periods read as their count since 1970") for name in periods)
    return sheet_of([name for name, _ in columns], [cells for _, cells in columns], *notices)


def _as_noted(cells: Any, entry: dict[str, Any]) -> Any:
    """Parquet itself keeps only categories of text as such."""
    if entry.get("pandas_type") != "categorical" or not pa.types.is_primitive(cells.type):
        return cells
    ordered = bool((entry.get("metadata") or {}).get("ordered"))
    return cells.dictionary_encode().cast(pa.dictionary(pa.int32(), cells.type, ordered))


def _intervals(cells: Any) -> Any:
    """pyarrow leaves them as bytes: months, days and milliseconds."""
    spans = (cell and struct.unpack("<3I", cell) for cell in cells.to_pylist())
    return pa.array([s and (*s[:2], s[2] * 10**6) for s in spans], pa.month_day_nano_interval())
