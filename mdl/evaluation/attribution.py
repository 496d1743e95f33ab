"""The columns that move a row's chance furthest from that of a typical row.

A column's effect is its Shapley value: the change in the log odds when its typical cell gives way
to the row's own, as a mean over the orders in which the columns can do so.
"""

from collections.abc import Sequence
from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from mdl.data.table import Floats, Rows
from mdl.evaluation.evaluation import Evaluation
from mdl.language.cards import own_terms

_ALL_ORDERS, _DRAWN_ORDERS = 4, 8
"""With more columns than the first, the mean is over so many seeded orders and their reverses."""
_LEAST_EFFECT = 1e-6


def main_reasons(
    evaluation: Evaluation, rows: Rows, typical: Rows, most: int
) -> NDArray[np.object_]:
    """By row and rank, a column's name, or None where no more columns raise the chance.

    That is the chance of the positive label, or with more labels that of the row's answer.
    """
    names, reasons = [*typical.cells], np.full((rows.count, most), None, dtype=object)
    effects = _effects(evaluation, rows, typical).round(9)
    order = np.argsort(-effects, axis=1, kind="stable")[:, :most]
    raises = np.take_along_axis(effects, order, axis=1) > _LEAST_EFFECT
    reasons[:, : order.shape[1]] = np.array([*names, None], dtype=object)[
        np.where(raises, order, -1)
    ]
    return reasons


def _effects(evaluation: Evaluation, rows: Rows, typical: Rows) -> Floats:
    names, labels, every = [*typical.cells], evaluation.schema.labels, np.arange(rows.count)
    toward = evaluation.answers(rows)[1].indices_in(labels)
    if evaluation.positive is not None:
        toward = np.full(rows.count, labels.index(evaluation.positive))

    def log_odds(own: frozenset[str]) -> Floats:
        cells = {name: (rows if name in own else typical).cells[name] for name in names}
        by_level, level = evaluation.levels_of(Rows(cells, rows.count))
        chances = by_level[level]
        wanted, chances[every, toward] = chances[every, toward], -np.inf
        return np.asarray(wanted - np.logaddexp2.reduce(chances, axis=1).clip(-1e300))

    is_additive = len(labels) == 2 and own_terms(evaluation.tree)[1]
    orders = [names] if is_additive else _orders(names)
    value = cache(log_odds) if len(names) <= _ALL_ORDERS else log_odds
    effects, start = np.zeros((rows.count, len(names))), log_odds(frozenset())
    for order in orders:
        before = start
        for at, name in enumerate(order, 1):
            after = value(frozenset(order[:at]))
            effects[:, names.index(name)] += (after - before) / len(orders)
            before = after
    return effects


def _orders(names: list[str]) -> Sequence[Sequence[str]]:
    if len(names) <= _ALL_ORDERS:
        return [*permutations(names)]
    keys = np.random.PCG64(0).random_raw((_DRAWN_ORDERS, len(names)))
    drawn = [[names[at] for at in order] for order in keys.argsort(axis=1).tolist()]
    return [*drawn, *(order[::-1] for order in drawn)]
