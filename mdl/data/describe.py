"""From a column's cells to its entry in the schema, and which cells an entry leaves out."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.data.lists import Lists
from mdl.data.schema import Column, ColumnKind
from mdl.data.stand_ins import find_stand_ins
from mdl.data.table import Cells, Counts, Floats, Words, through_float32, total

_MAX_TEXT_CATEGORIES = 1000
_FLOAT_DIGITS = 17
_EXACT_POWER_OF_TEN = 22


def describe(
    name: str, kind: ColumnKind, reading: str, cells: Cells, copies: Counts | None = None
) -> Column:
    if isinstance(cells, Words):
        if kind == "category":
            return Column(name, kind, bool((cells.codes < 0).any()), cells.values, reading=reading)
        rows = len(cells) if copies is None else copies.sum()
        repeated = len(cells.values) <= min(_MAX_TEXT_CATEGORIES, rows / 2)
        alphabet = "".join(sorted(set("".join(cells.values))))
        return Column(name, kind, False, cells.values if repeated else (), alphabet)
    known = cells[~np.isnan(cells)]
    if not len(known):
        day = float(kind == "date")
        return Column(name, kind, missing=True, low=day, high=day, reading=reading)
    # Adding zero turns -0.0 into 0.0, whichever came first.
    low, high = float(known.min()) + 0.0, float(known.max()) + 0.0
    is_log = kind == "number" and _skewed(cells, low, high, copies) and len(np.unique(known)) > 12
    return Column(
        name,
        kind,
        missing=len(known) < len(cells),
        low=low,
        high=high,
        decimals=_most_decimals(known),
        scale="log" if is_log else "linear",
        reading=reading,
    )


def with_stand_ins(
    column: Column, cells: Any, copies: Counts | None, entry: Mapping[str, Any]
) -> Column:
    """With the codes that a schema's entry lists or else those found, and the range of the rest."""
    if "stand_ins" in entry:
        codes = tuple(sorted(map(float, entry["stand_ins"])))
    else:
        codes = find_stand_ins(cells, copies) if column.high > column.low + 2 else ()
    if not codes:
        return replace(column, stand_ins=(), quantity=None)
    rest = describe("", "number", "", np.where(np.isin(cells, codes), np.nan, cells), copies)
    low, high, _ = stated = column.quantity or (np.inf, -np.inf, "linear")
    quantity = (
        stated if low <= rest.low and rest.high <= high else (rest.low, rest.high, rest.scale)
    )
    return replace(column, stand_ins=codes, quantity=quantity)


def _skewed(numbers: Floats, low: float, high: float, copies: Counts | None) -> bool:
    """Whether most of those above the least lie in the first tenth of the range."""
    if low < 0:
        return False
    is_above = numbers > low
    is_near = is_above & (numbers - low < (high - low) / 10)
    return 2 * total(is_near, copies) > total(is_above, copies)


def _most_decimals(numbers: Floats) -> int:
    """Spells out a few, then only those that cheaper tests cannot rule out, the smallest first."""
    rest = abs(numbers[numbers != np.floor(numbers)])
    most, batch = 0, 2
    while len(rest):
        rest = np.unique(rest) if most else rest
        exponents = (Decimal(repr(number)).as_tuple().exponent for number in rest[:batch].tolist())
        most = max(most, -min(map(int, exponents)))
        rest = rest[batch:]
        rest = rest[rest < 10.0 ** (_FLOAT_DIGITS - 1 - most)]
        if most <= _EXACT_POWER_OF_TEN:
            rest = rest[rest.round(most) != rest]
        batch *= 2
    return most


def at_precision(column: Column, cells: Cells) -> Cells:
    return through_float32(cells) if column.float32 and not isinstance(cells, Words) else cells


def outside(column: Column, cells: Cells) -> NDArray[np.bool_]:
    """Which cells the column's entry does not allow."""
    if isinstance(cells, Lists):
        wrong = (cells.sizes < column.low) | (cells.sizes > column.high)
        # A model's file keeps only the shape of a field that no program uses.
        kept = (field for field in column.fields if not field.is_hidden)
        for field in (field for field in kept if field.name in cells.items.cells):
            wrong |= cells.counts(outside(field, cells.items.cells[field.name])) > 0
        return cells.by_row(wrong, not column.missing)
    if isinstance(cells, Words):
        if column.kind == "text":
            letters = set(column.alphabet)
            return cells.map(lambda text: not letters.issuperset(text), False, bool)
        known = set(column.categories)
        return cells.map(lambda text: text not in known, not column.missing, bool)
    wrong = cells != np.floor(cells) if column.whole else np.zeros(len(cells), dtype=bool)
    # A blank makes both ends NaN.
    if len(cells) and column.low <= cells.min() and cells.max() <= column.high and not wrong.any():
        return wrong
    wrong |= (cells < column.low) | (cells > column.high)
    if column.stand_ins:
        wrong &= ~np.isin(cells, column.stand_ins)
    return np.where(np.isnan(cells), not column.has_gaps, wrong)
