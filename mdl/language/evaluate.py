"""The plain evaluator. It defines what a program means; every faster path must agree with it."""

from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.data.table import Floats, Rows, Table, Words
from mdl.language.grammar import Grammar
from mdl.language.points import COUNTS, log2_chances, totals
from mdl.language.program import HEADINGS, QUANTIFIERS, Argument, ColumnRef, Label, Program


def evaluate(argument: Argument, rows: Rows, grammar: Grammar) -> Any:
    """A value for each row, or the number or text that a constant stands for."""
    match argument:
        case Program(op, args) if op in HEADINGS and grammar.is_built_in(op):
            some, group = alike_rows(argument, rows, grammar)
            values = [evaluate(a, some, grammar) for a in args]
            return grammar.primitives[op].function(*values)[group]
        case Program(op, (*outer, condition)) if op in QUANTIFIERS and grammar.is_built_in(op):
            values = [evaluate(a, rows, grammar) for a in outer]
            holds = evaluate(condition, values[-1].items, grammar)
            return grammar.primitives[op].function(*values, holds)
        case Program(op, args):
            return grammar.primitives[op].on([evaluate(a, rows, grammar) for a in args], rows.count)
        case ColumnRef(name):
            return rows.cells[name]
        case Label(text):
            return Words(np.zeros(rows.count, dtype=np.int32), (text,))
        case Decimal():
            return float(argument)
        case date():
            return float(argument.toordinal())
        case tuple():
            return tuple(evaluate(member, rows, grammar) for member in argument)
    return argument


def mistakes(program: Program, table: Table, grammar: Grammar) -> NDArray[np.bool_]:
    """The rows on which the program's answer is not the label."""
    return differ(evaluate(program, table.rows, grammar), table.labels)


def differ(answers: Words, labels: Words) -> NDArray[np.bool_]:
    return np.asarray(answers.indices_in(labels.values) != labels.codes)


def route(program: Program, rows: Rows, grammar: Grammar) -> NDArray[np.intp]:
    """For each row, the index in `program.branches` of the branch that answers it."""
    reached, number = np.zeros(rows.count, dtype=np.intp), 0
    pending = [(program.body, np.arange(rows.count))]
    while pending:
        node, here = pending.pop()
        if not node.is_if:
            reached[here], number = number, number + 1
            continue
        condition, then, otherwise = node.fork
        some = rows
        if len(here) < rows.count:
            some = Rows({name: rows.cells[name][here] for name in condition.columns}, len(here))
        holds = evaluate(condition, some, grammar) if len(here) else np.zeros(0, dtype=bool)
        if then.is_if or otherwise.is_if:
            pending += [(otherwise, here.compress(~holds)), (then, here.compress(holds))]
        else:
            reached[here], number = number + ~holds, number + 2
    return reached


def answer(tree: Program, rows: Rows, grammar: Grammar) -> tuple[NDArray[np.intp], Words]:
    """For each row, the branch that it reaches and the answer that it gets."""
    branches = route(tree, rows, grammar)
    if None not in (texts := tree.branch_labels):
        return branches, Words.of(texts)[branches]
    computed: Words = evaluate(tree, rows, grammar)
    if all(computed.values) and (computed.codes >= 0).all():
        return branches, computed
    # A user's function may give no label at all, which counts as the wrong answer "".
    return branches, Words.of(text or "" for text in (*computed.values, ""))[computed.codes]


def scorecard_points(scorecard: Program, rows: Rows, grammar: Grammar) -> dict[str, Floats]:
    """Each row's points for each label that a scorecard names."""
    first, _, against, *_, points = (evaluate(arg, rows, grammar) for arg in scorecard.args)
    return totals(first, against, points)


def alike_rows(scorecard: Program, rows: Rows, grammar: Grammar) -> tuple[Rows, NDArray[np.intp]]:
    """Rows to stand for all, and which stands for each. Without terms, one for each branch will do.

    That spares a tree of chances for a thousand labels a sum for each label on every row.
    """
    if any(node.op in COUNTS for node in scorecard.walk()):
        return rows, np.arange(rows.count)
    _, firsts, group = np.unique(route(scorecard, rows, grammar), True, True)
    return rows.take(firsts), group


def label_bits(scorecard: Program, rows: Rows, labels: Words, grammar: Grammar) -> Floats:
    """For each row, -log2 of the chance that a scorecard gives its label among `labels.values`."""
    some, group = alike_rows(scorecard, rows, grammar)
    chances = log2_chances(
        scorecard_points(scorecard, some, grammar), scorecard.heading, labels.values
    )
    return -chances[group, labels.codes]
