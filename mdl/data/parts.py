"""A column's cells as Arrow arrays: one, or one for each type of Python object that it mixes."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mdl.data.cell_types import NUMERAL, ONLY_INPUTS, CellType, cell_type, usual_form
from mdl.data.readings import tidy
from mdl.errors import DataError

ARROW = (pa.Array, pa.ChunkedArray)
_ABSENT = ("NoneType", "NAType", "NaTType", "MaskedConstant")
_NO_CELLS = (list, dict, set, np.ndarray, complex, np.complexfloating)


class Numeral(str):
    """The text of a cell that its source marks as a number."""


class Digits(str):
    """The text of a whole number in a JSON file. It is read as any other text is."""


def with_numbers(cell: Any) -> Any:
    """With each `Numeral` and `Digits` as a number. Raises ValueError if a digit would be lost."""
    if isinstance(cell, list):
        return [*map(with_numbers, cell)]
    if isinstance(cell, dict):
        return {key: with_numbers(value) for key, value in cell.items()}
    if isinstance(cell, Numeral):
        if Decimal(repr(float(cell))) != Decimal(cell):
            raise ValueError(cell)
        return float(cell)
    return int(cell) if isinstance(cell, Digits) else cell


class Part(NamedTuple):
    rows: slice | list[int]
    array: Any
    type: CellType


def is_absent(cell: Any) -> bool:
    return type(cell).__name__ in _ABSENT or (isinstance(cell, float) and cell != cell)


def parts_of(cells: Any) -> list[Part]:
    """`cells` is an Arrow array, a numpy array or a sequence of Python objects."""
    if isinstance(cells, np.ndarray):
        is_flat = cells.ndim == 1 and _arrow_holds(cells.dtype)
        cells = from_numpy(cells) if is_flat else cells.tolist()
    if isinstance(cells, ARROW) and not isinstance(cells.type, pa.BaseExtensionType):
        return [_part(slice(None), cells)]
    cells = cells.to_pylist() if isinstance(cells, ARROW) else cells
    # Arrow would make one type of them all, in which True is 1.0 and a time is lost.
    classes = sorted(set(map(type, cells)), key=str)
    if len(classes) == 1:
        return [_from_objects(slice(None), cells)]
    groups = ([at for at, cell in enumerate(cells) if type(cell) is one] for one in classes)
    return [_from_objects(rows, [cells[at] for at in rows]) for rows in groups]


def _part(rows: slice | list[int], array: Any) -> Part:
    array = usual_form(array)
    return Part(rows, array, cell_type(array.type))


def _from_objects(rows: slice | list[int], cells: Sequence[Any]) -> Part:
    """The cells are all of one class."""
    first = cells[0]
    if type(first).__name__ in _ABSENT:
        return _part(rows, pa.nulls(len(cells)))
    if isinstance(first, _NO_CELLS):
        hint = ONLY_INPUTS * isinstance(first, list | set | np.ndarray)
        raise DataError(f"a cell holds a {type(first).__name__}, not a real number or a text{hint}")
    if isinstance(first, frozenset):
        # The order in which Python prints a set differs between runs.
        return _part(rows, pa.array([tidy(str(sorted(map(repr, cell)))) for cell in cells]))
    if isinstance(first, np.generic) and _arrow_holds(first.dtype):
        return _part(rows, from_numpy(np.array(cells)))
    if isinstance(first, Decimal | Numeral | np.floating):
        return Part(rows, pa.array([*map(str, cells)]), NUMERAL)
    # An Arrow array has one zone, and text keeps each cell's own.
    has_zones = isinstance(first, datetime) and any(cell.tzinfo for cell in cells)
    is_usual = type(first) in (str, Digits, bool, int) or isinstance(
        first, float | bytes | date | timedelta
    )
    if is_usual and not has_zones:
        with suppress(OverflowError, UnicodeError, pa.ArrowInvalid):
            return _part(rows, pa.array(cells))
    return _part(rows, pa.array([tidy(str(cell)) for cell in cells]))


def _arrow_holds(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufMm" and dtype.itemsize <= 8


# pyarrow's own conversions import pandas wherever that is installed, which is slow.
def from_numpy(array: NDArray[Any]) -> Any:
    if array.dtype.kind in "Mm":
        unit = "ns" if array.dtype == "M8[ns]" else "us"
        return pa.array(array.astype(f"{array.dtype.kind}8[{unit}]"))
    if array.dtype == bool:
        return from_numpy(array.view(np.uint8)).cast(pa.bool_())
    array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    buffers = [None, pa.py_buffer(array)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), buffers)


def arrow_file(content: bytes | memoryview) -> Any:
    """A copy, since an Arrow thread that frees Python's memory during the exit aborts it."""
    copy = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(copy).write(content)
    return pa.BufferReader(copy)


def to_numpy(array: Any) -> NDArray[Any]:
    """Of numbers, with NaN for null."""
    return np.asarray(array) if array.null_count else np.from_dlpack(whole(array))


def text_bytes(strings: Any) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of an array's strings, and the offsets between which each lies."""
    _, offsets, text = strings.buffers()
    ends = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)
    return np.frombuffer(text or b"", np.uint8)[ends[0] : ends[-1]], ends - ends[0]


def whole(array: Any) -> Any:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
