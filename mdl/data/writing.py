"""Columns as the bytes of a CSV, JSON Lines or Parquet file."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from mdl.data.notices import notify, some
from mdl.data.raw import RawColumn
from mdl.errors import MdlError

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_UNWRITTEN = (".xlsx", ".xls", ".json", ".tsv", ".gz", ".zip", ".arrow", ".feather")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_NUMBER = re.compile(r"[-+](?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
# Spreadsheets in East Asian locales take the full-width signs too.
_FORMULA = re.compile("[\t\r\n]|\\s*[-+=@\uff0d\uff0b\uff1d\uff20]")


def format_of(path: str | Path | None) -> str:
    """An ending that promises a format which is not written here is refused."""
    ending = Path(path or "").suffix.lower()
    if ending in _UNWRITTEN:
        raise MdlError(f"cannot write a {ending} file; end its name in .csv, .parquet or .jsonl")
    return _FORMATS.get(ending, "csv")


def table_bytes(table: Any, form: str) -> bytes:
    """`table` is Arrow's."""
    if form != "parquet":
        return (csv_text if form == "csv" else json_lines)(table).encode()
    from pyarrow.parquet import write_table

    write_table(table, sink := pa.BufferOutputStream())
    return bytes(sink.getvalue())


def json_lines(table: Any) -> str:
    def finite(cell: Any) -> Any:
        return None if isinstance(cell, float) and cell - cell else cell

    rows = ({name: finite(cell) for name, cell in row.items()} for row in table.to_pylist())
    return "".join(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)


def csv_text(table: Any) -> str:
    changed: dict[str, None] = {}

    def cell(text: str) -> str:
        if (safe := spreadsheet_safe(text)) != text:
            changed[text] = None
        return '"' + safe.replace('"', '""') + '"' if _NEEDS_QUOTES.search(safe) else safe

    def cells(column: Any) -> Iterable[str]:
        if pa.types.is_float64(column.type) and not column.null_count:
            return map(repr, column.to_pylist())
        if not pa.types.is_string(column.type):
            return RawColumn(column).words.map(cell, "", object).tolist()  # type: ignore[no-any-return]
        texts = column.to_pylist()
        return map({text: cell(text or "") for text in dict.fromkeys(texts)}.__getitem__, texts)

    rows = [map(cell, table.column_names), *zip(*map(cells, table.columns), strict=True)]
    # An empty line would be no row at all.
    text = "".join((",".join(row) or '""') + "\n" for row in rows)
    if changed:
        notify(
            f"So that no spreadsheet runs it as a formula, {some([*changed])} is written behind an "
            "apostrophe. A .parquet or .jsonl file keeps every cell as it is."
        )
    return text


def spreadsheet_safe(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would take it for a formula."""
    is_harmless = cell in ("-", "+") or _NUMBER.fullmatch(cell)
    return "'" + cell if _FORMULA.match(cell) and not is_harmless else cell
