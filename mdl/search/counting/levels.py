"""The exact number of expressions of each sort, length and behaviour."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.coding.sorts import Option, Sort
from mdl.language.program import Argument, Program
from mdl.search.bank.bank import leaves_of
from mdl.search.counting.behaviours import Arguments, Behaviours, Constants, Part

_AND, _OR, _XOR = 8, 14, 6
"""The truth tables that a transform turns into a product."""
_MOST_TRANSFORMED_ROWS = 18
_TRANSFORM_WORK = 0.02


class Levels:
    def __init__(self, behaviours: Behaviours) -> None:
        self._behaviours, self._code = behaviours, behaviours.code
        self._options = dict(self._code.options)
        for sort in (sort for sort in self._code.options if sort.kind == "label"):
            self._options[leaves_of(sort)] = [o for o in self._options[sort] if not o.is_if]
        self._levels: dict[tuple[Sort, int], Counter[int]] = {}
        self._spectra: dict[tuple[Sort, int, int], NDArray[Any]] = {}
        self._origins: dict[Part, list[tuple[Option, Arguments]]] = defaultdict(list)
        """But for connectives and `if`, whose parts are found again when they are needed."""

    def level(self, sort: Sort, bits: int) -> Counter[int]:
        """By key, the number of the expressions of exactly this length."""
        if (sort, bits) not in self._levels:
            counts = Counter[int]()
            for option in self._options[sort]:
                if bits < option.bits + sum(map(self._code.least, option.slots)):
                    continue
                if self._behaviours.is_fork(sort, option):
                    self._add_forks(counts, option, bits)
                elif option.op in self._behaviours.tables:
                    self._add_joins(counts, sort, option, bits)
                else:
                    self._add_others(counts, sort, option, bits)
            self._levels[sort, bits] = counts
        return self._levels[sort, bits]

    def _splits(self, option: Option, bits: int) -> Iterator[list[tuple[Sort, int]]]:
        """The ways to share the bits among an option's parts, such that each part exists."""
        *firsts, last = sorts = [slot for slot in option.slots if isinstance(slot, Sort)]
        spare = bits - option.bits - sum(map(self._code.least, sorts))
        for extras in product(range(spare + 1), repeat=len(firsts)):
            if sum(extras) <= spare:
                shares = zip([*firsts, last], [*extras, spare - sum(extras)], strict=True)
                parts = [(sort, self._code.least(sort) + extra) for sort, extra in shares]
                # The shortest part goes first, since a long one may be costly and not be needed.
                if all(self.level(*part) for part in sorted(parts, key=lambda part: part[1])):
                    yield parts

    def _add_others(self, counts: Counter[int], sort: Sort, option: Option, bits: int) -> None:
        for key, args in self._behaviours.applications(
            sort, option, bits - option.bits, self.level
        ):
            counts[key] += prod(map(self._count, args))
            self._origins[Part(sort, bits, key)].append((option, args))

    def _count(self, arg: Part | Constants) -> int:
        if isinstance(arg, Constants):
            return len(arg.values)
        return self.level(arg.sort, arg.bits or 0)[arg.key]

    def _add_forks(self, counts: Counter[int], option: Option, bits: int) -> None:
        behaviours = self._behaviours
        for parts in self._splits(option, bits):
            conditions, thens, elses = (self.level(*part) for part in parts)
            behaviours.spend(len(conditions) * (len(thens) + len(elses)))
            for condition, count in conditions.items():
                mask = condition * behaviours.every_label
                inside, outside = _masked(thens, mask), _masked(elses, ~mask)
                behaviours.spend(len(inside) * len(outside) * (1 + behaviours.rows / 2000))
                for (one, ways), (other, more) in product(inside.items(), outside.items()):
                    counts[one | other] += count * ways * more

    def _add_joins(self, counts: Counter[int], sort: Sort, option: Option, bits: int) -> None:
        behaviours, splits = self._behaviours, [*self._splits(option, bits)]
        table, rows = behaviours.tables[option.op], behaviours.size(sort)
        pairs = sum(prod(len(self.level(*part)) for part in parts) for parts in splits)
        if table in (_AND, _OR, _XOR) and rows <= _MOST_TRANSFORMED_ROWS and pairs > rows << rows:
            behaviours.spend(_TRANSFORM_WORK * ((2 * rows + len(splits)) << rows))
            total: Any = sum(
                self._spectrum(*a, table) * self._spectrum(*b, table) for a, b in splits
            )
            found = _transformed(total, table, inverse=True)
            held = np.flatnonzero(found)
            counts.update(dict(zip(held.tolist(), found[held].tolist(), strict=True)))
            return
        behaviours.spend(pairs * (1 + rows / 1000))
        for parts in splits:
            lefts, rights = self.level(*parts[0]), self.level(*parts[-1])
            for left, ways in lefts.items():
                # With one side fixed, a connective is an `and` and then a `xor`.
                flip = behaviours.joined(sort, option.op, left, 0)
                kept = behaviours.joined(sort, option.op, left, (1 << rows) - 1) ^ flip
                for right, more in rights.items() if len(parts) > 1 else [(left, 1)]:
                    counts[right & kept ^ flip] += ways * more

    def _spectrum(self, sort: Sort, bits: int, table: int) -> NDArray[Any]:
        if (sort, bits, table) not in self._spectra:
            level = self.level(sort, bits)
            # Python's whole numbers stay exact, where floats would lose the rare behaviours.
            counts = np.zeros(1 << self._behaviours.size(sort), dtype=object)
            counts[[*level]] = np.array([*level.values()], dtype=object)
            self._spectra[sort, bits, table] = _transformed(counts, table)
        return self._spectra[sort, bits, table]

    def listed(self, sort: Sort, bits: int, key: int) -> Iterator[Program]:
        """The expressions that `level` counts under this key."""
        if key not in self.level(sort, bits):
            return
        for option, args in self._origins.get(Part(sort, bits, key), ()):
            yield from (Program(option.op, filled) for filled in self._filled(args))
        for option in self._options[sort]:
            if self._behaviours.is_fork(sort, option) or option.op in self._behaviours.tables:
                for parts in self._splits(option, bits):
                    for keys in self._parts_giving(sort, option, parts, key):
                        args = tuple(Part(*part, k) for part, k in zip(parts, keys, strict=True))
                        yield from (Program(option.op, filled) for filled in self._filled(args))

    def _filled(self, args: Arguments) -> Iterator[tuple[Argument, ...]]:
        if not args:
            yield ()
            return
        first = args[0]
        own = (
            first.values
            if isinstance(first, Constants)
            else self.listed(first.sort, first.bits or 0, first.key)
        )
        yield from ((arg, *rest) for arg in own for rest in self._filled(args[1:]))

    def _parts_giving(
        self, sort: Sort, option: Option, parts: Sequence[tuple[Sort, int]], key: int
    ) -> Iterator[tuple[int, ...]]:
        behaviours, (firsts, *others) = self._behaviours, [self.level(*part) for part in parts]
        every = (1 << behaviours.size(sort)) - 1
        for first in firsts:
            if option.is_if:
                mask = first * behaviours.every_label
                thens = [then for then in others[0] if not (then ^ key) & mask]
                elses = [other for other in others[1] if not (other ^ key) & ~mask] if thens else []
                yield from product([first], thens, elses)
                continue
            flip = behaviours.joined(sort, option.op, first, 0)
            kept = behaviours.joined(sort, option.op, first, every) ^ flip
            if not others:
                yield from [(first,)] * (first & kept ^ flip == key)
            elif kept == every:
                yield from [(first, key ^ flip)] * (key ^ flip in others[0])
            elif not (key ^ flip) & ~kept:
                yield from ((first, second) for second in others[0] if second & kept ^ flip == key)


def _masked(counts: Counter[int], mask: int) -> dict[int, int]:
    masked: dict[int, int] = {}
    for key, count in counts.items():
        masked[key & mask] = masked.get(key & mask, 0) + count
    return masked


def _transformed(counts: NDArray[Any], table: int, inverse: bool = False) -> NDArray[Any]:
    """In place: sums over supersets for `and`, over subsets for `or`, and Hadamard's for `xor`."""
    for bit in range(len(counts).bit_length() - 1):
        without, with_it = counts.reshape(-1, 2, 1 << bit).transpose(1, 0, 2)
        if table == _XOR:
            without[:], with_it[:] = without + with_it, without - with_it
        else:
            changed, other = (without, with_it) if table == _AND else (with_it, without)
            (np.subtract if inverse else np.add)(changed, other, out=changed)
    return counts // len(counts) if table == _XOR and inverse else counts
