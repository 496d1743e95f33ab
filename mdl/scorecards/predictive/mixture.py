"""The Bayesian mixture of logistic or softmax regressions, by Laplace's approximation.

Each coefficient has a Gaussian prior, whose variance is that of its kind of feature times a factor
for its source. MacKay's updates set both by the evidence, under heavy-tailed priors of their own.
"""

from collections.abc import Collection, Sequence
from math import log
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from mdl.kernels.jit import Floats, Ints
from mdl.scorecards.likelihood import Targets
from mdl.scorecards.predictive.discoveries import FitResiduals
from mdl.scorecards.predictive.features import Block, Kind
from mdl.search import estimates
from mdl.search.budget import Budget

_DEVIATIONS = {Kind.LINE: 0.35, Kind.STEP: 0.12, Kind.FOUND: 0.7, Kind.SELECTED: 2.0}
"""Where the prior of each kind starts, in log odds."""
_TALL_ROWS, _SETTLED = 30_000, 0.02
"""With so many rows the prior matters little, so a fit ends once the log odds move by less."""
_FREEDOM = 2
"""The degrees of freedom of the priors on the variances and on the factors."""
_INTERCEPT_VARIANCE = 100.0
_LARGEST_VARIANCE = 400.0


class Mixture:
    def __init__(self, rows: Targets, budget: Budget, unshrunk: Collection[object] = ()) -> None:
        """The evidence may not lower the factor of an `unshrunk` source."""
        self._rows = rows
        self._budget = budget
        self._unshrunk = unshrunk
        labels = rows.label_count
        # Of two labels one keeps the log odds 0. More are treated alike.
        self._free = range(labels == 2, labels)
        self._features = np.ones((len(rows.weights), 1))
        self._kinds = np.zeros(0, dtype=np.int64)
        self._sources = np.zeros(0, dtype=np.int64)
        self._source_numbers: dict[object, int] = {}
        self._kind_variances = np.square([*_DEVIATIONS.values()])
        self._factors = np.zeros(0)
        sizes = np.log(rows.weights @ rows.shares + 0.5)
        self._mode = (sizes - (sizes[0] if labels == 2 else sizes.mean()))[None, :]
        """By feature and label. The first feature is the intercept."""
        self._odds = self._features @ self._mode
        self._posterior: dict[int, Floats] = {}
        """For each free label, the posterior variances of its coefficients."""
        self._occam: dict[int, float] = {}
        """Likewise, the log of the prior's volume over the posterior's."""

    def copy(self) -> Self:
        duplicate = object.__new__(type(self))
        duplicate.__dict__ = {
            k: v.copy() if hasattr(v, "copy") else v for k, v in vars(self).items()
        }
        return duplicate

    def add(self, blocks: Sequence[Block]) -> None:
        numbers = self._source_numbers
        for source, kind, values in blocks:
            number = numbers.setdefault(source, len(numbers))
            self._kinds = np.append(self._kinds, [kind] * values.shape[1])
            self._sources = np.append(self._sources, [number] * values.shape[1])
        weights = self._rows.weights
        centred = (b.values - weights @ b.values / weights.sum() for b in blocks)
        self._features = np.hstack([self._features, *centred])
        self._factors = np.append(self._factors, np.ones(len(numbers) - len(self._factors)))
        added = self._features.shape[1] - len(self._mode)
        self._mode = np.vstack([self._mode, np.zeros((added, self._mode.shape[1]))])

    def remove(self, source: object) -> None:
        kept = self._sources != self._source_numbers[source]
        self._kinds, self._sources = self._kinds[kept], self._sources[kept]
        kept = np.append(True, kept)
        self._features, self._mode = self._features[:, kept], self._mode[kept]
        self._odds = self._features @ self._mode

    @property
    def _variances(self) -> Floats:
        own = self._kind_variances[self._kinds] * self._factors[self._sources]
        return np.append(_INTERCEPT_VARIANCE, np.minimum(own, _LARGEST_VARIANCE))

    @property
    def code_length(self) -> float:
        """The bits of the labels under the mixture."""
        return round((self._cost(self._odds, self._mode) + sum(self._occam.values())) / log(2), 4)

    def _cost(self, odds: Floats, mode: Floats) -> float:
        losses = -(self._rows.shares * log_softmax(odds)).sum(axis=1)
        return float(self._rows.weights @ losses + (mode**2).sum(axis=1) @ (0.5 / self._variances))

    def fit(self, rounds: int) -> None:
        """Each round moves toward the mode, and all but the first and last update the prior."""
        is_tall = len(self._odds) >= _TALL_ROWS
        for number in range(rounds):
            before = self._odds
            for label in self._free:
                if not self._budget.stopped:
                    self._newton_step(label)
            if self._budget.stopped:
                return
            if len(self._free) > 1:
                # A shift of all labels changes no chance, so the prior alone decides it.
                self._mode -= self._mode.mean(axis=1, keepdims=True)
                self._odds = self._features @ self._mode
            if is_tall and number > 1 and np.square(self._odds - before).mean() < _SETTLED**2:
                return
            if 0 < number < rounds - 1:
                self._update_prior()

    def _newton_step(self, label: int) -> None:
        """On one label's coefficients, with the others as they are."""
        features, (shares, weights), variances = self._features, self._rows, self._variances
        chances = self.chances[:, label]
        gradient = (weights * (chances - shares[:, label])) @ features
        gradient += self._mode[:, label] / variances
        scaled = features * np.sqrt(weights * chances * (1 - chances))[:, None]
        factor = cho_factor(scaled.T @ scaled + np.diag(1 / variances), check_finite=False)
        self._posterior[label] = np.square(np.triu(lapack.dtrtri(factor[0])[0])).sum(axis=1)
        self._occam[label] = float(np.log(np.diag(factor[0]) * np.sqrt(variances)).sum())
        stride = -cho_solve(factor, gradient, check_finite=False)
        change, before = features @ stride, self._cost(self._odds, self._mode)
        for length in (1, 0.4, 0.1, 0.02):
            odds, mode = self._odds.copy(), self._mode.copy()
            odds[:, label] += length * change
            mode[:, label] += length * stride
            if self._cost(odds, mode) <= before:
                self._odds, self._mode = odds, mode
                break
        rows, size = features.shape
        self._budget.spend(estimates.NEWTON_STEP(rows + size, size * size + 3000 * len(shares[0])))

    def _update_prior(self) -> None:
        variances, labels = self._variances[1:], len(self._free)
        posterior = np.sum([*self._posterior.values()], axis=0)[1:]
        # How many of each feature's coefficients the rows determine. One of many is redundant.
        determined = (labels - posterior / variances) * (1 if labels == 1 else 1 - 1 / labels)
        squares = np.square(self._mode[1:]).sum(axis=1)

        def updated(groups: Ints, others: Floats, prior: Floats) -> Floats:
            spread = np.bincount(groups, squares / others, len(prior)) + _FREEDOM * prior
            return np.asarray(spread / (np.bincount(groups, determined, len(prior)) + _FREEDOM))

        kinds, sources = self._kinds, self._sources
        self._factors = updated(sources, self._kind_variances[kinds], np.ones_like(self._factors))
        for source in self._source_numbers.keys() & self._unshrunk:
            number = self._source_numbers[source]
            self._factors[number] = max(self._factors[number], 1)
        starts = np.square([*_DEVIATIONS.values()])
        self._kind_variances = updated(kinds, self._factors[sources], starts)

    @property
    def residuals(self) -> FitResiduals:
        chances, weights = self.chances, self._rows.weights[:, None]
        return FitResiduals(
            weights * (self._rows.shares - chances), weights * chances * (1 - chances)
        )

    @property
    def chances(self) -> Floats:
        """By row and label, at the mode."""
        return np.exp(log_softmax(self._odds))


def log_softmax(odds: Floats) -> Floats:
    """Ten times as fast as scipy's on a few labels."""
    by_label = np.ascontiguousarray(odds.T)
    by_label = by_label - by_label.max(axis=0)
    return np.asarray(by_label - np.log(np.exp(by_label).sum(axis=0))).T
