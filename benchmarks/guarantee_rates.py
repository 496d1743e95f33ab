"""Histograms on the unit square, where the label says whether a point is above y = x^2.

Points are uniform and a tenth of the labels are flipped. Areas under the parabola are integrals
in closed form, so every excess risk (true risk minus the least possible) is exact.
"""

from typing import NamedTuple

import numpy as np
from guarantee_populations import Floats

from mdl import bounds, srm
from mdl.srm.histograms import Histogram

_NOISE = 0.1
_SIDES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
"""The first grids of the family."""


class Rate(NamedTuple):
    """Means over samples of m rows."""

    m: int
    draws: int
    cells: float
    excess: float
    promised: float
    """The least, over the grids, of approximation error + `mean_excess`."""


class Split(NamedTuple):
    cells: int
    approximation: float
    estimation: float
    promised: float
    """`mean_excess` for this grid alone, which bounds the estimation error."""


def rate(m: int, draws: int) -> Rate:
    random = np.random.default_rng(m)
    models = [_select(random, m).model for _ in range(draws)]
    promised = min(
        _approximation(side) + bounds.mean_excess(m, bounds.histogram_bits(side**2, 2))
        for side in _SIDES
        if side**2 <= m
    )
    cells, excess = np.mean([(model.cells, _excess(model)) for model in models], axis=0)
    return Rate(m, draws, cells, excess, promised)


def splits(m: int, draws: int) -> list[Split]:
    random, sides = np.random.default_rng(0), [side for side in _SIDES if side**2 <= m]
    fits = [_select(random, m, len(sides)).trials[: len(sides)] for _ in range(draws)]
    excesses = np.mean([[_excess(trial.model) for trial in trials] for trials in fits], axis=0)
    return [
        Split(side**2, least := _approximation(side), mean - least, bounds.mean_excess(m, side**2))
        for side, mean in zip(sides, excesses, strict=True)
    ]


def _select(random: np.random.Generator, m: int, min_classes: int = 1) -> srm.Selection[Histogram]:
    X = random.random((m, 2))
    y = (X[:, 1] > X[:, 0] ** 2) ^ (random.random(m) < _NOISE)
    return srm.histogram(X, y, labels=[False, True], variant="expectation", min_classes=min_classes)


def _costs(side: int) -> Floats:
    """What each cell adds to the excess risk by voting False, and by voting True."""
    edges = np.linspace(0, 1, side + 1)
    x, y = edges[:, None], edges[None, :]
    # The area under the parabola within [0, x] by [0, y].
    meeting = np.minimum(x, np.sqrt(y))
    area = meeting**3 / 3 + (x - meeting) * y
    below = np.diff(np.diff(area, axis=0), axis=1).ravel()
    return np.asarray((1 - 2 * _NOISE) * np.column_stack([1 / side**2 - below, below]))


def _approximation(side: int) -> float:
    return float(_costs(side).min(axis=1).sum())


def _excess(model: Histogram) -> float:
    return float(_costs(model.side)[np.arange(model.cells), model.votes].sum())
