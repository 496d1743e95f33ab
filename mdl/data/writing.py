"""Columns as the bytes of a CSV, JSON Lines or Parquet file."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdl.data.nested import shape_of
from mdl.data.notices import notify, some
from mdl.data.parts import from_numpy, whole
from mdl.data.raw import RawColumn
from mdl.errors import MdlError

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_UNWRITTEN = (".xlsx", ".xls", ".json", ".tsv", ".gz", ".zip", ".arrow", ".feather")
_MOST_NAMED = 5
_OTHER_FORMATS = "end the file's name in .parquet or .jsonl"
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


def exact_bytes(table: Any, form: str) -> bytes:
    """Of an Arrow table that is to be read again, and so may have no cell changed."""
    if form != "csv":
        return b"".join(batch_bytes([table], form))
    if lists := [name for name in table.column_names if shape_of(table[name]) == "list"]:
        raise MdlError(f"CSV cannot hold the lists in {lists[0]!r}; {_OTHER_FORMATS}")
    content = _csv_bytes(table, True, changed := dict[str, None]())
    if changed:
        raise MdlError(
            f"a spreadsheet would run a cell such as {some([*changed])} as a formula, so these "
            f"rows cannot be saved as CSV; {_OTHER_FORMATS}"
        )
    return content


def batch_bytes(tables: Iterable[Any], form: str) -> Iterator[bytes]:
    """The parts of one file that has the rows of all the tables."""
    changed: dict[str, None] = {}
    if form == "csv":
        yield from (_csv_bytes(table, not at, changed) for at, table in enumerate(tables))
    elif form == "jsonl":
        yield from (json_lines(table).encode() for table in tables)
    else:
        yield from _parquet_bytes(tables)
    if changed:
        notify(
            f"So that no spreadsheet runs it as a formula, a cell such as {some([*changed])} is "
            "written behind an apostrophe. A .parquet or .jsonl file keeps every cell as it is."
        )


def _parquet_bytes(tables: Iterable[Any]) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetWriter

    sink, writer = _Sink(), None
    for table in tables:
        writer = writer or ParquetWriter(sink, table.schema)
        try:
            writer.write_table(table.cast(writer.schema))
        except pa.ArrowException as error:
            raise MdlError(f"a column changes its type midway, so write CSV: {error}") from None
        yield sink.taken()
    if writer:
        writer.close()
    yield sink.taken()


class _Sink(io.BytesIO):
    def taken(self) -> bytes:
        """What was written since the last call. Arrow keeps its own count of the position."""
        written = self.getvalue()
        self.truncate(self.seek(0))
        return written


def json_lines(table: Any) -> str:
    def finite(cell: Any) -> Any:
        return None if isinstance(cell, float) and cell - cell else cell

    rows = ({name: finite(cell) for name, cell in row.items()} for row in table.to_pylist())
    return "".join(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)


def _csv_bytes(table: Any, has_header: bool, changed: dict[str, None]) -> bytes:
    """`changed` gains the first cells that had to be made safe for spreadsheets."""

    def cell(text: str) -> str:
        if (safe := spreadsheet_safe(text)) != text and len(changed) < _MOST_NAMED:
            changed[text] = None
        # An empty line would be no row at all.
        needs_quotes = _NEEDS_QUOTES.search(safe) or (not safe and table.num_columns == 1)
        return '"' + safe.replace('"', '""') + '"' if needs_quotes else safe

    def cells(column: Any, end: str) -> Any:
        """Each distinct cell is spelled once."""
        codes: Any
        if pa.types.is_float64(column.type) and not column.null_count:
            numbers, codes = np.unique(column, return_inverse=True)
            texts = [*map(repr, numbers.tolist())]
        elif pa.types.is_integer(column.type):
            spelled = column.cast(pa.large_string()).fill_null("")
            return pc.binary_join_element_wise(spelled, *pa.array(["", end], pa.large_string()))
        elif pa.types.is_string(column.type):
            encoded = whole(column).fill_null("").dictionary_encode()
            texts, codes = [*map(cell, encoded.dictionary.to_pylist())], np.asarray(encoded.indices)
        elif shape_of(column) == "list":
            lists = (
                json.dumps(each, ensure_ascii=False, default=str) for each in column.to_pylist()
            )
            texts, codes = [*map(cell, lists)], np.arange(len(column))
        else:
            words = RawColumn(column).words
            texts, codes = [*map(cell, words.values)], words.codes
        return pa.array([text + end for text in texts], pa.large_string()).take(from_numpy(codes))

    content = (",".join(map(cell, table.column_names)) + "\n").encode() * has_header
    if table.num_rows:
        ends = [*"," * (table.num_columns - 1), "\n"]
        nothing = pa.scalar("", pa.large_string())
        first, *others = map(cells, table.columns, ends)
        lines = whole(pc.binary_join_element_wise(first, *others, nothing) if others else first)
        content += lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()].to_pybytes()
    return content


def spreadsheet_safe(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would take it for a formula."""
    is_harmless = cell in ("-", "+") or _NUMBER.fullmatch(cell)
    return "'" + cell if _FORMULA.match(cell) and not is_harmless else cell
