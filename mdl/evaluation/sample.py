"""What is counted of a program on one table, by the plain evaluator."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from mdl.coding.certificate import Charge, charge
from mdl.coding.code import Code
from mdl.data.limits import EXACT_TOTAL_WEIGHT
from mdl.data.schema import FIELD
from mdl.data.splits import independent_rows
from mdl.data.table import Counts, Rows, Table, sums
from mdl.evaluation.metrics import Fit, Tally
from mdl.language.evaluate import answer, evaluate
from mdl.language.grammar import Grammar
from mdl.language.program import Program, column_of
from mdl.language.user_primitives import check_row_by_row

_SAMPLE_ROWS = 200


class Counted(NamedTuple):
    tallies: tuple[Tally, ...]
    fit: Fit | None
    """That of a program's own chances. A rule has none, and its fit follows from the tallies."""


class Weighing(NamedTuple):
    """The counts over again, with the rows' own weights in place of rows."""

    kind: Literal["relative", "copies"]
    column: str | None
    counted: Counted
    squares: dict[str, float]
    """By label, the sum of the squared weights. Each copy has the weight 1."""


class Grouping(NamedTuple):
    """What the bounds need where the rows lie in groups."""

    column: str | None
    is_inferred: bool
    groups: int
    squares: dict[str, float]
    """By label, the sum of the groups' squared weights."""
    shares: Counted
    """With equal weight for each group, shared among its rows."""
    drawn: Counted
    """Of one row from each group."""
    drawn_charge: Charge
    is_sample: bool = False
    """Whether all this is of a uniform sample of the table's groups."""


class Sample(NamedTuple):
    counted: Counted
    charge: Charge
    count_column: str | None = None
    weighing: Weighing | None = None
    grouping: Grouping | None = None


def count_sample(
    tree: Program, bits: int, table: Table, code: Code, own_fit: Callable[..., Fit | None]
) -> Sample:
    _check_user_primitives(tree, table.rows, code.grammar)
    # Only the schema that gave the length can tell whether the length is a valid charge.
    table = replace(table, schema=code.schema)
    counted, weighing, grouping = _counter(tree, table, code, own_fit), None, None

    def squares(table: Table) -> dict[str, float]:
        return dict(zip(table.labels.values, table.squared_weights().tolist(), strict=True))

    if table.weights is not None:
        weighing = Weighing(
            "copies" if table.has_copies else "relative",
            table.weight_column,
            counted(table.total_weights),
            squares(replace(table, groups=None)),
        )
    if groups := table.groups:
        drawn, sizes = independent_rows(table, tree.columns), sums(groups.codes, table.counts)
        shares = (1 if table.counts is None else table.counts) / sizes[groups.codes]
        grouping = Grouping(
            groups.column,
            groups.is_inferred,
            groups.count,
            squares(table),
            counted((shares * (EXACT_TOTAL_WEIGHT // 2 // groups.count)).round().astype(np.int64)),
            _counter(tree, drawn, code, own_fit)(None),
            charge(tree, bits, drawn, code),
        )
    bill = charge(tree, bits, table, code)
    return Sample(counted(table.counts), bill, table.count_column, weighing, grouping)


def _counter(
    tree: Program, table: Table, code: Code, own_fit: Callable[..., Fit | None]
) -> Callable[[Counts | None], Counted]:
    """A function that counts the program's answers with each row taken so many times."""
    branches, answers = answer(tree, table.rows, code.grammar)
    shape = (len(tree.branches), len(answers.values), len(table.labels.values))
    cells = np.ravel_multi_index((branches, answers.codes, table.labels.codes), shape)
    found = np.unique(cells)
    places = found.searchsorted(cells)

    def counted(amounts: Counts | None) -> Counted:
        keys = zip(*np.unravel_index(found, shape), sums(places, amounts), strict=True)
        tallies = tuple(
            Tally(int(branch), answers.values[given], table.labels.values[label], int(rows))
            for branch, given, label, rows in keys
        )
        return Counted(tallies, own_fit(tree, table, code.grammar, code.schema.labels, amounts))

    return counted


def _check_user_primitives(tree: Program, rows: Rows, grammar: Grammar) -> None:
    """The certificate needs each answer to depend on one row, which real rows test best."""
    own = (node for node in tree.walk() if not grammar.is_built_in(node.op))
    # A function of single cells is never shown two rows, and the rows do not hold an item's fields.
    own = (node for node in own if not grammar.primitives[node.op].is_of_cells)
    if nodes := dict.fromkeys(node for node in own if not _is_of_items(node)):
        sample = rows.take(np.arange(0, rows.count, rows.count // _SAMPLE_ROWS + 1))
        for node in nodes:
            arguments = [evaluate(argument, sample, grammar) for argument in node.args]
            function = grammar.primitives[node.op].function
            check_row_by_row(function, arguments, f"primitive {node.op!r}")


def _is_of_items(node: Program) -> bool:
    names = (column_of(arg) for part in node.walk() for arg in part.args)
    return any(FIELD in name for name in names if name)
