"""Large CSV files and Parquet, through pyarrow. Importing it is slow, so only they do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from mdl.data.limits import EXACT_DIGITS, MAX_CELL_CHARACTERS
from mdl.data.raw import RawColumn, Sheet, ValueColumn, text_of, tidy_words
from mdl.data.readings import MISSING_MARKS, is_missing, number_text, tidy
from mdl.data.table import Floats, Words
from mdl.errors import DataError

_BLOCK_BYTES = 1 << 24


def _to_numpy(array: Any) -> NDArray[Any]:
    """pyarrow's own conversion imports pandas wherever that is installed."""
    return np.from_dlpack(array)


class TextColumn(RawColumn):
    """An Arrow column of strings, none of them null."""

    def __init__(self, strings: Any) -> None:
        self._strings = strings

    def __len__(self) -> int:
        return len(self._strings)

    def take(self, rows: NDArray[np.intp]) -> RawColumn:
        if len(rows) and rows[-1] == len(rows) - 1 and (np.diff(rows) == 1).all():
            return TextColumn(self._strings.slice(0, len(rows)))
        return TextColumn(_take(self._strings, rows))

    def spell(self, as_label: bool = False) -> Words:
        encoded = self._strings.combine_chunks().dictionary_encode()
        order = pc.sort_indices(encoded.dictionary)
        ranks = np.argsort(_to_numpy(order)).astype(np.int32)
        texts = encoded.dictionary.take(order).to_pylist()
        return tidy_words(texts, ranks[_to_numpy(encoded.indices)])

    def bare_numbers(self, reading: str) -> tuple[Floats, list[str]] | None:
        first = tidy(self._strings[0].as_py())
        if not (is_missing(first) or number_text(first, reading)):
            return None
        strings = pc.ascii_trim_whitespace(self._strings.combine_chunks())
        # Tests on the bytes, since pyarrow would compile a pattern anew for every column.
        _, offset_buffer, text_buffer = strings.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1)
        text = np.frombuffer(text_buffer, np.uint8, offsets[-1])
        lengths = np.diff(offsets)
        if not 0 < lengths.max() <= MAX_CELL_CHARACTERS:
            return None
        bare = (lengths > 0) & _is_digit(text[offsets[1:] - 1])
        starts = offsets[:-1][lengths > 1]
        if not bare.any() or _is_digit(text[starts[text[starts] == ord("0")] + 1]).any():
            return None
        marks = []
        if not bare.all():
            others = _take(strings, np.flatnonzero(~bare)).unique()
            if len(others) > len(MISSING_MARKS):
                return None
            marks = sorted({tidy(cell) for cell in others.to_pylist()} - {""})
            if not all(map(is_missing, marks)):
                return None
            strings = _take(strings, np.flatnonzero(bare))
        if reading == "decimal-comma":
            if ord(".") in text:
                return None
            strings = pc.replace_substring(strings, ",", ".")
        found = _floats(strings, may_merge=lengths.max() > EXACT_DIGITS)
        if found is None:
            return None
        numbers = np.full(len(self), np.nan)
        numbers[bare] = found
        return numbers, marks


def _is_digit(characters: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return (characters >= ord("0")) & (characters <= ord("9"))


def _take(strings: Any, rows: NDArray[np.intp]) -> Any:
    buffers = [None, pa.py_buffer(rows.astype(np.int64))]
    return strings.take(pa.Array.from_buffers(pa.int64(), len(rows), buffers))


def _floats(strings: Any, may_merge: bool) -> Floats | None:
    """None unless all the strings are finite numbers, and different ones stay different."""
    try:
        numbers = _to_numpy(strings.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    distinct = len(np.unique(numbers)) if may_merge else len(numbers)
    merged = distinct < len(numbers) and distinct < len(strings.unique())
    return None if merged or not np.isfinite(numbers).all() else numbers


def csv_columns(
    body: bytes | memoryview, separator: str, width: int, positions: Sequence[int]
) -> list[RawColumn] | None:
    """Columns of UTF-8 rows that have no header, or None if a row is irregular."""
    names = [str(at) for at in range(width)]
    wanted = [names[at] for at in positions]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [TextColumn(column) for column in table.columns]


def parquet_sheet(content: bytes) -> Sheet:
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(pa.BufferReader(content)).read()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"the Parquet file is damaged: {error}") from None
    # pandas stores an unnamed index as one more column, which would become the default target.
    names = table.column_names
    table = table.select([at for at, name in enumerate(names) if "__index_level_" not in name])
    return Sheet(
        [text_of(name) for name in table.column_names],
        lambda positions: [_typed_column(table.column(at)) for at in positions],
    )


def _typed_column(column: Any) -> RawColumn:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return TextColumn(column.fill_null("").cast(pa.string()))
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    if pa.types.is_floating(column.type) or (
        pa.types.is_integer(column.type) and not column.null_count
    ):
        return ValueColumn(column.to_numpy())
    return ValueColumn(column.to_pylist())
