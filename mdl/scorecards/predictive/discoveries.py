"""Columns, words and pairs of tests that tell what a mixture leaves unexplained.

The best few of many idle features would pass for evidence, so each must be a discovery by
Benjamini and Hochberg's procedure.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from mdl.data.lists import Lists
from mdl.data.table import Words
from mdl.kernels.jit import Floats, Ints
from mdl.language.program import ColumnRef, Program
from mdl.scorecards.catalogue import Binner
from mdl.scorecards.costs import POINTS_IF
from mdl.scorecards.predictive.features import item_features, word_features
from mdl.scorecards.terms import on_condition
from mdl.search.negation import negated

_FALSE_SHARE = 0.05
_MOST_WORDS, _MOST_PAIRS = 60, 12
_MOST_TESTS, _CUTS_EACH = 200, 7


class FitResiduals(NamedTuple):
    """By row and label: the weighted residual of a fit, and its variance."""

    values: Floats
    variances: Floats

    def chi_squares(self, features: Any) -> Floats:
        """The score statistic of each feature, for the label that it tells most."""
        totals = self.variances.sum(axis=0).clip(1e-12)
        spread = (features * features).T @ self.variances
        spread -= np.square(features.T @ self.variances) / totals
        return np.asarray((np.square(features.T @ self.values) / (spread + 0.5)).max(axis=1))

    def p_values(self, chi_squares: Any) -> Floats:
        labels = self.values.shape[1]
        return np.asarray(chdtrc(1, chi_squares) * (labels - (labels == 2)))


def discoveries(p_values: Any, most: int) -> list[int]:
    """The strongest first."""
    logs = np.log(np.clip(p_values, 1e-300, 1)).round(6)
    order = np.argsort(logs, kind="stable")
    passes = logs[order] <= np.log(_FALSE_SHARE * np.arange(1, len(logs) + 1) / len(logs))
    return [*order[: min(np.flatnonzero(passes).max(initial=-1) + 1, most)].tolist()]


def telling_words(binner: Binner, rows: Ints, residuals: FitResiduals) -> list[Program]:
    task, found, p_values = binner.forms.task, list[tuple[str, str]](), list[float]()
    names = sorted(column.name for column in task.code.schema.columns if column.kind == "text")
    for name in names if binner.has_test("has_word") else ():
        if isinstance(cells := task.layout.rows.cells[name], Words):
            words, matrix = word_features(cells[rows])
            found += [(name, word) for word in words]
            p_values += residuals.p_values(residuals.chi_squares(matrix)).tolist() if words else []
    return [
        binner.test("has_word", *found[at]).args[0] for at in discoveries(p_values, _MOST_WORDS)
    ]


def telling_items(binner: Binner, rows: Ints, residuals: FitResiduals) -> list[Program]:
    """Tests of whether some item of a list has a given value."""
    task, found, p_values = binner.forms.task, list[Program](), list[float]()
    for name, cells in sorted(task.layout.rows.cells.items()):
        if not isinstance(cells, Lists):
            continue
        for field, values, matrix in item_features(cells[rows]):
            owner, operand = ColumnRef(name), Program("column", (ColumnRef(field),))
            found += [
                Program("has_item", (Program("column", (owner,)), value))
                if cells.column.plain_field
                else Program("some_have", (owner, Program("equals", (operand, value))))
                for value in values
            ]
            p_values += residuals.p_values(residuals.chi_squares(matrix)).tolist()
    tests = (found[at] for at in discoveries(p_values, _MOST_WORDS))
    return [test for test in tests if binner.forms.bits(on_condition(test)) < np.inf]


def telling_pairs(
    binner: Binner, names: Sequence[str], rows: Ints, residuals: FitResiduals
) -> list[list[Program]]:
    """For each pair of tests that interact, the four ways to join them or their negations."""
    tests, columns, holds = list[Program](), list[int](), list[Floats]()
    for number, name in enumerate(names):
        bins, groups = binner.column(name)
        group = next((group for group in groups if group.op == POINTS_IF), None)
        if group and len(tests) < _MOST_TESTS:
            count = len(group.bits)
            is_cut = group.form(0).test_op != "equals"
            spread = np.unique((np.arange(_CUTS_EACH) + 0.5) * count // _CUTS_EACH).astype(int)
            places = spread if is_cut else np.arange(min(count, 20) - (count == 2))
            tests += [group.form(place).args[0] for place in places.tolist()]
            columns += [number] * len(places)
            holds.append(group.by_bin[places][:, bins[rows]])
    if len(holds) < 2:
        return []
    matrix, labels = np.vstack(holds), residuals.values.shape[1]
    statistics = np.zeros((len(tests), len(tests)))
    for values, variances in zip(*(each.T[labels == 2 :] for each in residuals), strict=True):
        # Centred, a product is nearly free of what its two tests tell apart.
        centred = matrix - (matrix @ variances / variances.sum().clip(1e-12))[:, None]
        sums, squares = (centred * values) @ centred.T, np.square(centred)
        found = np.square(sums) / ((squares * variances) @ squares.T + 0.1)
        statistics = np.maximum(statistics, found)
    pairs = np.argwhere(np.less.outer(columns, columns))
    p_values = residuals.p_values(statistics[*pairs.T])
    strongest: dict[object, tuple[Program, Program]] = {}
    for one, other in pairs[discoveries(p_values, len(pairs))].tolist():
        # Neighbouring cuts tell the same, so each two columns give one pair for each category.
        key = [tests[at] if tests[at].op == "equals" else columns[at] for at in (one, other)]
        strongest.setdefault(tuple(key), (tests[one], tests[other]))
    code = binner.forms.task.code
    return [
        [Program("and_", parts) for parts in product(*((t, negated(t, code)) for t in pair))]
        for pair in [*strongest.values()][:_MOST_PAIRS]
    ]
