"""The code of each reserved terminal, given the column on its left."""

from bisect import bisect_right
from decimal import Decimal
from functools import cache
from math import ceil, comb, floor
from typing import Any

from mdl.coding.decimals import ANY_DECIMAL, ANY_DIGIT, Run, Runs
from mdl.coding.prefix import Choice, Listed, Points, Tiers, Uniform, ValueCode, halving_lengths
from mdl.coding.steps import ANY_STEP, step_code
from mdl.coding.thresholds import threshold_code
from mdl.data.schema import Column, Hidden, Schema, with_fields
from mdl.language.program import Label

MAX_TEXT = 200
MAX_MEMBERS = 200
_INTEGER_BITS = 53
_LARGEST_INTEGER = (1 << _INTEGER_BITS) - 1
"""Beyond it, floats no longer tell neighbours apart."""


def constant_code(terminal: str, left: Column | str, schema: Schema) -> ValueCode:
    """`left` is a column, or the kind of the computed value that stands there."""
    left = _item_of(left)
    if terminal == "LABEL":
        return Uniform(Listed([Label(label) for label in schema.labels]))
    if terminal == "INTEGER":
        return _POSITIVE
    if terminal == "POINTS":
        return STARTS if left == "" else POINTS
    if terminal == "STEP":
        return step_code(left) if isinstance(left, Column) else ANY_STEP
    if terminal == "NUMBER":
        return ANY_DECIMAL
    if terminal == "THRESHOLD":
        ordered = isinstance(left, Column) and left.kind in ("number", "date")
        return threshold_code(left) if isinstance(left, Column) and ordered else ANY_DECIMAL
    named = _named_values(left)
    if terminal == "CATEGORIES":
        return _sets_of(named)
    if terminal == "TEXT":
        return _strings(_alphabet(left, schema), shortest=1)
    if named.size:
        return Uniform(named)
    kind = left.kind if isinstance(left, Column) else left
    return _SIGNED if kind in ("whole", "number") else _strings(_alphabet(left, schema), shortest=0)


def other_label_code(first: str | None, schema: Schema) -> ValueCode:
    """Any label but the first one, unless there is no other. Their number is the same for any."""
    others = [label for label in schema.labels if label != (first or schema.labels[0])]
    return Uniform(Listed([*map(Label, others or schema.labels)]))


def _item_of(left: Column | str) -> Column | str:
    """A constant beside a list of plain values is one of those."""
    return left.plain_field or left if isinstance(left, Column) else left


def has_values(terminal: str, left: Column | str, schema: Schema) -> bool:
    left = _item_of(left)
    if terminal == "CATEGORIES":
        return _named_values(left).size > 1
    return terminal != "TEXT" or bool(_alphabet(left, schema))


def _named_values(left: Column | str) -> Points:
    if isinstance(left, str):
        return Listed([])
    if left.kind == "number":
        start = max(ceil(left.low), -_LARGEST_INTEGER)
        return Run(0, ANY_DIGIT, start, max(start, min(floor(left.high), _LARGEST_INTEGER) + 1))
    return Listed(left.categories)


def _alphabet(left: Column | str, schema: Schema) -> str:
    columns = [left] if isinstance(left, Column) else with_fields(schema.columns)
    texts = (text for column in columns for text in (column.alphabet, *column.categories))
    return "".join(sorted(set().union(*(text for text in texts if not isinstance(text, Hidden)))))


def _bit_length(value: Any) -> int:
    return int(value).bit_length() if isinstance(value, Decimal) else -1


def _of_either_sign(low: int, high: int) -> Uniform:
    """The whole numbers whose size is from `low` to below `high`."""
    negative = Run(0, ANY_DIGIT, 1 - high, min(1 - low, 0))
    return Uniform(Runs([Run(0, ANY_DIGIT, low, high), negative]))


_POSITIVE = Tiers(
    Choice(range(1, _INTEGER_BITS + 1)),
    lambda tier: Uniform(Run(0, ANY_DIGIT, 1 << tier, 2 << tier)),
    lambda value: [_bit_length(value) - 1],
)
"""Elias's gamma code."""

_SIGNED = Tiers(
    Choice(range(1, _INTEGER_BITS + 2)),
    lambda bits: _of_either_sign(1 << bits >> 1, 1 << bits),
    lambda value: [_bit_length(value)],
)


def _points_tier(tier: int) -> Uniform:
    return _of_either_sign((1 << tier >> 2) + bool(tier), (1 << tier >> 1) + 1)


def _locate_points(value: Any) -> list[int]:
    if not isinstance(value, Decimal):
        return []
    return [(abs(int(value)) - 1).bit_length() + 1 if value else 0]


POINTS = Tiers(Choice([5, 1, 2, 3, 4, *range(6, 33)]), _points_tier, _locate_points)
"""By size: 0, 1, 2, up to 4, up to 8, and so on to 2^30."""

STARTS = Tiers(Choice([4, 4, 4, 3, 2, 2, 3, *range(5, 30)]), _points_tier, _locate_points)
"""The same sizes. A start makes up for all the other terms, so it is seldom small."""


class _Strings:
    def __init__(self, alphabet: str, length: int) -> None:
        self._alphabet = alphabet
        self._length = length
        self.size: int = len(alphabet) ** length

    def point(self, index: int) -> str:
        base = len(self._alphabet)
        places = reversed(range(self._length))
        return "".join(self._alphabet[index // base**place % base] for place in places)

    def index(self, value: Any) -> int | None:
        index = 0
        for character in value:
            if character not in self._alphabet:
                return None
            index = index * len(self._alphabet) + self._alphabet.index(character)
        return index


@cache
def _strings(alphabet: str, shortest: int) -> Tiers:
    return Tiers(
        Choice(halving_lengths(MAX_TEXT + 1 - shortest)),
        lambda tier: Uniform(_Strings(alphabet, tier + shortest)),
        lambda value: [len(value) - shortest] if isinstance(value, str) else [],
    )


class _Subsets:
    """The subsets of one size, numbered by the combinatorial number system."""

    def __init__(self, members: Points, count: int) -> None:
        self._members = members
        self._count = count
        self.size = comb(members.size, count)

    def point(self, index: int) -> tuple[Any, ...]:
        chosen = []
        for place in range(self._count, 0, -1):
            candidates = range(self._members.size)
            member = bisect_right(candidates, index, key=lambda n: comb(n, place)) - 1
            index -= comb(member, place)
            chosen.append(self._members.point(member))
        return tuple(sorted(chosen))

    def index(self, value: Any) -> int | None:
        indices = {index for index in map(self._members.index, value) if index is not None}
        if len(indices) != self._count:
            return None
        return sum(comb(index, place) for place, index in enumerate(sorted(indices), 1))


def _sets_of(members: Points) -> Tiers:
    """Sets of two members or more."""
    sizes = max(min(members.size, MAX_MEMBERS) - 1, 0)
    return Tiers(
        Choice([1, *(length + 1 for length in halving_lengths(sizes))][:sizes]),
        lambda tier: Uniform(_Subsets(members, tier + 2)),
        lambda value: [len(value) - 2] if isinstance(value, tuple) else [],
    )
