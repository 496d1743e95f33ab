"""The two building blocks of every code here: a fixed-width index, and a choice among tiers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from math import lcm
from typing import Any, Protocol

from bitarray import bitarray, frozenbitarray
from bitarray.util import ba2int, int2ba

from mdl.errors import InvalidCodeword


class Reader:
    """A position in a bit string."""

    def __init__(self, bits: bitarray) -> None:
        self.bits = bits
        self.position = 0

    def number(self, width: int) -> int:
        if self.position + width > len(self.bits):
            raise InvalidCodeword(f"the codeword is cut off after {len(self.bits)} bits")
        self.position += width
        return ba2int(self.bits[self.position - width : self.position]) if width else 0

    def unused(self) -> InvalidCodeword:
        return InvalidCodeword(f"no codeword begins with the first {self.position} bits")


class ValueCode(Protocol):
    """A prefix-free code over some values, each with exactly one codeword."""

    def write(self, value: Any) -> bitarray | None:
        """The codeword, or None for a value outside the code."""

    def read(self, reader: Reader) -> Any: ...

    def count(self, bits: int) -> int: ...

    def values(self, bits: int) -> Iterator[Any]: ...

    @property
    def longest(self) -> int: ...


class Points(Protocol):
    """Numbered values, often too many to list."""

    @property
    def size(self) -> int: ...

    def point(self, index: int) -> Any: ...

    def index(self, value: Any) -> int | None: ...


class Listed:
    def __init__(self, values: Sequence[Any]) -> None:
        self.size = len(values)
        self.point = values.__getitem__
        self._indices = {value: index for index, value in enumerate(values)}

    def index(self, value: Any) -> int | None:
        return self._indices.get(value)


def width_of(size: int) -> int:
    return max(size - 1, 0).bit_length()


def binary(number: int, width: int) -> bitarray:
    return int2ba(number, width) if width else bitarray()


class Uniform:
    """Every point costs the same."""

    def __init__(self, points: Points, width: int | None = None) -> None:
        self.points = points
        self.longest = width_of(points.size) if width is None else width

    def write(self, value: Any) -> bitarray | None:
        index = self.points.index(value)
        return None if index is None else binary(index, self.longest)

    def read(self, reader: Reader) -> Any:
        index = reader.number(self.longest)
        if index >= self.points.size:
            raise reader.unused()
        return self.points.point(index)

    def count(self, bits: int) -> int:
        return self.points.size if bits == self.longest else 0

    def values(self, bits: int) -> Iterator[Any]:
        return map(self.points.point, range(self.count(bits)))


class Choice:
    """The canonical prefix-free code with the given lengths."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.lengths = tuple(lengths)

    @cached_property
    def _index_of(self) -> dict[tuple[int, int], int]:
        found, number, previous = {}, 0, 0
        for length, index in sorted((length, index) for index, length in enumerate(self.lengths)):
            number <<= length - previous
            assert number < 1 << length, "the lengths break Kraft's inequality"
            found[length, number] = index
            number, previous = number + 1, length
        return found

    @cached_property
    def codewords(self) -> dict[int, frozenbitarray]:
        return {
            index: frozenbitarray(binary(number, length))
            for (length, number), index in self._index_of.items()
        }

    def read(self, reader: Reader) -> int:
        number = 0
        for length in range(max(self.lengths, default=0) + 1):
            number = 2 * number + reader.number(min(length, 1))
            if (length, number) in self._index_of:
                return self._index_of[length, number]
        raise reader.unused()


class Tiers:
    """A choice of tier, then the value within it. The tiers must not overlap.

    `locate` gives the tiers that may hold a value, so that the others need never be built.
    """

    def __init__(
        self,
        choice: Choice,
        tier: Callable[[int], ValueCode],
        locate: Callable[[Any], Sequence[int]] | None = None,
    ) -> None:
        self.choice = choice
        self.tier = cache(tier)
        self._indices = range(len(choice.lengths))
        self._locate = locate or (lambda _: self._indices)
        self.count = cache(self._count)

    def write(self, value: Any) -> bitarray | None:
        for index in self._locate(value):
            if index in self._indices and (rest := self.tier(index).write(value)) is not None:
                return bitarray(self.choice.codewords[index]) + rest
        return None

    def read(self, reader: Reader) -> Any:
        return self.tier(self.choice.read(reader)).read(reader)

    def _within(self, bits: int) -> Iterator[tuple[ValueCode, int]]:
        for index, length in enumerate(self.choice.lengths):
            if length <= bits:
                yield self.tier(index), bits - length

    def _count(self, bits: int) -> int:
        return sum(tier.count(rest) for tier, rest in self._within(bits))

    def values(self, bits: int) -> Iterator[Any]:
        for tier, rest in self._within(bits):
            yield from tier.values(rest)

    @cached_property
    def longest(self) -> int:
        lengths = enumerate(self.choice.lengths)
        return max((length + self.tier(index).longest for index, length in lengths), default=0)


def lengths_for(weights: Sequence[Fraction], whole: Fraction = Fraction(1)) -> list[int]:
    """Whole lengths near -log2 of each weight's share. Equal weights get equal lengths,
    and a heavier one never a longer one.

    Rounding up leaves room under Kraft's inequality, which goes to the weights that lost most.
    The lengths fill no more than `whole` of the code.
    """
    # Whole numbers in the same ratios, since fractions would take ten times as long.
    scale = lcm(*(weight.denominator for weight in weights))
    wholes = tuple(weight.numerator * scale // weight.denominator for weight in weights)
    return [*_lengths_for(wholes, whole)]


@lru_cache(maxsize=256)
def _lengths_for(wholes: tuple[int, ...], whole: Fraction) -> list[int]:
    total, copies = sum(wholes), Counter(wholes)
    length = {
        weight: width_of(-(-total * whole.denominator // (weight * whole.numerator)))
        for weight in copies
    }
    longest = max(length.values(), default=0)

    def taken(weight: int) -> int:
        return copies[weight] << longest - length[weight]

    def can_shorten(weight: int) -> bool:
        passes_heavier = any(w > weight and length[w] >= length[weight] for w in copies)
        return taken(weight) <= room and not passes_heavier

    room = int(whole * (1 << longest)) - sum(map(taken, copies))
    while affordable := list(filter(can_shorten, copies)):
        weight = max(affordable, key=lambda w: (w << length[w], w))
        room -= taken(weight)
        length[weight] -= 1
    return [length[weight] for weight in wholes]


def halving_lengths(count: int) -> list[int]:
    """2, 2, 3, 3, 4, 4, ...: lengths for tiers of which the early ones are used most."""
    return [2 + index // 2 for index in range(count)]
