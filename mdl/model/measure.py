"""Counting a program's record, by the plain evaluator and encoder."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from mdl.coding.certificate import charge
from mdl.coding.code import Code
from mdl.data.limits import EXACT_TOTAL_WEIGHT
from mdl.data.splits import independent_rows
from mdl.data.table import Counts, Rows, Table, sums
from mdl.language.evaluate import answer, evaluate
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.language.user_primitives import check_row_by_row
from mdl.model.chances import score_fit
from mdl.model.record import Counted, Grouping, Record, Tally, Weighing
from mdl.model.text.record import record_text

_SAMPLE_ROWS = 200


class Score(Record):
    """How one program did on one table. It prints as `mdl score` does."""

    def __str__(self) -> str:
        return record_text(self)


def measure(
    tree: Program,
    table: Table,
    code: Code,
    delta: float,
    weights: Mapping[str, int] | None = None,
    positive: str | None = None,
) -> Score:
    grammar, codeword = code.grammar, code.encode(tree).to01()
    _check_user_primitives(tree, table.rows, grammar)
    counted = _counter(tree, table, code)
    # Only the schema that gave the length can tell whether the length is a valid charge.
    table = replace(table, schema=code.schema)
    bill, (tallies, fit) = charge(tree, len(codeword), table, grammar), counted(table.counts)
    text = grammar.format(tree)
    record = Score(
        tree, grammar, code.schema, text, codeword, tallies, bill, delta, weights, fit, positive
    )

    def squares(table: Table) -> dict[str, float]:
        return dict(zip(table.labels.values, table.squared_weights().tolist(), strict=True))

    weighing = grouping = None
    if table.weights is not None:
        weighing = Weighing(
            "copies" if table.has_copies else "relative",
            table.weight_column,
            *counted(table.total_weights),
            squares(replace(table, groups=None)),
        )
    if groups := table.groups:
        drawn, sizes = independent_rows(table), sums(groups.codes, table.counts)
        shares = (1 if table.counts is None else table.counts) / sizes[groups.codes]
        grouping = Grouping(
            groups.column,
            groups.is_inferred,
            groups.count,
            squares(table),
            counted((shares * (EXACT_TOTAL_WEIGHT // 2 // groups.count)).round().astype(np.int64)),
            _counter(tree, drawn, code)(None),
            charge(tree, len(codeword), drawn, grammar),
        )
    return replace(record, count_column=table.count_column, weighing=weighing, grouping=grouping)


def _counter(tree: Program, table: Table, code: Code) -> Callable[[Counts | None], Counted]:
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
        labels = code.schema.labels
        fit = score_fit(tree, table, code.grammar, labels, amounts) if tree.is_score else None
        return Counted(tallies, fit)

    return counted


def _check_user_primitives(tree: Program, rows: Rows, grammar: Grammar) -> None:
    """The certificate needs each answer to depend on one row, which real rows test best."""
    if nodes := dict.fromkeys(node for node in tree.walk() if not grammar.is_built_in(node.op)):
        sample = rows.take(np.arange(0, rows.count, rows.count // _SAMPLE_ROWS + 1))
        for node in nodes:
            arguments = [evaluate(argument, sample, grammar) for argument in node.args]
            function = grammar.primitives[node.op].function
            check_row_by_row(function, arguments, f"primitive {node.op!r}")
