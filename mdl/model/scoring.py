"""A program's record on a table, by the plain evaluator and encoder."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mdl import bounds
from mdl.bounds.checks import check_delta
from mdl.coding.certificate import Charge, charge
from mdl.coding.code import Code
from mdl.data.schema import Schema
from mdl.data.table import Rows, Table, Words
from mdl.errors import DataError
from mdl.language.evaluate import evaluate, route
from mdl.language.grammar import Grammar
from mdl.language.program import Label, Program
from mdl.language.user_primitives import check_row_by_row
from mdl.model.widening import widen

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
    program: str
    code: str
    tallies: tuple[Tally, ...]
    charge: Charge
    delta: float
    declared: bool
    """Whether the certificate rests on a declared schema."""
    notices: tuple[str, ...] = ()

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
        for branch, answer, label, rows in self.tallies:
            errors[branch] += rows * (answer != label)
        return tuple(errors)

    @cached_property
    def confusion(self) -> dict[str, Counter[str]]:
        """For each label that occurs, in sorted order, its rows by the program's answer."""
        matrix = {label: Counter[str]() for label in sorted({t.label for t in self.tallies})}
        for _, answer, label, rows in self.tallies:
            matrix[label][answer] += rows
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


class Learned(Protocol):
    """What scoring needs of a model."""

    @property
    def tree(self) -> Program: ...
    @property
    def grammar(self) -> Grammar: ...
    @property
    def schema(self) -> Schema: ...
    @property
    def delta(self) -> float: ...


def score(
    program: Learned | Program | str,
    table: Table,
    grammar: Grammar | str = "classifier",
    delta: float | None = None,
) -> Score:
    """The errors, length and certificate of a model, or of a program of `grammar`.

    A model brings its grammar, schema and delta, and the table must be read under that schema.
    The certificate holds for all programs at once, so the rows may be the model's own or others.
    """
    if not isinstance(table, Table):
        raise DataError(
            f"score takes a Table, not a {type(table).__name__}: use mdl.read_table(path) or "
            "mdl.data.table_from(X, y), and for a model schema=model.schema"
        )
    notices: tuple[str, ...] = ()
    if isinstance(program, Program | str):
        grammar = Grammar.load(grammar)
        tree = grammar.parse(program) if isinstance(program, str) else program
        schema, notices = widen(table.schema, tree, grammar)
        delta = 0.05 if delta is None else delta
    else:
        grammar, tree, schema = program.grammar, program.tree, program.schema
        delta = program.delta if delta is None else delta
        check_readings(table.schema, schema, tree)
    check_delta(delta)
    return replace(measure(tree, table, Code(grammar, schema), delta), notices=notices)


def check_readings(given: Schema, learned: Schema, program: Program) -> None:
    for name in program.columns:
        if (kind := given.column(name).kind) != learned.column(name).kind:
            raise DataError(
                f"column {name!r} was read as a {kind}, unlike the model's; "
                "read the table with schema=model.schema"
            )


def measure(tree: Program, table: Table, code: Code, delta: float) -> Score:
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
    return Score(tree, grammar.format(tree), codeword, tallies, bill, delta, code.schema.declared)


def _check_user_primitives(tree: Program, rows: Rows, grammar: Grammar) -> None:
    """The certificate needs each answer to depend on one row, which real rows test best."""
    if nodes := dict.fromkeys(node for node in tree.walk() if not grammar.is_built_in(node.op)):
        sample = rows.take(np.arange(0, rows.count, rows.count // _SAMPLE_ROWS + 1))
        for node in nodes:
            arguments = [evaluate(argument, sample, grammar) for argument in node.args]
            function = grammar.primitives[node.op].function
            check_row_by_row(function, arguments, f"primitive {node.op!r}")


def answer(tree: Program, rows: Rows, grammar: Grammar) -> tuple[NDArray[np.intp], Words]:
    """For each row, the branch that it reaches and the answer that it gets."""
    branches = route(tree, rows, grammar)
    ends = [node.args[0] if node.op == "label" else None for node in tree.branches]
    texts = [end.text for end in ends if isinstance(end, Label)]
    if len(texts) == len(ends):
        return branches, Words.of(texts)[branches]
    computed: Words = evaluate(tree, rows, grammar)
    # A user's function may give no label at all, which counts as the wrong answer "".
    return branches, Words.of(text or "" for text in (*computed.values, ""))[computed.codes]
