"""Penalties to add to the training loss, and what their exact minimiser is guaranteed.

An excess x says that, with probability 1 - delta, the selected predictor's true loss is within x
of that of any one rival fixed in advance. Its arguments describe the rival.
"""

import math

from mdl.bounds.checks import at_least, nats_of, positive
from mdl.bounds.gaps import deviation

_LN2 = math.log(2)


def srm_excess(m: float, delta: float, penalty: float, span: float = 1) -> float:
    """The excess of structural risk minimisation. It and `penalty` must both use delta / 2."""
    at_least(0, penalty=penalty)
    return penalty + deviation(m, nats_of(delta, 1), span)


def free_penalty(m: float, k: int, rad: float, span: float = 1) -> float:
    """The penalty of class k that needs no delta. All classes must share one span."""
    at_least(1, k=k)
    at_least(0, rad=rad)
    return 2 * rad + deviation(m, 2 * math.log(k), span)


def free_gap(m: float, delta: float, k: int, rad: float, span: float = 1) -> float:
    """The gap that goes with `free_penalty`, for all classes at once."""
    return free_penalty(m, k, rad, span) + deviation(m, 0.5 + nats_of(delta), span)


def free_excess(m: float, delta: float, k: int, rad: float, span: float = 1) -> float:
    """The excess of the minimiser of training loss + `free_penalty`."""
    return free_penalty(m, k, rad, span) + 2 * deviation(m, nats_of(delta, math.log2(3)), span)


def mdl_penalty(m: float, bits: float, span: float = 1) -> float:
    """The penalty of minimum description length, which grows as the root of the length."""
    at_least(0, bits=bits)
    return deviation(m, bits * _LN2, span)


def mdl_excess(m: float, delta: float, bits: float, span: float = 1) -> float:
    """The excess of the minimiser of training loss + `mdl_penalty`."""
    return mdl_penalty(m, bits, span) + 2 * deviation(m, nats_of(delta, 1), span)


def mdl_sample_size(eps: float, delta: float, bits: float, span: float = 1) -> int:
    """The fewest rows that bring `mdl_excess` down to eps."""
    positive(eps=eps)
    return math.ceil((mdl_excess(1, delta, bits, span) / eps) ** 2)


def linear_penalty(m: float, bits: float, span: float = 1) -> float:
    """A fixed price per bit. From one bit up it is no less than `mdl_penalty`."""
    at_least(0, bits=bits)
    return bits * deviation(m, _LN2, span)


def linear_excess(m: float, delta: float, bits: float, span: float = 1) -> float:
    """The excess of the minimiser of training loss + `linear_penalty`."""
    return linear_penalty(m, bits, span) + 2 * deviation(m, nats_of(delta, 1), span)


def mean_penalty(m: float, bits: float) -> float:
    """The penalty with a guarantee in expectation, for a loss between 0 and 1."""
    at_least(1, m=m)
    at_least(0, bits=bits)
    return deviation(m, bits * _LN2 + math.log(m) / 2)


def mean_excess(m: float, bits: float) -> float:
    """The excess, averaged over samples, of the minimiser of training loss + `mean_penalty`."""
    return mean_penalty(m, bits) + 1 / math.sqrt(m)


def logistic_penalty(m: float, norm: float, C: float) -> float:
    """A penalty on the norm of logistic weights that needs no delta and has no steps."""
    positive(m=m, C=C)
    at_least(0, norm=norm)
    radius = 2 * max(norm, 1)
    return C * radius * (2 + math.sqrt(math.log(math.log2(radius)))) / math.sqrt(m)
