"""How the training rows were spread over a column, in a few counts that a model can keep."""

from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np

from mdl.data.lists import Lists
from mdl.data.schema import FIELD, Column, Schema
from mdl.data.table import Cells, Counts, Rows, Table, Words, blanks, sums, total
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.language.lines import text_of
from mdl.language.program import LIST_TESTS, ColumnRef, Program, column_of
from mdl.language.walk import parts

DECILES = np.arange(1, 10) / 10


class Profile(NamedTuple):
    bins: list[float] | list[str]
    """The deciles of a number or a date, each of which ends a bin; or the texts that have one."""
    counts: list[int]
    """For each bin, then for all other cells, and last for the blank ones."""
    typical: float | str | None
    """The median, or the commonest category. None if most cells are blank, or are free text."""

    @classmethod
    def of(
        cls, column: Column, cells: Cells, counts: Counts | None, quoted: Collection[object]
    ) -> Self:
        """Of free text, only what is `quoted` by a program is kept."""
        is_filled = ~blanks(cells)
        is_usual = 2 * total(is_filled, counts) >= total(is_filled | True, counts)
        if isinstance(cells, Words):
            texts = [t for t in column.categories if t and (column.kind != "text" or t in quoted)]
            texts = [*cells.values[:-1]] if column.kind == "list" else texts
            sizes = cls(texts, [], None).counts_of(cells, counts)
            commonest = int(np.argmax(sizes))
            return cls(texts, sizes, texts[commonest] if commonest < len(texts) else None)
        if not is_filled.any():
            return cls([], cls([], [], None).counts_of(cells, counts), None)
        weights = None if counts is None else counts[is_filled]
        deciles = np.quantile(cells[is_filled], DECILES, weights=weights, method="inverted_cdf")
        edges = np.unique(deciles).tolist()
        median = float(deciles[len(deciles) // 2])
        return cls(
            edges, cls(edges, [], None).counts_of(cells, counts), median if is_usual else None
        )

    def counts_of(self, cells: Cells, counts: Counts | None = None) -> list[int]:
        """As `counts`, of other rows."""
        others = len(self.bins)
        if isinstance(cells, Words):
            places = cells.indices_in([*map(str, self.bins)]) % (others + 1)
        else:
            places = np.searchsorted(self.bins, cells)
        return [*sums(np.where(blanks(cells), others + 1, places), counts, others + 2).tolist()]

    @property
    def blank_share(self) -> float:
        return self.counts[-1] / sum(self.counts)

    def typical_cells(self, column: Column, rows: int) -> Cells:
        if column.kind == "list":
            return Lists.empty(column, rows)
        if column.kind in ("number", "date"):
            return np.full(rows, np.nan if self.typical is None else self.typical)
        text = self.typical or ("" if column.kind == "text" else None)
        return Words.of([None if text is None else str(text)])[np.zeros(rows, dtype=np.intp)]


def profiles_of(
    table: Table, schema: Schema, grammar: Grammar, programs: Collection[Program]
) -> dict[str, Profile]:
    """Of the columns that the programs use."""
    quoted: dict[str, set[object]] = {}
    for value, _, name in (part for program in programs for part in parts(program, grammar)):
        if isinstance(value, ColumnRef) and FIELD not in value.name:
            quoted.setdefault(value.name, set())
        elif name in quoted:
            quoted[name].update(value if isinstance(value, tuple) else [value])
    cells = {name: binned_cells(name, table.rows, programs, grammar) for name in sorted(quoted)}
    return {n: Profile.of(schema.column(n), cells[n], table.counts, quoted[n]) for n in cells}


def binned_cells(name: str, rows: Rows, programs: Collection[Program], grammar: Grammar) -> Cells:
    """A column's cells. A list is known only by the first of the programs' tests that it meets."""
    if not isinstance(cells := rows.cells[name], Lists):
        return cells
    nodes = (node for program in programs for node in program.walk() if node.op in LIST_TESTS)
    tests = {text_of(n, grammar): n for n in nodes if name in map(column_of, n.args)}
    texts, codes = sorted(tests), np.full(rows.count, len(tests), dtype=np.int32)
    for at in reversed(range(len(texts))):
        codes[evaluate(tests[texts[at]], rows, grammar)] = at
    return Words(np.where(cells.codes < 0, -1, codes), (*texts, "none of the tests"))
