"""A program's record on a table, by the plain evaluator and encoder."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdl import bounds
from mdl.coding.certificate import Charge, charge
from mdl.coding.code import Code
from mdl.data.schema import Schema
from mdl.data.table import Rows, Table
from mdl.language.evaluate import answer, evaluate
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.language.user_primitives import check_row_by_row
from mdl.model.score_text import score_text

_SAMPLE_ROWS = 200


class Tally(NamedTuple):
    """The number of rows with one label that got one answer from one branch."""

    branch: int
    answer: str
    label: str
    rows: int


@dataclass(frozen=True)
class Score:
    """How one program did on one table. Labels are given as text."""

    tree: Program
    grammar: Grammar = field(compare=False, repr=False)
    schema: Schema = field(compare=False, repr=False)
    program: str
    code: str
    tallies: tuple[Tally, ...]
    charge: Charge
    delta: float
    by_class: bool = field(default=False, compare=False)
    """Whether the text states each label's certificate too, as it does under class weights."""

    holdout_bound: float | None = None
    """On request: a tighter bound, which holds only if the program was fixed without the rows."""

    def __str__(self) -> str:
        return score_text(self)

    @property
    def declared(self) -> bool:
        """Whether the certificate rests on a declared schema."""
        return self.schema.declared

    @property
    def bits(self) -> int:
        return len(self.code)

    @property
    def tests(self) -> int:
        return len(self.tree.columns)

    @property
    def rows(self) -> int:
        return sum(tally.rows for tally in self.tallies)

    @property
    def errors(self) -> int:
        return sum(self.branch_errors)

    @cached_property
    def branch_counts(self) -> tuple[Counter[str], ...]:
        """For each of `tree.branches`, the rows that reach it, by label."""
        counts = tuple(Counter[str]() for _ in self.tree.branches)
        for branch, _, label, rows in self.tallies:
            counts[branch][label] += rows
        return counts

    @cached_property
    def branch_errors(self) -> tuple[int, ...]:
        errors = [0] * len(self.tree.branches)
        for tally in self.tallies:
            errors[tally.branch] += tally.rows * (tally.answer != tally.label)
        return tuple(errors)

    @cached_property
    def confusion(self) -> dict[str, Counter[str]]:
        """For each label that occurs, in sorted order, its rows by the program's answer."""
        matrix = {label: Counter[str]() for label in sorted({t.label for t in self.tallies})}
        for tally in self.tallies:
            matrix[tally.label][tally.answer] += tally.rows
        return matrix

    @cached_property
    def class_errors(self) -> dict[str, int]:
        return {label: row.total() - row[label] for label, row in self.confusion.items()}

    @cached_property
    def certificate(self) -> float:
        """With probability 1 - delta, a bound on the error rate on new rows."""
        return bounds.certificate(self.errors, self.rows, self.delta, *self.charge)

    @cached_property
    def class_certificates(self) -> dict[str, float]:
        """Bounds on the error rate within each label. With probability 1 - delta all hold."""
        errors = list(self.class_errors.values())
        sizes = [row.total() for row in self.confusion.values()]
        found = bounds.class_certificates(errors, sizes, self.delta, *self.charge)
        return dict(zip(self.confusion, found, strict=True))


def measure(tree: Program, table: Table, code: Code, delta: float, by_class: bool = False) -> Score:
    grammar, codeword = code.grammar, code.encode(tree).to01()
    _check_user_primitives(tree, table.rows, grammar)
    branches, answers = answer(tree, table.rows, grammar)
    shape = (len(tree.branches), len(answers.values), len(table.labels.values))
    cells = np.ravel_multi_index((branches, answers.codes, table.labels.codes), shape)
    found, counts = np.unique(cells, return_counts=True)
    tallies = tuple(
        Tally(int(branch), answers.values[given], table.labels.values[label], int(rows))
        for branch, given, label, rows in zip(*np.unravel_index(found, shape), counts, strict=True)
    )
    # Only the schema that gave the length can tell whether the length is a valid charge.
    bill = charge(tree, len(codeword), replace(table, schema=code.schema), grammar)
    text = grammar.format(tree)
    return Score(tree, grammar, code.schema, text, codeword, tallies, bill, delta, by_class)


def _check_user_primitives(tree: Program, rows: Rows, grammar: Grammar) -> None:
    """The certificate needs each answer to depend on one row, which real rows test best."""
    if nodes := dict.fromkeys(node for node in tree.walk() if not grammar.is_built_in(node.op)):
        sample = rows.take(np.arange(0, rows.count, rows.count // _SAMPLE_ROWS + 1))
        for node in nodes:
            arguments = [evaluate(argument, sample, grammar) for argument in node.args]
            function = grammar.primitives[node.op].function
            check_row_by_row(function, arguments, f"primitive {node.op!r}")
