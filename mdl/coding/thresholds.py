"""The code of a column's thresholds: ever finer grids over its range, then an escape."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate, count
from typing import Any

from mdl.coding.decimals import (
    ANY_DIGIT,
    REFINEMENTS,
    Covered,
    DecimalCode,
    Run,
    Runs,
    significant_run,
)
from mdl.coding.prefix import Choice, Points, Tiers, Uniform, lengths_for, width_of
from mdl.data.schema import Column
from mdl.language.tokens import EXACT, MAX_EXPONENT

_GRID_DIGITS = 12
_LOG_DECADES = 6
_FEWEST_POINTS = 3
_LARGEST = float(f"9e{MAX_EXPONENT}")


class ThresholdCode(Tiers):
    """A finer grid never costs less than a coarser one, and the escape costs most."""

    def __init__(self, grids: list[Runs], escape: DecimalCode | None) -> None:
        self._grids = [grid for grid in grids if grid.size]
        self._escape = escape
        widths = [width_of(grid.size) for grid in self._grids]
        lengths = list(_tier_lengths(len(widths) + bool(escape)))
        self._bits = list(accumulate(map(int.__add__, lengths, widths), max))
        if escape:
            lengths[-1] = max([lengths[-1], *self._bits])
        super().__init__(Choice(lengths), self._tier)

    def _tier(self, index: int) -> Uniform | DecimalCode:
        if self._escape and index == len(self._grids):
            return self._escape
        # Without an escape the grids hold days, which cover every date.
        points = self._grids[index] if self._escape else _Dates(self._grids[index])
        return Uniform(points, self._bits[index] - self.choice.lengths[index])

    @cached_property
    def runs(self) -> list[tuple[int, Run]]:
        """The grids as (bits, run), cheapest first."""
        pairs = zip(self._bits, self._grids, strict=True)
        return [(bits, run) for bits, grid in pairs for run in grid.runs]

    def cheapest(self, low: Decimal, high: Decimal) -> tuple[int, Decimal] | None:
        """The bits and value of the cheapest t with low <= t < high. A date is its day."""
        for bits, run in self.runs:
            if (inside := run.clip(low, high)).size:
                return bits, inside.point(0)
        found = self._escape and self._escape.cheapest(low, high)
        return (found[0] + self.choice.lengths[-1], found[1]) if found else None


class _Dates:
    def __init__(self, days: Points) -> None:
        self._days = days
        self.size = days.size

    def point(self, index: int) -> date:
        return date.fromordinal(int(self._days.point(index)))

    def index(self, value: Any) -> int | None:
        return self._days.index(Decimal(value.toordinal())) if isinstance(value, date) else None


@lru_cache(maxsize=64)
def _tier_lengths(tiers: int) -> tuple[int, ...]:
    return tuple(lengths_for([Fraction(7, 10) ** tier for tier in range(tiers)]))


def threshold_code(column: Column) -> ThresholdCode:
    return _shared_code(column.kind, column.low, column.high, column.decimals, column.scale)


@lru_cache(maxsize=1024)
def _shared_code(kind: str, least: float, most: float, decimals: int, scale: str) -> ThresholdCode:
    if kind == "date":
        return ThresholdCode(_calendar_grids(max(int(least), 1), max(int(most), 1)), None)
    # Floats reach a little further than the numbers that a program can spell.
    low, high = (Decimal(repr(float(min(max(end, -_LARGEST), _LARGEST)))) for end in (least, most))
    top = max(low.copy_abs(), high.copy_abs()).adjusted()
    finest = max(-decimals, top + 1 - _GRID_DIGITS, -MAX_EXPONENT)
    zero = low <= 0 < high
    if scale == "log" and low >= 0:
        low = max(low, Decimal(1).scaleb(max(finest, top - _LOG_DECADES), EXACT))
        grids = list(_log_grids(low, high, finest, zero))
    else:
        grids = list(_linear_grids(low, high, finest))
    return ThresholdCode(grids, DecimalCode(Covered(low, high, finest, zero)))


def _linear_grids(low: Decimal, high: Decimal, finest: int) -> Iterator[Runs]:
    """Steps of 5, 2 and 1 in each decade, from the coarsest that has a few points in range."""
    listed: set[int] = set()
    for exponent in range(max(EXACT.subtract(high, low).adjusted(), finest), finest - 1, -1):
        listed &= {0}
        for step in (5, 2, 1):
            digits = tuple(digit for digit in range(0, 10, step) if digit not in listed)
            run = Run.within(exponent, digits, low, high)
            if listed or run.size >= _FEWEST_POINTS or (exponent, step) == (finest, 1):
                listed.update(digits)
                yield Runs([run])


def _log_grids(low: Decimal, high: Decimal, finest: int, zero: bool) -> Iterator[Runs]:
    """The same significant digits in every decade."""
    decades = range(low.adjusted(), high.adjusted() + 1)
    for tier in range(len(REFINEMENTS) * _GRID_DIGITS):
        runs = (significant_run(decade, tier) for decade in decades)
        origin = [Run(0, ANY_DIGIT, 0, 1)] if zero and not tier else []
        yield Runs(origin + [run.clip(low, high) for run in runs if run.exponent >= finest])


def _calendar_grids(low: int, high: int) -> list[Runs]:
    """The first days of decades, years, quarters and months; other days; days out of range."""
    tiers: list[list[Run]] = [[] for _ in range(5)]
    first = date.fromordinal(low)
    for months in count(12 * first.year + first.month - 1):
        start = _first_day(months)
        if start >= high:
            break
        if start >= low:
            tier = sum(months % period > 0 for period in (120, 12, 3))
            tiers[tier].append(Run(0, ANY_DIGIT, start, start + 1))
        tiers[4].append(Run(0, ANY_DIGIT, max(start + 1, low), min(_first_day(months + 1), high)))
    outside = [Run(0, ANY_DIGIT, 1, low), Run(0, ANY_DIGIT, high, date.max.toordinal() + 1)]
    return [*map(Runs, tiers), Runs(outside)]


def _first_day(months: int) -> int:
    year, month = divmod(months, 12)
    return date(year, month + 1, 1).toordinal() if year < 10_000 else date.max.toordinal() + 1
