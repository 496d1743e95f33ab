"""The forms that lie near a draft's term: with a test more, less or changed, or another step."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import reduce
from itertools import permutations, product
from math import log
from typing import Any

import numpy as np

from mdl.data.schema import Schema
from mdl.kernels.jit import Floats
from mdl.language.chains import VOTE_OPS, operands
from mdl.language.program import Program, column_of
from mdl.scorecards.catalogue import Binner, Catalogue
from mdl.scorecards.costs import POINTS_IF
from mdl.scorecards.drafts import Drafts
from mdl.scorecards.likelihood import RIDGE
from mdl.scorecards.moves import Residuals
from mdl.scorecards.terms import Form, Term, on_column, on_condition
from mdl.scorecards.trends import opened
from mdl.search import estimates
from mdl.search.formula import has_built_in
from mdl.search.layout import unpack
from mdl.search.negation import MATCHES, opposite

_MOST_OPERANDS = 6


class Variants:
    def __init__(self, drafts: Drafts, binner: Binner, catalogue: Catalogue, price: float) -> None:
        self._drafts = drafts
        self._binner = binner
        self._catalogue = catalogue
        self._per_bit = price * log(2)
        grammar = drafts.task.code.grammar
        self._joins = [op for op in ("and_", "or_") if has_built_in(grammar, op)]
        self._has_sets = has_built_in(grammar, "one_of", "equals")

    def of(self, form: Form, coefficient: float, at: Residuals) -> Iterator[Form]:
        trends = self._drafts.forms.trends
        if line := opened(form):
            steps = sorted(trends.steps(line.columns[0]))
            if form.is_open:
                # Whole steps show only where they are large beside what the rows can tell apart.
                per_unit = abs(coefficient) / self._drafts.forms.feature(form).scale
                seen = at.values[:, 1].sum() / 24
                steps = [
                    s
                    for s in steps
                    if per_unit * float(s) < 3 and seen * (per_unit * float(s)) ** 2 > 3
                ]
            else:
                steps = [step for step in steps if form.args[1] / 3 < step < 3 * form.args[1]]
                yield line
            yield from (trends.fixed(line, step) for step in steps)
        elif form.op == POINTS_IF:
            yield from (on_condition(c) for c in self._conditions(form.args[0], coefficient, at))

    def _holds(self, condition: Program, at: Residuals) -> Any:
        return unpack(self._drafts.task.formulas.behaviour(condition))[at.rows]

    def _conditions(
        self, condition: Program, coefficient: float, at: Residuals
    ) -> Iterator[Program]:
        gradient, hessian = at.values[:, 0], at.values[:, 1]
        # The gradient as it would be without the term, which is what a replacement must fit.
        without = gradient + coefficient * hessian * self._holds(condition, at)
        values = np.column_stack([without, hessian, gradient])
        if condition.op in ("above", "at_most"):
            yield from self._moved_cut(condition, "and_", [], values, at)
        if condition.op in VOTE_OPS:
            count, tally = int(str(condition.args[0])), condition.args[1]
            for op, other in product(VOTE_OPS, range(max(count - 1, 1), count + 2)):
                yield Program(op, (Decimal(other), tally))
        for op in self._joins:
            parts = operands(condition, op)
            if len(parts) >= _MOST_OPERANDS:
                continue
            yield from self._joined(op, parts, values, at)
            for place, part in enumerate(parts if len(parts) > 1 else ()):
                others = parts[:place] + parts[place + 1 :]
                yield self._join(op, others)
                yield from self._joined(op, others, values, at)
                yield from self._moved_cut(part, op, others, values, at)

    def _join(self, op: str, parts: list[Program]) -> Program:
        matches = [part for part in parts if part.op in MATCHES]
        if op == "or_" and self._has_sets and len(matches) == len(parts) > 1:
            members: list[Any] = [p.args[1] if p.op == "one_of" else p.args[1:] for p in parts]
            if len({part.args[0] for part in parts}) == 1 < len(merged := set().union(*members)):
                return Program("one_of", (parts[0].args[0], tuple(sorted(merged))))
        return reduce(lambda left, right: Program(op, (left, right)), parts)

    def _open_rows(
        self, op: str, parts: list[Program], values: Floats, at: Residuals
    ) -> tuple[Any, Floats]:
        """The rows that one more operand would decide, and the sums of those that pass anyway."""
        holds = (
            self._holds(self._join(op, parts), at) if parts else np.ones(len(values), dtype=bool)
        )
        return (holds, np.zeros(3)) if op == "and_" else (~holds, values[holds].sum(axis=0))

    def _best(self, gains: Floats, bits: Any, few: int = 1) -> list[int]:
        return list(np.argsort(np.round(self._per_bit * bits - gains, 4), kind="stable")[:few])

    def _joined(
        self, op: str, parts: list[Program], values: Floats, at: Residuals
    ) -> Iterator[Program]:
        """With the best test to stand in the term's place, and the best to stand beside it."""
        catalogue, (rows, fixed) = self._catalogue, self._open_rows(op, parts, values, at)
        tests, some = catalogue.tests, values[rows]
        sums = tests.by_bin @ catalogue.sums(at.rows[rows], some)
        work = estimates.SUM_BINS(len(some) * catalogue.width, 3)
        self._drafts.budget.spend(work + estimates.RANK_FORMS(len(sums), 150))
        best = self._best(
            _split_gains(sums[:, :2] + fixed[:2], values[:, :2].sum(axis=0)), tests.bits, 2
        )
        if op == "and_":
            best += self._best(_split_gains(sums[:, :0:-1], some[:, :0:-1].sum(axis=0)), tests.bits)
        for place in tests.places[best]:
            yield self._join(op, [*parts, catalogue.form(place).args[0]])

    def _moved_cut(
        self, cut: Program, op: str, others: list[Program], values: Floats, at: Residuals
    ) -> Iterator[Program]:
        """With the best of all the column's thresholds, of which the catalogue has but a few."""
        if cut.op not in ("above", "at_most") or (name := column_of(cut.args[0])) is None:
            return
        task, ladder = self._drafts.task, self._binner.ladder(name)
        rows, fixed = self._open_rows(op, others, values, at)
        spread = np.zeros((task.layout.rows.count, 2))
        spread[at.rows[rows]] = values[rows, :2]
        running = np.cumsum(np.vstack([np.zeros(2), spread[ladder.order]]), axis=0)
        sums = running[-1] - running[ladder.below] if cut.op == "above" else running[ladder.below]
        self._drafts.budget.spend(estimates.TRY_FORM(len(spread), 200))
        gains = _split_gains(sums + fixed[:2], values[:, :2].sum(axis=0))
        best = np.array(self._best(gains, ladder.bits, 2), dtype=np.int64)
        threshold = ladder.thresholds(best, task.code.schema.column(name).kind == "date")
        for place in range(len(best)):
            yield self._join(op, [*others, Program(cut.op, (cut.args[0], threshold(place)))])


def _split_gains(inside: Floats, totals: Floats) -> Floats:
    """What giving each side of a split its own points would gain, by a Newton step."""
    sides = (inside, totals - inside)
    return np.asarray(sum(np.square(s[:, 0]) / (abs(s[:, 1]) + 3 * RIDGE) for s in sides) / 2)


def mergers(terms: Sequence[Term], schema: Schema) -> Iterator[tuple[list[Term], Form]]:
    """Terms that one form might replace, though no single move leads there."""
    for label, name in sorted({(term.label, name) for term in terms for name in term.form.columns}):
        own = [term for term in terms if (term.label, term.form.columns) == (label, [name])]
        if len(own) > 1 and schema.column(name).kind == "number":
            yield own, on_column("per", name, None)
    for wide, narrow in permutations([term for term in terms if term.form.op == POINTS_IF], 2):
        shared, parts = (operands(term.form.args[0], "and_") for term in (wide, narrow))
        extra = [part for part in parts if part not in shared]
        is_within = wide.label == narrow.label and len(extra) == 1 == len(parts) - len(shared)
        if is_within and (other := opposite(extra[0], schema)):
            yield [wide, narrow], on_condition(Program("and_", (wide.form.args[0], other)))
