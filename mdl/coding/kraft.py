"""Kraft's inequality, in exact fractions, for our code and for anyone's."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise

from bitarray import bitarray

from mdl.errors import InvalidCodeword


def kraft_sum(lengths: Iterable[int] | Mapping[int, int]) -> Fraction:
    """The sum of 2^-length, over a list of lengths or a map from length to count."""
    return sum((Fraction(n, 1 << length) for length, n in Counter(lengths).items()), Fraction(0))


def find_clash(codewords: Iterable[str | bitarray]) -> tuple[str, str] | None:
    """A codeword and another that it begins, if there is such a pair."""
    texts = [word if isinstance(word, str) else word.to01() for word in codewords]
    for text in texts:
        if text.strip("01"):
            raise InvalidCodeword(f"{text!r} is no codeword: it may hold only the digits 0 and 1")
    # In sorted order, all the words that one begins follow it at once.
    return next((pair for pair in pairwise(sorted(texts)) if pair[1].startswith(pair[0])), None)


def is_prefix_free(codewords: Iterable[str | bitarray]) -> bool:
    return find_clash(codewords) is None
