"""Gaps: with probability 1 - delta, true loss <= training loss + gap for a whole class at once.

Everywhere `m` counts independent rows and `span` is the width of the range of the loss.
"""

import math

from mdl.bounds.checks import at_least, nats_of, positive
from mdl.bounds.lengths import deflate_bits, weight_quadratic


def deviation(m: float, nats: float, span: float = 1) -> float:
    """How far a mean of m losses strays to one side with probability exp(-nats), by Hoeffding."""
    positive(m=m)
    at_least(0, span=span)
    return span * math.sqrt(nats / (2 * m))


def occam_gap(m: float, delta: float, bits: float, span: float = 1) -> float:
    """The gap of a predictor whose codeword in a prefix-free code has `bits` bits."""
    return deviation(m, nats_of(delta, bits), span)


def deflate_gap(m: float, delta: float, source: str | bytes, span: float = 1) -> float:
    """The Occam gap of a predictor given as self-contained source code."""
    return occam_gap(m, delta, deflate_bits(source), span)


def finite_gap(m: float, delta: float, size: int, span: float = 1) -> float:
    """The gap of a class of `size` predictors, such as the candidates on a validation set."""
    at_least(1, size=size)
    return occam_gap(m, delta, math.log2(size), span)


def rademacher_gap(m: float, delta: float, rad: float, span: float = 1) -> float:
    """The gap of a class whose losses have expected Rademacher complexity `rad` or less."""
    at_least(0, rad=rad)
    return 2 * rad + deviation(m, nats_of(delta), span)


def vc_rademacher(m: float, vc: int) -> float:
    """A bound on the Rademacher complexity of the 0-1 losses of a class of VC dimension `vc`."""
    positive(m=m)
    at_least(0, vc=vc)
    if vc == 0:
        return 0.0
    log_growth = vc * (1 + math.log(m / vc)) if m >= vc else m * math.log(2)
    return math.sqrt(log_growth / (2 * m))


def vc_gap(m: float, delta: float, vc: int) -> float:
    """The gap in error rate of a class of two-label classifiers of VC dimension `vc`."""
    return rademacher_gap(m, delta, vc_rademacher(m, vc))


def logistic_gap(m: float, delta: float, norm: float, C: float) -> float:
    """The gap in log loss of a weight vector of this norm, if no possible row is longer than C.

    It holds over all the balls of radius 2, 4, 8, ... together.
    """
    positive(m=m, C=C)
    at_least(0, norm=norm)
    # frexp is exact, where log2 would round a norm just outside a ball onto its edge.
    fraction, exponent = math.frexp(norm)
    k = max(1, exponent - (fraction == 0.5))
    span = C * 2.0**k
    return 2 * span / math.sqrt(m) + deviation(
        m, nats_of(delta, -math.log2(weight_quadratic(k))), span
    )
