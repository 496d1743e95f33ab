"""A p-value for the hypothesis that the labels have nothing to do with the inputs.

It joins two exact tests, which share the level: the bits that one short scorecard saves, which
sees laws and parities, and a permutation test, which sees many small effects. Both take plain rows,
as a weight is no evidence, and only one of each group.
"""

from collections.abc import Iterator
from decimal import ROUND_CEILING, Context, Decimal
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
from scipy.special import logsumexp

from mdl.bounds import gamma_bits
from mdl.bounds.lengths import arrangement_bits
from mdl.data.lists import Lists
from mdl.data.splits import independent_rows
from mdl.data.table import Rows, Table, Words, sums
from mdl.kernels.jit import Floats, Ints
from mdl.language.evaluate import alike_rows, scorecard_points
from mdl.language.points import log2_chances
from mdl.scorecards.predictive.features import column_blocks, item_features, word_features
from mdl.scorecards.task import ScorecardTask
from mdl.search.budget import Budget
from mdl.search.layout import Layout
from mdl.search.objectives import MILLIBITS
from mdl.search.outcome import Point

_SHUFFLES, _MOST_SHUFFLES = 999, 9999
_MOST_CELLS = 12_000_000
"""Rows times labellings times labels. Beyond it, the test takes a sample of each label's rows."""
_MOST_LABELS, _WORDS, _PARTS, _CHUNK = 8, 100, 3, 256
_SHARPNESS = 0.4
_PERMUTATION_SHARE = 0.7
"""The other test gets less, as half of its share is worth only one saved bit."""


class Guard:
    def __init__(self, table: Table, task: ScorecardTask, budget: Budget) -> None:
        self._table = independent_rows(table)
        self._task = task
        self._budget = budget
        self._is_plain = table.weights is None and not (task.settings.class_weight or table.groups)
        wanted = round(50 / task.settings.delta) - 1
        self._shuffles = min(max(wanted, _SHUFFLES), _MOST_SHUFFLES)
        self._saved = -inf

    def p_value(self, best: Point) -> float:
        """`best` may be any scorecard, however it was found."""
        self._saved = max(self._saved, self._saved_bits(best))
        p = 2.0 ** -min(max(self._saved, 0), 1000) / (1 - _PERMUTATION_SHARE)
        if p > 1 / (self._shuffles + 1) / _PERMUTATION_SHARE:
            p = min(p, self._permutation_p / _PERMUTATION_SHARE)
        return float(Context(3, ROUND_CEILING).plus(Decimal(f"{min(p, 1):.9g}")))

    def _saved_bits(self, best: Point) -> float:
        table, task, labels = self._table, self._task, self._task.code.schema.labels
        own = table.label_indices()
        saved = arrangement_bits(sums(own, table.counts).tolist()) - best.bits
        if self._is_plain:
            return saved - (best.loss + 1) / MILLIBITS
        # Whole doublings undo the weights' shift of the odds, and are paid for like the scorecard.
        shifts = np.log2(np.array(task.layout.totals, dtype=float).clip(1))
        shifts -= np.log2(sums(own, table.counts, len(labels)).clip(1))
        shifts = (shifts - shifts.min()).round()
        some, group = alike_rows(scorecard := best.program, table.rows, task.code.grammar)
        odds = log2_chances(
            scorecard_points(scorecard, some, task.code.grammar), scorecard.heading, labels
        )
        odds -= shifts
        losses = np.logaddexp2.reduce(odds, axis=1)[group] - odds[group, own]
        loss = losses.sum() if table.counts is None else losses @ table.counts
        return float(saved - loss - sum(gamma_bits(int(shift) + 1) for shift in shifts))

    @cached_property
    def _permutation_p(self) -> float:
        table, names = self._table, self._task.code.schema.labels
        layout = self._task.layout
        if not self._is_plain:
            layout = Layout(
                table.rows, table.label_indices(), names, [1] * len(names), table.counts
            )
        sizes = np.array(layout.totals)
        tested = np.argsort(-sizes, kind="stable")[: 1 if len(names) == 2 else _MOST_LABELS]
        slots = layout.draw_by_label(_MOST_CELLS // (self._shuffles + 1) // len(tested))
        labels = layout.labels.codes[slots]
        shuffled = np.random.default_rng(0).permuted(np.tile(labels, (self._shuffles, 1)), axis=1)
        return permutation_p(
            self._features(layout.rows.take(slots)), np.vstack([labels, shuffled]), tested
        )

    def _features(self, rows: Rows) -> Iterator[Floats]:
        """In chunks, so that a wide table's need not all be held."""
        chunk, weights = list[Floats](), np.ones(rows.count)
        for name in sorted(rows.cells):
            cells = rows.cells[name]
            if isinstance(cells, Lists):
                chunk += [matrix[:, :_WORDS].toarray() for *_, matrix in item_features(cells)]
            else:
                chunk += [block.values for block in column_blocks(name, cells, weights, _PARTS)]
            if self._task.code.schema.column(name).kind == "text" and isinstance(cells, Words):
                words, matrix = word_features(cells)
                chunk += [matrix[:, :_WORDS].toarray()] if words else []
            if len(chunk) >= _CHUNK:
                yield np.hstack(chunk)
                chunk = []
            self._budget.spend(0)
            if self._budget.is_hurried and len(rows.cells) > _CHUNK:
                break
        if chunk:
            yield np.hstack(chunk)


def permutation_p(chunks: Iterator[Floats], labellings: Ints, tested: Ints) -> float:
    """The share of the labellings that the features tell as well as the first, which is the true.

    One statistic sums the squared z of each feature with each tested label, and another their
    exponentials, which a few large ones rule. Each labelling counts by the better of its ranks.
    """
    marks = [(labellings == label).astype(np.float64) for label in tested]
    squares, peaks = np.zeros(len(labellings)), np.zeros(len(labellings))
    for features in chunks:
        features = features - features.mean(axis=0)
        norms = np.linalg.norm(features, axis=0)
        features = features[:, norms > 1e-9] / norms[norms > 1e-9]
        for mark in marks if features.size else ():
            z2 = np.square(mark @ features) / (mark[0].var() or inf)
            squares += z2.sum(axis=1)
            peaks = np.logaddexp(peaks, logsumexp(_SHARPNESS * z2, axis=1))
    falling = (-statistic.round(6) for statistic in (squares, peaks))
    ranks: Any = np.minimum(*(np.sort(each).searchsorted(each, "right") for each in falling))
    return float(np.mean(ranks <= ranks[0]))
