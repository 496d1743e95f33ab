"""New atoms on lists: a beam search for what some, several or all of a row's items have."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import reduce
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdl.coding.sorts import Columns, Option, Sort
from mdl.data.lists import Lists, held_values
from mdl.data.table import Rows, Words
from mdl.kernels.jit import NEVER, Floats, Ints
from mdl.language.evaluate import evaluate
from mdl.language.program import QUANTIFIERS, Argument, ColumnRef, Program, column_of
from mdl.search import estimates
from mdl.search.atoms.target import SplitTarget
from mdl.search.budget import Resumable
from mdl.search.ladder import CUTS, Ladder, cheapest_cut, cut_code
from mdl.search.task import Task

_CUTS_EACH, _VALUES_EACH, _MOST_TESTS, _MOST_PAIRS = 10, 24, 400, 120
_BEAM, _LONGEST = 2, 4
_SAMPLED_ITEMS = 12_000
_LEAST_COUNTS = (1, 2, 3)
_ALL = 0
"""In place of a least count, this asks that every item passes."""


class _Tests(NamedTuple):
    """Simple tests of one list's items."""

    programs: list[Program]
    bits: Ints
    packed: NDArray[np.uint8]
    """By test, a bit for each item."""


class _Found(NamedTuple):
    least: int
    tests: tuple[int, ...]


class ListSearch:
    def __init__(self, task: Task, options: Sequence[Option]) -> None:
        self._task = task
        self._sorts = _inner_sorts(options)
        self._plain = [o.slots[0] for o in options if o.op == "has_item"]
        self._tests: dict[str, _Tests] = {}

    def invent(self, target: SplitTarget) -> Resumable[list[Program]]:
        """On one list that is drawn at random."""
        found: list[Program] = []
        for slot in self._plain:
            if isinstance(slot, Columns):
                operands = [*slot.code.values(slot.code.longest)]
                found += yield from self._values(
                    target, operands[target.random.integers(len(operands))]
                )
        if not (names := [*self._sorts]):
            return found
        name = names[target.random.integers(len(names))]
        lists: Any = self._task.layout.rows.cells[name]
        if name not in self._tests:
            self._tests[name] = self._packed(lists.items, self._sorts[name])
            yield estimates.TEST_ITEMS(len(self._tests[name].programs), lists.items.count)
        if not (tests := self._tests[name]).programs:
            return found
        for least, chosen in (yield from _beam(target, lists, tests)):
            parts = [tests.programs[at] for at in chosen]
            for at in (at for at, part in enumerate(parts) if part.op in CUTS):
                parts[at] = self._with_best_cut(target, lists, least, parts, at)
                yield estimates.TEST_VALUE(lists.items.count // 2 + len(lists))
            found += _atoms(name, least, parts)
            yield estimates.TEST_ITEMS(2 * len(parts), lists.items.count)
        return found

    def _values(self, target: SplitTarget, operand: Argument) -> Resumable[list[Program]]:
        lists: Any = self._task.layout.rows.cells[str(column_of(operand))]
        values, holds = held_values(lists[target.slots], lists.column.plain_field.name)
        inside = holds.T @ (np.eye(target.class_count)[target.classes] * target.weights[:, None])
        yield estimates.COUNT_CATEGORIES(4 * holds.nnz + lists.items.count)
        return [Program("has_item", (operand, values[at])) for at in target.best_of(inside, 0, 3)]

    def _packed(self, items: Rows, sort: Sort) -> _Tests:
        code, programs, bits, packed = self._task.code, [], [], []
        seen: set[bytes] = set()
        measured = [(n, t) for t in self._simple(items, sort) if (n := code.bits(t, sort))]
        for length, test in sorted(measured, key=lambda pair: pair[0])[:_MOST_TESTS]:
            holds = evaluate(test, items, code.grammar)
            row = np.packbits(holds, bitorder="little")
            if holds.any() and not holds.all() and row.tobytes() not in seen:
                seen.add(row.tobytes())
                programs.append(test)
                bits.append(length)
                packed.append(row)
        return _Tests(programs, np.array(bits), np.array(packed))

    def _simple(self, items: Rows, sort: Sort) -> Iterator[Program]:
        """Tests of one field each, and of one or two fields of an item's own list."""
        code = self._task.code
        for name, cells in items.cells.items():
            operand = Program("column", (ColumnRef(name),))
            yield Program("missing", (operand,))
            if isinstance(cells, Lists):
                if not (inner := _inner_sorts(code.options[sort]).get(name)):
                    continue
                tests = [t for t in self._simple(cells.items, inner) if code.bits(t, inner)]
                matches = [test for test in tests if test.op == "equals"]
                pairs = [
                    pair for pair in combinations(matches, 2) if pair[0].args[0] != pair[1].args[0]
                ]
                for parts in (*([test] for test in tests), *pairs[:_MOST_PAIRS]):
                    yield from _atoms(name, 1, parts)
                continue
            values, cuts = _commonest(cells), [*self._cuts(operand, cells)]
            for op, constants in (
                ("equals", values),
                ("differs", values),
                ("above", cuts),
                ("at_most", cuts),
            ):
                yield from (Program(op, (operand, constant)) for constant in constants)

    def _cuts(self, operand: Program, cells: Any) -> Iterator[Any]:
        if isinstance(cells, Words) or len(distinct := np.unique(cells[cells == cells])) < 2:
            return
        code, is_date = cut_code(self._task.code.schema, operand)
        if len(distinct) > _CUTS_EACH + 1:
            levels = np.linspace(0, 1, _CUTS_EACH + 1)
            distinct = np.unique(np.nanquantile(cells, levels, method="inverted_cdf"))
        for low, high in pairwise(distinct.tolist()):
            if cut := cheapest_cut(code, low, high):
                yield date.fromordinal(int(cut[1])) if is_date else cut[1]

    def _with_best_cut(
        self, target: SplitTarget, lists: Lists, least: int, parts: list[Program], at: int
    ) -> Program:
        """One item of each row decides whether the row passes, and so gives it a value to cut."""
        code, (operand, _), op = self._task.code, parts[at].args, parts[at].op
        sign = 1 if CUTS[op].upward else -1
        numbers = sign * evaluate(operand, lists.items, code.grammar)
        for other in parts[:at] + parts[at + 1 :]:
            numbers = np.where(evaluate(other, lists.items, code.grammar), numbers, np.nan)
        # Within each list the items go from the best to the worst, and those that fail come last.
        ordered = np.append(numbers[np.lexsort((-numbers, lists.owners))], np.nan)
        rank = lists.sizes if least == _ALL else np.full(len(lists.values), least)
        places = np.where((rank > 0) & (rank <= lists.sizes), lists.offsets[:-1] + rank - 1, -1)
        values = np.full(len(lists), np.nan)
        values[target.slots] = sign * lists.by_row(ordered[places], np.nan)[target.slots]
        cuts, is_date = cut_code(code.schema, operand)
        ladder = Ladder(values, cuts, False, NEVER)
        weights = np.zeros((len(lists), target.class_count))
        weights[target.slots, target.classes] = target.weights
        below = np.vstack([weights[:1] * 0, weights[ladder.order].cumsum(axis=0)])
        inside = below[-1] - below[ladder.below] if sign > 0 else below[ladder.below]
        if least == _ALL:
            inside = inside + weights[lists.by_row(lists.sizes == 0, False)].sum(axis=0)
        best = np.array(target.best_of(inside, ladder.bits, 1)[-1:], dtype=np.int64)
        return (
            Program(op, (operand, ladder.thresholds(best, is_date)(0))) if len(best) else parts[at]
        )


def _inner_sorts(options: Sequence[Option]) -> dict[str, Sort]:
    """By list, the sort of the conditions on its items."""
    sorts = (option.slots[-1] for option in options if option.op in QUANTIFIERS)
    return {sort.scope: sort for sort in sorts if isinstance(sort, Sort)}


def _commonest(cells: Any) -> list[Any]:
    raw = cells.codes[cells.codes >= 0] if isinstance(cells, Words) else cells[cells % 1 == 0]
    held, sizes = np.unique(raw, return_counts=True)
    if not isinstance(cells, Words):
        return [Decimal(int(value)) for value in held] if len(held) <= _VALUES_EACH else []
    return [cells.values[code] for code in held[np.argsort(-sizes, kind="stable")[:_VALUES_EACH]]]


def _atoms(name: str, least: int, parts: Sequence[Program]) -> list[Program]:
    """The ways to say it, and its negation. Those that the grammar lacks are dropped later."""
    args = ColumnRef(name), reduce(lambda a, b: Program("and_", (a, b)), parts)
    if least == _ALL:
        return [Program("all_have", args)]
    if least > 1:
        return [Program("at_least_have", (Decimal(least), *args))]
    return [Program("some_have", args), Program("none_have", args)]


def _beam(target: SplitTarget, lists: Lists, tests: _Tests) -> Resumable[list[_Found]]:
    """The best conjunctions of each length, judged on a sample of the rows."""
    sample = target.random.permutation(target.sample)
    sizes = lists.by_row(lists.sizes, 0)[target.slots[sample]]
    sample = sample[: max(64, np.cumsum(sizes).searchsorted(_SAMPLED_ITEMS))]
    items, sizes = lists.items_of(rows := target.slots[sample])
    owners = np.repeat(np.arange(len(sample)), sizes)
    matrix = (tests.packed[:, items >> 3] >> (items & 7).astype(np.uint8)) & 1
    # The sample's counts stand for the whole target's, class by class.
    classes = np.eye(target.class_count)[target.classes[sample]]
    weights = classes * target.totals / classes.sum(axis=0).clip(1)
    of_empty = weights[(sizes == 0) & (lists.codes[rows] >= 0)].sum(axis=0)
    found: list[_Found] = []
    beam: list[tuple[int, ...]] = [()]
    for _ in range(_LONGEST):
        candidates, inside, bits = list[_Found](), list[Floats](), list[Any]()
        for chosen in beam:
            if not len(passing := np.flatnonzero(matrix[[*chosen]].all(axis=0))):
                continue
            held, starts = np.unique(owners[passing], return_index=True)
            counts = np.add.reduceat(matrix[:, passing], starts, axis=1, dtype=np.int16)
            for least in (*_LEAST_COUNTS, _ALL):
                holds = counts == sizes[held] if least == _ALL else counts >= least
                inside.append(holds @ weights[held] + of_empty * (least == _ALL))
                bits.append(tests.bits + tests.bits[[*chosen]].sum() + 2 * (least != 1) + least)
                bits[-1][[*chosen]] = NEVER
                candidates.append(_Found(least, chosen))
            yield estimates.EXTEND_ITEM_TESTS(len(matrix), len(passing) + 4 * len(held))
        if not candidates:
            break
        places = target.best_of(np.vstack(inside).round(6), np.concatenate(bits), 2 * _BEAM)
        best = [
            _Found(least, tuple(sorted({*chosen, at % len(matrix)})))
            for at in places
            for least, chosen in [candidates[at // len(matrix)]]
        ]
        found += [best[0], best[min(2 * _BEAM, len(best) - 1)]]
        distinct = [*dict.fromkeys(each.tests for each in best)]
        beam = [distinct[at] for at in target.random.permutation(len(distinct))[: 2 * _BEAM]]
    return [*dict.fromkeys(found)]
