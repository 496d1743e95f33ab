"""Bottom-up enumeration by length: the one part of a proof that knows a grammar's operators."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any
from weakref import proxy

import numpy as np

from mdl.attributes import own_cache
from mdl.coding.sorts import Columns, Option, Sort
from mdl.data.lists import scopes
from mdl.data.table import Rows, Words
from mdl.language.evaluate import evaluate
from mdl.language.program import IF, LIST_TESTS, QUANTIFIERS, Argument, Program, column_of
from mdl.search import estimates
from mdl.search.bank.cuts import CutOffers, has_cheaper_mirror
from mdl.search.bank.expressions import Conditions, Expressions, Values
from mdl.search.bank.limits import LengthLimits
from mdl.search.bank.matches import distinct_matches, offer_matches
from mdl.search.bank.store import BATCH_WORDS, Store, chunks, in_turn
from mdl.search.budget import Budget, Resumable
from mdl.search.layout import pack
from mdl.search.task import Task

_BATCH_PAIRS = 1 << 17
_ENTRY_OVERHEAD = 60
_SWEPT_ROW_BYTES = 20
_MAX_ENTRIES = 1 << 30
_WIDE, _SHORTLIST = 1000, 200


def leaves_of(sort: Sort) -> Sort:
    """The programs of a sort that are neither a bare label nor an `if`."""
    return sort._replace(computed=True)


class Bank:
    """The bank raises MemoryError at `memory` bytes; the lengths complete by then stay true.

    With `atoms_only`, connectives, votes and quantifiers are left to whoever uses the bank, and of
    a wide table that has been swept only the most telling columns are listed. With a `budget`, its
    threads sort columns and join conditions, which changes neither the entries nor the work.
    """

    def __init__(
        self, task: Task, memory: int, atoms_only: bool = False, budget: Budget | None = None
    ) -> None:
        self._threads = budget.threads if budget else 1
        self._run = budget.run if budget and self._threads > 1 else in_turn
        self._cut_offers: dict[tuple[int, Option], CutOffers] = {}
        self._task = task
        self._code = task.code
        self._memory = memory
        self._atoms_only = atoms_only
        is_wide = atoms_only and len(task.ranked_columns) > _WIDE
        self._shortlist = set(task.ranked_columns[:_SHORTLIST] if is_wide else ())
        self._columns = own_cache(self._listed_columns)
        self._entry_bytes = 8 * task.layout.words + _ENTRY_OVERHEAD
        self._rows = task.layout.rows.count
        self._scopes = dict(scopes(task.layout.rows))
        self._scope_of = {o: sort.scope for sort, own in task.code.options.items() for o in own}
        self.options = {
            sort: [option for option in options if not (atoms_only and self._joins(option))]
            for sort, options in self._code.options.items()
        }
        for sort, options in list(self.options.items()):
            if sort.kind == "label":
                self.options[leaves_of(sort)] = [o for o in options if o.op not in ("label", IF)]
        self._mirrored = () if atoms_only else self._mirrored_sorts()
        self._operands = {
            slot
            for options in self.options.values()
            for option in options
            if not option.is_if
            for slot in option.slots
            if isinstance(slot, Sort)
        }
        """The sorts whose values the bank itself computes with."""
        capacity = min(memory // self._entry_bytes, _MAX_ENTRIES)
        self.kept: dict[Sort, Expressions] = {sort: Values() for sort in self.options}
        for sort in (sort for sort in self.options if sort.kind == "truth" and not sort.scope):
            self.kept[sort] = Conditions(Store(task.layout.real, capacity, sort in self._mirrored))
        self.limits = LengthLimits(task, self.options, self.kept)

    def conditions(self, sort: Sort) -> Conditions:
        kept = self.kept[sort]
        assert isinstance(kept, Conditions)
        return kept

    def build(self, sort: Sort, bits: int) -> Resumable[None]:
        """List the sort's expressions of up to `bits`, and whatever parts they need."""
        kept = self.kept[sort]
        while (length := kept.built + 1) <= bits:
            options = [o for o in self.options[sort] if self.limits.may_add(o, length)]
            for option in options:
                yield from self._build_children(option, length)
            for option in options:
                for work in self._offer(kept, option, length - option.bits):
                    self._check_memory()
                    yield work
            kept.close_level()
            yield estimates.CLOSE_LEVEL(len(self.options[sort]))

    def _joins(self, option: Option) -> bool:
        tallies = any(isinstance(slot, Sort) and slot.kind == "tally" for slot in option.slots)
        return tallies or option.op in (*self._task.formulas.tables, *QUANTIFIERS)

    def _mirrored_sorts(self) -> Collection[Sort]:
        """Conditions that only ever choose between two branches of one sort.

        There a condition's complement does the same job with the branches swapped.
        """
        mirrored = {sort for sort in self.options if sort.kind == "truth" and not sort.scope}
        for options in self.options.values():
            for option in options:
                is_even_fork = option.is_if and option.slots[1] == option.slots[2]
                if not is_even_fork:
                    mirrored -= set(option.slots)
        return mirrored

    def _check_memory(self) -> None:
        used = sum(
            kept.bytes if isinstance(kept, Values) else len(kept) * self._entry_bytes
            for kept in self.kept.values()
        )
        ladders = sum(len(k.unlisted) for k in self.kept.values() if isinstance(k, Conditions))
        if used + ladders * _SWEPT_ROW_BYTES * self._rows > self._memory:
            raise MemoryError

    def _build_children(self, option: Option, length: int) -> Resumable[None]:
        spare = length - option.bits - sum(map(self._code.least, option.slots))
        for slot in option.slots:
            if isinstance(slot, Sort):
                yield from self.build(slot, self._code.least(slot) + spare)

    def _offer(self, kept: Expressions, option: Option, bits: int) -> Iterator[int]:
        if isinstance(kept, Values):
            for program, value in self._applications(option, (), (), bits):
                if self._is_wanted(option, program):
                    kept.add(program, value)
                yield estimates.LIST_VALUE(self._cost_in_rows(option))
        elif isinstance(kept, Conditions) and option.op in self._task.formulas.tables:
            yield from self._offer_joins(kept, option, bits)
        elif isinstance(kept, Conditions) and self.limits.is_cut(option):
            yield from self._offer_cuts(kept, option, bits)
        elif isinstance(kept, Conditions) and self._matches_whole_numbers(option):
            spent = self._code.least(option.slots[0])
            for column, cells in self._fillers(option, (), spent):
                values = [*self._constants(option, (column,), bits - spent)]
                if values and self._task.admits(Program(option.op, (column, values[0]))):
                    yield from offer_matches(kept, column, cells, values)
        elif isinstance(kept, Conditions):
            yield from self._offer_plainly(kept, option, bits)

    def _is_wanted(self, option: Option, program: Program) -> bool:
        """A proof keeps all uses of a part, which stands for others that constraints may admit."""
        stands_for_others = any(isinstance(slot, Sort) for slot in option.slots)
        return (stands_for_others and not self._atoms_only) or self._task.admits(program)

    def _offer_plainly(self, kept: Conditions, option: Option, bits: int) -> Iterator[int]:
        applications = self._applications(option, (), (), bits)
        size = max(1, min(256, BATCH_WORDS // self._cost_in_rows(option)))
        while listed := list(islice(applications, size)):
            if not (chunk := [each for each in listed if self._is_wanted(option, each[0])]):
                yield estimates.LIST_TESTS(len(listed), self._rows)
                continue
            programs: dict[int, Program] = {}
            batch = kept.open_batch(lambda place, _, known=programs: known[place])  # type: ignore[misc]
            before = len(kept)
            sets = pack(np.array([value for _, value in chunk]))
            kept.store.add(batch, sets, np.arange(len(chunk)))
            programs.update(
                (at, chunk[at][0]) for at in kept.store.origins["first"][before:].tolist()
            )
            yield estimates.LIST_TESTS(len(listed), self._cost_in_rows(option))

    def _rows_of(self, option: Option) -> Rows:
        return self._scopes[self._scope_of[option]]

    def _cost_in_rows(self, option: Option) -> int:
        """As how many rows of a plain test one use of the option counts."""
        if self._code.grammar.primitives[option.op].is_of_cells:
            return estimates.ROWS_PER_CALL * self._rows_of(option).count
        if option.op in LIST_TESTS:
            return max(rows.count for rows in self._scopes.values())
        return self._rows_of(option).count

    def _applications(
        self, option: Option, args: tuple[Argument, ...], values: tuple[Any, ...], bits: int
    ) -> Iterator[tuple[Program, Any]]:
        """Every way to spend `bits` on the option's remaining slots, with its value."""
        if len(args) == len(option.slots):
            primitive = self._code.grammar.primitives[option.op]
            if args or not bits:
                yield Program(option.op, args), primitive.on(values, self._rows_of(option).count)
            return
        later = option.slots[len(args) + 1 :]
        most = bits - sum(map(self._code.least, later))
        for spent in range(0 if later else max(most, 0), most + 1):
            for arg, value in self._fillers(option, args, spent):
                yield from self._applications(option, (*args, arg), (*values, value), bits - spent)

    def _fillers(
        self, option: Option, args: tuple[Argument, ...], bits: int
    ) -> Iterator[tuple[Argument, Any]]:
        slot = option.slots[len(args)]
        if isinstance(slot, Sort):
            kept = self.kept[slot]
            for entry in kept.levels[bits] if bits <= kept.built else ():
                yield kept.program(entry), kept.value(entry)
            return
        for arg in self._constants(option, args, bits):
            yield arg, evaluate(arg, self._rows_of(option), self._code.grammar)

    def _constants(
        self, option: Option, args: tuple[Argument, ...], bits: int
    ) -> Iterator[Argument]:
        slot, rows = option.slots[len(args)], self._rows_of(option)
        assert not isinstance(slot, Sort)
        code = self._code.slot_code(slot, args)
        if self._shortlist and isinstance(slot, Columns) and code.count(bits):
            return iter(self._columns(slot))
        if code.count(bits) > rows.count and self.limits.is_match(option) and len(args) == 1:
            return distinct_matches(code, evaluate(args[0], rows, self._code.grammar), bits)
        return code.values(bits)

    def _listed_columns(self, slot: Columns) -> list[Argument]:
        every = slot.code.values(slot.code.longest)
        return [column for column in every if column_of(column) in self._shortlist]

    def _offer_joins(self, kept: Conditions, option: Option, bits: int) -> Iterator[int]:
        sorts = [slot for slot in option.slots if isinstance(slot, Sort)]
        left, right = self.conditions(sorts[0]), self.conditions(sorts[-1])
        table, words = self._task.formulas.tables[option.op], self._task.layout.words
        # A list that held itself would keep its sets long after the search.
        sides = [proxy(self.kept[sort]) for sort in sorts]

        def build(*entries: int) -> Program:
            parts = (side.program(entry) for side, entry in zip(sides, entries, strict=False))
            return Program(option.op, tuple(parts))

        batch = kept.open_batch(build)
        if len(sorts) == 1:
            # A unary table ignores its second input, so any one entry will do for that.
            pairs, commutes = [(left.levels[bits], range(1))], False
        else:
            commutes = left is right and table >> 1 & 1 == table >> 2 & 1
            pairs = [
                (left.levels[spent], right.levels[bits - spent])
                for spent in left.lengths
                if 0 <= bits - spent <= right.built and not (commutes and 2 * spent > bits)
            ]
        size = max(1, min(_BATCH_PAIRS, 4 * BATCH_WORDS // words))
        for firsts, seconds in pairs:
            for across in chunks(seconds, size):
                for down in chunks(firsts, size // len(across)):
                    if len(kept).bit_length() > self._task.layout.distinct:
                        return  # Every set of rows is here.
                    others = across
                    if commutes and firsts == seconds:
                        others = range(max(across.start, down.start), across.stop)
                    stores = left.store, right.store
                    kept.store.combine(
                        batch, table, *stores, down, others, self._threads, self._run
                    )
                    yield estimates.LIST_JOINS(len(down) * len(others), words)

    def _offer_cuts(self, kept: Conditions, option: Option, bits: int) -> Iterator[int]:
        if not (offers := self._cut_offers.get((id(kept), option))):
            sorts = [sort for sort in self._mirrored if self.kept[sort] is kept]
            rivals = [rival for sort in sorts for rival in self.options[sort]]
            mirrored = has_cheaper_mirror(option, [*filter(self.limits.is_cut, rivals)])
            listed = self._atoms_only or any(self.kept[sort] is kept for sort in self._operands)
            offers = CutOffers(self._task, kept, option, mirrored, listed, self._run)
            self._cut_offers[id(kept), option] = offers
        left, threshold = option.slots
        if isinstance(left, Columns):
            columns = (column for column, _ in self._fillers(option, (), left.code.longest))
            yield from offers.of_columns(columns, bits - left.code.longest)
            return
        for spent in range(bits - self._code.least(threshold) + 1):
            for operand, cells in self._fillers(option, (), spent):
                yield from offers.of_value(operand, cells, bits - spent)

    def _matches_whole_numbers(self, option: Option) -> bool:
        cells = self._task.layout.rows.cells
        return (
            option.op == "equals"
            and self.limits.is_match(option)
            and isinstance(left := option.slots[0], Columns)
            and not (self._atoms_only or any(isinstance(cells[name], Words) for name in left.names))
        )
