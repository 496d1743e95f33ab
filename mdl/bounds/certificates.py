"""Bounds for a program whose constants were read off the very rows that it is scored on.

`fixed_bits` pays for all that can be written down without the rows. Each other constant is copied
from some row, and has an entry in `counts`: the number of rows that it could be copied from.
"""

import math
from collections.abc import Sequence

from mdl.bounds.checks import at_least
from mdl.bounds.tails import binomial_upper
from mdl.errors import MdlError
from mdl.options import check_delta


def certified_bits(m: int, fixed_bits: float, counts: Sequence[int]) -> float:
    """What the certificate charges for the program. It is not the length of any codeword."""
    at_least(1, m=m)
    at_least(0, fixed_bits=fixed_bits)
    for count in counts:
        if not 1 <= count <= m:
            raise MdlError(f"a constant must occur in 1 to {m} rows to be pointed at, not {count}")
    pointers = math.fsum(math.log2(m / count) for count in counts)
    return fixed_bits + pointers + math.log2(1 + len(counts) * math.log(m))


def certificate(
    errors: int, m: int, delta: float, fixed_bits: float, counts: Sequence[int] = ()
) -> float:
    """A bound on the true error rate that holds for all programs at once; errors on all m rows."""
    bits = certified_bits(m, fixed_bits, counts)
    return binomial_upper(errors, max(0, m - len(counts)), delta, bits)


def class_certificates(
    errors: Sequence[int],
    sizes: Sequence[int],
    delta: float,
    fixed_bits: float,
    counts: Sequence[int] = (),
) -> list[float]:
    """A bound on the error rate within each observed class. They hold together."""
    if len(errors) != len(sizes) or len(sizes) == 0:
        raise MdlError(
            f"errors and sizes need one entry per class, but have {len(errors)} and {len(sizes)}"
        )
    check_delta(delta)
    at_least(1, size=min(sizes))
    bits = certified_bits(sum(sizes), fixed_bits, counts)
    return [
        binomial_upper(wrong, max(0, size - len(counts)), delta / len(sizes), bits)
        for wrong, size in zip(errors, sizes, strict=True)
    ]


def balanced_certificate(
    errors: Sequence[int],
    sizes: Sequence[int],
    delta: float,
    fixed_bits: float,
    counts: Sequence[int] = (),
) -> float:
    """A bound on the mean of the observed classes' true error rates."""
    return math.fsum(class_certificates(errors, sizes, delta, fixed_bits, counts)) / len(sizes)
