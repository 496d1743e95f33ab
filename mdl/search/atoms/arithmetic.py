"""New numeric atoms: a beam search over arithmetic, and the best thresholds of what it finds."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from itertools import islice
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from mdl.attributes import own_cache
from mdl.coding.sorts import Columns, Option, Sort, Terminal
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.language.program import Argument, Program, column_of
from mdl.search import estimates
from mdl.search.atoms.ranking import Candidate, Ranked, ValueRanker
from mdl.search.atoms.target import SplitTarget
from mdl.search.bank.bank import Bank
from mdl.search.budget import Resumable
from mdl.search.formula import has_built_in, replace_at
from mdl.search.ladder import CUTS, Ladder, cut_code
from mdl.search.task import Task

_NUMERIC = ("number", "whole", "date")
_PAIR_OPS = ("greater", "less_equal", "equal")
_MATCH_OPS = ("equals", "differs")
_COST = attrgetter("cost")
_MAX_FILLERS = 40
_MAX_CONSTANTS = 16
_TELLING_COLUMNS = 16
_FINEST_CUT = 18
_MANY_ROWS = 50_000
_Fillers: TypeAlias = dict[Sort, list[Candidate]]
"""By sort, the values that may fill the other slot of an operator."""


class ArithmeticSearch:
    def __init__(self, task: Task, bank: Bank, tests: list[Option]) -> None:
        """`tests` are the grammar's built-in ways to make a condition."""
        self._task = task
        self._code = task.code
        self._bank = bank
        self._ops = {option.op for option in tests}
        self._columns: dict[Argument, int] = {}
        computed = []
        for option in (option for option in tests if option.op in (*CUTS, *_MATCH_OPS)):
            operand = option.slots[0]
            if isinstance(operand, Columns) and option.op in CUTS:
                width = operand.code.longest
                self._columns.update(dict.fromkeys(operand.code.values(width), width))
            elif isinstance(operand, Sort) and operand.kind in _NUMERIC:
                computed.append(operand)
        self._sort = min(computed, key=lambda sort: sort.kind != "number", default=None)
        self._listed = list(self._columns.items())
        telling = set(task.ranked_columns[:_TELLING_COLUMNS])
        self._telling = [at for at, c in enumerate(self._columns) if column_of(c) in telling]
        self._has_fillers = False
        self._constants = own_cache(self._cheap_constants)

    def invent(self, target: SplitTarget, breadth: int) -> Resumable[list[Program]]:
        """Tests of the best columns and computed values, among about `breadth` that are tried."""
        if not self._has_fillers:
            yield from self._list_fillers()
        ranker = ValueRanker(self._task, target)
        columns = self._listed
        if len(columns) > 4 * breadth:
            drawn = target.random.choice(len(columns), 4 * breadth, replace=False).tolist()
            columns = [columns[at] for at in dict.fromkeys([*self._telling, *drawn])]
        beam = yield from ranker.rank((bits, arg, ranker.value(arg)) for arg, bits in columns)
        chosen = [each.operand for each in beam[:3]]
        hinted = target.hint.args[0] if target.hint and target.hint.op in CUTS else None
        if target.hint and target.hint.op in _PAIR_OPS[:2] and self._sort:
            op = ("subtract", "divide")[target.random.integers(2)]
            hinted = Program(op, target.hint.args) if has_built_in(self._code.grammar, op) else None
        chosen += [hinted] if hinted else []
        if self._sort:
            found = yield from self._search(ranker, beam, hinted, breadth)
            # Values that split equally well are nearly always one value in other words.
            distinct = {round(each.cost - each.bits, 1): each for each in found[60::-1]}
            chosen += [each.operand for each in sorted(distinct.values(), key=_COST)[:3]]
        atoms = []
        for operand in dict.fromkeys(chosen):
            atoms += self._atoms(operand, target)
            yield estimates.TEST_VALUE(target.layout.rows.count)
        return atoms

    def _list_fillers(self) -> Resumable[None]:
        """Have the bank hold the few shortest values of each sort that arithmetic can take."""
        self._has_fillers = True
        kinds = (*_NUMERIC, "text", "string")
        sorts = [sort for sort in self._bank.kept if sort.kind in kinds and not sort.scope]
        with suppress(MemoryError):
            for sort in sorts if self._sort else ():
                for bits in range(least := self._code.least(sort), least + 10):
                    if len(self._bank.kept[sort]) < _MAX_FILLERS // 4:
                        yield from self._bank.build(sort, bits)

    def _search(
        self, ranker: ValueRanker, columns: list[Ranked], hinted: Argument | None, breadth: int
    ) -> Resumable[list[Ranked]]:
        assert self._sort
        kept, random = self._bank.kept[self._sort], ranker.random
        entries, lengths = random.permutation(kept.complete_size)[: breadth // 8], kept.bits
        seeds = ((int(lengths[at]), kept.program(at)) for at in entries)
        found = yield from ranker.rank((bits, seed, ranker.value(seed)) for bits, seed in seeds)
        fillers = self._fillers(ranker, [each.operand for each in columns])
        beam = sorted([*columns, *found], key=_COST)
        # Some parents are random: a product can tell much where neither factor tells anything.
        for share in (0.45, 0.3, 0.25):
            parents = [hinted] if hinted else []
            for best, any_one in zip(beam, random.permutation(len(beam)).tolist(), strict=True):
                parents += [best.operand, beam[any_one].operand][: 1 + (len(parents) % 3 == 1)]
            offspring = (child for p in parents for child in self._children(p, ranker, fillers))
            beam = yield from ranker.rank(islice(offspring, int(share * breadth)))
            if share == 0.45:
                blind = (beam[at].operand for at in random.permutation(len(beam)))
                residues = (c for p in blind for c in self._children(p, ranker, None))
                found += yield from ranker.rank(islice(residues, breadth // 5))
            found += beam
            hinted = None
        return sorted(found, key=_COST)

    def _fillers(self, ranker: ValueRanker, ranked: list[Argument]) -> _Fillers:
        """The most telling of the short values of each sort, and then random ones."""
        telling = set(ranked[: _MAX_FILLERS // 2])
        fillers: _Fillers = {}
        for sort, kept in self._bank.kept.items():
            if sort.kind not in ("truth", "label") and not (sort.computed or sort.scope):
                bits, entries = kept.bits, ranker.random.permutation(kept.complete_size)
                short = [(int(bits[n]), kept.program(n)) for n in entries if bits[n] <= bits[0] + 4]
                short.sort(key=lambda filler: filler[1] not in telling)
                fillers[sort] = [(*each, ranker.value(each[1])) for each in short[:_MAX_FILLERS]]
        return fillers

    def _children(
        self, parent: Argument, ranker: ValueRanker, fillers: _Fillers | None
    ) -> Iterator[Candidate]:
        """The parent with one part wrapped in one more operator; without `fillers`, in a `mod`."""
        assert self._sort
        if not isinstance(parent, Program):
            return
        whole_bits = self._code.bits(parent, self._sort) or self._columns.get(parent, 0) + 1
        parts: list[tuple[tuple[int, ...], Program]] = [((), parent)]
        for path, part in parts:
            below = enumerate(part.args if fillers is not None else ())
            parts += [((*path, at), arg) for at, arg in below if isinstance(arg, Program)]
            for option in self._code.options[self._sort]:
                for args, values, bits in self._wrappings(option, part, ranker, fillers):
                    child = replace_at(parent, path, Program(option.op, args))
                    if child not in ranker.seen and self._task.admits(child):
                        ranker.seen.add(child)
                        value = self._code.grammar.primitives[option.op].function(*values)
                        yield whole_bits + bits, child, ranker.value_with(parent, path, value)

    def _wrappings(
        self, option: Option, part: Program, ranker: ValueRanker, fillers: _Fillers | None
    ) -> Iterator[tuple[tuple[Argument, ...], tuple[Any, ...], int]]:
        if fillers is None and option.op != "mod":
            return
        slots = option.slots
        for place, slot in enumerate(slots[: 1 if option.op in ("add", "multiply") else 2]):
            if len(slots) > 2 or not isinstance(slot, Sort) or slot.kind not in _NUMERIC:
                continue
            if self._code.bits(part, slot) is None:
                continue
            own = ranker.value(part)
            if len(slots) == 1:
                yield (part,), (own,), option.bits
                continue
            other, order = slots[1 - place], slice(None, None, 1 - 2 * place)
            if isinstance(other, Terminal) and other.anchor is None:
                joiners = self._constants(other)[: None if fillers else 6]
            else:
                joiners = (fillers or {}).get(other, []) if isinstance(other, Sort) else []
            for bits, arg, value in joiners:
                args, values = [part, arg][order], [own, value][order]
                yield tuple(args), tuple(values), option.bits + bits

    def _cheap_constants(self, slot: Terminal) -> list[Candidate]:
        code = self._code.constants(slot, None)
        listed = ((bits, value) for bits in range(16) for value in code.values(bits))
        useful = ((bits, value) for bits, value in listed if value not in (0, 1))
        rows, cheapest = self._task.layout.rows, islice(useful, _MAX_CONSTANTS)
        return [(n, value, evaluate(value, rows, self._code.grammar)) for n, value in cheapest]

    def _atoms(self, operand: Argument, target: SplitTarget) -> list[Program]:
        """The best few tests of one value. The pool turns away those that the grammar lacks."""
        values = evaluate(operand, target.layout.rows, self._code.grammar)
        code, is_date = cut_code(self._code.schema, operand)
        ladder = Ladder(values, code, False, _FINEST_CUT + 4 * (len(values) > _MANY_ROWS))
        place = np.full(len(values), len(values))
        place[ladder.order] = np.arange(len(ladder.order))
        rung = np.searchsorted(ladder.below, place[target.slots], side="right")
        below = np.cumsum(target.counts_by(rung, len(ladder.below) + 1), axis=0)[:-1]
        cuts = np.array(target.best_of(below, ladder.bits, 3), dtype=np.int64)
        threshold = ladder.thresholds(cuts, is_date)
        ops = [op for op in CUTS if op in self._ops and not CUTS[op].strict]
        atoms = [Program(op, (operand, threshold(at))) for at in range(len(cuts)) for op in ops]

        sampled = target.slots[target.sample]
        if not np.any(values[sampled] % 1 > 0):
            held, groups = np.unique(values[target.slots], return_inverse=True)
            for value in held[target.best_of(target.counts_by(groups, len(held)), 0)].tolist():
                if abs(value) < 1 << 53:
                    atoms += [Program(op, (operand, Decimal(int(value)))) for op in _MATCH_OPS]
        if isinstance(operand, Program) and (sides := _sides(operand, self._code.grammar)):
            atoms += [Program(op, sides[::way]) for op in _PAIR_OPS for way in (1, -1)]
        return [atom for atom in atoms if atom.op in self._ops]


def _sides(value: Program, grammar: Grammar) -> tuple[Argument, ...] | None:
    """Two values to compare in place of a difference and 0, or of a quotient and 1."""
    if value.op == "subtract":
        return value.args
    sides: tuple[list[Program], list[Program]] = [], []
    pending = [(value, 0)]
    for part, side in pending:
        if part.op in ("multiply", "divide"):
            first, second = part.children
            pending += [(first, side), (second, side ^ (part.op == "divide"))]
        else:
            sides[side].append(part)
    if not all(sides) or (max(map(len, sides)) > 1 and not has_built_in(grammar, "multiply")):
        return None
    return tuple(reduce(lambda a, b: Program("multiply", (a, b)), side) for side in sides)
