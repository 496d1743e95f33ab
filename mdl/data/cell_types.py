"""For each Arrow type, the kind and the text of a cell. Every source's cells pass through here."""

from collections.abc import Callable, Iterable
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from mdl.data.schema import ColumnKind
from mdl.errors import DataError

ONLY_INPUTS = "; only an input may hold lists, and then in every cell that is not blank"
_DAY = timedelta(days=1)
_DAYS_IN_MONTH = 30
_ENDLESS = 2**63 - 1


class CellType(NamedTuple):
    """Each spelling takes an Arrow array without nulls."""

    kind: ColumnKind | None
    """None leaves it to the text."""
    word: Callable[[Any], Iterable[str]]
    """The text as a category."""
    quantity: Callable[[Any], Iterable[str]] | None = None
    """The text as a number or a date, where that differs."""
    label: Callable[[Any], Iterable[str]] | None = None
    """The text as a label, where that differs."""
    remark: str = ""
    """Holds when the cells are read as quantities."""


def _as_python(cells: Any) -> Iterable[str]:
    return map(str, cells.to_pylist())


def _decoded(cells: Any) -> Iterable[str]:
    return (cell.decode(errors="replace") for cell in cells.to_pylist())


def _floats(cells: Any) -> Iterable[str]:
    return ("" if cell != cell else str(cell) for cell in np.from_dlpack(cells))


def _floats_without_point(cells: Any) -> Iterable[str]:
    """Frames turn whole numbers into floats at will, so 2.0 is spelled 2."""
    return (text.removesuffix(".0") for text in _floats(cells))


def _moments(cells: Any, keep_zone: bool = False) -> Iterable[str]:
    for cell in cells:
        try:
            moment = cell.as_py()
        except OverflowError:
            yield "infinity" if cell.value > 0 else "-infinity"
            continue
        is_day = isinstance(moment, datetime) and moment.time() == time()
        yield str(moment.date() if is_day and not (keep_zone and moment.tzinfo) else moment)


def _spans(cells: Any) -> Iterable[timedelta]:
    for span in cells.to_pylist():
        if not isinstance(span, timedelta):
            days = _DAYS_IN_MONTH * span.months + span.days
            span = timedelta(days, microseconds=span.nanoseconds // 1000)
        yield span


TEXT = CellType(None, lambda cells: cells.to_pylist())
NUMERAL = CellType("number", _as_python)
"""Also for text that its source marks as a number, whose point is then a decimal one."""
_BYTES = CellType(None, _decoded)
_MOMENT = CellType("date", _moments, lambda cells: _moments(cells, keep_zone=True))
_SPAN = CellType(
    "number",
    lambda cells: (f"{span.days} days {datetime.min + span % _DAY:%X}" for span in _spans(cells)),
    lambda cells: (repr(span / _DAY) for span in _spans(cells)),
    remark="durations read as numbers of days",
)

CELL_TYPES: dict[Callable[[Any], bool], CellType] = {
    types.is_string: TEXT,
    types.is_floating: CellType("number", _floats_without_point, label=_floats),
    types.is_integer: NUMERAL,
    types.is_null: TEXT,
    types.is_binary: _BYTES,
    types.is_fixed_size_binary: _BYTES,
    types.is_boolean: CellType("category", _as_python),
    types.is_decimal: NUMERAL,
    types.is_date: _MOMENT,
    types.is_timestamp: _MOMENT,
    types.is_time: CellType(None, _as_python),
    types.is_duration: _SPAN,
    types.is_interval: _SPAN,
}


_LAYOUTS = {
    pa.large_string().id: pa.string(),
    pa.string_view().id: pa.string(),
    pa.large_binary().id: pa.binary(),
    pa.binary_view().id: pa.binary(),
}


def cell_type(held: Any) -> CellType:
    for holds, found in CELL_TYPES.items():
        if holds(held):
            return found
    hint = ONLY_INPUTS * hasattr(held, "value_type")
    raise DataError(f"a cell holds a {held}, not a real number or a text{hint}")


def usual_form(array: Any) -> Any:
    """The same cells in the one of Arrow's several layouts that `CELL_TYPES` lists."""
    if types.is_run_end_encoded(array.type):
        array = pc.run_end_decode(array)
    if types.is_dictionary(array.type):
        # Arrow cannot look up among views of strings.
        values = _LAYOUTS.get(array.type.value_type.id, array.type.value_type)
        array = array.cast(pa.dictionary(array.type.index_type, values)).cast(values)
    held = _LAYOUTS.get(array.type.id, array.type)
    if types.is_decimal(held) and held.bit_width < 128:
        held = pa.decimal128(held.precision, held.scale)
    elif types.is_float16(held):
        return pa.array(array.to_numpy(False).astype(str).astype(float))
    elif getattr(held, "unit", None) == "ns":
        # Python's own times end at microseconds.
        zone = [held.tz] if types.is_timestamp(held) else []
        family = pa.timestamp if zone else pa.time64 if types.is_time(held) else pa.duration
        held = family("us", *zone)
        if zone:
            # DuckDB marks an endless time by the largest count, which must stay the largest.
            counts, shorter = array.cast(pa.int64()), array.cast(held, safe=False).cast(pa.int64())
            return pc.if_else(pc.equal(pc.abs(counts), _ENDLESS), counts, shorter).cast(held)
    return array if held == array.type else array.cast(held, safe=False)
