"""How true the chances of the positive label are: overall, and in bands of rows."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby
from math import inf
from typing import Any, NamedTuple

import numpy as np

from mdl.data.table import Floats
from mdl.evaluation.metrics import Level

_BANDS = 8
_LEAST_CHANCE = 1e-15
_NEWTON_STEPS = 200
USUAL_EDGES = (0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97)
"""The chances that part the bands where no training rows can."""


class Band(NamedTuple):
    """The rows whose chances lie in one range."""

    least_points: float | None
    most_points: float | None
    chance: float
    """The mean of their chances."""
    rows: int
    positives: int
    bounds: tuple[float, float] | None = None
    """On held-out rows, exact bounds on the true chance. Those of all bands hold together."""

    @classmethod
    def of(cls, levels: Sequence[Level]) -> "Band":
        rows = sum(level.rows for level in levels)
        chance = sum(level.chance * level.rows for level in levels) / rows
        points = [level.points for level in levels if level.points is not None]
        ends = min(points, default=None), max(points, default=None)
        return cls(*ends, chance, rows, sum(level.positives for level in levels))


def band_edges(levels: Sequence[Level]) -> list[float]:
    """Chances that part a few bands, each with about as many rows and positive rows."""
    places: Sequence[int] = range(len(levels))
    if len(levels) > _BANDS:
        rows, positives = sum(e.rows for e in levels), sum(e.positives for e in levels)
        # By rows alone, a rare label's high chances would all fall in the last band.
        shares = [(e.rows / rows + e.positives / (positives or inf)) / 2 for e in levels]
        ends = zip(accumulate(shares), shares, strict=True)
        places = [int((end - share / 2) * _BANDS) for end, share in ends]
    firsts = (at for at in range(1, len(levels)) if places[at] != places[at - 1])
    return [(levels[at - 1].chance + levels[at].chance) / 2 for at in firsts]


def bands_between(edges: Sequence[float], levels: Sequence[Level]) -> dict[int, Band]:
    """By their place among the edges, the bands that hold rows."""
    runs = groupby(levels, lambda level: bisect_right(edges, level.chance))
    return {place: Band.of([*run]) for place, run in runs}


def expit(odds: Any) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -odds)))


def log_odds(chances: Any) -> Floats:
    clipped = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return np.asarray(np.log(clipped) - np.log1p(-clipped))


class Estimate(NamedTuple):
    value: float
    influence: Floats
    """For each kind of row, how far one more such row would move the value."""


def calibration_intercept(odds: Floats, is_positive: Floats, rows: Floats) -> Estimate | None:
    """The shift of the log odds that fits best. It is above 0 where the chances are too low."""
    if not 0 < rows @ is_positive < rows.sum():
        return None
    return _last_coefficient(np.ones((len(odds), 1)), odds, is_positive, rows)


def calibration_slope(odds: Floats, is_positive: Floats, rows: Floats) -> Estimate | None:
    """The factor on the log odds that fits best. It is below 1 where the chances are too bold.

    There is none where one cut of the chances parts the labels.
    """
    ones, others = (odds[(is_positive == side) & (rows > 0)] for side in (1, 0))
    if not (len(ones) and len(others) and ones.min() < others.max() and others.min() < ones.max()):
        return None
    features = np.column_stack([np.ones(len(odds)), odds - np.average(odds, weights=rows)])
    return _last_coefficient(features, np.zeros(len(odds)), is_positive, rows)


def _last_coefficient(features: Floats, offset: Floats, labels: Floats, rows: Floats) -> Estimate:
    """Of a logistic regression by Newton's method, with steps halved until the loss falls."""

    def loss(coefficients: Floats) -> float:
        return float(rows @ np.logaddexp(0, (1 - 2 * labels) * (offset + features @ coefficients)))

    found = np.zeros(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = expit(offset + features @ found)
        hessian = (features.T * rows * chances * (1 - chances)) @ features
        influence = (features * (labels - chances)[:, None]) @ np.linalg.pinv(hessian)
        step, before = rows @ influence, loss(found)
        while loss(found + step) > before:
            step /= 2
        found += step
        if abs(step).max() < 1e-10:
            break
    return Estimate(float(found[-1]), influence[:, -1])
