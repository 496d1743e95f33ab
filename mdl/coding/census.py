"""Programs by length: listed one by one, or only counted."""

from collections.abc import Iterator
from functools import cache

from mdl.coding.code import Code
from mdl.coding.sorts import Columns, Option, Sort, Terminal
from mdl.language.program import Argument, Program, column_of


class Census:
    """The number of expressions of each sort and length, found without listing them."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._known = cache(self._count)
        self._ways = cache(self._ways_to_fill)
        self._reached = 0

    def count(self, sort: Sort, bits: int) -> int:
        # Rising lengths find the shorter counts cached, which keeps the recursion shallow.
        while self._reached < bits:
            for other in self._code.options:
                self._known(other, self._reached)
            self._reached += 1
        return self._known(sort, bits)

    def _count(self, sort: Sort, bits: int) -> int:
        options = self._code.options[sort]
        fitting = (option for option in options if option.bits <= bits)
        return sum(self._ways(option, 0, bits - option.bits, None) for option in fitting)

    def _ways_to_fill(self, option: Option, position: int, bits: int, column: str | None) -> int:
        """The ways to spend `bits` on the slots from `position`, to the right of `column`."""
        if bits < 0 or position == len(option.slots):
            return int(bits == 0)
        slot, after = option.slots[position], position + 1
        if isinstance(slot, Columns):
            rest = bits - slot.code.longest
            if any(isinstance(s, Terminal) and s.anchor == position for s in option.slots):
                return sum(self._ways(option, after, rest, name) for name in slot.names)
            return len(slot.names) * self._ways(option, after, rest, None)
        total = 0
        for spent in self._spendings(option, position, bits):
            if isinstance(slot, Sort):
                if ways := self._ways(option, after, bits - spent, None):
                    total += ways * self._known(slot, spent)
            elif ways := self._ways(option, after, bits - spent, column):
                constants = self._code.constants(slot, None if slot.anchor is None else column)
                total += ways * constants.count(spent)
        return total

    @staticmethod
    def _spendings(option: Option, position: int, bits: int) -> range:
        return range(bits if position == len(option.slots) - 1 else 0, bits + 1)

    def listed(self, sort: Sort, bits: int) -> Iterator[Program]:
        """Every expression of that sort and length."""
        if self.count(sort, bits):
            for option in self._code.options[sort]:
                yield from self._completions(option, (), bits - option.bits, None)

    def _completions(
        self, option: Option, args: tuple[Argument, ...], bits: int, column: str | None
    ) -> Iterator[Program]:
        position = len(args)
        if not self._ways(option, position, bits, column):
            return
        if position == len(option.slots):
            yield Program(option.op, args)
            return
        slot = option.slots[position]
        for spent in self._spendings(option, position, bits):
            left = None if isinstance(slot, Sort) else column
            if not isinstance(slot, Columns) and not self._ways(
                option, position + 1, bits - spent, left
            ):
                continue
            if isinstance(slot, Sort):
                fillers = self.listed(slot, spent)
            else:
                fillers = self._code.slot_code(slot, args).values(spent)
            for filler in fillers:
                left = column_of(filler) if isinstance(slot, Columns) else left
                yield from self._completions(option, (*args, filler), bits - spent, left)


def enumerate_programs(code: Code, max_bits: int) -> Iterator[Program]:
    """Every program of up to `max_bits` bits, shortest first."""
    census = Census(code)
    for bits in range(max_bits + 1):
        yield from census.listed(code.start, bits)


def count_programs(code: Code, max_bits: int) -> dict[int, int]:
    """The number of programs of each length that has any, up to `max_bits`."""
    census = Census(code)
    counts = {bits: census.count(code.start, bits) for bits in range(max_bits + 1)}
    return {bits: count for bits, count in counts.items() if count}
