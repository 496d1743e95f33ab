"""Code lengths in bits, and the weights that stand for them."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Integral
from typing import Any

from mdl.bounds.checks import at_least
from mdl.errors import MdlError


def weight_quadratic(k: int) -> float:
    """The weight of class k = 1, 2, ...; these sum to 1 and decay slowly."""
    at_least(1, k=k)
    return 6 / (math.pi * k) ** 2


def gamma_bits(n: int) -> int:
    """The length of the Elias gamma codeword of n >= 1."""
    at_least(1, n=n)
    return 2 * int(n).bit_length() - 1


def kraft_sum(lengths: Iterable[float] | Mapping[Any, int]) -> Fraction | float:
    """The sum of 2^-length, over some lengths or a map from length to count.

    It is an exact fraction if the lengths are whole. A prefix-free code keeps it at or below 1.
    """
    counts = Counter(lengths)
    for length in counts:
        at_least(0, length=length)
    if all(isinstance(length, Integral) for length in counts):
        return sum((Fraction(n, 1 << int(length)) for length, n in counts.items()), Fraction(0))
    return math.fsum(n * 2.0**-length for length, n in counts.items())


def histogram_bits(cells: int, labels: int) -> float:
    """The length of a histogram classifier: its cell count in unary, then each cell's label."""
    at_least(1, cells=cells, labels=labels)
    return cells * (1 + math.log2(labels))


def text_bits(text: str) -> float:
    """The cost of spelling a text: its UTF-8 bytes and an end mark, 257 symbols in all."""
    return (len(text.encode(errors="surrogatepass")) + 1) * math.log2(257)


def number_bits(text: str) -> float:
    """The cost of spelling a decimal: sign, significant digits with a stop bit each, exponent."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise MdlError(f"{text!r} is not a finite decimal number")
    # Decimal.normalize would round to the context's precision.
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    exponent = number.adjusted() if digits else 0
    zigzag = 2 * exponent if exponent >= 0 else -2 * exponent - 1
    return 1 + max(1, len(digits)) * math.log2(20) + gamma_bits(zigzag + 1)


def deflate_bits(source: str | bytes) -> int:
    """The length of source code as one raw DEFLATE stream, which is self-delimiting.

    The source has to contain everything that was learned: it may read no data or model file.
    """
    stream = zlib.compressobj(level=9, wbits=-zlib.MAX_WBITS)
    raw = source.encode() if isinstance(source, str) else source
    return 8 * len(stream.compress(raw) + stream.flush())


def arrangement_bits(sizes: Sequence[float]) -> float:
    """log2 of the number of ways to arrange labels with these counts over the rows."""
    nats = math.lgamma(sum(sizes) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    return nats / math.log(2)
