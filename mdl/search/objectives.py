"""The objectives, each of which trades errors against bits in its own way."""

from collections.abc import Sequence
from fractions import Fraction
from math import inf, lgamma, log, log2, sqrt

from mdl import bounds

OBJECTIVES = ("linear", "occam", "srm", "bound", "two-part", "consistent")
SCORECARD_OBJECTIVES = (*OBJECTIVES[:-1], "predictive")
MILLIBITS = 1000
"""A scorecard's loss is a whole number of thousandths of a bit."""


def effective_rows(total: int, squares: float, weight: int) -> tuple[float, float]:
    """How many equal rows are worth a label's rows, and the weight of each.

    `total` and `squares` sum their weights and the squares of those. `weight` is the label's.
    """
    if total == squares:
        return total, weight
    return total**2 / squares, weight * squares / total


class Objectives:
    """The objectives on one table. Errors come weighted, and each label has `effective_rows`."""

    def __init__(
        self, sizes: Sequence[float], weights: Sequence[float], delta: float, rate: float | None
    ) -> None:
        totals = [round(size * weight) for size, weight in zip(sizes, weights, strict=True)]
        self.total = sum(totals)
        self.constant_errors = self.total - max(totals)
        # Weighting a row up must not pass for having seen more rows.
        self.rows = self.total**2 / sum(t * w for t, w in zip(totals, weights, strict=True))
        self._delta = delta
        self.rate = sqrt(log(2) / (2 * self.rows)) if rate is None else rate

    def value(self, name: str, errors: int, bits: int) -> float:
        """Never falls as errors or bits rise. Infinite for a program that does not compete."""
        # Sums of the true weights may be too large for a float to hold exactly.
        if errors > self.constant_errors + self.total // 10**13:
            return inf
        m, share = self.rows, errors / self.total
        match name:
            case "linear":
                # Rounded once, so that the order of values never contradicts the exact one.
                return float(Fraction(errors, self.total) + Fraction(self.rate) * bits)
            case "occam":
                return share + bounds.mdl_penalty(m, bits)
            case "srm":
                return share + bounds.mean_penalty(m, bits)
            case "bound":
                return bounds.binomial_upper(errors * m / self.total, m, self._delta, bits)
            case "two-part":
                e, e0 = errors * m / self.total, self.constant_errors * m / self.total
                choices = (lgamma(m + 1) - lgamma(e + 1) - lgamma(m - e + 1)) / log(2)
                return bits + choices + e * log2(max(1, e0 / (m - e0)))
        return inf if errors else float(bits)

    def bits_per_error(self, name: str, errors: int, bits: int) -> float:
        """What the objective would pay, near this point, for one unit of error less."""
        errors = min(errors, self.constant_errors)
        step = max(errors // 8, 1)
        fewer, here = max(errors - step, 0), max(errors, step)
        if name == "consistent" or here > self.constant_errors:
            return inf
        per_error = (self.value(name, here, bits) - self.value(name, fewer, bits)) / step
        per_bit = self.value(name, fewer, bits + 1) - self.value(name, fewer, bits)
        return per_error / per_bit if per_bit > 0 else inf
