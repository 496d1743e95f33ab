"""The count, the weight and the group that a user gives each row: read, checked and made whole."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mdl.data.limits import EXACT_TOTAL_WEIGHT, MAX_ROWS
from mdl.data.readings import tidy
from mdl.data.table import Counts, Floats
from mdl.errors import DataError, check_type

_MOST_LEAST_WEIGHT = 120
_FINEST = 2.0**32
"""The mean weight, in whole units, where no small numbers have the right ratios."""


class SampleWeight(NamedTuple):
    """Weights as scikit-learn means them: copies if all are whole, and else relative."""

    values: Floats


@dataclass(frozen=True, eq=False)
class Amounts:
    """Where the rows' counts, weights and groups are to be found."""

    count: str | None = None
    weight: Any = None
    """A column's name, an array or a `SampleWeight`."""
    group: Any = None
    """A column's name or an array."""
    independent: bool = False
    """The user's word that there are no groups, whatever the table shows."""
    usual: tuple[str | None, ...] = (None, None, None)
    """The columns of a model, which stand in for the first three where a table has them."""

    def __post_init__(self) -> None:
        check_type("count", self.count, str | None, "a column's name")
        if self.independent and self.group is not None:
            raise DataError(
                "the rows cannot be both independent and in groups; give one of the two"
            )

    def or_else(self, count: str | None, weight: str | None, group: str | None) -> Self:
        return replace(self, usual=(count, weight, None if self.independent else group))

    @property
    def is_stated(self) -> bool:
        return any(each is not None for each in (self.count, self.weight, self.group))

    @property
    def columns(self) -> dict[str, str]:
        """By option, the column that it names."""
        named = {"count": self.count, "weight": self.weight, "group": self.group}
        return {option: tidy(name) for option, name in named.items() if isinstance(name, str)}

    def among(self, header: list[str]) -> tuple["Amounts", list[str]]:
        """With the usual columns that the header has, and a notice of each that it lacks."""
        found, notices = {"count": self.count, "weight": self.weight, "group": self.group}, []
        for option, name in zip(found, self.usual, strict=True):
            if found[option] is None and name in header:
                found[option] = name
            elif found[option] is None and name is not None:
                given = "no group is named" if option == "group" else f"each row has the {option} 1"
                notices.append(f"There is no column {name!r}, so {given}.")
        return Amounts(**found, independent=self.independent), notices


PLAIN = Amounts()


class Stated(NamedTuple):
    """The checked amounts of some rows."""

    counts: Counts | None
    weights: Floats | None
    has_copies: bool

    @classmethod
    def of(
        cls, amounts: Amounts, columns: Mapping[str, Floats], numbers: Counts, length: int
    ) -> Self:
        """For the rows with these `numbers`. `columns` has all `length` rows, by option."""
        counts, weights, given = columns.get("count"), columns.get("weight"), amounts.weight
        if weights is None and given is not None:
            weights = (
                given.values if isinstance(given, SampleWeight) else weight_array(given, length)
            )
        counts = None if counts is None else _checked("count", counts[numbers - 1], numbers)
        weights = None if weights is None else _checked("weight", weights[numbers - 1], numbers)
        has_copies, rows = False, np.ones(1) if counts is None else counts.clip(max=2 * MAX_ROWS)
        if isinstance(given, SampleWeight) and weights is not None and not (weights % 1).any():
            has_copies, rows = True, rows * weights.clip(max=2 * MAX_ROWS)
        if rows.sum() > MAX_ROWS:
            cause = "whole sample weights are copies, and" if has_copies else "the counts"
            raise DataError(f"{cause} add up to more than the limit of {MAX_ROWS:,} rows")
        return cls(None if counts is None else counts.astype(np.int64), weights, has_copies)

    def kept(self, length: int) -> NDArray[np.intp]:
        """The rows in which neither is zero."""
        is_kept = np.ones(length, dtype=bool)
        for amounts in (self.counts, self.weights):
            is_kept &= amounts is None or amounts > 0
        if not is_kept.any():
            raise DataError("no row is left: each has a count or a weight of zero")
        return np.flatnonzero(is_kept)

    def whole(
        self, rows: NDArray[np.intp], counts: Counts | None
    ) -> tuple[Counts | None, Counts | None]:
        """The counts and the whole weights of some kept rows. `counts` takes so many of each."""
        if self.counts is None or counts is None:
            counts = None if self.counts is None else self.counts[rows]
        if self.weights is None:
            return counts, None
        weights = self.weights[rows]
        if not self.has_copies:
            return counts, _whole_weights(weights, counts)
        return counts, weights.astype(np.int64) if weights.max() > 1 else None


def weight_array(given: Any, length: int) -> Floats:
    try:
        weights = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise DataError("the weights must be numbers, one for each row") from None
    if weights.shape != (length,):
        raise DataError(f"X has {length:,} rows, but the weights have the shape {weights.shape}")
    return weights


def _checked(option: str, values: Floats, numbers: Counts) -> Floats:
    is_right = np.isfinite(values) & (values >= 0)
    if option == "count":
        is_right &= values == np.floor(values)
    if not is_right.all():
        at = int(is_right.argmin())
        found = "missing or no finite number" if np.isnan(values[at]) else f"{values[at]:g}"
        kind = "whole" if option == "count" else "finite"
        raise DataError(
            f"the {option} of row {numbers[at]} is {found}; it must be a {kind} number from 0 up"
        )
    return values


def _whole_weights(weights: Floats, counts: Counts | None) -> Counts:
    """Small whole numbers if some have exactly these ratios, and else very large ones."""
    shares = weights / weights.max()
    total = shares.sum() if counts is None else shares @ counts
    rows, distinct = len(shares) if counts is None else counts.sum(), np.unique(shares)
    for least in range(1, _MOST_LEAST_WEIGHT if len(distinct) < 1000 else 2):
        units = distinct * (least / max(distinct[0], 1 / EXACT_TOTAL_WEIGHT))
        if total * units[-1] <= EXACT_TOTAL_WEIGHT and np.allclose(units, units.round(), 1e-13, 0):
            return np.array((shares * units[-1]).round(), dtype=np.int64)
    # A power of two keeps the order of a sum, and the scale of the weights, from changing this.
    scale = 2.0 ** np.floor(
        np.log2(min(EXACT_TOTAL_WEIGHT / total, _FINEST / (total / rows))) + 1e-9
    )
    return np.array((shares * scale).round(3).round().clip(1), dtype=np.int64)
