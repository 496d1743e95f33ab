"""The length past which an option has nothing new, so that a finite grammar's bank can close."""

from collections.abc import Mapping

from mdl.attributes import own_cache
from mdl.coding.sorts import Columns, Option, Slot, Sort, Terminal
from mdl.data.schema import FIELD
from mdl.kernels.jit import NEVER
from mdl.search.bank.expressions import Expressions
from mdl.search.ladder import CUTS
from mdl.search.task import Task


class LengthLimits:
    def __init__(
        self, task: Task, options: Mapping[Sort, list[Option]], kept: Mapping[Sort, Expressions]
    ) -> None:
        self._code = task.code
        self._ladders = task.ladders
        self._options = options
        self._kept = kept
        self._constant = own_cache(self._longest_constant)

    def is_cut(self, option: Option) -> bool:
        return option.op in CUTS and self._ends_in(option, "THRESHOLD")

    def is_match(self, option: Option) -> bool:
        return option.op in ("equals", "differs") and self._ends_in(option, "CATEGORY")

    def _ends_in(self, option: Option, terminal: str) -> bool:
        built_in = self._code.grammar.is_built_in(option.op)
        last = option.slots[-1] if built_in else None
        return built_in and isinstance(last, Terminal) and last.name == terminal

    def may_add(self, option: Option, bits: int) -> bool:
        if bits < option.bits + sum(map(self._code.least, option.slots)):
            return False
        return any(isinstance(slot, Sort) for slot in option.slots) or bits <= self._of(option)

    def is_closed(self, sort: Sort) -> bool:
        """Whether no longer expression of this sort can behave in a new way.

        By induction that is so once every option was tried on the longest entries below it.
        """
        sorts = [sort]
        for current in sorts:
            for option in self._options[current]:
                if self._of(option) > self._kept[current].built:
                    return False
                sorts += [s for s in option.slots if isinstance(s, Sort) and s not in sorts]
        return True

    def _of(self, option: Option) -> int:
        columns = option.slots[0] if self.is_cut(option) else None
        if isinstance(columns, Columns) and FIELD not in columns.names[0]:
            longest = self._ladders.longest(columns.names, CUTS[option.op].strict)
            return option.bits + columns.code.longest + longest
        return option.bits + sum(self._longest(option, slot) for slot in option.slots)

    def _longest(self, option: Option, slot: Slot) -> int:
        if isinstance(slot, Sort):
            return max(self._kept[slot].lengths, default=0)
        return slot.code.longest if isinstance(slot, Columns) else self._constant(option, slot)

    def _longest_constant(self, option: Option, slot: Terminal) -> int:
        if slot.name in ("THRESHOLD", "NUMBER", "TEXT"):
            return NEVER
        anchor = None if slot.anchor is None else option.slots[slot.anchor]
        names = anchor.names if isinstance(anchor, Columns) else (None,)
        return max(self._code.constants(slot, name).longest for name in names)
