"""The code of a column's steps, as in `per 5 of age`: a few round ones that suit its range."""

from collections.abc import Iterator
from decimal import Decimal, localcontext
from functools import lru_cache
from typing import Any

from bitarray import bitarray

from mdl.coding.decimals import ANY_DECIMAL
from mdl.coding.prefix import Choice, Listed, Reader, Tiers, Uniform, ValueCode
from mdl.data.schema import Column
from mdl.language.tokens import EXACT, MAX_EXPONENT

_ROUND, _BETWEEN = (50, 30, 20, 10), (70, 40, 25, 15)
ANY_STEP = ANY_DECIMAL.tier(0)
"""Every positive decimal."""


class StepCode(Tiers):
    """Round steps from half the range down, finer ones, those between, and then any other."""

    def __init__(self, grids: list[list[Decimal]]) -> None:
        grids = [grid for grid in grids if grid]
        tiers: list[ValueCode] = [Uniform(Listed(grid)) for grid in grids]
        self.listed = {
            step: place + 1 + tiers[place].longest
            for place, grid in enumerate(grids)
            for step in grid
        }
        """The bits of each step that needs no escape."""
        tiers.append(_Except({*self.listed}))
        super().__init__(Choice([*range(1, len(tiers)), len(grids)]), tiers.__getitem__)


def step_code(column: Column) -> StepCode:
    with localcontext(EXACT):
        return _shared_code(column.low, column.high, column.decimals)


@lru_cache(maxsize=1024)
def _shared_code(low: float, high: float, decimals: int) -> StepCode:
    half = (Decimal(repr(float(high))) - Decimal(repr(float(low)))) / 2
    finest = max(-decimals, half.adjusted() - 5, -MAX_EXPONENT)

    def descending(digits: tuple[int, ...]) -> list[Decimal]:
        powers = range(min(half.adjusted(), MAX_EXPONENT) - 1, finest - 2, -1)
        steps = (Decimal(pair).scaleb(power) for power in powers for pair in digits)
        return [step for step in steps if step <= half and not step.scaleb(-finest) % 1]

    round_ones = descending(_ROUND)
    return StepCode([round_ones[:4], round_ones[4:8], descending(_BETWEEN)[:8], round_ones[8:16]])


class _Except:
    """`ANY_STEP` without some of its values, which have their codewords elsewhere."""

    def __init__(self, taken: set[Decimal]) -> None:
        self._taken = taken

    def write(self, value: Any) -> bitarray | None:
        is_ours = isinstance(value, Decimal) and value > 0 and value not in self._taken
        return ANY_STEP.write(value) if is_ours else None

    def read(self, reader: Reader) -> Any:
        if (value := ANY_STEP.read(reader)) in self._taken:
            raise reader.unused()
        return value

    def count(self, bits: int) -> int:
        lengths = [len(ANY_STEP.write(value) or ()) for value in self._taken]
        return ANY_STEP.count(bits) - lengths.count(bits)

    def values(self, bits: int) -> Iterator[Any]:
        return (value for value in ANY_STEP.values(bits) if value not in self._taken)

    @property
    def longest(self) -> int:
        return ANY_DECIMAL.longest
