"""Classifiers that take the sign of a polynomial, by degree.

Minimising their errors is NP-hard once the dimension is free. On a line it is done exactly;
elsewhere smooth stand-ins are minimised, and a fit is called exact only where that is proved.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdl.bounds.checks import at_least
from mdl.data.table import Floats, Table
from mdl.options import DELTA
from mdl.srm.classes import Fit, ModelClass
from mdl.srm.sample import Codes, Encoding, Sample, read_sample
from mdl.srm.selection import Selection, Variant
from mdl.srm.selector import select, with_known_range

_MOST_TERMS = 1000
_BATCH_ROWS = 20_000
"""The most rows that are expanded into terms at once, and so the most that guide a smooth fit."""


@dataclass(frozen=True, eq=False)
class _Factored:
    """A polynomial of the first coordinate, by its roots. Only its sign is computed."""

    sign: int
    roots: tuple[float, ...] = ()

    def __call__(self, points: Floats) -> Floats:
        signs = np.full(len(points), float(self.sign))
        for root in self.roots:
            signs *= np.sign(points[:, 0] - root)
        return signs


@dataclass(frozen=True, eq=False)
class _Expanded:
    """A polynomial of (point - centre) / scale, by its coefficients in the order of `_terms`."""

    degree: int
    centre: Floats
    scale: Floats
    coefficients: Floats

    def __call__(self, points: Floats) -> Floats:
        batches = np.array_split(points, 1 + len(points) // _BATCH_ROWS)
        scaled = ((batch - self.centre) / self.scale for batch in batches)
        return np.concatenate([_terms(batch, self.degree) @ self.coefficients for batch in scaled])


@dataclass(frozen=True, eq=False)
class Polynomial:
    encoding: Encoding
    degree: int
    """That of its class; its own may be lower."""
    function: Callable[[Floats], Floats]
    """Positive at the points that get the second label."""

    def predict(self, X: Any) -> NDArray[Any]:
        return self.encoding.labels[(self.function(self.encoding.points(X)) > 0).astype(np.intp)]


def polynomial(
    X: ArrayLike | Table,
    y: ArrayLike | None = None,
    *,
    delta: float = DELTA,
    labels: ArrayLike | None = None,
    variant: Variant = "delta",
    max_degree: int = 12,
) -> Selection[Polynomial]:
    """Choose the degree of a polynomial classifier for two labels.

    Degrees with over 1,000 terms are left out. An oracle is exact at degree 0, in one dimension,
    and when its only errors are those forced by equal points with different labels.
    """
    at_least(0, max_degree=max_degree)
    sample = read_sample(X, y, labels)
    sample.need_two_labels("polynomial")
    m, dimensions = sample.points.shape

    @cache
    def forced_errors() -> int:
        return int(_label_counts(sample.points, sample.codes)[1].min(axis=0).sum())

    @cache
    def oracle(degree: int) -> Fit[Polynomial]:
        candidates: list[Callable[[Floats], Floats]]
        if degree == 0:
            candidates = [_Factored(-1), _Factored(1)]
            least = int(np.bincount(sample.codes, None, 2).min())
        elif dimensions == 1:
            best, least = _best_on_line(sample, degree)
            candidates = [best]
        else:
            candidates = [oracle(degree - 1).model.function, *_smooth_fits(sample, degree)]
            least = forced_errors()
        errors = [int(np.sum((each(sample.points) > 0) != sample.codes)) for each in candidates]
        model = Polynomial(sample.encoding, degree, candidates[errors.index(min(errors))])
        return Fit(model, min(errors) / m, exact=min(errors) == least)

    classes = [
        ModelClass(f"degree {degree}", partial(oracle, degree), vc=terms)
        for degree in range(max_degree + 1)
        if (terms := math.comb(dimensions + degree, degree)) <= _MOST_TERMS
    ]
    selection = with_known_range(select(classes, m, delta, variant=variant))
    if selection.stopped == "exhausted":
        capped = f"The family ends at degree {len(classes) - 1}, by its limits on degree and terms."
        sample = replace(sample, notices=(*sample.notices, capped))
    return sample.annotate(selection, "error rate")


def _label_counts(points: Floats, codes: Codes) -> tuple[Floats, Codes]:
    """The distinct points in order, and a row for each label of how often each point has it."""
    order = np.lexsort(points.T)
    points, codes = points[order], codes[order]
    starts = np.flatnonzero(np.r_[True, (points[1:] != points[:-1]).any(axis=1)])
    return points[starts], np.add.reduceat(np.stack([1 - codes, codes]), starts, axis=1)


def _best_on_line(sample: Sample, degree: int) -> tuple[_Factored, int]:
    """The best polynomial and its errors. It can change sign `degree` times, anywhere."""
    points, counts = _label_counts(sample.points, sample.codes)
    values = points[:, 0]
    # wrong[label, i]: the errors of saying `label` for the first i values.
    wrong = np.pad(counts[::-1].cumsum(axis=1), ((0, 0), (1, 0)))
    # least[j][label, i]: the fewest errors on the first i, with j changes that end at `label`.
    least = [wrong]
    for _ in range(degree):
        least.append(wrong + np.minimum.accumulate(least[-1][::-1] - wrong, axis=1))
    label, end = int(least[-1][:, -1].argmin()), len(values)
    errors, sign, roots = int(least[-1][label, end]), 2 * label - 1, []
    for earlier in reversed(least[:-1]):
        end = int((earlier[1 - label, : end + 1] - wrong[label, : end + 1]).argmin())
        label = 1 - label
        if end == len(values):
            sign = -sign
        elif end > 0:
            roots.append(float(values[end - 1] / 2 + values[end] / 2))
    return _Factored(sign, tuple(roots)), errors


def _terms(points: Floats, degree: int) -> Floats:
    """All monomials up to the degree, the constant first."""
    terms: dict[tuple[int, ...], Floats] = {(): np.ones(len(points))}
    for power in range(1, degree + 1):
        for axes in combinations_with_replacement(range(points.shape[1]), power):
            terms[axes] = terms[axes[:-1]] * points[:, axes[-1]]
    return np.array(list(terms.values())).T


def _smooth_fits(sample: Sample, degree: int) -> list[_Expanded]:
    """Minimise log loss, then sigmoid loss, which comes nearer to counting errors."""
    from scipy.optimize import minimize
    from scipy.special import expit

    rows = np.random.default_rng(0).permutation(len(sample.codes))[:_BATCH_ROWS]
    # Shifting and scaling map the class onto itself, so they may depend on the rows.
    low, high = sample.points.min(axis=0) / 2, sample.points.max(axis=0) / 2
    centre, scale = low + high, np.where(high > low, high - low, 1)
    signs = 2 * sample.codes[rows, None] - 1
    signed = signs * _terms((sample.points[rows] - centre) / scale, degree)
    # Monomials are nearly collinear, which stalls the optimiser unless they are whitened.
    variances, axes = np.linalg.eigh(signed.T @ signed / len(rows))
    kept = variances > 1e-13 * variances[-1]
    whiten = axes[:, kept] / np.sqrt(variances[kept])
    signed = signed @ whiten

    def log_loss(weights: Floats) -> tuple[float, Floats]:
        margins = signed @ weights
        return np.logaddexp(0, -margins).sum(), -expit(-margins) @ signed

    def sigmoid_loss(weights: Floats) -> tuple[float, Floats]:
        losses = expit(-(signed @ weights))
        return losses.sum(), (losses * (losses - 1)) @ signed

    fits, weights = [], np.zeros(whiten.shape[1])
    for loss in (log_loss, sigmoid_loss):
        weights = minimize(loss, weights, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
        fits.append(_Expanded(degree, centre, scale, whiten @ weights))
    return fits
