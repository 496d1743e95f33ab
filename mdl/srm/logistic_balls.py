"""Logistic regression with its weights held in balls of radius 2, 4, 8, ..."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdl.bounds.checks import positive
from mdl.data.table import Floats, Table
from mdl.errors import DataError
from mdl.evaluation.calibration import expit
from mdl.options import DELTA
from mdl.srm.classes import Fit, ModelClass
from mdl.srm.sample import Codes, Encoding, read_sample
from mdl.srm.selection import Selection
from mdl.srm.selector import select, with_known_range

_BALLS = 40
_NEWTON_STEPS = 100
_TOLERANCE = 1e-9
"""A fit is called exact when its loss is proved to be this close to the least in its ball."""
_MOST_FEATURES = 2000


@dataclass(frozen=True, eq=False)
class Logistic:
    encoding: Encoding
    radius: float
    weights: Floats
    """The intercept comes last."""
    strength: float
    """The same weights minimise mean log loss + strength |weights|^2 / 2 with no ball."""

    def predict_proba(self, X: Any) -> Floats:
        scores = self.encoding.points(X) @ self.weights[:-1] + self.weights[-1]
        return np.column_stack([expit(-scores), expit(scores)])

    def predict(self, X: Any) -> NDArray[Any]:
        codes: Codes = self.predict_proba(X).argmax(axis=1)
        return self.encoding.labels[codes]


def logistic(
    X: ArrayLike | Table,
    y: ArrayLike | None = None,
    *,
    delta: float = DELTA,
    labels: ArrayLike | None = None,
    C: float | None = None,
    min_classes: int = 4,
) -> Selection[Logistic]:
    """Choose the radius for logistic regression on two labels. The bound is on log loss in nats.

    C bounds the norm of every possible row, with the intercept's constant 1 appended; a table's
    schema implies it. The trials' models are the regularisation path, `min_classes` long or more.
    """
    sample = read_sample(X, y, labels)
    sample.need_two_labels("logistic")
    m, features = sample.points.shape
    if features > _MOST_FEATURES:
        raise DataError(
            f"the logistic family takes up to {_MOST_FEATURES} features, not {features}"
        )
    signed: Floats = np.column_stack([sample.points, np.ones(m)]) * (2 * sample.codes[:, None] - 1)
    longest = float(np.linalg.norm(signed, axis=1).max())
    if C is None and isinstance(X, Table):
        C = math.sqrt(sample.encoding.width + 1)
    elif C is None:
        C = longest
        guessed = f"No possible row has a norm above {C:.6g}, the largest seen; C was not given."
        sample = replace(sample, assumed=(*sample.assumed, guessed))
    positive(C=C)
    if longest > C * (1 + 1e-12):
        raise DataError(f"C is {C}, but a row has norm {longest:.6g}, counting the intercept's 1")

    @cache
    def oracle(k: int) -> Fit[Logistic]:
        radius = 2.0**k
        start = oracle(k - 1).model.weights if k > 1 else np.zeros(features + 1)
        weights, strength, shortfall = _minimise_in_ball(signed, radius, start)
        model = Logistic(sample.encoding, radius, weights, strength)
        return Fit(model, _log_loss(signed, weights), exact=shortfall <= _TOLERANCE)

    classes = [
        ModelClass(f"radius {2**k}", partial(oracle, k), rad=C * 2**k / m**0.5, span=C * 2**k)
        for k in range(1, _BALLS + 1)
    ]
    return sample.annotate(
        with_known_range(select(classes, m, delta, min_classes=min_classes)), "log loss"
    )


def _log_loss(signed: Floats, weights: Floats) -> float:
    return float(np.logaddexp(0, -(signed @ weights)).mean())


def _minimise_in_ball(signed: Floats, radius: float, start: Floats) -> tuple[Floats, float, float]:
    """The weights, the ball's Lagrange multiplier, and a bound on the loss still to be gained."""
    weights = start
    for steps_left in reversed(range(_NEWTON_STEPS)):
        misfit = expit(-(signed @ weights))
        gradient = -misfit @ signed / len(signed)
        # The loss is convex, so it lies above its tangent plane all over the ball.
        shortfall = float(gradient @ weights + radius * np.linalg.norm(gradient))
        if shortfall <= _TOLERANCE / 1000 or not steps_left:
            break
        hessian = (signed.T * (misfit * (1 - misfit))) @ signed / len(signed)
        target = _quadratic_in_ball(hessian, hessian @ weights - gradient, radius)
        # Near the minimum a good step gains less than the rounding error of the loss.
        ceiling, step = _log_loss(signed, weights) * (1 + 1e-14), target - weights
        while _log_loss(signed, weights + step) > ceiling:
            step /= 2
        weights = weights + step
    return weights, float(np.linalg.norm(gradient)) / radius, shortfall


def _quadratic_in_ball(hessian: Floats, pull: Floats, radius: float) -> Floats:
    """The minimiser of w.hessian.w / 2 - pull.w in the ball, by bisecting on the multiplier."""
    curvatures, axes = np.linalg.eigh(hessian)
    # Collinear features leave flat directions, along which rounding must not push the weights.
    kept = curvatures > 1e-14 * curvatures[-1]
    curvatures, axes = curvatures[kept], axes[:, kept]
    pull = pull @ axes
    low = high = 0.0
    if np.linalg.norm(pull / curvatures) > radius:
        high = float(np.linalg.norm(pull)) / radius
        while low < (middle := (low + high) / 2) < high:
            if np.linalg.norm(pull / (curvatures + middle)) > radius:
                low = middle
            else:
                high = middle
    return np.asarray(axes @ (pull / (curvatures + high)))
