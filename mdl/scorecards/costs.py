"""What each part of a scorecard costs, as the code has it, before its points are known."""

from decimal import Decimal
from math import inf

import numpy as np

from mdl.attributes import own_cache
from mdl.coding.code import Code
from mdl.coding.sorts import Option, Sort, Terminal
from mdl.language.points import COUNTS
from mdl.language.program import DOUBLE_ODDS, IF, Argument, Program

START, POINTS_IF = "to_start", "points_if"
MOST_POINTS = 1 << 29

_USUAL_POINTS = {START: 8, POINTS_IF: 3}
"""A trend usually has one point, as its step takes up the rest."""
_BARE_CARD = Program(START, (Decimal(1),))


class Costs:
    def __init__(self, code: Code) -> None:
        self._code = code
        options = (o for sort, some in code.options.items() if sort.kind == "points" for o in some)
        self.options: dict[str, Option] = {
            option.op: option for option in sorted(options, key=lambda option: -option.bits)
        }
        """The cheapest way to write each kind of part."""
        cards = (option.slots[0] for op, option in self.options.items() if op in COUNTS)
        self._card = next((sort for sort in cards if isinstance(sort, Sort)), None)
        self.points = own_cache(self._points)
        self.by_tier = np.array(
            [[self.points(op, 1 << tier >> 1) for tier in range(31)] for op in (POINTS_IF, START)]
        )
        """Of points up to 0, 1, 2, 4 and so on: for a term, and then for a start."""
        label = code.constants(Terminal("LABEL"), None).longest
        self.heading = 2 * label + sum(
            o.bits for o in code.options[code.start] if o.op == DOUBLE_ODDS
        )
        self.start = self._operator(START) + self.usual_points(START)
        self.further_card = self._operator("add_points") + self._operator("points_for") + label

    def _operator(self, op: str) -> int:
        return self.options[op].bits if op in self.options else 0

    def _points(self, op: str, size: int) -> int:
        terminal = Terminal("POINTS", left_kind="" if op == START else "points")
        codeword = self._code.constants(terminal, None).write(Decimal(min(size, MOST_POINTS)))
        return len(codeword or ())

    def usual_points(self, op: str) -> int:
        return self.points(op, _USUAL_POINTS.get(op, 1))

    def doubling(self, points: int) -> int:
        return len(self._code.constants(Terminal("INTEGER"), None).write(Decimal(points)) or ())

    def term(self, op: str, args: tuple[Argument, ...]) -> float:
        """Infinite if the grammar has no such term."""
        if not self._card or op not in self.options:
            return inf
        card = Program(op, (_BARE_CARD, Decimal(_USUAL_POINTS.get(op, 1)), *args))
        bits = self._code.bits(card, self._card)
        return inf if bits is None else bits - (self._code.bits(_BARE_CARD, self._card) or 0)

    def fork(self, condition: Program) -> float:
        option = self.options.get(IF)
        if not option or not isinstance(sort := option.slots[0], Sort):
            return inf
        return option.bits + (self._code.bits(condition, sort) or inf)
