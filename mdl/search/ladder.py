"""The cuts of one numeric value: for each way to split its rows, the cheapest threshold."""

from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.coding.decimals import ANY_DECIMAL, DecimalCode
from mdl.coding.thresholds import ThresholdCode, threshold_code
from mdl.data.schema import Schema
from mdl.data.table import Rows, Words
from mdl.kernels.jit import NEVER, ONE, Bits, Floats, Ints, Records, kernel, record, step
from mdl.language.program import Argument, column_of
from mdl.language.tokens import EXACT
from mdl.search import estimates
from mdl.search.layout import pack

CutCode: TypeAlias = ThresholdCode | DecimalCode


class Comparison(NamedTuple):
    upward: bool
    """Whether the rows above the cut pass."""
    strict: bool
    """Whether a value on the threshold counts as above it."""


CUTS = {
    "above": Comparison(True, False),
    "at_most": Comparison(False, False),
    "at_least": Comparison(True, True),
    "below": Comparison(False, True),
}

# A whole number below 2^53 and one of these make the same float as the decimal itself does.
_POWERS = np.array([float(10**exponent) for exponent in range(23)])

_FIRST_LIMIT = 16
_CUT = record(bits="or NEVER if none is known", digits="times ten to the", exponent="of it")
_RUN = record(bits="of each", exponent="", endings="a mask of last digits", start="", stop="")


class Ladder:
    """The cuts of up to `limit` bits, in rising order of threshold."""

    def __init__(
        self,
        values: NDArray[Any],
        code: CutCode,
        strict: bool,
        limit: int,
        like: "Ladder | None" = None,
    ) -> None:
        """A ladder `like` this one, of the same values, saves sorting them."""
        self.limit = limit
        self.present: Bits = like.present if like else pack(~np.isnan(values))
        self.order: NDArray[np.int32] = like.order if like else _rising(values)
        ordered = values[self.order]
        starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])
        distinct = np.nextafter(ordered[starts], np.inf) if strict else ordered[starts]
        edges = np.concatenate(([-np.inf], distinct, [np.inf]))

        found = np.full(len(edges) - 1, NEVER, dtype=_CUT)
        runs, sure = _exact_runs(code)
        _first_in_each_gap(edges, runs, limit, found)
        self._exact: dict[int, Decimal] = {}
        """By gap, the thresholds that a float cannot hold."""
        for gap in np.flatnonzero(found["bits"] == NEVER).tolist() if limit > sure else ():
            if cut := cheapest_cut(code, edges[gap], edges[gap + 1]):
                found["bits"][gap], self._exact[gap] = cut
        kept = np.flatnonzero(found["bits"] <= min(limit, NEVER - 1))
        self.complete = limit >= NEVER or len(kept) == len(found)
        self.gaps = len(found)
        self._found, self._gaps = found[kept], kept
        self.bits: Ints = self._found["bits"]
        self.below: Ints = np.append(starts, len(ordered))[kept]
        """For each cut, how many of the rows in `order` lie below it."""
        self.lengths = set(np.flatnonzero(np.bincount(self.bits)).tolist())

    def thresholds(self, cuts: Ints, is_date: bool) -> Callable[[int], Decimal | date]:
        """The threshold of each of some cuts, on demand, without keeping the ladder alive."""
        found, gaps, exact = self._found[cuts], self._gaps[cuts], self._exact

        def threshold(index: int) -> Decimal | date:
            _, digits, exponent = found[index].tolist()
            gap = int(gaps[index])
            value = exact[gap] if gap in exact else Decimal(digits).scaleb(exponent, EXACT)
            return date.fromordinal(int(value)) if is_date else value

        return threshold

    def sets(self, cuts: Ints, upward: bool) -> Bits:
        """The rows that pass each of some cuts, which must rise."""
        sets = np.empty((len(cuts), len(self.present)), dtype=np.uint64)
        running = self.present.copy() if upward else np.zeros_like(self.present)
        _climb(self.order, self.below[cuts], running, sets)
        return sets


class ColumnLadders:
    """The ladders of the table's own columns, each as long as has been needed."""

    def __init__(self, rows: Rows, schema: Schema) -> None:
        self._rows = rows
        self._schema = schema
        self._ladders: dict[tuple[str, bool], Ladder] = {}

    def get(self, name: str, strict: bool, bits: int) -> tuple[Ladder, int]:
        """A ladder with every cut of up to `bits`, and the work that it took."""
        ladder = self._ladders.get((name, strict))
        if ladder and (bits <= ladder.limit or ladder.complete):
            return ladder, 0
        values = self._rows.cells[name]
        assert not isinstance(values, Words)
        limit = _FIRST_LIMIT if bits <= _FIRST_LIMIT else NEVER
        code = threshold_code(self._schema.column(name))
        like = ladder or self._ladders.get((name, not strict))
        ladder = self._ladders[name, strict] = Ladder(values, code, strict, limit, like)
        return ladder, estimates.COLUMN_LADDER(len(values) // (4 if like else 1))

    def longest(self, names: Iterable[str], strict: bool) -> int:
        """The bits of these columns' longest cut, or NEVER while some cuts are not known."""
        longest = 0
        for name in names:
            ladder = self._ladders.get((name, strict))
            if not ladder or not ladder.complete:
                return NEVER
            longest = max(longest, *ladder.lengths, 0)
        return longest


def _rising(values: NDArray[Any]) -> NDArray[np.int32]:
    """The rows that have a value, in its order."""
    return np.argsort(values)[: np.count_nonzero(~np.isnan(values))].astype(np.int32)


def cut_code(schema: Schema, operand: Argument) -> tuple[CutCode, bool]:
    """The code of the thresholds of a column or a computed value, and whether they are dates."""
    if (name := column_of(operand)) is None:
        return ANY_DECIMAL, False
    return threshold_code(schema.column(name)), schema.column(name).kind == "date"


def cheapest_cut(code: CutCode, low: float, high: float) -> tuple[int, Decimal] | None:
    """The bits and value of the cheapest threshold t with low <= t < high as floats."""
    ends = (Decimal(repr(float(min(max(end, -1e308), 1e308)))) for end in (low, high))
    found = _cached_cheapest(code, *ends)
    return found if found and low <= float(found[1]) < high else None


@lru_cache(maxsize=4096)
def _cached_cheapest(code: CutCode, low: Decimal, high: Decimal) -> tuple[int, Decimal] | None:
    return code.cheapest(low, high) if low < high else None


@lru_cache(maxsize=1024)
def _exact_runs(code: CutCode) -> tuple[Records, int]:
    """The runs that floats hold exactly, and the length up to which no other threshold exists."""
    rows, sure = [], 0
    for bits, run in code.runs:
        sure = bits - 1
        if abs(run.exponent) >= len(_POWERS) or max(-run.start, run.stop) >= 1 << 50:
            break
        rows.append((bits, run.exponent, sum(1 << d for d in run.digits), run.start, run.stop))
    return np.array(rows, dtype=_RUN), sure


@step
def _gap_of(edges: Floats, value: float) -> int:
    low, high = 0, len(edges) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if edges[middle] <= value:
            low = middle
        else:
            high = middle
    return low


@kernel
def _first_in_each_gap(edges: Floats, runs: Records, limit: int, found: Records) -> None:
    open_gaps = len(found)
    for run in runs:
        bits, exponent, k, stop = run.bits, run.exponent, run.start, run.stop
        power = _POWERS[abs(exponent)]
        if bits > limit or not open_gaps:
            break
        gap = _gap_of(edges, k / power if exponent < 0 else k * power)
        while k < stop and gap < len(found):
            value = k / power if exponent < 0 else k * power
            if found[gap].bits < NEVER or value >= edges[gap + 1]:
                gap += 1
            elif value < edges[gap]:
                # Skip to just before the gap; two short, for the rounding of this estimate.
                ahead = edges[gap] * power if exponent < 0 else edges[gap] / power
                k = max(k + 1, int(min(ahead, float(stop + 2))) - 2)
            elif run.endings >> (k % 10) & 1:
                found[gap].bits, found[gap].digits, found[gap].exponent = bits, k, exponent
                open_gaps -= 1
            else:
                k += 1


@kernel
def _climb(order: NDArray[np.int32], below: Ints, running: Bits, sets: Bits) -> None:
    passed = 0
    for cut in range(len(below)):
        for row in order[passed : below[cut]]:
            running[row >> 6] ^= ONE << np.uint64(row & 63)
        passed = below[cut]
        for word in range(len(running)):
            sets[cut, word] = running[word]
