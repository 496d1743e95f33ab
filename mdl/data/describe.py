"""From a column's cells to its entry in the schema, and which cells an entry leaves out."""

from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from mdl.data.schema import Column, ColumnKind
from mdl.data.table import Cells, Floats, Words

_MAX_TEXT_CATEGORIES = 1000
_FLOAT_DIGITS = 17
_EXACT_POWER_OF_TEN = 22


def describe(name: str, kind: ColumnKind, reading: str, cells: Cells) -> Column:
    if isinstance(cells, Words):
        if kind == "category":
            return Column(name, kind, bool((cells.codes < 0).any()), cells.values, reading=reading)
        repeated = len(cells.values) <= min(_MAX_TEXT_CATEGORIES, len(cells) / 2)
        alphabet = "".join(sorted(set("".join(cells.values))))
        return Column(name, kind, False, cells.values if repeated else (), alphabet)
    ordered = np.sort(cells[~np.isnan(cells)])
    if not len(ordered):
        day = float(kind == "date")
        return Column(name, kind, missing=True, low=day, high=day, reading=reading)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return Column(
        name,
        kind,
        missing=len(ordered) < len(cells),
        # Adding zero turns -0.0 into 0.0, whichever came first.
        low=float(ordered[0]) + 0.0,
        high=float(ordered[-1]) + 0.0,
        decimals=_most_decimals(distinct),
        scale="log" if kind == "number" and len(distinct) > 12 and _skewed(ordered) else "linear",
        reading=reading,
    )


def _skewed(ordered: Floats) -> bool:
    low, high = ordered[0], ordered[-1]
    above = ordered[np.searchsorted(ordered, low, side="right") :]
    return bool(low >= 0 and above[len(above) // 2] - low < (high - low) / 10)


def _most_decimals(numbers: Floats) -> int:
    """Spells out only the numbers that cheaper tests cannot rule out, the smallest first."""
    rest = np.sort(abs(numbers[numbers != np.floor(numbers)]))
    most, batch = 0, 4
    while len(rest):
        exponents = (Decimal(repr(number)).as_tuple().exponent for number in rest[:batch].tolist())
        most = max(most, -min(map(int, exponents)))
        rest = rest[batch:]
        rest = rest[rest < 10.0 ** (_FLOAT_DIGITS - 1 - most)]
        if most <= _EXACT_POWER_OF_TEN:
            rest = rest[rest.round(most) != rest]
        batch *= 2
    return most


def outside(column: Column, cells: Cells) -> NDArray[np.bool_]:
    """Which cells the column's entry does not allow."""
    if isinstance(cells, Words):
        if column.kind == "text":
            letters = set(column.alphabet)
            return cells.map(lambda text: not letters.issuperset(text), False, bool)
        known = set(column.categories)
        return cells.map(lambda text: text not in known, not column.missing, bool)
    wrong = (cells < column.low) | (cells > column.high)
    if column.whole:
        wrong |= cells != np.floor(cells)
    return np.where(np.isnan(cells), not column.missing, wrong)
