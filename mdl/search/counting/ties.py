"""All the shortest programs that make no error: counted exactly, and listed."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from mdl.coding.code import Code
from mdl.coding.sorts import Option, Sort
from mdl.data.hashes import distinct_rows
from mdl.data.table import Table
from mdl.language.program import Program
from mdl.search.bank.bank import leaves_of
from mdl.search.counting.behaviours import Behaviours
from mdl.search.counting.levels import Levels


class _Goal(NamedTuple):
    """To be right on some rows, with at most so many nested `if`."""

    sort: Sort
    rows: int
    depth: float


class _Fork(NamedTuple):
    option: Option
    condition_bits: int
    conditions: list[int]
    sides: tuple[tuple[_Goal, int], tuple[_Goal, int]]
    ways: int


class Ties:
    """No program without errors may be shorter than `bits`.

    Each branch of such a program is then itself a shortest one for the rows that reach it.
    """

    def __init__(self, table: Table, code: Code, bits: int, depth: int | None, work: float) -> None:
        firsts, _ = distinct_rows(table.rows)
        self._behaviours = Behaviours(code, table.rows.take(firsts), work)
        self._levels, self._code, self._bits = Levels(self._behaviours), code, bits
        self._wanted = self._behaviours.key(code.start, table.labels[firsts])
        self._root = _Goal(code.start, (1 << len(firsts)) - 1, inf if depth is None else depth)
        self._known: dict[_Goal, tuple[int, int]] = {}
        """The length up to which each goal was tried, and the number of its programs there."""
        self.count = self._count(self._root, bits)

    def __iter__(self) -> Iterator[Program]:
        self._behaviours.spend(-inf)
        return self._listed(self._root, self._bits)

    def _shortest(self, goal: _Goal, most: int) -> tuple[int, int] | None:
        bits, count = self._known.get(goal, (self._code.least(goal.sort) - 1, 0))
        while not count and bits < most:
            bits, count = self._known[goal] = bits + 1, self._count(goal, bits + 1)
        return (bits, count) if count and bits <= most else None

    def _count(self, goal: _Goal, bits: int) -> int:
        leaves = self._levels.level(leaves_of(goal.sort), bits)
        forks = (fork.ways for fork in self._forks(goal, bits))
        return sum(leaves[key] for key in self._leaves(goal, bits)) + sum(forks)

    def _leaves(self, goal: _Goal, bits: int) -> list[int]:
        level, mask = (
            self._levels.level(leaves_of(goal.sort), bits),
            goal.rows * self._behaviours.every_label,
        )
        self._behaviours.spend(len(level) + 10)
        return [key for key in level if not (key ^ self._wanted) & mask]

    def _forks(self, goal: _Goal, bits: int) -> Iterator[_Fork]:
        least = self._code.least
        for option in (o for o in self._code.options[goal.sort] if o.is_if and goal.depth > 0):
            test, then, otherwise = (slot for slot in option.slots if isinstance(slot, Sort))
            for spent in range(
                least(test), bits - option.bits - least(then) - least(otherwise) + 1
            ):
                level, rest = self._levels.level(test, spent), bits - option.bits - spent
                alike = defaultdict(list)
                for key in level:
                    alike[key & goal.rows].append(key)
                self._behaviours.spend(len(level) + 10 * len(alike))
                for inside, keys in alike.items():
                    one = _Goal(then, inside, goal.depth - 1)
                    other = _Goal(otherwise, goal.rows ^ inside, goal.depth - 1)
                    first = self._shortest(one, rest - least(otherwise))
                    second = first and self._shortest(other, rest - first[0])
                    if first and second:
                        count = sum(level[key] for key in keys) * first[1] * second[1]
                        yield _Fork(
                            option, spent, keys, ((one, first[0]), (other, second[0])), count
                        )

    def _listed(self, goal: _Goal, bits: int) -> Iterator[Program]:
        for key in self._leaves(goal, bits):
            yield from self._levels.listed(leaves_of(goal.sort), bits, key)
        for option, spent, keys, (first, second), _ in self._forks(goal, bits):
            test = option.slots[0]
            assert isinstance(test, Sort)
            yield from (
                Program(option.op, (condition, then, otherwise))
                for key in keys
                for condition in self._levels.listed(test, spent, key)
                for then in self._listed(*first)
                for otherwise in self._listed(*second)
            )
