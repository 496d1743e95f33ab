"""First programs of every size: greedy trees, grown with the most telling split first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from heapq import heappop, heappush
from itertools import count
from math import comb, log2

import numpy as np
from numpy.typing import NDArray

from mdl.attributes import own_cache
from mdl.coding.sorts import Sort
from mdl.data.table import Words
from mdl.kernels.jit import NEVER, Bits, Floats, Ints
from mdl.language.grammar import Grammar
from mdl.language.program import IF, Argument, ColumnRef, Program
from mdl.language.tokens import COLUMN_TERMINALS
from mdl.rules.improve.prunings import offer_prunings, tree_fork
from mdl.rules.task import RuleTask
from mdl.search import estimates
from mdl.search.atoms.sweep import Sweep
from mdl.search.atoms.target import information
from mdl.search.budget import Resumable

_MOST_CELLS = 1 << 24
_MOST_SPLITS, _GINI_SPLITS = 4096, 256
_MOST_CATEGORIES = 1000
_MAX_DEPTH = 120
_TRIED_COLUMNS = 2
_OVERGROWTH = 2
"""A split may pay only through those below it, so errors count for more than they are worth."""
_MOST_BITS_PER_ROW = 30
_BITS_PER_GINI = 1e4
"""So high that a test's bits only break ties."""
_WORTH_OF_A_BIT = 0.4
"""The wrong rows that a bit of information is taken to put right."""


@dataclass(eq=False)
class _Node:
    span: range
    depth: int
    label: int
    branches: Sequence["_Node"] = ()
    condition: Program | None = None


def grow_trees(task: RuleTask) -> Resumable[None]:
    """Offer the prunings of two trees as they grow. The task's columns must be ranked.

    Information makes the better long tree, and Gini's index often the better short one.
    """
    if (fork := tree_fork(task)) and task.ranked_columns and not task.settings.directions:
        yield from _Grower(task, fork[1], gini=False).grow(_MOST_SPLITS)
        yield from _Grower(task, fork[1], gini=True).grow(_GINI_SPLITS)


def _takes_column(slot: str, grammar: Grammar) -> bool:
    return slot in COLUMN_TERMINALS or "column" in grammar.alternatives.get(slot, ())


def _column_node(name: str) -> Program:
    return Program("column", (ColumnRef(name),))


class _Grower:
    def __init__(self, task: RuleTask, sort: Sort, gini: bool) -> None:
        self._task = task
        self._sort = sort
        layout, objectives = task.layout, task.objectives
        self._sweep = Sweep(task, task.ranked_columns[: _MOST_CELLS // layout.rows.count], gini)
        self._gini = gini
        grammar = task.code.grammar
        self._operands: dict[str, Callable[[str], Argument]] = {
            op: ColumnRef if alternative.slots[0] in COLUMN_TERMINALS else _column_node
            for op, alternative in grammar.alternatives[sort.type].items()
            if grammar.is_built_in(op) and _takes_column(alternative.slots[0], grammar)
        }
        """For each built-in test of a column, how the grammar writes that."""
        self._row = layout.total / sum(layout.sizes)
        errors = objectives.constant_errors // 4
        per_error = objectives.bits_per_error(task.settings.objective, errors, 100)
        self._per_row = round(min(_OVERGROWTH * per_error * self._row, _MOST_BITS_PER_ROW), 5)
        self._edges: dict[str, Floats] = {}
        """By column, the greatest cell below each cut."""
        self._bits = own_cache(self._test_bits, 4096)
        self._waiting: list[tuple[float, int, _Node, Program, Bits]] = []
        self._ages = count()
        self._work = 0

    def grow(self, most_splits: int) -> Resumable[None]:
        task, sweep = self._task, self._sweep
        yield from sweep.sort()
        root = self._node(task.layout.real, sweep.everything, 0)
        for splits in range(1, most_splits + 1):
            work, self._work = self._work, 0
            yield work
            if not self._waiting:
                break
            _, _, node, test, rows = heappop(self._waiting)
            node.condition, passing = test, task.formulas.behaviour(test)
            sides = zip((passing, ~passing), sweep.divide(node.span, passing), strict=True)
            node.branches = [self._node(rows & side, span, node.depth + 1) for side, span in sides]
            if splits in (1, 4, 32, 256) and not self._gini:
                yield from offer_prunings(task, self._program(root))
        yield from offer_prunings(task, self._program(root))

    def _program(self, node: _Node) -> Program:
        if node.condition:
            return Program(IF, (node.condition, *map(self._program, node.branches)))
        return self._task.constants[node.label]

    def _node(self, rows: Bits, span: range, depth: int) -> _Node:
        """A new leaf, which waits its turn if it has a split that might pay."""
        task, totals = self._task, self._task.by_label(rows)
        node = _Node(span, depth, int(totals.argmax()))
        price = task.code.least(task.code.start) + task.code.least(self._sort)
        wrong_rows = (totals.sum() - totals.max()) / self._row
        if self._per_row * wrong_rows <= price or depth >= min(task.max_depth, _MAX_DEPTH):
            return node
        best, matched, _ = self._sweep.splits(span)
        chosen = np.argsort(-best, kind="stable")[:_TRIED_COLUMNS].tolist()
        tests = [t for at in chosen for t in self._tests(at, span, matched[at]) if self._bits(t)]
        self._work += estimates.SWEEP_COLUMNS(len(best), len(span))
        self._work += estimates.CHOOSE_SPLIT(len(tests), len(rows))
        if tests:
            inside = task.by_label(np.array([task.formulas.behaviour(t) for t in tests]) & rows)
            left = self._disorder(np.array([inside, totals - inside])).sum(axis=0)
            gains, bits = self._disorder(totals) - left, [*map(self._bits, tests)]
            at = int(np.where(gains > 0.01, gains - bits, -np.inf).argmax())
            if gains[at] > 0.01 and gains[at] * _WORTH_OF_A_BIT * self._per_row > bits[at]:
                heappush(self._waiting, (-gains[at], next(self._ages), node, tests[at], rows))
        return node

    def _disorder(self, weights: Ints) -> Floats:
        counts = weights / self._row
        if not self._gini:
            return information(counts)
        sizes = counts.sum(axis=-1)
        return np.asarray((sizes - (counts**2).sum(axis=-1) / sizes.clip(1e-9)) * _BITS_PER_GINI)

    def _test_bits(self, test: Program) -> int:
        """0 if the grammar lacks it."""
        return self._task.code.bits(test, self._sort) or 0

    def _tests(self, at: int, span: range, matched: int) -> Iterator[Program]:
        """A column's likeliest tests."""
        name, slots = self._sweep.names[at], self._sweep.slots(at, span)
        cells, column = self._task.layout.rows.cells[name], self._task.code.schema.column(name)
        tests: list[tuple[str, tuple[Argument, ...]]] = [("missing", ())] * column.missing
        if isinstance(cells, Words):
            if matched >= 0 and (code := cells.codes[matched]) >= 0:
                tests.append(("equals", (cells.values[code],)))
            if members := self._telling_set(cells.codes[slots], slots, len(cells.values)):
                tests.append(("one_of", (tuple(cells.values[code] for code in members),)))
        else:
            if matched >= 0 and abs(cells[matched]) < 1 << 53:
                tests.append(("equals", (Decimal(int(cells[matched])),)))
            if (threshold := self._telling_cut(at, span, cells[slots])) is not None:
                tests += [(op, (threshold,)) for op in ("at_most", "above")]
        for op, constants in tests:
            if operand := self._operands.get(op):
                yield Program(op, (operand(name), *constants))

    def _telling_cut(self, at: int, span: range, ordered: Floats) -> Decimal | date | None:
        task, name = self._task, self._sweep.names[at]
        ladder, work = task.ladders.get(name, False, NEVER)
        self._work += work
        if name not in self._edges:
            cells = np.asarray(task.layout.rows.cells[name])
            self._edges[name] = np.append(-np.inf, cells[ladder.order])[ladder.below]
        edges, is_date = self._edges[name], task.code.schema.column(name).kind == "date"
        present = ordered[~np.isnan(ordered)]
        cuts = np.arange(*np.searchsorted(edges, present[[0, -1]]) if len(present) else [0])
        if not len(cuts):
            return None
        along = self._sweep.splits(span, slice(at, at + 1)).along * (
            _BITS_PER_GINI if self._gini else 1
        )
        gains = along[np.searchsorted(present, edges[cuts], side="right")]
        self._work += estimates.TRY_THRESHOLDS(len(cuts) + len(span))
        return ladder.thresholds(cuts[(gains - ladder.bits[cuts]).argmax(), None], is_date)(0)

    def _telling_set(self, codes: NDArray[np.int32], slots: Ints, size: int) -> list[int]:
        """In the order of their mean label, categories that go with one label stand together."""
        layout, labels = self._task.layout, len(self._task.layout.sizes)
        held, groups = np.unique(codes, return_inverse=True)
        if not 3 < len(held) <= _MOST_CATEGORIES or self._gini:
            return []
        places = groups * labels + layout.labels.codes[slots]
        counts = np.bincount(places, layout.weight[slots >> 6], len(held) * labels)
        counts = counts.reshape(-1, labels)
        order = np.argsort((counts * np.arange(labels)).sum(1) / counts.sum(1), kind="stable")
        inside, sizes = np.cumsum(counts[order], axis=0) / self._row, np.arange(1, len(held))
        bits = [round(log2(comb(size, min(n, len(held) - n))), 2) for n in sizes.tolist()]
        left = information(inside[:-1]) + information(inside[-1] - inside[:-1])
        members = min(np.split(held[order], [sizes[(left + bits).argmin()]]), key=len)
        self._work += estimates.COUNT_CATEGORIES(len(slots) + counts.size)
        return sorted(members[members >= 0].tolist())
