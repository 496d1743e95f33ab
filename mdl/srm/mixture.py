"""The Bayesian mixture of finitely many predictors, with the prior 2^-bits."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdl.bounds import kraft_sum
from mdl.bounds.checks import at_least
from mdl.data.table import Floats
from mdl.errors import MdlError

_BATCH_CELLS = 1_000_000


class Mixture:
    """Weighs each member by 2^-bits times the probability that it gave to the labels so far.

    Labels are the codes 0 to `labels` - 1. The members' `predictions` come either as probabilities,
    shaped (members, rows, labels), or as codes, shaped (members, rows). A code stands for that
    label with probability 1 - `noise`, the rest being shared evenly among the others. `noise` is
    one number or one per member, fixed in advance. All losses are in bits.
    """

    bits: Floats
    member_losses: Floats

    def __init__(self, bits: ArrayLike, labels: int = 2, noise: ArrayLike = 0.05) -> None:
        self.bits = np.array(bits, dtype=np.float64)
        if self.bits.ndim != 1 or not self.bits.size:
            raise MdlError("bits must list one length per member, and at least one")
        if (total := kraft_sum(self.bits.tolist())) > 1 + 1e-12:
            raise MdlError(f"no prefix-free code has these lengths: the Kraft sum is {total:.12g}")
        at_least(2, labels=labels)
        rates = np.array(noise, dtype=np.float64)
        if rates.shape not in ((), self.bits.shape) or not np.all((rates >= 0) & (rates <= 1)):
            raise MdlError("noise must be a number between 0 and 1, or one such per member")
        self._labels = labels
        self._noise = np.broadcast_to(rates, self.bits.shape)[:, None]
        self.member_losses = np.zeros_like(self.bits)

    @property
    def loss(self) -> float:
        """The mixture's total log loss, each label having been predicted from the earlier ones."""
        return float(_mixed_bits(self.bits + self.member_losses) - _mixed_bits(self.bits))

    @property
    def regret(self) -> Floats:
        """How far `loss` exceeds each member's: on any sequence, at most the member's bits."""
        return self.loss - self.member_losses

    @property
    def weights(self) -> Floats:
        """The posterior. Its mode is the member with the least bits + loss."""
        costs = self.bits + self.member_losses
        weights: Floats = np.exp2(costs.min() - costs)
        return weights / float(weights.sum())

    def update(self, predictions: ArrayLike, y: ArrayLike) -> Floats:
        """Learn from the labels y in order, and return the loss on each before it was seen."""
        said, codes = self._checked(predictions), np.asarray(y)
        if codes.shape != (said.shape[1],):
            raise MdlError(
                f"there are {said.shape[1]} predicted rows, but y has shape {codes.shape}"
            )
        codes = self._checked_codes(codes, "y")
        totals = self.member_losses
        mixed = [_mixed_bits((self.bits + totals)[:, None])]
        for rows in self._batches(len(codes)):
            with np.errstate(divide="ignore"):
                losses = -np.log2(self._likelihoods(said[:, rows], codes[rows]))
            running = totals[:, None] + losses.cumsum(axis=1)
            totals = running[:, -1].copy()
            if totals.min() == math.inf:
                raise MdlError(
                    "every member has given probability 0 to some label; allow for noise"
                )
            mixed.append(_mixed_bits(self.bits[:, None] + running))
        self.member_losses = totals
        return np.diff(np.concatenate(mixed))

    def predict_proba(self, predictions: ArrayLike) -> Floats:
        """The probability of each label, shaped (rows, labels), under the present weights."""
        said, weights = self._checked(predictions), self.weights
        probabilities = np.empty((said.shape[1], self._labels))
        for rows in self._batches(said.shape[1]):
            for label in range(self._labels):
                codes = np.full(rows.stop - rows.start, label)
                probabilities[rows, label] = weights @ self._likelihoods(said[:, rows], codes)
        return probabilities

    def _batches(self, rows: int) -> list[slice]:
        size = max(1, _BATCH_CELLS // len(self.bits))
        return [slice(start, min(rows, start + size)) for start in range(0, rows, size)]

    def _likelihoods(self, said: NDArray[Any], codes: NDArray[Any]) -> Floats:
        if said.ndim == 2:
            return np.where(said == codes, 1 - self._noise, self._noise / (self._labels - 1))
        return np.asarray(said[:, np.arange(len(codes)), codes], dtype=np.float64)

    def _checked(self, predictions: ArrayLike) -> NDArray[Any]:
        said, members = np.asarray(predictions), len(self.bits)
        if said.ndim < 2 or len(said) != members or said.shape[2:] not in ((), (self._labels,)):
            raise MdlError(
                f"predictions must have shape ({members}, rows) or "
                f"({members}, rows, {self._labels}), not {said.shape}"
            )
        if said.ndim == 2:
            return self._checked_codes(said, "a matrix of predictions")
        if not (np.all(said >= 0) and np.allclose(said.sum(axis=2), 1, rtol=0, atol=1e-6)):
            raise MdlError("a member's probabilities for a row must be nonnegative and sum to 1")
        return said

    def _checked_codes(self, codes: NDArray[Any], what: str) -> NDArray[Any]:
        if codes.size and (
            codes.dtype.kind not in "biu" or codes.min() < 0 or codes.max() >= self._labels
        ):
            raise MdlError(f"{what} must hold integer label codes from 0 to {self._labels - 1}")
        return codes.view(np.uint8) if codes.dtype == bool else codes


def _mixed_bits(costs: Floats) -> Floats:
    """-log2 of the sum of 2^-cost over the members."""
    least = costs.min(axis=0)
    return np.asarray(least - np.log2(np.exp2(least - costs).sum(axis=0)))
