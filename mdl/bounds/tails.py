"""Upper bounds on the true loss itself, from inverting a tail probability.

Both solve for the shift s = ln((1 - q) / (1 - p)) from the observed rate q to the bound p. Minus
the log of either tail is convex and increasing in s, so after its first step Newton's method stays
above the root: wherever it stops, the answer is on the safe side.
"""

import math
from collections.abc import Callable
from itertools import count

from mdl.bounds.checks import at_least, nats_of, positive
from mdl.errors import MdlError

_ROUND_UP = 1 + 1e-12
"""Covers the rounding error of the evaluation, which is about a hundred times smaller."""
_SATURATED = 40.0
"""Beyond this shift p rounds to 1."""
_MAX_STEPS = 60


def kl_upper(q: float, m: float, delta: float, bits: float = 0) -> float:
    """A bound on the true loss of a `bits`-bit predictor with mean loss q, for losses in [0, 1]."""
    positive(m=m)
    if not 0 <= q <= 1:
        raise MdlError(f"q is a mean loss and must lie between 0 and 1, not {q}")

    def step(shift: float) -> float:
        rise = _rise(q, shift)
        return (per_row - _divergence(q, shift)) * (q + rise) / rise

    per_row = nats_of(delta, bits) / m
    return _solve(q, per_row, step)


def binomial_upper(errors: float, m: float, delta: float, bits: float = 0) -> float:
    """A bound on the true error rate of a `bits`-bit classifier with `errors` errors on m rows.

    It is the p at which so few errors have probability delta 2^-bits, rounded up, and never below
    errors / m. Fractional counts interpolate through the incomplete beta function; that serves to
    rank classifiers under weights, but only whole counts give a guarantee.
    """
    at_least(0, errors=errors, m=m)
    nats = nats_of(delta, bits)
    if errors >= m:
        return 1.0
    errors, m = float(errors), float(m)
    q, right = errors / m, m - errors
    log_peak = _stirling_rest(m) - _stirling_rest(errors) - _stirling_rest(right)

    def step(shift: float) -> float:
        odds = (1 - q) * math.exp(-shift) / (q + _rise(q, shift))
        ratio = _tail_over_mass(errors, right, odds)
        log_tail = log_peak - m * _divergence(q, shift) + math.log(ratio)
        return (nats + log_tail) * ratio / right

    return _solve(q, nats / m, step)


def _solve(q: float, per_row: float, newton_step: Callable[[float], float]) -> float:
    if q == 1:
        return 1.0
    shift = min(_SATURATED, math.sqrt(2 * per_row * q / (1 - q)) + per_row / (1 - q))
    if q > 0:
        for _ in range(_MAX_STEPS):
            previous, shift = shift, min(_SATURATED, max(0.0, shift + newton_step(shift)))
            # Convergence is quadratic, so the error left is near the square of this.
            if abs(shift - previous) <= 1e-7 * shift or shift == 0:
                break
    return min(1.0, (q + _rise(q, shift)) * _ROUND_UP)


def _rise(q: float, shift: float) -> float:
    """p - q."""
    return (q - 1) * math.expm1(-shift)


def _divergence(q: float, shift: float) -> float:
    """The Kullback-Leibler divergence of a coin of bias q from one of bias p."""
    # The floor keeps the quotient finite for a subnormal q, whose term is negligible anyway.
    return (1 - q) * shift - q * math.log1p(_rise(q, shift) / max(q, 1e-300))


def _stirling_rest(n: float) -> float:
    """ln n! - (n ln n - n). Taking it from lgamma would lose eight digits at ten million."""
    if n < 20:
        return math.lgamma(n + 1) - n * math.log(n) + n if n else 0.0
    r = 1 / (n * n)
    series = 1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))
    return math.log(2 * math.pi * n) / 2 + series / n


def _tail_over_mass(errors: float, right: float, odds: float) -> float:
    """P[X <= errors] / P[X = errors] for a binomial X over errors + right rows; odds = (1 - p) / p.

    The ratio is 2F1(-errors, 1; right + 1; -odds). Gauss's continued fraction for it, evaluated by
    Lentz's method, takes tens of terms where the plain sum takes thousands.
    """
    value, upper, lower = 1.0, 1.0, math.inf
    for n in count():
        base = right + 2 * n
        odd = -odds * (right + n) / base * (errors - n) / (base + 1)
        even = odds * (n + 1) * (right + errors + n + 1) / ((base + 1) * (base + 2))
        for term in (odd, even):
            upper, lower = 1 + term / upper, 1 + term / lower
            value *= lower / upper
        if not abs(lower / upper - 1) > 1e-15:
            break
    return value
