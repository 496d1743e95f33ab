"""Programs counted on all the rows of a large table.

Rows with one label that a program treats alike add up to one row with a count. So each program
gets a small table of its own, on which its evaluation is that on all rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mdl.coding.code import Code
from mdl.data.describe import outside
from mdl.data.features import seen_as, sources_of
from mdl.data.joins import joined, joined_rows
from mdl.data.notices import notify, some
from mdl.data.pieces import Piece
from mdl.data.table import Rows, Table, Words, sums
from mdl.language.evaluate import answer, route, scorecard_points
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.model.large.batches import Reader
from mdl.model.large.passes import Passes

_DENSE_KEYS = 1 << 20


class Totals(NamedTuple):
    """By program. A part of the table without rows has None."""

    training: list[Table | None]
    test: list[Table | None]
    strays: frozenset[str]
    """The columns in which some cell lies outside the schema."""


def count_programs(trees: Sequence[Program], code: Code, reader: Reader, passes: Passes) -> Totals:
    reader = reader._replace(schema=code.schema.as_read)
    totals = _summed(trees, code.grammar, passes.map(partial(_of_piece, trees, code, reader)))
    if totals.strays:
        notify(
            f"Some rows have cells in {some(sorted(totals.strays))} that lie outside the schema."
        )
    return totals


def _of_piece(
    trees: Sequence[Program], code: Code, reader: Reader, number: int, piece: Piece
) -> Totals:
    names = sources_of(code.schema, [name for tree in trees for name in tree.columns])

    def of_batches() -> Iterable[Totals]:
        for _, table, _, is_test in reader.batches(number, piece, names):
            cells, column = table.rows.cells, reader.schema.column
            strays = frozenset(n for n in names if outside(column(n), cells[n])[~is_test].any())
            table = replace(seen_as(table, code.schema), notices=(), is_condensed=True)
            sides = [table, None]
            if is_test.any():
                parts = map(np.flatnonzero, (~is_test, is_test))
                sides = [table.take(rows) if len(rows) else None for rows in parts]
            training, test = (
                [side and _condensed(side, tree, code.grammar) for tree in trees] for side in sides
            )
            yield Totals(training, test, strays)

    return _summed(trees, code.grammar, of_batches())


def _summed(trees: Sequence[Program], grammar: Grammar, parts: Iterable[Totals]) -> Totals:
    def added(tree: Program, one: Table | None, other: Table | None) -> Table | None:
        if not one or not other:
            return one or other
        labels: Any = joined(one.labels, other.labels)
        rows, counts = joined_rows(one.rows, other.rows), np.append(one.counts, other.counts)  # type: ignore[arg-type]
        both = replace(one, rows=rows, labels=labels, counts=counts, row_numbers=counts * 0)
        return _condensed(both, tree, grammar)

    total = Totals([None] * len(trees), [None] * len(trees), frozenset())
    for part in parts:
        training = [*map(added, trees, total.training, part.training)]
        test = [*map(added, trees, total.test, part.test)]
        total = Totals(training, test, total.strays | part.strays)
    return total


def _condensed(table: Table, tree: Program, grammar: Grammar) -> Table:
    rows = Rows({name: table.rows.cells[name] for name in tree.columns}, table.rows.count, True)
    parts: list[Any]
    if tree.has_heading:
        parts = [route(tree, rows, grammar), *scorecard_points(tree, rows, grammar).values()]
    else:
        branches, answers = answer(tree, rows, grammar)
        parts = [branches, *[answers.codes] * (None in tree.branch_labels)]
    keys, size = table.labels.codes.astype(np.int64), len(table.labels.values)
    for part in parts:
        low, span = part.min(), part.max() - part.min() + 1
        if size * span > _DENSE_KEYS:
            keys = np.unique(np.column_stack([keys, part]), return_inverse=True, axis=0)[1].ravel()
            size = int(keys.max()) + 1
        else:
            keys, size = keys * int(span) + (part - low).astype(np.int64), size * int(span)
    counts, firsts = sums(keys, table.counts, size), np.zeros(size, dtype=np.intp)
    firsts[keys[::-1]] = np.arange(len(keys))[::-1]
    held = np.flatnonzero(counts)
    taken = table.with_rows(rows).take(firsts[held])
    # A column of text would otherwise keep all of its batch's values.
    cells = {n: c.compact() if type(c) is Words else c for n, c in taken.rows.cells.items()}
    return replace(taken, rows=replace(taken.rows, cells=cells), counts=counts[held])
