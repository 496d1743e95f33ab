"""The log loss of weighted features, its derivatives, and Newton's method on them."""

from math import exp, log
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import Floats, Ints, kernel, step

RIDGE = 0.3
"""Stands in for the bits that larger points cost, and keeps a perfect split's weight finite."""
_KNEE = 2.5
"""Past this size of a coefficient the ridge grows as a logarithm, as those bits do."""
_TOLERANCE = 0.01
_MOST_STEPS = 25
_BLOCK = 4
"""The rows that update the Hessian together. A layout's rows come in whole words of 64."""


class Targets(NamedTuple):
    shares: Floats
    """By row and label: 1 for a row's own label, or the chances that are to be matched."""
    weights: Floats
    """Of each row, in rows' worth of evidence."""

    @property
    def label_count(self) -> int:
        return int(self.shares.shape[1])


class Quadratic(NamedTuple):
    """The second-order expansion of the loss at some coefficients, in nats."""

    coefficients: Floats
    loss: float
    gradient: Floats
    """That of the log-likelihood, and so the direction in which the loss falls."""
    hessian: Floats
    """That of the loss."""
    chances: Floats
    """By row and label."""


def quadratic(rows: Targets, features: Floats, owners: Ints, at: Floats, ridge: float) -> Quadratic:
    """`features` is by row and term. Each term adds to the log odds of the label that owns it."""
    size = len(owners)
    damping = 1 + np.square(at / _KNEE)
    gradient, hessian = -ridge * at / damping, np.zeros((size, size))
    chances = np.empty((len(features), rows.label_count))
    loss = _derive(
        rows, features, owners, at, chances, gradient, hessian, np.empty((2, _BLOCK, size))
    )
    hessian += np.tril(hessian, -1).T + np.diag(ridge / damping)
    return Quadratic(
        at, loss + ridge * _KNEE**2 * float(np.log(damping).sum()) / 2, gradient, hessian, chances
    )


def minimise(
    rows: Targets, features: Floats, owners: Ints, start: Floats, fixed: int = 0
) -> tuple[Quadratic, int]:
    """The least loss under the ridge, and the number of passes over the rows that it took.

    The first `fixed` coefficients stay as they are.
    """
    best, passes, radius = quadratic(rows, features, owners, start, RIDGE), 1, 4.0
    while passes < _MOST_STEPS:
        newton_step = np.zeros(len(start))
        newton_step[fixed:] = np.linalg.solve(best.hessian[fixed:, fixed:], best.gradient[fixed:])
        if (newton_step * best.gradient).sum() < 2 * _TOLERANCE:
            break
        longest = abs(newton_step).max()
        ahead = best.coefficients + newton_step * min(1, radius / longest)
        tried, passes = quadratic(rows, features, owners, ahead, RIDGE), passes + 1
        if tried.loss < best.loss:
            best, radius = tried, 2 * radius
        else:
            radius = min(radius, longest) / 3
    return best, passes


@kernel
def _derive(
    rows: Targets,
    features: Floats,
    owners: Ints,
    at: Floats,
    chances: Floats,
    gradient: Floats,
    hessian: Floats,
    scratch: Floats,
) -> float:
    """Adds to `gradient` and to the lower triangle of `hessian`, and fills in `chances`."""
    loss, size, shared, spread = 0.0, len(owners), scratch[0], scratch[1]
    for first in range(0, len(features), _BLOCK):
        for place in range(_BLOCK):
            row = first + place
            loss += rows.weights[row] * _fill_chances(
                features[row], owners, at, rows.shares[row], chances[row]
            )
            for term in range(size):
                shared[place, term] = features[row, term] * chances[row, owners[term]]
        owner, a, b, c, d = -1, spread[0], spread[1], spread[2], spread[3]
        for term in range(size):
            for place in range(_BLOCK if owners[term] != owner else 0):
                values, line = features[first + place], spread[place]
                weight = rows.weights[first + place]
                for other in range(size):
                    line[other] = weight * (
                        values[other] * (owners[other] == owners[term]) - shared[place, other]
                    )
            owner = owners[term]
            for row in range(first, first + _BLOCK):
                gradient[term] += rows.weights[row] * (
                    features[row, term] * rows.shares[row, owner] - shared[row - first, term]
                )
            p, q, r = shared[0, term], shared[1, term], shared[2, term]
            s, line = shared[3, term], hessian[term]
            for other in range(term + 1 if p or q or r or s else 0):
                line[other] += (p * a[other] + q * b[other]) + (r * c[other] + s * d[other])
    return loss


@step
def _fill_chances(
    values: Floats, owners: Ints, at: Floats, shares: Floats, chances: Floats
) -> float:
    """Those of one row. Returns its loss."""
    for label in range(len(chances)):
        chances[label] = 0
    running = 0.0
    for term in range(len(owners)):
        running += values[term] * at[term]
        if term + 1 == len(owners) or owners[term + 1] != owners[term]:
            chances[owners[term]] += running
            running = 0.0
    most, total = chances[0], 0.0
    for label in range(len(chances)):
        most = max(most, chances[label])
    behind = 0.0
    for label in range(len(chances)):
        behind += shares[label] * (most - chances[label])
        chances[label] = exp(chances[label] - most) if chances[label] < most else 1.0
        total += chances[label]
    for label in range(len(chances)):
        chances[label] /= total
    return float(log(total) + behind)
